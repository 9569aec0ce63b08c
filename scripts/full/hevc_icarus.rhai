// Every 4x4 and 8x8 transform gives x265's bits under Icarus.
import "../_checks.rhai" as check;

check::all_golden([4, 8], #{ machine: "tiny", rtl: "icarus" });

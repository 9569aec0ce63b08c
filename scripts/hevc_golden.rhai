// Every transform of HEVC gives x265's bits on the default machine.
import "_checks.rhai" as check;

check::all_golden([4, 8, 16, 32], #{ machine: "default" });

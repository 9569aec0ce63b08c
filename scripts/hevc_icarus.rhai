// Icarus has four states, so it also shows any value that was never written.
import "_checks.rhai" as check;

check::all_golden([4, 8], #{ machine: "tiny", rtl: "icarus" });

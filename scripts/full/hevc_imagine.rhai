// Every transform of HEVC gives x265's bits on Imagine's mix of units.
import "../_checks.rhai" as check;

check::all_golden([4, 8, 16, 32], #{ machine: "imagine" });

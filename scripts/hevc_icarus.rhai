// Icarus has four states, so it also shows any value that was never written.
import "_checks.rhai" as check;

check::golden("dst", 4, #{ machine: "tiny", rtl: "icarus" });

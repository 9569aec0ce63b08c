//! Writes and compares VCD traces.

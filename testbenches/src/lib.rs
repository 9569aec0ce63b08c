//! The Verilator and Icarus harnesses of flow.

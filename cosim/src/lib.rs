//! Runs flow's Verilog in lockstep with its reference simulator.

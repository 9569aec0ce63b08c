//! Generates the Verilog of a flow processor.

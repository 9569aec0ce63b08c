//! The hand-written Verilog modules of the flow processor.

//! Plants faults in the Verilog and measures what the tests notice.

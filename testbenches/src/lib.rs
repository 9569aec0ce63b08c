//! The harnesses that put `flow_top` under a simulator. Each takes a stimulus a cycle and gives a frame.

/// A file's name and text.
pub type File = (&'static str, &'static str);

macro_rules! harness {
    ($name:literal) => {
        ($name, include_str!(concat!("../harness/", $name)))
    };
}

/// The processor and its probe. It includes two files that the generator writes.
pub const BENCH: File = harness!("flow_bench.v");
/// Drives the bench through standard input and output.
pub const ICARUS_TOP: File = harness!("flow_icarus.v");
/// Drives the bench from a shared library.
pub const VERILATOR_SHIM: File = harness!("flow_shim.cpp");
/// Tells Verilator to build one lane for all.
pub const VERILATOR_LANES: File = harness!("flow_lanes.vlt");
/// Comes before each file of Verilator's own in that library.
pub const VERILATOR_HOOKS: File = harness!("flow_hooks.h");
/// In place of [`BENCH`], for a whole board.
pub const BOARD_BENCH: File = harness!("flow_board_bench.v");
/// What a netlist for an ECP5 is made of.
pub const ECP5_CELLS: File = harness!("flow_ecp5_cells.v");
/// Drives the bench from recorded vectors, in any simulator.
pub const STAND_ALONE: File = harness!("flow_testbench.v");

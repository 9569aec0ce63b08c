//! Compiles a flow program to code for the stream controller.

pub mod host;

/// How hard the stream schedule tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// `-O0`: one operation at a time.
    Naive,
    /// Loads, kernels and stores overlap.
    #[default]
    Overlapped,
}

//! The RTL under a simulator.

mod icarus;
mod verilator;

use std::path::Path;

pub use self::icarus::Icarus;
pub use self::verilator::Verilator;
use crate::Error;

/// The size of what goes in and comes out in a cycle.
#[derive(Clone, Copy)]
pub struct Shape {
    pub stimulus_words: usize,
    pub frame_words: usize,
}

pub trait Device {
    /// Simulates a cycle for each stimulus, and fills in its frame.
    fn run(&mut self, stimuli: &[u32], frames: &mut [u32]) -> Result<(), Error>;

    /// The bits of the last frames that were X or Z, if any were.
    fn unknown(&self) -> Option<&[u32]> {
        None
    }

    /// Simulates as fast as it can, with nothing probed: the yardstick for speed.
    fn run_bare(&mut self, _stimuli: &[u32]) -> Result<(), Error> {
        Err(Error::Tool("only Verilator runs with no probe".into()))
    }

    /// Writes Verilator's counts of coverage since the last time, and clears them.
    fn take_coverage(&mut self, _file: &Path) -> Result<(), Error> {
        Err(Error::Tool("only Verilator measures coverage".into()))
    }
}

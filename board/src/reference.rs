//! The reference simulator, to say what a board should do and how much memory that takes.

use flow_machine::Machine;
use flow_sim::{Memory, Outcome, Region, Simulator, Timing};

use crate::{Error, Result};

/// Runs an image that is known to end.
pub fn run(
    machine: &Machine,
    regions: Vec<Region>,
    image_address: u32,
    job_address: u32,
) -> Result<(Outcome, Simulator)> {
    let mut simulator =
        Simulator::new(machine, Memory::new(regions, Timing::default()), image_address, job_address);
    let ended = simulator
        .run(u64::MAX)
        .map_err(|error| Error::Wrong(format!("the reference simulator stopped: {error}")))?;
    Ok((ended.expect("it has all the cycles there are"), simulator))
}

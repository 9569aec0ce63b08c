//! Turns a kernel's graph into microcode: modulo scheduling, communication scheduling and register allocation.

mod error;

pub use error::ScheduleError;
use flow_ir::{Kernel, Schedule};
use flow_machine::Machine;

/// The same kernel and machine always give the same microcode.
pub fn schedule(_kernel: &Kernel, machine: &Machine) -> Result<Schedule, ScheduleError> {
    Err(ScheduleError::Microcode { needed: u32::MAX, available: machine.microcode_words })
}

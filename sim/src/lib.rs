//! The cycle-exact reference simulator: a processor, with the memory and the host around it.
//!
//! It sees only the bits of an image, in memory. Where the hardware's behaviour is undefined (a word that is no
//! instruction, a transfer that leaves its bank) it stops with [`Error::Illegal`].

mod banks;
mod controller;
mod environment;
mod kernel;
mod processor;
mod registers;
mod ring;
mod scoreboard;
mod system;
mod timeline;
mod trace;
mod transfer;

use std::collections::BTreeMap;

use flow_machine::Machine;

pub use self::environment::{Memory, Region, Timing};
pub use self::kernel::Work;
use self::system::{Simulate, System};
pub use self::timeline::Moment;
pub use self::trace::Trace;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cycle {cycle}: {cause}")]
    Illegal { cycle: u64, cause: String },
    #[error("the processor is deadlocked at cycle {cycle}:\n{waits}")]
    Deadlock { cycle: u64, waits: String },
}

/// What the hardware leaves undefined.
struct Illegal(Box<str>);

#[cold]
fn illegal<T>(cause: std::fmt::Arguments) -> Result<T, Illegal> {
    Err(Illegal(cause.to_string().into()))
}

/// What the host read from the registers after a run, and what only a simulator can count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// 0, or the code of the fault.
    pub fault: u32,
    pub cycles: u64,
    pub kernel_cycles: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// By the address in memory that each one's first instruction came from.
    pub kernels: BTreeMap<u32, KernelUse>,
    pub work: Work,
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelUse {
    pub calls: u64,
    pub records: u64,
    pub cycles: u64,
}

/// One run: the host resets the processor, starts it, waits for its interrupt and reads its registers.
pub struct Simulator(Box<dyn Simulate>);

impl Simulator {
    pub fn new(machine: &Machine, memory: Memory, image_address: u32, job_address: u32) -> Simulator {
        let addresses = [image_address, job_address];
        Simulator(match machine.bus_bytes {
            4 => Box::new(System::<4>::new(machine, memory, addresses)),
            8 => Box::new(System::<8>::new(machine, memory, addresses)),
            16 => Box::new(System::<16>::new(machine, memory, addresses)),
            32 => Box::new(System::<32>::new(machine, memory, addresses)),
            _ => Box::new(System::<64>::new(machine, memory, addresses)),
        })
    }

    /// Simulates up to `cycles` more cycles; gives the outcome once the run is over.
    pub fn run(&mut self, cycles: u64) -> Result<Option<Outcome>, Error> {
        self.0.run(cycles)
    }

    /// As [`Simulator::run`], for as many cycles as `trace` holds, recording them there. One trace serves a whole run.
    pub fn trace(&mut self, trace: &mut Trace) -> Result<Option<Outcome>, Error> {
        self.0.trace(trace)
    }

    /// The cycles simulated so far, the reset and the host's own included.
    pub fn cycle(&self) -> u64 {
        self.0.cycle()
    }

    pub fn memory(&self) -> &Memory {
        self.0.memory()
    }

    /// By its key in [`Outcome::kernels`].
    pub fn running_kernel(&self) -> Option<u32> {
        self.0.running_kernel()
    }

    /// Who waits for what, a line each.
    pub fn waits(&self) -> String {
        self.0.waits()
    }
}

//! Random legal images, which no compiler would make, for the reference and the RTL.

mod host;
mod kernels;
mod memory;
mod program;
mod transfers;
mod words;

use std::ops::ControlFlow;

use fastrand::Rng;
use flow_cosim::{Error, Finished, Lockstep, Model, Run};
use flow_machine::host::Fault;
use flow_machine::image::Header;
use flow_machine::{Image, Machine};
use flow_sim::{Memory, Region, Timing};

use self::kernels::Flavour;
use self::memory::Pages;
use self::program::Program;
use self::words::{one_in, pick};

/// The addresses kept for the image, and after it for stray transfers to find no memory at.
const RESERVED_BYTES: u32 = 4 << 20;
const MAX_CYCLES: u64 = 3_000_000;

/// An image with the memory that it runs in.
pub struct Case<'a> {
    machine: &'a Machine,
    pub image: Image,
    /// The image as it lies in memory.
    bytes: Vec<u8>,
    /// The image's and the job's.
    addresses: [u32; 2],
    data: Pages,
    timing: Timing,
    /// The codes with which it may end early.
    faults: Vec<u32>,
}

impl<'a> Case<'a> {
    /// Computes on the controller, moves data at random and runs a random kernel.
    pub fn random(machine: &'a Machine, seed: u64) -> Case<'a> {
        let rng = &mut Rng::with_seed(seed);
        let timing = Timing {
            latency: pick(rng, &[1, 2, 30, 30, 250]),
            stalls: pick(rng, &[0.0, 0.0, 0.3, 0.9]),
            seed,
        };
        let start = rng.u32(..u32::MAX - RESERVED_BYTES) & !0xfff;
        let addresses = [start + 64 * rng.u32(..64), rng.u32(..)];
        let has_floats = machine.units.iter().flat_map(|unit| &unit.ops).any(|op| op.is_float());
        let flavour = if has_floats && rng.bool() { Flavour::Floats } else { Flavour::Integers };
        let reserved = start..start + RESERVED_BYTES;
        let program = program::random(machine, rng, Pages::new(reserved, flavour.word()), flavour);
        let Program { image, memory: data, mut faults } = program;
        let mut bytes = image.to_bytes(machine).expect("the image is made for the machine");
        if one_in(rng, 10) {
            let word = pick(rng, &[Header::Magic, Header::Version, Header::MachineHash]) as usize;
            bytes[4 * word + rng.usize(..4)] ^= 1 << rng.u8(..8);
            faults = vec![Fault::WrongMachine as u32, Fault::NotAnImage as u32];
        }
        Case { machine, image, bytes, addresses, data, timing, faults }
    }

    fn to_run(&self) -> Run<'_> {
        let [image_address, job_address] = self.addresses;
        let image = Region { address: image_address, bytes: self.bytes.clone(), capacity: 0 };
        Run {
            machine: self.machine,
            image: &self.image,
            memory: Memory::new(self.data.regions().chain([image]), self.timing),
            image_address,
            job_address,
            seed: self.timing.seed,
            max_cycles: MAX_CYCLES,
            vcd: None,
        }
    }

    fn run(&self, model: Option<&Model>) -> Result<Finished, Error> {
        let mut lockstep = Lockstep::new(self.to_run(), model, false)?;
        host::meddle(&mut lockstep, &mut Rng::with_seed(!self.timing.seed), self.addresses)?;
        lockstep.finish(|_| ControlFlow::Continue(()))
    }

    /// Runs it in lockstep with the model, if there is one, and checks its fault and what its transfers left in
    /// memory. Gives the cycles compared, or what went wrong.
    pub fn check(&self, model: Option<&Model>) -> Result<u64, String> {
        let finished = self.run(model).map_err(|error| error.to_string())?;
        match (finished.outcome.fault, self.data.first_wrong(finished.memory())) {
            (0, Some(address)) => Err(format!("the transfers left a wrong byte at {address:#x}")),
            (fault, _) if fault == 0 || self.faults.contains(&fault) => Ok(finished.cycles_compared),
            (fault, _) => Err(format!("the run ended with fault {fault:#x}")),
        }
    }
}

//! Random legal images, which no compiler would make, for the reference and the RTL.

mod kernels;
mod program;

use std::ops::ControlFlow;

use fastrand::Rng;
use flow_cosim::{Error, Finished, Model, Run};
use flow_machine::{Image, Machine};
use flow_sim::{Memory, Region, Timing};

pub use self::program::Program;
use self::program::{DATA_ADDRESS, DATA_BYTES};

const IMAGE_ADDRESS: u32 = 0x1000;
const MAX_CYCLES: u64 = 300_000;

/// An image with the memory that it runs in.
pub struct Case<'a> {
    machine: &'a Machine,
    pub image: Image,
    /// The image as it lies in memory.
    pub bytes: Vec<u8>,
    pub data: Vec<u8>,
    pub timing: Timing,
    /// What the transfers must make of the data.
    expected: Vec<u8>,
}

impl<'a> Case<'a> {
    /// Moves data at random and runs a random kernel.
    pub fn random(machine: &'a Machine, seed: u64) -> Case<'a> {
        let mut rng = Rng::with_seed(seed);
        let timing =
            Timing { latency: [30, 1, 90][seed as usize % 3], stalls: [0.0, 0.4][seed as usize % 2], seed };
        let data: Vec<u8> = (0..DATA_BYTES).map(|_| rng.u8(..)).collect();
        let mut program = Program::new(machine, data.clone());
        program.fill_banks(&mut rng);
        program.random_arithmetic(&mut rng);
        program.random_transfers(&mut rng);
        let kernel = kernels::random(machine, &mut rng);
        program.call_twice(&mut rng, kernel);
        let (image, expected) = program.finish();
        Case { data, timing, expected, ..Case::of(machine, image) }
    }

    /// An image that needs no data.
    pub fn of(machine: &'a Machine, image: Image) -> Case<'a> {
        let bytes = image.to_bytes(machine).expect("the image is made for the machine");
        Case { machine, image, bytes, data: Vec::new(), timing: Timing::default(), expected: Vec::new() }
    }

    /// With other bytes in the image's place.
    pub fn with_bytes(self, bytes: Vec<u8>) -> Case<'a> {
        Case { bytes, ..self }
    }

    pub fn to_run(&self) -> Run<'_> {
        let regions = [(IMAGE_ADDRESS, &self.bytes), (DATA_ADDRESS, &self.data)];
        let regions = regions.map(|(address, bytes)| Region { address, bytes: bytes.clone(), capacity: 0 });
        Run {
            machine: self.machine,
            image: &self.image,
            memory: Memory::new(regions, self.timing),
            image_address: IMAGE_ADDRESS,
            job_address: 0x1234_5678,
            seed: self.timing.seed,
            max_cycles: MAX_CYCLES,
            vcd: None,
        }
    }

    /// Runs it in lockstep with the model, if there is one.
    pub fn run(&self, model: Option<&Model>) -> Result<Finished, Error> {
        flow_cosim::run(self.to_run(), model, |_| ControlFlow::Continue(()))
    }

    /// Runs a random case, and checks its fault and its memory. Gives the cycles compared, or what went wrong.
    pub fn check(&self, model: Option<&Model>) -> Result<u64, String> {
        let finished = self.run(model).map_err(|error| error.to_string())?;
        if ![0, kernels::SITE].contains(&finished.outcome.fault) {
            return Err(format!("the run ended with fault {:#x}", finished.outcome.fault));
        }
        if finished.memory().read(DATA_ADDRESS, self.data.len()).as_ref() != Some(&self.expected) {
            return Err("the transfers left wrong bytes in memory".into());
        }
        Ok(finished.cycles_compared)
    }
}

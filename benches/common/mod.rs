//! The jobs that both benchmarks run.

use std::path::PathBuf;

use flow_compiler::{Compiled, Level, Room};
use flow_lang::Program;
use flow_machine::Machine;
use flow_scenario::Place;
use flow_sim::{Memory, Region, Simulator, Timing};

pub struct Job {
    pub source: PathBuf,
    pub settings: Vec<(String, String)>,
    /// The bytes of each plain and `in` parameter, by name.
    pub inputs: Vec<(&'static str, Vec<u8>)>,
}

impl Job {
    /// The forward transform of random residual blocks.
    pub fn dct(size: usize, blocks: usize) -> Job {
        let mut rng = fastrand::Rng::with_seed(1);
        let residual = (0..blocks * size * size).flat_map(|_| rng.i16(-255..=255).to_le_bytes()).collect();
        Job {
            source: concat!(env!("CARGO_MANIFEST_DIR"), "/apps/hevc/hevc_dct.flow").into(),
            settings: vec![("size".into(), size.to_string())],
            inputs: vec![("residual", residual)],
        }
    }

    pub fn bytes(&self) -> Vec<&[u8]> {
        self.inputs.iter().map(|(_, bytes)| &bytes[..]).collect()
    }

    pub fn check(&self) -> Program {
        let place: Place = flow_scenario::find(&self.source, "flow").unwrap();
        flow_scenario::check(&place, "main", &self.settings, &mut Default::default()).unwrap()
    }

    pub fn compile(&self, machine: &Machine) -> Compiled {
        flow_compiler::compile(self.check(), machine, Level::Overlapped).unwrap()
    }

    pub fn simulator(&self, machine: &Machine, compiled: &Compiled) -> Simulator {
        let job = compiled.manifest.job(&compiled.bytes, &self.bytes(), Room::default()).unwrap();
        let regions = job.regions.into_iter().map(|region| Region {
            address: region.address,
            bytes: region.bytes,
            capacity: region.capacity,
        });
        Simulator::new(machine, Memory::new(regions, Timing::default()), job.image_address, job.job_address)
    }
}

//! Runs a compiled program on a board, in as many batches as its memory needs.

use flow_compiler::{Compiled, JobError, LINE, Room, RunFault};
use flow_lang::Mode;
use flow_machine::Machine;
use flow_sim::Region;
use itertools::Itertools;

use crate::batches::Split;
use crate::{Connection, Error, Result, reference};

pub struct Program<'a> {
    pub machine: &'a Machine,
    pub compiled: &'a Compiled,
}

#[derive(Default)]
pub struct Finished {
    /// The bytes of each `out` parameter.
    pub results: Vec<Vec<u8>>,
    pub batches: u64,
    pub cycles: u64,
}

/// What a run takes, as the reference shows.
struct Needs {
    bytes: u64,
    /// Those of the image and the job block.
    fixed_bytes: u64,
    outputs: Vec<u32>,
    cycles: u64,
}

impl Program<'_> {
    /// `inputs` has the bytes of each plain and `in` parameter, for a run that ends with no fault on the reference.
    /// `progress` hears the share that is done.
    pub fn run(
        &self,
        board: &mut Connection,
        inputs: &[&[u8]],
        mut progress: impl FnMut(f64),
    ) -> Result<Finished> {
        board.require(self.machine)?;
        let (memory, whole) = (u64::from(board.identity.memory_bytes), self.needs(inputs)?);
        let refuse = |what: &str, bytes: u64, why: &str| {
            Error::Input(format!("{what} needs {bytes} bytes of memory, and the board has {memory}{why}"))
        };
        let mut finished = Finished::default();
        if whole.bytes <= memory {
            self.run_batch(board, inputs, &whole, &mut finished)?;
            return Ok(finished);
        }
        let split = Split::of(&self.compiled.program.main, inputs).filter(|split| split.pieces() > 0);
        let why =
            "; only a program that just passes streams, chunks or tiles through kernels can go in batches";
        let split = split.ok_or_else(|| refuse("the job", whole.bytes, why))?;

        let room = memory.saturating_sub(whole.fixed_bytes);
        let mut most =
            ((split.pieces() as u64 * room / (whole.bytes - whole.fixed_bytes).max(1)) as usize).max(1);
        let mut done = 0;
        while done < split.pieces() {
            let batch = split.batch(done, most);
            let inputs = batch.inputs.iter().map(|input| &input[..]).collect_vec();
            let needs = self.needs(&inputs)?;
            if needs.bytes <= memory {
                self.run_batch(board, &inputs, &needs, &mut finished)?;
                done += batch.pieces;
                progress(done as f64 / split.pieces() as f64);
            } else if batch.pieces > 1 {
                most = batch.pieces - batch.pieces.div_ceil(16);
            } else {
                return Err(refuse("the job's smallest batch", needs.bytes, ""));
            }
        }
        Ok(finished)
    }

    fn needs(&self, inputs: &[&[u8]]) -> Result<Needs> {
        let Compiled { manifest, bytes, .. } = self.compiled;
        let job = manifest.job(bytes, inputs, Room::default())?;
        let regions = job.regions.into_iter().map(|own| Region {
            address: own.address,
            bytes: own.bytes,
            capacity: own.capacity,
        });
        let (outcome, simulator) =
            reference::run(self.machine, regions.collect(), job.image_address, job.job_address)?;
        let used = simulator.memory().used().map(|bytes| (bytes as u64).next_multiple_of(LINE)).collect_vec();
        let outputs =
            manifest.interface.parameters.iter().filter(|out| out.stream && out.mode == Mode::Out).count();
        Ok(Needs {
            bytes: used.iter().sum(),
            fixed_bytes: used[..2].iter().sum(),
            outputs: used[used.len() - 1 - outputs..][..outputs].iter().map(|&bytes| bytes as u32).collect(),
            cycles: outcome.cycles,
        })
    }

    fn run_batch(
        &self,
        board: &mut Connection,
        inputs: &[&[u8]],
        needs: &Needs,
        finished: &mut Finished,
    ) -> Result<()> {
        let Compiled { manifest, bytes, .. } = self.compiled;
        let room = Room { memory: Some(board.identity.memory_bytes), arena: None, outputs: &needs.outputs };
        let job = manifest.job(bytes, inputs, room)?;
        let (cycles, results) = board.despite_resets(|board| {
            board.load(bytes)?;
            job.regions[1..].iter().try_for_each(|region| board.link.write(region.address, &region.bytes))?;
            let ended = board.execute(job.image_address, job.job_address, needs.cycles)?;
            Ok((
                ended.cycles,
                manifest.results(&job, ended.fault, |address, length| board.link.read(address, length))?,
            ))
        })?;
        let results =
            results.map_err(|fault: RunFault| Error::Wrong(format!("only the board faults: {fault}")))?;
        finished.results.resize(results.len(), Vec::new());
        finished.results.iter_mut().zip(results).for_each(|(whole, part)| whole.extend(part));
        finished.batches += 1;
        finished.cycles += cycles;
        Ok(())
    }
}

impl From<JobError> for Error {
    fn from(error: JobError) -> Error {
        Error::Input(error.to_string())
    }
}

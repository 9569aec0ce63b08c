//! Lays out memory for a run, and reads its results.

use std::fmt;

use flow_lang::{Mode, Parameter};
use flow_machine::host::Fault;

use super::{BlockLayout, HeaderWord, Manifest, StreamWord};

/// In the whole address space, regions start on pages, with an unused one before each, so that a stray access is a
/// bus error. In a smaller memory they start on lines, with nothing between.
const PAGE: u64 = 4096;
pub const LINE: u64 = 64;
const ADDRESS_SPACE: u64 = 1 << 32;
/// The controller's sums of sizes stay clear of overflow below this.
const MAX_REGION: u64 = (1 << 31) - PAGE;

/// A part of memory that the run may touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: String,
    pub address: u32,
    /// What it starts with. The rest may hold anything.
    pub bytes: Vec<u8>,
    pub capacity: u32,
}

/// Memory before a run, and the values of the two address registers. The regions are the image, the job block,
/// the `in` streams, the `out` streams and the arena.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub regions: Vec<Region>,
    pub image_address: u32,
    pub job_address: u32,
}

/// The bytes that a job has. What is not given gets an even share of what is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room<'a> {
    /// From address 0; `None` is the whole address space.
    pub memory: Option<u32>,
    pub arena: Option<u32>,
    /// For the `out` streams, in order.
    pub outputs: &'a [u32],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum JobError {
    #[error("`{program}` takes {expected} inputs, not {given}")]
    Inputs { program: String, expected: usize, given: usize },
    #[error("`{name}` has {bytes} bytes, but a `{ty}` has {size}")]
    Value { name: String, ty: String, size: usize, bytes: usize },
    #[error("`{name}` has {bytes} bytes, which is no whole number of `{ty}` records of {size} bytes")]
    Records { name: String, ty: String, size: usize, bytes: usize },
    #[error("`{name}` needs {bytes} bytes, and the processor's address space has room for {room}")]
    TooLarge { name: String, bytes: u64, room: u64 },
}

/// Why a run gave no results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct RunFault {
    /// The fault register.
    pub code: u32,
    pub cause: String,
    /// As `file:line:column`, if the program itself raised the fault.
    pub location: Option<String>,
}

impl fmt::Display for RunFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

struct AddressSpace {
    regions: Vec<Region>,
    end: u64,
    limit: u64,
    grain: u64,
    gap: u64,
}

impl AddressSpace {
    fn new(memory: Option<u32>) -> AddressSpace {
        let (limit, grain, gap) =
            memory.map_or((ADDRESS_SPACE - PAGE, PAGE, PAGE), |bytes| (bytes.into(), LINE, 0));
        AddressSpace { regions: Vec::new(), end: 0, limit, grain, gap }
    }

    /// The capacity that each of `count` more regions can have.
    fn share(&self, count: u64) -> u64 {
        let each = self.limit.saturating_sub(self.end) / count / self.grain * self.grain;
        each.saturating_sub(self.gap).min(MAX_REGION)
    }

    fn add(&mut self, name: &str, bytes: &[u8], capacity: u64) -> Result<u32, JobError> {
        let room = self.share(1);
        if capacity > room || self.end + self.gap > self.limit {
            return Err(JobError::TooLarge { name: name.to_owned(), bytes: capacity, room });
        }
        let address = (self.end + self.gap) as u32;
        self.end += self.gap + capacity.next_multiple_of(self.grain);
        self.regions.push(Region {
            name: name.to_owned(),
            address,
            bytes: bytes.to_vec(),
            capacity: capacity as u32,
        });
        Ok(address)
    }

    fn add_filled(&mut self, name: &str, bytes: &[u8]) -> Result<u32, JobError> {
        self.add(name, bytes, bytes.len() as u64)
    }
}

fn put(block: &mut [u8], offset: u32, bytes: &[u8]) {
    block[4 * offset as usize..][..bytes.len()].copy_from_slice(bytes);
}

fn put_words(block: &mut [u8], offset: u32, words: &[u32]) {
    (offset..).zip(words).for_each(|(offset, word)| put(block, offset, &word.to_le_bytes()));
}

fn word(block: &[u8], offset: u32) -> u32 {
    u32::from_le_bytes(block.as_chunks().0[offset as usize])
}

fn check_size(parameter: &Parameter, bytes: usize) -> Result<(), JobError> {
    let (name, ty, size) = (parameter.name.clone(), parameter.ty.to_string(), parameter.ty.size());
    match parameter.stream {
        true if bytes.checked_rem(size) != Some(0) => Err(JobError::Records { name, ty, size, bytes }),
        false if bytes != size => Err(JobError::Value { name, ty, size, bytes }),
        _ => Ok(()),
    }
}

impl Manifest {
    /// `inputs` has the bytes of each plain and `in` parameter, in order. The run may overwrite `in` streams.
    pub fn job(&self, image: &[u8], inputs: &[&[u8]], room: Room) -> Result<Job, JobError> {
        let layout = BlockLayout::of(&self.interface);
        let parameters = self.interface.parameters.iter().zip(layout.offsets.iter().copied());
        let (outs, ins): (Vec<_>, Vec<_>) =
            parameters.partition(|(parameter, _)| parameter.mode == Mode::Out);
        if ins.len() != inputs.len() {
            let program = self.interface.name.clone();
            return Err(JobError::Inputs { program, expected: ins.len(), given: inputs.len() });
        }
        let mut block = vec![0; 4 * layout.words as usize];
        let mut space = AddressSpace::new(room.memory);
        let image_address = space.add_filled("image", image)?;
        let (block_region, job_address) = (space.regions.len(), space.add_filled("job", &block)?);
        for ((parameter, offset), bytes) in ins.into_iter().zip(inputs) {
            check_size(parameter, bytes.len())?;
            if parameter.stream {
                let length = (bytes.len() / parameter.ty.size()) as u32;
                put_words(&mut block, offset, &[space.add_filled(&parameter.name, bytes)?, length, length]);
            } else {
                put(&mut block, offset, bytes);
            }
        }
        let streams: Vec<_> = outs.into_iter().filter(|(parameter, _)| parameter.stream).collect();
        let share = space.share(streams.len() as u64 + 1);
        for (index, (parameter, offset)) in streams.into_iter().enumerate() {
            let bytes = room.outputs.get(index).map_or(share, |&bytes| bytes.into());
            let capacity = bytes.checked_div(parameter.ty.size() as u64).unwrap_or(0) as u32;
            put_words(&mut block, offset, &[space.add(&parameter.name, &[], bytes)?, 0, capacity]);
        }
        let bytes = room.arena.map_or(space.share(1), u64::from);
        put_words(
            &mut block,
            HeaderWord::ArenaAddress as u32,
            &[space.add("arena", &[], bytes)?, bytes as u32],
        );
        space.regions[block_region].bytes = block;
        Ok(Job { regions: space.regions, image_address, job_address })
    }

    /// The bytes of each `out` parameter, in order, given the fault register and `read(address, length)`,
    /// which gives that many bytes of memory as the run left it.
    pub fn results<E>(
        &self,
        job: &Job,
        fault: u32,
        mut read: impl FnMut(u32, usize) -> Result<Vec<u8>, E>,
    ) -> Result<Result<Vec<Vec<u8>>, RunFault>, E> {
        let layout = BlockLayout::of(&self.interface);
        let block = read(job.job_address, 4 * layout.result_words as usize)?;
        if fault != 0 {
            return Ok(Err(self.explain(fault, &block)));
        }
        let parameters = self.interface.parameters.iter().zip(layout.offsets);
        let mut results = Vec::new();
        for (parameter, offset) in parameters.filter(|(parameter, _)| parameter.mode == Mode::Out) {
            if !parameter.stream {
                results.push(block[4 * offset as usize..][..parameter.ty.size()].to_vec());
                continue;
            }
            let address = word(&block, offset + StreamWord::Address as u32);
            let bytes = word(&block, offset + StreamWord::Length as u32) as usize * parameter.ty.size();
            if !job
                .regions
                .iter()
                .any(|region| region.address == address && bytes <= region.capacity as usize)
            {
                let cause =
                    format!("the job block puts `{}` outside the room that it was given", parameter.name);
                return Ok(Err(RunFault { code: 0, cause, location: None }));
            }
            results.push(read(address, bytes)?);
        }
        Ok(Ok(results))
    }

    fn explain(&self, code: u32, block: &[u8]) -> RunFault {
        let Some(site) = self.sites.iter().find(|site| site.code == code) else {
            let known = Fault::from_code(code).map(|fault| fault.cause().to_owned());
            let cause =
                known.unwrap_or_else(|| format!("the processor stopped with the unknown fault {code}"));
            return RunFault { code, cause, location: None };
        };
        let mut cause = site.cause.clone();
        for (index, detail) in [HeaderWord::FirstDetail, HeaderWord::SecondDetail].into_iter().enumerate() {
            let detail = word(block, detail as u32);
            cause = cause.replace(&format!("{{{index}}}"), &(detail as i32).to_string());
            cause = cause.replace(&format!("{{{index}u}}"), &detail.to_string());
        }
        RunFault { code, cause, location: Some(site.location.clone()) }
    }
}

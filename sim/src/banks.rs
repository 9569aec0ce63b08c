//! The memories that transfers reach: the SRF's banks, the controller's memory and the microcode store.

use flow_machine::Machine;
use flow_machine::microcode::Layout;

use crate::kernel::vector_width;

/// What a word holds before its first write. The hardware's is random.
pub const UNWRITTEN: u32 = 0xa5c3_96e1;

/// The banks that a row goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    AllLanes,
    Bank(u32),
}

pub struct Banks {
    pub lanes: u32,
    /// Word after word, with the lanes' copies of each side by side, so that a kernel moves whole vectors.
    pub srf: Vec<u32>,
    vector: usize,
    pub controller: Vec<u32>,
    pub controller_written: Vec<bool>,
    pub microcode: MicrocodeStore,
}

pub struct MicrocodeStore {
    pub bytes: Vec<u8>,
    pub instruction_bytes: usize,
    /// For each instruction, the address in memory that its first column came from.
    pub origins: Vec<Option<u32>>,
    /// The instructions written since a kernel last started.
    pub changed: Vec<usize>,
}

impl Banks {
    pub fn new(machine: &Machine) -> Banks {
        let (vector, instruction_bytes) = (vector_width(machine), Layout::of(machine).bytes());
        let (controller_words, instructions) =
            (machine.controller_bytes as usize / 4, machine.microcode_words as usize);
        Banks {
            lanes: machine.lanes,
            srf: vec![UNWRITTEN; machine.bank_bytes as usize / 4 * vector],
            vector,
            controller: vec![UNWRITTEN; controller_words],
            controller_written: vec![false; controller_words],
            microcode: MicrocodeStore {
                bytes: vec![0; instructions * instruction_bytes],
                instruction_bytes,
                origins: vec![None; instructions],
                changed: Vec::new(),
            },
        }
    }

    /// A row of a lane's bank or the controller's.
    #[inline(always)]
    pub fn read<const B: usize>(&self, bank: u32, row: usize) -> [u8; B] {
        let (words, stride) = match bank < self.lanes {
            true => (&self.srf[bank as usize..], self.vector),
            false => (&self.controller[..], 1),
        };
        let mut data = [0; B];
        for (index, bytes) in data.as_chunks_mut().0.iter_mut().enumerate() {
            *bytes = words[(row * B / 4 + index) * stride].to_le_bytes();
        }
        data
    }

    /// `origin` is the address in memory of the row's first byte.
    #[inline(always)]
    pub fn write<const B: usize>(
        &mut self,
        target: Target,
        row: usize,
        strobes: u64,
        data: &[u8; B],
        origin: u32,
    ) {
        let first_word = row * B / 4;
        match target {
            Target::Bank(lane) if lane < self.lanes => {
                merge(&mut self.srf[first_word * self.vector + lane as usize..], self.vector, strobes, data);
            }
            Target::AllLanes => {
                for lane in 0..self.lanes as usize {
                    merge(&mut self.srf[first_word * self.vector + lane..], self.vector, strobes, data);
                }
            }
            Target::Bank(bank) if bank == self.lanes => {
                merge(&mut self.controller[first_word..], 1, strobes, data);
                for index in 0..B / 4 {
                    self.controller_written[first_word + index] |= strobes >> (4 * index) & 15 != 0;
                }
            }
            Target::Bank(bank) => {
                let (store, column) = (&mut self.microcode, (bank - self.lanes - 1) as usize);
                store.bytes[row * store.instruction_bytes + column * B..][..B].copy_from_slice(data);
                store.changed.push(row);
                if column == 0 {
                    store.origins[row] = Some(origin);
                }
            }
        }
    }
}

/// Writes the bytes that have a strobe; the others are zero in `data`.
#[inline(always)]
fn merge<const B: usize>(words: &mut [u32], stride: usize, strobes: u64, data: &[u8; B]) {
    for (index, bytes) in data.as_chunks().0.iter().enumerate() {
        let word = &mut words[index * stride];
        *word = *word & !byte_mask(strobes >> (4 * index)) | u32::from_le_bytes(*bytes);
    }
}

/// The low four strobes, each spread over its byte.
#[inline(always)]
pub fn byte_mask(strobes: u64) -> u32 {
    (((strobes as u32 & 15) * 0x0020_4081) & 0x0101_0101) * 0xff
}

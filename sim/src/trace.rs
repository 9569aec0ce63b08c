//! Recording what co-simulation compares.

use flow_machine::Machine;
use flow_machine::probe::{Bit, Probe, SRF_DELAY, Word};

/// The stimuli and frames of some consecutive cycles.
pub struct Trace {
    probe: Probe,
    capacity: usize,
    first_cycle: u64,
    cycles: usize,
    stimuli: Vec<u32>,
    /// With room past the end for the writes of instructions already issued.
    frames: Vec<u32>,
    origins: Vec<Option<u32>>,
}

impl Trace {
    pub fn new(machine: &Machine, capacity: usize) -> Trace {
        let probe = Probe::of(machine);
        Trace {
            stimuli: vec![0; capacity * probe.stimulus_words],
            frames: vec![0; (capacity + SRF_DELAY) * probe.frame_words],
            origins: vec![None; capacity],
            first_cycle: 0,
            cycles: 0,
            capacity,
            probe,
        }
    }

    pub fn first_cycle(&self) -> u64 {
        self.first_cycle
    }

    pub fn stimuli(&self) -> &[u32] {
        &self.stimuli[..self.cycles * self.probe.stimulus_words]
    }

    pub fn frames(&self) -> &[u32] {
        &self.frames[..self.cycles * self.probe.frame_words]
    }

    /// Clears the bits of each frame that are clear in `mask`.
    pub fn keep_only(&mut self, mask: &[u32]) {
        let words = self.frames().len();
        self.frames[..words].iter_mut().zip(mask.iter().cycle()).for_each(|(word, mask)| *word &= mask);
    }

    /// For each cycle, the address in memory that the microinstruction at issue came from.
    pub fn origins(&self) -> &[Option<u32>] {
        &self.origins[..self.cycles]
    }

    /// Makes room for the cycles from `first_cycle` on, and gives their number.
    pub(crate) fn begin(&mut self, first_cycle: u64) -> u64 {
        let (end, ahead) = (self.frames().len(), SRF_DELAY * self.probe.frame_words);
        self.frames.copy_within(end..end + ahead, 0);
        self.frames[ahead..].fill(0);
        self.origins.fill(None);
        self.first_cycle = first_cycle;
        self.capacity as u64
    }

    pub(crate) fn end(&mut self, cycle: u64) {
        self.cycles = (cycle - self.first_cycle) as usize;
    }

    fn index(&self, cycle: u64) -> usize {
        (cycle - self.first_cycle) as usize
    }

    pub(crate) fn stimulus(&mut self, cycle: u64) -> &mut [u32] {
        let start = self.index(cycle) * self.probe.stimulus_words;
        &mut self.stimuli[start..][..self.probe.stimulus_words]
    }

    pub(crate) fn frame(&mut self, cycle: u64) -> Frame<'_> {
        let start = self.index(cycle) * self.probe.frame_words;
        Frame { words: &mut self.frames[start..][..self.probe.frame_words], probe: &self.probe }
    }

    pub(crate) fn set_origin(&mut self, cycle: u64, origin: u32) {
        let index = self.index(cycle);
        self.origins[index] = Some(origin);
    }
}

pub struct Frame<'a> {
    pub words: &'a mut [u32],
    pub probe: &'a Probe,
}

impl Frame<'_> {
    pub fn set(&mut self, word: Word, value: u32) {
        self.words[word as usize] = value;
    }

    pub fn set_bit(&mut self, bit: Bit, value: impl Into<u32>) {
        self.words[Word::Bits as usize] |= value.into() << bit as u32;
    }

    pub fn set_strobes(&mut self, at: usize, strobes: u64) {
        for word in 0..self.probe.strobe_words {
            self.words[at + word] = (strobes >> (32 * word)) as u32;
        }
    }

    pub fn set_beat(&mut self, at: usize, strobes: u64, data: &[u8]) {
        self.set_strobes(at, strobes);
        put_bytes(&mut self.words[at + self.probe.strobe_words..], data);
    }
}

pub fn put_bytes(words: &mut [u32], bytes: &[u8]) {
    for (word, bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
}

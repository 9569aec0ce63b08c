//! Places kernels in the microcode store. Each is loaded when it is called and is not there.

use std::ops::Range;

use flow_lang::KernelId;
use flow_machine::Machine;

pub struct StoreLayout(Vec<Range<u32>>);

impl StoreLayout {
    /// Takes each kernel's number of instructions, which the store can hold. They lie in the order of their first
    /// calls, and start again from the top when it is full.
    pub fn new(machine: &Machine, lengths: impl Iterator<Item = u32>) -> StoreLayout {
        let places = lengths.scan(0, |end, length| {
            let entry = if *end + length > machine.microcode_words { 0 } else { *end };
            *end = entry + length;
            Some(entry..*end)
        });
        StoreLayout(places.collect())
    }

    pub fn entry(&self, kernel: KernelId) -> u32 {
        self.0[kernel.index()].start
    }

    /// The others that loading a kernel overwrites.
    pub fn rivals(&self, kernel: KernelId) -> impl Iterator<Item = KernelId> {
        let own = &self.0[kernel.index()];
        let overlapping =
            self.0.iter().enumerate().filter(|(_, other)| other.start < own.end && own.start < other.end);
        overlapping.map(|(other, _)| KernelId::new(other)).filter(move |&other| other != kernel)
    }
}

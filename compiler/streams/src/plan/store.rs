//! Places kernels in the microcode store.

use std::cmp::Reverse;

use flow_machine::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreLayout {
    pub entries: Vec<u32>,
    /// Whether all kernels fit side by side. If not, they take turns.
    pub resident: bool,
}

impl StoreLayout {
    /// Takes each kernel's number of instructions, which the store can hold.
    pub fn new(machine: &Machine, lengths: &[u32]) -> StoreLayout {
        let resident = lengths.iter().sum::<u32>() <= machine.microcode_words;
        let mut longest_first: Vec<_> = lengths.iter().enumerate().collect();
        longest_first.sort_by_key(|&(_, length)| Reverse(length));
        let (mut entries, mut next) = (vec![0; lengths.len()], 0);
        for (kernel, &length) in longest_first {
            entries[kernel] = next.min(machine.microcode_words - length);
            // Even kernels that take turns get entries of their own, so that a trace tells them apart.
            next += if resident { length } else { 1 };
        }
        StoreLayout { entries, resident }
    }
}

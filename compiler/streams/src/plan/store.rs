//! Places kernels in the microcode store.

use flow_machine::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreLayout {
    pub entries: Vec<u32>,
    /// Whether all kernels fit side by side. If not, they take turns at its start.
    pub resident: bool,
}

impl StoreLayout {
    /// Takes each kernel's number of instructions, which the store can hold.
    pub fn new(machine: &Machine, lengths: &[u32]) -> StoreLayout {
        let resident = lengths.iter().sum::<u32>() <= machine.microcode_words;
        let mut next = 0;
        let entries = lengths.iter().map(|length| {
            let entry = next;
            next += if resident { *length } else { 0 };
            entry
        });
        StoreLayout { entries: entries.collect(), resident }
    }
}

//! Shares out memory in space and time.

use std::ops::Range;

/// The bytes and the life of each thing placed, by address.
#[derive(Default)]
pub struct FirstFit(Vec<(Range<u64>, Range<usize>)>);

impl FirstFit {
    /// The lowest offset that is free for all of a life.
    pub fn place(&mut self, size: u64, life: Range<usize>) -> u64 {
        let rivals = self.0.iter().filter(|(_, other)| other.start < life.end && life.start < other.end);
        let offset =
            rivals.fold(0, |at, (bytes, _)| if bytes.start < at + size { at.max(bytes.end) } else { at });
        self.0
            .insert(self.0.partition_point(|(bytes, _)| bytes.start < offset), (offset..offset + size, life));
        offset
    }

    pub fn size(&self) -> u64 {
        self.0.iter().map(|(bytes, _)| bytes.end).max().unwrap_or(0)
    }
}

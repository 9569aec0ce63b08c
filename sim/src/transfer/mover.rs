//! Moves one burst from rows at one offset to rows at another, a step a cycle.

use crate::banks::byte_mask;
use crate::environment::Beat;

pub struct Mover<const B: usize> {
    /// The next destination row's first byte, counted from the burst's; negative before it begins.
    position: i32,
    bytes: i32,
    /// Destination rows start this many bytes before source rows.
    lead: usize,
    previous: [u8; B],
    /// The burst lies in one source row and one destination row, so one step moves it.
    alone: bool,
}

impl<const B: usize> Mover<B> {
    pub const IDLE: Self = Mover { position: 0, bytes: 0, lead: 0, previous: [0; B], alone: false };

    #[inline(always)]
    pub fn begin(&mut self, source: u32, destination: u32, bytes: u32) {
        self.lead = destination.wrapping_sub(source) as usize % B;
        let (source, destination) = (source as usize % B, destination as usize % B);
        self.alone = source.max(destination) + bytes as usize <= B;
        self.position = -(if self.alone { destination } else { source + self.lead } as i32);
        self.bytes = bytes as i32;
    }

    #[inline(always)]
    pub fn is_moving(&self) -> bool {
        self.position < self.bytes
    }

    /// Whether the next step needs a source row.
    #[inline(always)]
    pub fn takes(&self) -> bool {
        self.alone || self.position + (self.lead as i32) < self.bytes
    }

    /// Gives a destination row, unless this step only takes one.
    #[inline(always)]
    pub fn step(&mut self, source: &[u8; B]) -> Option<Beat<B>> {
        let (first, end) = (-self.position, self.bytes - self.position);
        let mut data = *source;
        if self.lead != 0 {
            let before = if self.alone { *source } else { self.previous };
            data.copy_from_slice(&[before, *source].as_flattened()[B - self.lead..][..B]);
            self.previous = *source;
        }
        self.position += B as i32;
        if first >= B as i32 {
            return None;
        }
        let below = |count: i32| u64::MAX.unbounded_shr(64 - count.clamp(0, B as i32) as u32);
        let strobes = below(end) & !below(first);
        if strobes != below(B as i32) {
            for (index, word) in data.as_chunks_mut().0.iter_mut().enumerate() {
                *word = (u32::from_le_bytes(*word) & byte_mask(strobes >> (4 * index))).to_le_bytes();
            }
        }
        Some(Beat { data, strobes, last: !self.is_moving() })
    }
}

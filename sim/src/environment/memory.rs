//! The contents of main memory.

use super::Timing;
use crate::banks::byte_mask;

const LINE: usize = 64;
/// What a byte holds before its first write.
const UNWRITTEN: u8 = 0xa5;

/// A part of the address space that exists. Regions do not share a 64-byte line.
#[derive(Clone, Debug)]
pub struct Region {
    pub address: u32,
    /// Its first contents. The rest takes no room until it is written.
    pub bytes: Vec<u8>,
    pub capacity: u32,
}

/// An access outside every region, rounded out to whole lines, is a bus error.
pub struct Memory {
    regions: Vec<Region>,
    pub(super) timing: Timing,
}

/// A place in a region.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    region: usize,
    pub offset: usize,
}

impl Memory {
    pub fn new(regions: impl IntoIterator<Item = Region>, timing: Timing) -> Memory {
        let whole_lines = |mut region: Region| {
            let before = region.address as usize % LINE;
            let capacity = (region.capacity as usize).max(region.bytes.len()) + before;
            region.address -= before as u32;
            region.capacity = capacity.next_multiple_of(LINE).min(u32::MAX as usize) as u32;
            region.bytes.splice(..0, std::iter::repeat_n(UNWRITTEN, before));
            let padding = region.bytes.len().next_multiple_of(LINE) - region.bytes.len();
            region.bytes.reserve_exact(padding);
            region.bytes.extend(std::iter::repeat_n(UNWRITTEN, padding));
            region
        };
        Memory { regions: regions.into_iter().map(whole_lines).collect(), timing }
    }

    /// `None` unless the bytes lie within one region.
    pub fn read(&self, address: u32, length: usize) -> Option<Vec<u8>> {
        if length == 0 {
            return Some(Vec::new());
        }
        let place = self.find(address, length)?;
        let written = self.regions[place.region].bytes.get(place.offset..).unwrap_or_default();
        let mut bytes = written[..length.min(written.len())].to_vec();
        bytes.resize(length, UNWRITTEN);
        Some(bytes)
    }

    /// For each region, the bytes up to the end of the last line that has had contents.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.regions.iter().map(|region| region.bytes.len())
    }

    pub(super) fn find(&self, address: u32, length: usize) -> Option<Place> {
        self.regions.iter().enumerate().find_map(|(index, region)| {
            let offset = address.checked_sub(region.address)? as usize;
            (offset + length <= region.capacity as usize).then_some(Place { region: index, offset })
        })
    }

    #[inline]
    pub(super) fn read_beat<const B: usize>(&self, place: Place) -> [u8; B] {
        let written = self.regions[place.region].bytes.get(place.offset..);
        written.and_then(<[u8]>::first_chunk).copied().unwrap_or([UNWRITTEN; B])
    }

    /// Bytes with no strobe are zero in `data`.
    #[inline]
    pub(super) fn write_beat<const B: usize>(&mut self, place: Place, strobes: u64, data: &[u8; B]) {
        let bytes = &mut self.regions[place.region].bytes;
        if bytes.len() < place.offset + B {
            bytes.resize((place.offset + B).next_multiple_of(LINE), UNWRITTEN);
        }
        let words = bytes[place.offset..][..B].as_chunks_mut().0.iter_mut().zip(data.as_chunks().0);
        for (index, (word, new)) in words.enumerate() {
            let kept = u32::from_le_bytes(*word) & !byte_mask(strobes >> (4 * index));
            *word = (kept | u32::from_le_bytes(*new)).to_le_bytes();
        }
    }
}

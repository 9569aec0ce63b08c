//! The contents of main memory.

use super::Timing;
use crate::banks::byte_mask;

const LINE: usize = 64;
/// A region takes room in pieces, since a program may write far into its arena and nowhere before.
const PIECE: usize = 1 << 20;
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

/// A region in whole lines. Each piece is as long as the last line in it that has had contents.
struct Contents {
    address: u32,
    capacity: usize,
    pieces: Vec<Vec<u8>>,
}

impl Contents {
    fn new(Region { address, mut bytes, capacity }: Region) -> Contents {
        let before = address as usize % LINE;
        let capacity = ((capacity as usize).max(bytes.len()) + before).next_multiple_of(LINE);
        bytes.splice(..0, std::iter::repeat_n(UNWRITTEN, before));
        let mut pieces = vec![Vec::new(); capacity.div_ceil(PIECE)];
        // From the end, so that a large input is never held twice.
        for (index, piece) in pieces[..bytes.len().div_ceil(PIECE)].iter_mut().enumerate().rev() {
            *piece = bytes.split_off(index * PIECE);
            piece.resize(piece.len().next_multiple_of(LINE), UNWRITTEN);
            bytes.shrink_to_fit();
        }
        Contents { address: address - before as u32, capacity, pieces }
    }

    /// What has had contents, from `offset` to the end of its piece.
    #[inline]
    fn written(&self, offset: usize) -> &[u8] {
        self.pieces[offset / PIECE].get(offset % PIECE..).unwrap_or_default()
    }
}

/// An access outside every region, rounded out to whole lines, is a bus error.
pub struct Memory {
    regions: Vec<Contents>,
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
        Memory { regions: regions.into_iter().map(Contents::new).collect(), timing }
    }

    /// `None` unless the bytes lie within one region.
    pub fn read(&self, address: u32, length: usize) -> Option<Vec<u8>> {
        if length == 0 {
            return Some(Vec::new());
        }
        let place = self.find(address, length)?;
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let offset = place.offset + bytes.len();
            let end = length.min(bytes.len() + PIECE - offset % PIECE);
            let written = self.regions[place.region].written(offset);
            bytes.extend(&written[..written.len().min(end - bytes.len())]);
            bytes.resize(end, UNWRITTEN);
        }
        Some(bytes)
    }

    /// Writes nothing, and gives `None`, unless the bytes lie within one region.
    pub fn write(&mut self, address: u32, mut bytes: &[u8]) -> Option<()> {
        let Place { region, mut offset } = self.find(address, bytes.len())?;
        while let Some(part) = bytes.split_off(..bytes.len().min(PIECE - offset % PIECE))
            && !part.is_empty()
        {
            let (piece, start) = (&mut self.regions[region].pieces[offset / PIECE], offset % PIECE);
            piece.resize(piece.len().max((start + part.len()).next_multiple_of(LINE)), UNWRITTEN);
            piece[start..][..part.len()].copy_from_slice(part);
            offset += part.len();
        }
        Some(())
    }

    /// For each region, the bytes that take room.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.regions.iter().map(|region| region.pieces.iter().map(Vec::len).sum())
    }

    pub(super) fn find(&self, address: u32, length: usize) -> Option<Place> {
        self.regions.iter().enumerate().find_map(|(index, region)| {
            let offset = address.checked_sub(region.address)? as usize;
            (offset + length <= region.capacity).then_some(Place { region: index, offset })
        })
    }

    #[inline]
    pub(super) fn read_beat<const B: usize>(&self, place: Place) -> [u8; B] {
        self.regions[place.region].written(place.offset).first_chunk().copied().unwrap_or([UNWRITTEN; B])
    }

    /// Bytes with no strobe are zero in `data`.
    #[inline]
    pub(super) fn write_beat<const B: usize>(&mut self, place: Place, strobes: u64, data: &[u8; B]) {
        let (bytes, offset) =
            (&mut self.regions[place.region].pieces[place.offset / PIECE], place.offset % PIECE);
        if bytes.len() < offset + B {
            bytes.resize((offset + B).next_multiple_of(LINE), UNWRITTEN);
        }
        let words = bytes[offset..][..B].as_chunks_mut().0.iter_mut().zip(data.as_chunks().0);
        for (index, (word, new)) in words.enumerate() {
            let kept = u32::from_le_bytes(*word) & !byte_mask(strobes >> (4 * index));
            *word = (kept | u32::from_le_bytes(*new)).to_le_bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_may_cross_pieces_but_not_leave_its_region() {
        let end = 64 + 2 * PIECE as u32;
        let region = Region { address: 64, bytes: vec![7], capacity: end - 64 };
        let (mut memory, edge) = (Memory::new([region], Timing::default()), 64 + PIECE as u32);
        assert_eq!(memory.write(edge - 2, &[1, 2, 3]), Some(()));
        assert_eq!(memory.read(edge - 3, 5).unwrap(), [UNWRITTEN, 1, 2, 3, UNWRITTEN]);
        assert_eq!(memory.write(end - 1, &[1, 2]), None);
        assert_eq!([memory.read(64, 1).unwrap(), memory.read(end - 1, 1).unwrap()], [[7], [UNWRITTEN]]);
    }
}

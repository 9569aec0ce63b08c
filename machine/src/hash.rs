//! The number by which an image and a processor know that they belong together.
//!
//! Stored images hold it, so the words that go into it are part of the image format.

use oxc_index::Idx;

use crate::{Immediate, Machine};

impl Machine {
    /// Identifies the hardware: the CRC-32 of its sizes, units and wiring. The names of the machine and of its
    /// parts are left out.
    pub fn hash(&self) -> u32 {
        let mut digest = Digest(crc32fast::Hasher::new());
        digest.words([self.lanes, self.bus_bytes, self.bank_bytes, self.scratchpad_words]);
        digest.words([self.microcode_words, self.controller_bytes, self.scalars]);
        digest.list(&self.units.raw, |digest, unit| {
            digest.text(unit.kind.name());
            digest.words([unit.latency]);
            digest.list(&unit.ops, |digest, op| digest.text(op.name()));
            digest.list(&unit.inputs, |digest, input| {
                digest.ids(input.file.as_slice());
                let immediate = match input.immediate {
                    Immediate::None => 0,
                    Immediate::Literal => 1,
                    Immediate::Scalar => 2,
                };
                digest.words([immediate, input.bits]);
            });
            digest.ids(&unit.results);
        });
        digest.list(&self.buses.raw, |digest, bus| digest.ids(&bus.drivers));
        digest.list(&self.ports.raw, |digest, port| digest.ids(&port.buses));
        digest.list(&self.files.raw, |digest, file| {
            digest.words([file.registers]);
            digest.ids(&file.ports);
        });
        digest.0.finalize()
    }
}

/// Takes little-endian words. A list or text starts with its length.
struct Digest(crc32fast::Hasher);

impl Digest {
    fn words<const N: usize>(&mut self, words: [u32; N]) {
        words.iter().for_each(|word| self.0.update(&word.to_le_bytes()));
    }

    fn list<T>(&mut self, items: &[T], add: impl Fn(&mut Digest, &T)) {
        self.words([items.len() as u32]);
        items.iter().for_each(|item| add(self, item));
    }

    fn text(&mut self, text: &str) {
        self.list(text.as_bytes(), |digest, &byte| digest.0.update(&[byte]));
    }

    fn ids(&mut self, ids: &[impl Idx]) {
        self.list(ids, |digest, id| digest.words([id.index() as u32]));
    }
}

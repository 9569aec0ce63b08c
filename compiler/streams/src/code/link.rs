//! Gives everything its address: the entry code, then the routines, callers first, then the data.
//!
//! If that is too much for the controller, some statements become overlays: they stay in the image, and a stub
//! fetches each into a common place before it runs.

use std::cmp::Reverse;

use flow_machine::controller::Opcode;
use flow_machine::image::HEADER_WORDS;
use itertools::Itertools;

use super::{Body, Builder, Item, Routine, Stored, Variable, Word};
use crate::ControllerCode;

/// What a routine has besides its body: one instruction to save its return address, and two to return.
const FRAME_WORDS: usize = 3;
const STUB_WORDS: usize = 4;

pub(super) struct Overlays {
    place: Variable,
    /// Takes an overlay's offset and size.
    fetch: Routine,
    chosen: Vec<bool>,
}

impl Stored {
    fn words(&self) -> usize {
        self.body.items.len() + FRAME_WORDS
    }
}

impl Builder<'_> {
    fn is_overlay(&self, routine: usize) -> bool {
        self.overlays.as_ref().is_some_and(|overlays| overlays.chosen[routine])
    }

    /// Where each routine or its stub starts, and where the data does.
    fn addresses(&self) -> (Vec<usize>, usize) {
        let mut starts = vec![0; self.routines.len()];
        let mut end = HEADER_WORDS + self.body.items.len();
        for (number, routine) in self.routines.iter().enumerate().rev() {
            starts[number] = end;
            end += if self.is_overlay(number) { STUB_WORDS } else { routine.words() };
        }
        // Transfers write rows of data while the controller fetches instructions.
        (starts, end.next_multiple_of(self.machine.bus_bytes as usize / 4))
    }

    fn bytes(&self) -> u64 {
        4 * (self.addresses().1 as u64 + self.data_words)
    }

    pub fn fits(&self) -> bool {
        self.bytes() <= self.machine.controller_bytes.into()
    }

    /// Makes overlays of statements until the rest fits: large ones outside loops first. `fetch` gets the offset of
    /// one among all, its size, and the address to which it must go.
    pub fn use_overlays(&mut self, fetch: impl FnOnce(&mut Self, [Word; 3])) {
        let leaves = self
            .routines
            .iter()
            .enumerate()
            .filter_map(|(number, it)| Some((it.leaf?, Reverse(it.words()), number)));
        let leaves = leaves.sorted().collect_vec();
        let Some(largest) = leaves.iter().map(|&(_, Reverse(words), _)| words).max() else { return };
        let place = self.landing("overlay", largest as u32);
        let fetch = self.share("fetch overlay", |b, [offset, bytes]| {
            let present = b.global("present overlay", u32::MAX);
            b.when(present ^ offset, |b| fetch(b, [offset.into(), bytes.into(), place.address()]));
            b.set(present, offset);
        });
        self.overlays = Some(Overlays { place, fetch, chosen: vec![false; self.routines.len()] });
        for (.., number) in leaves {
            if !self.fits() {
                self.overlays.as_mut().expect("they were just made").chosen[number] = true;
            }
        }
    }

    /// Fails with the bytes needed if the controller has fewer.
    pub fn link(self) -> Result<ControllerCode, u64> {
        if !self.fits() {
            return Err(self.bytes());
        }
        let (starts, data) = self.addresses();
        let encode = |item: Item, body: &Body, first: usize| {
            let instruction = match item {
                Item::Fixed(instruction) => instruction,
                Item::Access(opcode, variable) => opcode.with(variable.after(data as u32).0 as i32),
                Item::PushAddress(offset) => Opcode::Push.with(offset.wrapping_add(4 * data as u32) as i32),
                Item::Jump(opcode, label) => opcode.with((first + body.labels[label.0]) as i32),
                Item::Call(routine) => Opcode::Call.with(starts[routine.0] as i32),
            };
            instruction.encode()
        };
        let routine_at = |Stored { body, return_address, .. }: &Stored, start: usize| {
            let enter = [(Item::Access(Opcode::Store, *return_address), None)];
            let leave = [Item::Access(Opcode::Load, *return_address), Item::Fixed(Opcode::Return.bare())]
                .map(|item| (item, None));
            enter
                .iter()
                .chain(&body.items)
                .chain(&leave)
                .map(|&(item, span)| (encode(item, body, start + 1), span))
                .collect_vec()
        };
        let mut code = self
            .body
            .items
            .iter()
            .map(|&(item, span)| (encode(item, &self.body, HEADER_WORDS), span))
            .collect_vec();
        let mut overlays = vec![];
        for (number, routine) in self.routines.iter().enumerate().rev() {
            let Some(Overlays { place, fetch, .. }) =
                self.overlays.as_ref().filter(|_| self.is_overlay(number))
            else {
                code.extend(routine_at(routine, starts[number]));
                continue;
            };
            let [offset, bytes] = [overlays.len(), routine.words()]
                .map(|words| Item::Fixed(Opcode::Push.with(4 * words as i32)));
            let stub: [_; STUB_WORDS] =
                [offset, bytes, Item::Call(*fetch), Item::Access(Opcode::Jump, *place)];
            let span = routine.body.items.iter().find_map(|&(_, span)| span);
            code.extend(stub.map(|item| (encode(item, &routine.body, 0), span)));
            overlays.extend(routine_at(routine, data + place.0 as usize).into_iter().map(|(word, _)| word));
        }
        let (mut words, spans): (Vec<_>, Vec<_>) = code.into_iter().unzip();
        words.resize(self.bytes() as usize / 4 - HEADER_WORDS, 0);
        for (variable, value) in self.initial {
            words[data - HEADER_WORDS + variable.0 as usize] = value;
        }
        Ok(ControllerCode { words, spans, sites: self.sites, overlays })
    }
}

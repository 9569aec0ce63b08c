//! Gives everything its address: the entry code, then the routines, callers first, then the data.

use flow_machine::controller::Opcode;
use flow_machine::image::HEADER_WORDS;

use super::{Body, Builder, Item};
use crate::ControllerCode;

/// What a routine has besides its body: one instruction to save its return address, and two to return.
const FRAME_WORDS: usize = 3;

impl Builder<'_> {
    /// Fails with the bytes needed if the controller has fewer.
    pub fn link(self) -> Result<ControllerCode, u64> {
        let mut starts = vec![0; self.routines.len()];
        let mut end = HEADER_WORDS + self.body.items.len();
        for (start, (body, _)) in starts.iter_mut().zip(&self.routines).rev() {
            *start = end;
            end += body.items.len() + FRAME_WORDS;
        }
        // Transfers write rows of data while the controller fetches instructions.
        let data = end.next_multiple_of(self.machine.bus_bytes as usize / 4);
        let needed = 4 * (data as u64 + self.data_words);
        if needed > self.machine.controller_bytes.into() {
            return Err(needed);
        }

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
        let entry =
            self.body.items.iter().map(|&(item, span)| (encode(item, &self.body, HEADER_WORDS), span));
        let (mut words, mut spans): (Vec<_>, Vec<_>) = entry.unzip();
        for (start, (body, return_address)) in starts.iter().zip(&self.routines).rev() {
            let enter = [(Item::Access(Opcode::Store, *return_address), None)];
            let leave = [Item::Access(Opcode::Load, *return_address), Item::Fixed(Opcode::Return.bare())];
            for &(item, span) in enter.iter().chain(&body.items).chain(&leave.map(|item| (item, None))) {
                words.push(encode(item, body, start + 1));
                spans.push(span);
            }
        }
        words.resize(needed as usize / 4 - HEADER_WORDS, 0);
        for (variable, value) in self.initial {
            words[data - HEADER_WORDS + variable.0 as usize] = value;
        }
        Ok(ControllerCode { words, spans, sites: self.sites })
    }
}

//! The `controller` section: an instruction or a run of data words a line.

use std::ops::RangeInclusive;

use flow_machine::Machine;
use flow_machine::controller::{Instruction, Opcode, Queue};
use flow_machine::image::HEADER_WORDS;

use super::section_ends;
use super::tokens::{Kind, Labels, Result, Token, Tokens, WORD, error};

/// The immediates of `host`.
pub const HOST_REGISTERS: [&str; 2] = ["image", "job"];

#[derive(Default)]
struct Memory<'a> {
    words: Vec<u32>,
    /// The words that wait for a label's address: as an instruction's immediate, or whole.
    pending: Vec<(usize, Option<Opcode>, Token<'a>)>,
}

pub fn parse(tokens: &mut Tokens, machine: &Machine) -> Result<Vec<u32>> {
    let capacity = machine.controller_bytes as usize / 4 - HEADER_WORDS;
    let (mut memory, mut labels) = (Memory::default(), Labels::default());
    loop {
        labels.define(tokens, HEADER_WORDS + memory.words.len())?;
        if section_ends(tokens) {
            break;
        }
        let start = tokens.next.span;
        memory.line(tokens, capacity)?;
        if memory.words.len() > capacity {
            let cause = format!("the controller's memory is full: it has room for {capacity} words");
            return Err(error("too-large", start, cause).help("raise the machine's `controller_kb`"));
        }
        tokens.end_of_line()?;
    }
    for (index, opcode, label) in memory.pending {
        memory.words[index] = word(opcode, labels.address(label)? as i64);
    }
    Ok(memory.words)
}

impl<'a> Memory<'a> {
    fn line(&mut self, tokens: &mut Tokens<'a>, capacity: usize) -> Result<()> {
        let names = Opcode::ALL.iter().map(|opcode| opcode.name()).chain(["word", "zeros"]);
        let name = tokens.next.text;
        match Opcode::ALL.get(tokens.one_of("controller instruction", names)?) {
            Some(&opcode) => self.instruction(tokens, opcode)?,
            None if name == "zeros" => {
                let count = tokens.number("the count of words", 0..=capacity as i64)?;
                self.words.resize(self.words.len() + count as usize, 0);
            }
            None => loop {
                self.number_or_label(tokens, None, "a word", WORD)?;
                if !tokens.accept(",") {
                    break;
                }
            },
        }
        Ok(())
    }

    fn instruction(&mut self, tokens: &mut Tokens<'a>, opcode: Opcode) -> Result<()> {
        let immediate = match opcode {
            _ if opcode.names_a_queue() => tokens.one_of("queue", Queue::ALL.map(Queue::name))?,
            Opcode::Host => tokens.one_of("host register", HOST_REGISTERS)?,
            _ if opcode.has_immediate() => {
                let range = Instruction::IMMEDIATES.start.into()..=(Instruction::IMMEDIATES.end - 1).into();
                return self.number_or_label(tokens, Some(opcode), "an immediate", range);
            }
            _ => 0,
        };
        self.words.push(opcode.with(immediate as i32).encode());
        Ok(())
    }

    fn number_or_label(
        &mut self,
        tokens: &mut Tokens<'a>,
        opcode: Option<Opcode>,
        what: &str,
        range: RangeInclusive<i64>,
    ) -> Result<()> {
        if tokens.next.kind == Kind::Name {
            self.pending.push((self.words.len(), opcode, tokens.take()));
            self.words.push(0);
        } else {
            self.words.push(word(opcode, tokens.number(what, range)?));
        }
        Ok(())
    }
}

fn word(opcode: Option<Opcode>, value: i64) -> u32 {
    opcode.map_or(value as u32, |opcode| opcode.with(value as i32).encode())
}

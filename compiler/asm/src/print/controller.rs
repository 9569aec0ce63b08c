//! The controller's memory as instructions, then data.

use std::collections::BTreeSet;

use flow_machine::controller::{Instruction, Opcode, Queue};
use flow_machine::image::HEADER_WORDS;

use super::{Notes, Text, number};
use crate::parse::HOST_REGISTERS;

pub fn print(text: &mut Text, words: &[u32], notes: &impl Notes) {
    let code: Vec<_> = words[..code_length(words)].iter().map(|&word| Instruction::decode(word)).collect();
    let labels: BTreeSet<_> = code.iter().flatten().filter_map(|&each| target(each, words)).collect();
    let label =
        |index: usize| format!("{}{}", if index < code.len() { "L" } else { "D" }, index + HEADER_WORDS);
    let (mut index, mut source) = (0, None);
    while index < words.len() {
        if labels.contains(&index) {
            text.line(&format!("{}:", label(index)));
        }
        if let Some(&Some(instruction)) = code.get(index) {
            let here = notes.controller(index);
            if let Some(line) = here.as_ref().filter(|_| here != source) {
                text.commented("", line);
            }
            source = here;
            let operand = target(instruction, words).map(label).or_else(|| immediate(instruction));
            text.line(
                format!("    {} {}", instruction.opcode.name(), operand.unwrap_or_default()).trim_end(),
            );
            index += 1;
        } else {
            let next_label = labels.range(index + 1..).next().copied().unwrap_or(words.len());
            let end = if index < code.len() { index + 1 } else { next_label };
            text.words(&words[index..end]);
            index = end;
        }
    }
}

/// The words up to the last that control can reach. An image does not say where its data starts.
fn code_length(words: &[u32]) -> usize {
    let (mut length, mut furthest) = (0, 0);
    while length <= furthest && length < words.len() {
        if let Some(instruction) = Instruction::decode(words[length]) {
            if matches!(instruction.opcode, Opcode::Jump | Opcode::JumpZero | Opcode::Call) {
                furthest = furthest.max(target(instruction, words).unwrap_or(0));
            }
            if !matches!(instruction.opcode, Opcode::Jump | Opcode::Return | Opcode::Halt) {
                furthest = furthest.max(length + 1);
            }
        }
        length += 1;
    }
    length
}

/// The word that an instruction's immediate is the address of.
fn target(instruction: Instruction, words: &[u32]) -> Option<usize> {
    use Opcode::*;
    let index = usize::try_from(instruction.immediate).ok()?.checked_sub(HEADER_WORDS)?;
    (matches!(instruction.opcode, Jump | JumpZero | Call | Load | Store) && index < words.len())
        .then_some(index)
}

fn immediate(Instruction { opcode, immediate }: Instruction) -> Option<String> {
    opcode.has_immediate().then(|| match opcode {
        _ if opcode.names_a_queue() => Queue::ALL[immediate as usize].name().to_owned(),
        Opcode::Host => HOST_REGISTERS[immediate as usize].to_owned(),
        _ => number(immediate.into()),
    })
}

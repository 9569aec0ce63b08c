//! Joins the blocks' code: starts and repeats loops, and renames registers so that each block's entries are the
//! exits of the one before.

use std::ops::Range;

use flow_ir::{Argument, Call, Schedule, Trips};
use flow_machine::microcode::{Control, Operand, Scalar, ScalarOp};
use flow_machine::{FileId, Machine};
use oxc_index::IndexVec;

use super::{BRANCH_WORDS, Code, Shape};
use crate::Context;
use crate::program::{BlockId, End};

/// What the sequencer computes at a block's end, and the least length that leaves room for its control.
/// `shape` is that of the loop entered or repeated, if it is pipelined.
///
/// A counter holds how many iterations' worth of code will run after the pass in hand.
pub fn scalar_ops(context: &Context, end: End, shape: Option<Shape>) -> (Vec<ScalarOp>, usize) {
    let add = |to, from, literal: i32| ScalarOp { to, from, literal: literal as u32 };
    let unroll = shape.map_or(1, |shape| shape.unroll);
    match end {
        End::Halt => (Vec::new(), 1),
        End::Call(call) => {
            let scalar = |number| Call::scalar(context.fabric.machine, number);
            let bases = call.bases().enumerate();
            let bases = bases.map(|(number, base)| {
                add(scalar(2 + number), context.scalars.holding(base), base.offset as i32)
            });
            let mut ops: Vec<_> =
                [add(scalar(1), Scalar::ZERO, call.records as i32)].into_iter().chain(bases).collect();
            // The `call` itself writes the return address.
            ops.insert(ops.len() + 1 - BRANCH_WORDS, add(scalar(0), Scalar::ZERO, 0));
            (ops, BRANCH_WORDS)
        }
        End::Repeat(body) => {
            let scalars = context.scalars.of(body.id);
            let pointers = scalars.pointers.iter().map(|pointer| (pointer.scalar, pointer.step));
            let counter = Some((scalars.counter, -1)).filter(|&(counter, _)| counter != Scalar::ZERO);
            let bumps =
                pointers.chain(counter).map(|(scalar, step)| add(scalar, scalar, step.wrapping_mul(unroll)));
            (bumps.collect(), BRANCH_WORDS)
        }
        End::Enter(body) => {
            let scalars = context.scalars.of(body.id);
            let moved = scalars.pointers.iter().filter(|pointer| pointer.scalar != pointer.from);
            let mut ops: Vec<_> = moved.map(|pointer| add(pointer.scalar, pointer.from, 0)).collect();
            let extra = shape.map_or(0, |shape| shape.first_copy() + shape.stages - 1) - unroll;
            let counter = scalars.counter;
            match (body.trips, shape) {
                (Trips::While(_), _) => {}
                (Trips::Records, _) => ops.push(add(counter, Argument::RECORDS.scalar(), extra)),
                (Trips::Fixed(trips), None) => {
                    ops.push(add(counter, Scalar::ZERO, extra.wrapping_add_unsigned(trips)))
                }
                // `start` reads the count between the two.
                (Trips::Fixed(trips), Some(_)) => {
                    ops.extend([add(counter, Scalar::ZERO, trips as i32), add(counter, counter, extra)])
                }
            }
            (ops, if shape.is_some_and(|shape| shape.entry > 0) { BRANCH_WORDS } else { 0 })
        }
    }
}

/// Gives the code, and where in it each block lies.
pub fn link(
    context: &Context,
    blocks: IndexVec<BlockId, Code>,
    shapes: &IndexVec<BlockId, Option<Shape>>,
) -> (Schedule, IndexVec<BlockId, Range<usize>>) {
    let mut schedule = Schedule { microcode: Vec::new(), spans: Vec::new(), loops: Vec::new() };
    let mut ranges: IndexVec<BlockId, Range<usize>> = IndexVec::new();
    let (mut exits, length) = (Vec::new(), blocks.iter().map(|code| code.instructions.len()).sum::<usize>());
    for (id, mut code) in blocks.into_iter_enumerated() {
        rename(context, &mut code, &exits);
        exits = code.exits;
        let words = &mut schedule.microcode;
        let start = words.len();
        words.append(&mut code.instructions);
        schedule.spans.append(&mut code.spans);
        let end = words.len();
        ranges.push(start..end);
        match context.program.blocks[id].end {
            End::Halt => words[end - 1].control = Control::Halt,
            End::Call(call) => {
                let branch = end - BRANCH_WORDS;
                words[branch].control = Control::Call((length + call.routine - branch) as i32);
            }
            End::Enter(body) => {
                let Some(shape) = shapes[id + 1] else { continue };
                let counter = context.scalars.of(body.id).counter;
                words[end - 1].control = Control::Start(if body.trips == Trips::Records {
                    Argument::RECORDS.scalar()
                } else {
                    counter
                });
                if shape.entry > 0 {
                    words[end - BRANCH_WORDS].control = Control::Jump(BRANCH_WORDS as i32 + shape.entry);
                }
            }
            End::Repeat(body) => {
                let branch = end - BRANCH_WORDS;
                let back = ranges[*context.program.body(body.id).start()].start as i32 - branch as i32;
                words[branch].control = match body.trips {
                    Trips::While(_) => Control::IfAny(back),
                    _ => Control::IfPositive(context.scalars.of(body.id).counter, back),
                };
            }
        }
    }
    (schedule, ranges)
}

/// Permutes each file's registers within a block, so that its entries become `exits`.
fn rename(context: &Context, code: &mut Code, exits: &[(FileId, u16)]) {
    let machine: &Machine = context.fabric.machine;
    let mut names: IndexVec<FileId, Vec<u16>> =
        machine.files.iter().map(|file| (0..file.registers as u16).collect()).collect();
    for (&(file, entry), &(_, exit)) in code.entries.iter().zip(exits) {
        let holder = names[file].iter().position(|&name| name == exit).expect("names are a permutation");
        names[file].swap(holder, entry.into());
    }
    let rename = |file: FileId, register: &mut u16| *register = names[file][usize::from(*register)];
    for instruction in &mut code.instructions {
        for (write, port) in instruction.writes.iter_mut().zip(&machine.ports) {
            write.iter_mut().for_each(|write| rename(port.file, &mut write.register));
        }
        for (issue, unit) in instruction.issues.iter_mut().zip(&machine.units) {
            for (operand, input) in issue.iter_mut().flat_map(|issue| &mut issue.operands).zip(&unit.inputs) {
                if let (Operand::Register(register), Some(file)) = (operand, input.file) {
                    rename(file, register);
                }
            }
        }
    }
    code.exits.iter_mut().for_each(|(file, register)| rename(*file, register));
}

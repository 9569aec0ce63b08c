//! Writes one block's operations and register writes into instructions.

use flow_ir::{LoopId, Uniform};
use flow_lang::Span;
use flow_machine::microcode::{Instruction, Issue, Operand, ScalarOp, Stage, Write};
use flow_machine::{FileId, Op, UnitId};
use oxc_index::IndexVec;

use super::Shape;
use crate::Context;
use crate::fabric::Form;
use crate::graph::{NodeId, Use, ValueId, Word};
use crate::place::Spot;
use crate::search::Scheduled;

pub struct Code {
    pub instructions: Vec<Instruction>,
    pub spans: Vec<IndexVec<UnitId, Option<Span>>>,
    /// The registers that the block before must leave filled, in the order of its exits.
    pub entries: Vec<(FileId, u16)>,
    /// For a pipelined loop, what goes in each of them.
    pub inputs: Vec<flow_ir::Operand>,
    pub exits: Vec<(FileId, u16)>,
}

#[derive(Clone, Copy)]
pub enum Timing {
    /// At least this many instructions.
    Straight(usize),
    Pipelined(LoopId, Shape),
}

/// The block's last instructions do `scalar_ops`.
pub fn emit(context: &Context, scheduled: &Scheduled, timing: Timing, scalar_ops: &[ScalarOp]) -> Code {
    let (pipelined, shape) = match timing {
        Timing::Pipelined(id, shape) => (Some(id), shape),
        Timing::Straight(least) => {
            let length = scheduled.cycles().max(least.max(scalar_ops.len()) as i32);
            (None, Shape { ii: length, unroll: 1, stages: 1, shift: length - 1, entry: 0 })
        }
    };
    let emitter = Emitter { context, scheduled, pipelined, shape, scalar_ops };
    let machine = context.fabric.machine;
    let length = (shape.ii * shape.unroll) as usize;
    let mut code = Code {
        instructions: vec![Instruction::nop(machine); length],
        spans: vec![machine.units.iter().map(|_| None).collect(); length],
        entries: Vec::new(),
        inputs: Vec::new(),
        exits: Vec::new(),
    };
    for (instruction, &op) in code.instructions[length - scalar_ops.len()..].iter_mut().zip(scalar_ops) {
        instruction.scalar = Some(op);
    }
    for (position, instruction) in (1..).zip(&mut code.instructions) {
        instruction.advance = pipelined.is_some() && position % shape.ii == 0;
    }
    for (node, spot, form) in scheduled.placement.placed() {
        (0..shape.unroll).for_each(|copy| emitter.issue(&mut code, node, spot, form, copy));
    }
    emitter.hand_over(&mut code);
    code
}

struct Emitter<'a> {
    context: &'a Context<'a>,
    scheduled: &'a Scheduled,
    pipelined: Option<LoopId>,
    shape: Shape,
    scalar_ops: &'a [ScalarOp],
}

/// Where in the code something happens.
#[derive(Clone, Copy)]
struct Place {
    position: usize,
    stage: Stage,
}

impl Emitter<'_> {
    /// For the iterations that begin in copy number `copy` of the code.
    fn place(&self, time: i32, copy: i32) -> Place {
        let Shape { ii, unroll, shift, .. } = self.shape;
        let position = ((time + shift + copy * ii) % (ii * unroll)) as usize;
        Place { position, stage: self.pipelined.map(|_| ((time + shift) / ii) as u8) }
    }

    fn register(&self, value: ValueId, file: FileId, copy: i32) -> u16 {
        let Scheduled { placement, allocation } = self.scheduled;
        let home = placement.graph.values[value].home.or_else(|| placement.stay(value, file)?.home);
        home.unwrap_or_else(|| {
            allocation.registers[&(value, file)][copy.rem_euclid(self.shape.unroll) as usize]
        })
    }

    fn issue(&self, code: &mut Code, id: NodeId, spot: Spot, form: &Form, copy: i32) {
        let Some((unit, op)) = form.issue else { return };
        let Scheduled { placement, allocation } = self.scheduled;
        let node = &placement.graph.nodes[id];
        let place = self.place(spot.time, copy);
        let mut operands = vec![Operand::ZERO; op.operands()];
        for (index, (feed, &Use { value, distance })) in form.feeds.iter().zip(&node.operands).enumerate() {
            operands[feed.input] = match (feed.file, &placement.graph.values[value].meaning.uniform) {
                (Some(file), _) if spot.pins(index) => Operand::Register(allocation.pins[&(value, file)]),
                (Some(file), _) => Operand::Register(self.register(value, file, copy - distance)),
                (None, uniform) => {
                    let bits = self.context.fabric.machine.units[unit].inputs[feed.input].bits;
                    self.immediate(uniform.as_ref().expect("only a uniform is an immediate"), bits, place)
                }
            };
        }
        if let (Some(word), Op::PadLd | Op::PadSt) = (node.word, op) {
            operands[0] = Operand::literal(match word {
                Word::Home(word) => word,
                Word::Spilt(store) => {
                    self.context.homes.words + u32::from(allocation.words[&store][copy as usize])
                }
            });
        }
        let stage = place.stage.filter(|_| op.has_effect());
        code.instructions[place.position].issues[unit] = Some(Issue { op, operands, stage });
        code.spans[place.position][unit] = Some(node.span);

        let fabric = &self.context.fabric;
        for (index, &value) in node.results.iter().enumerate() {
            for stay in &placement.stays[value] {
                let Place { position, stage } = self.place(spot.time + fabric.latency(form) - 1, copy);
                let (bus, port) = stay.route.expect("a placed node's results are routed");
                let (result, register) = (fabric.result(form, index), self.register(value, stay.file, copy));
                code.instructions[position].writes[port] = Some(Write { result, bus, register, stage });
            }
        }
    }

    /// A pointer moves once for each pass through the code, so the literal makes up for the iteration in hand.
    fn immediate(&self, uniform: &Uniform, bits: u32, place: Place) -> Operand {
        let scalar = self.context.scalars.holding(uniform);
        let step = uniform.steps.iter().find(|step| Some(step.0) == self.pipelined).map_or(0, |step| step.1);
        let iteration = place.position as i32 / self.shape.ii
            - self.shape.first_copy()
            - i32::from(place.stage.unwrap_or(0));
        let to_come = (self.shape.ii * self.shape.unroll) as usize - place.position;
        let done = self.scalar_ops.iter().take(self.scalar_ops.len().saturating_sub(to_come));
        let moved = done.filter(|op| op.to == scalar).map(|op| op.literal).sum();
        let literal = uniform.offset.wrapping_add_signed(step.wrapping_mul(iteration)).wrapping_sub(moved);
        Operand::Immediate { scalar, literal: literal & (u32::MAX >> (32 - bits)) }
    }

    fn hand_over(&self, code: &mut Code) {
        let Scheduled { placement, allocation } = self.scheduled;
        let graph = &placement.graph;
        code.entries.extend(graph.entries.iter().map(|&(value, file)| (file, self.register(value, file, 0))));
        for (file, pins) in placement.pins.iter_enumerated() {
            for &(value, _) in pins {
                code.entries.push((file, allocation.pins[&(value, file)]));
                code.inputs.extend(graph.values[value].meaning.invariant.clone());
            }
        }
        for (value, stays) in placement.stays.iter_enumerated() {
            for stay in stays {
                for (age, initial) in (1..=stay.distance).zip(&graph.values[value].meaning.history) {
                    code.entries
                        .push((stay.file, self.register(value, stay.file, self.shape.first_copy() - age)));
                    code.inputs.push(initial.clone());
                }
            }
        }
        for &exit in &graph.exits {
            let file = placement.file_read((exit, 0)).expect("an exit waits in a file");
            code.exits.push((file, self.register(graph.nodes[exit].operands[0].value, file, 0)));
        }
    }
}

//! A short way to write graphs.

use flow_ir::*;
use flow_lang::{FileId, Span};
use flow_machine::Op;

const SPAN: Span = Span { file: FileId::from_raw_unchecked(0), start: 0, end: 0 };

pub fn kernel(body: Vec<Node>) -> Kernel {
    Kernel { name: "k".into(), span: SPAN, arguments: 3, values: 1000, body }
}

pub fn v(number: usize) -> Operand {
    Operand::Value(Value::new(number))
}

pub fn c(constant: u32) -> Operand {
    Operand::constant(constant)
}

/// An argument, plus a step for each named loop, plus an offset.
pub fn at(argument: usize, steps: &[(usize, i32)], offset: u32) -> Operand {
    let steps = steps.iter().map(|&(id, step)| (LoopId::new(id), step)).collect();
    Operand::Uniform(Uniform { argument: Some(Argument::new(argument)), steps, offset })
}

/// Its results are numbered from `first`. An access at a computed index reaches 64 bytes.
pub fn op(first: usize, op: Op, operands: &[Operand]) -> Node {
    let extent = op.access_bytes().map_or(0, |bytes| if operands[1] == c(0) { bytes } else { 64 });
    let results = (first..first + op.results()).map(Value::new).collect();
    Node::Operation(Operation { op, operands: operands.to_vec(), results, extent, span: SPAN })
}

/// Each carried value is `(number, initial, next)`, and its result has the next number.
pub fn repeat(id: usize, trips: Trips, carried: &[(usize, Operand, Operand)], body: Vec<Node>) -> Node {
    let carried = carried.iter().cloned().map(|(number, initial, next)| Carried {
        value: Value::new(number),
        initial,
        next,
        result: Value::new(number + 1),
    });
    Node::Loop(Loop { id: LoopId::new(id), trips, carried: carried.collect(), body, span: SPAN })
}

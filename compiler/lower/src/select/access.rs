//! Loads and stores. The sequencer works out the part of an address that follows the loops.

use flow_ir::{Call, Operand, Operation, Uniform};
use flow_lang::Span;
use flow_machine::Op;

use super::{Selector, Source};
use crate::graph::{Access, Area, Cell, Id, Linear, Node};

impl Selector<'_> {
    /// The base, the index and the extent of `bytes` bytes that lie `skip` into an access.
    fn address(&mut self, access: Access, skip: u32, bytes: u32) -> (Vec<Operand>, u32) {
        let object = self.objects[access.object].clone();
        let (mut base, mut index) = self.split_uniform(self.graph.flattened(access.offset));
        if let Area::Record { pitch, .. } = object.area {
            base.steps.insert(0, (self.out.loops[0], pitch as i32));
        }
        base.argument = self.argument(Source::Area { area: object.area, size: object.size }).argument;
        let (low, high) = self.graph.bounds(&index);
        base.offset = base.offset.wrapping_add(low as u32).wrapping_add(skip);
        index.constant = (low as i32).wrapping_neg();
        let index = self.graph.sum(&index);
        (vec![Operand::Uniform(base), self.value(index)], (high - low) as u32 + bytes)
    }

    /// A sum's constant and loop counters, and the rest of it.
    pub(super) fn split_uniform(&self, linear: Linear) -> (Uniform, Linear) {
        let mut uniform = Uniform { offset: linear.constant as u32, ..Uniform::default() };
        let mut rest = Linear::default();
        for (value, factor) in linear.terms {
            match *self.graph.node(value) {
                Node::Counter(counter) => uniform.steps.push((counter, factor)),
                _ => rest.terms.push((value, factor)),
            }
        }
        uniform.steps.sort();
        (uniform, rest)
    }

    pub(super) fn store(&mut self, access: Access, cells: &[Cell], span: Span) {
        self.out.span = span;
        let mut words = vec![];
        let (mut first, mut filled) = (0, 0);
        for (last, cell) in cells.iter().enumerate() {
            filled += cell.bytes;
            if filled == access.bytes.min(4) {
                words.push(self.pack(&cells[first..=last]));
                (first, filled) = (last + 1, 0);
            }
        }
        let (mut operands, extent) = self.address(access, 0, access.bytes);
        operands.extend(words);
        self.out.effect(
            [Op::St8, Op::St16, Op::St, Op::St64][access.bytes.ilog2() as usize],
            operands,
            extent,
        );
    }

    pub(super) fn call(&mut self, routine: usize, records: u32, accesses: &[Access], span: Span) {
        let streams = accesses.iter().enumerate().map(|(number, &access)| {
            let (operands, extent) = self.address(access, 0, access.bytes);
            Operation {
                op: if number + 1 < accesses.len() { Op::Ld } else { Op::St },
                operands,
                results: vec![],
                extent,
                span,
            }
        });
        let streams = streams.collect();
        self.out.call(Call { routine, records, streams });
    }

    fn emit_load(&mut self, op: Op, load: Id, skip: u32) -> Vec<Operand> {
        let Node::Load { access, epoch } = *self.graph.node(load) else { unreachable!("a load") };
        let (operands, extent) = self.address(access, skip, op.access_bytes().expect("a load"));
        self.out
            .place(op, operands, extent, self.graph.depth(epoch))
            .into_iter()
            .map(Operand::Value)
            .collect()
    }

    pub(super) fn load(&mut self, id: Id) -> Operand {
        match *self.graph.node(id) {
            Node::Half { load, index } if self.usage.is_shared(load) => {
                if !self.wide_loads.contains_key(&load) {
                    let words = self.emit_load(Op::Ld64, load, 0);
                    self.high_words.insert(words[1].clone());
                    self.wide_loads.insert(load, words);
                }
                self.wide_loads[&load][index as usize].clone()
            }
            Node::Half { load, index } => self.emit_load(Op::Ld, load, 4 * index).remove(0),
            Node::Load { access, .. } => {
                self.emit_load([Op::Ld8, Op::Ld16, Op::Ld][access.bytes.ilog2() as usize], id, 0).remove(0)
            }
            _ => unreachable!("a load"),
        }
    }

    /// If a field is all that is used of a load: the operation that loads it alone, the load, and its place there.
    pub(super) fn as_narrow_load(&self, id: Id) -> Option<(Op, Id, u32)> {
        let Node::Field(field) = *self.graph.node(id) else { return None };
        let (load, skip) = match *self.graph.node(field.word) {
            Node::Load { access, .. } if field.offset + field.bytes <= access.bytes => (field.word, 0),
            Node::Half { load, index } => (load, 4 * index),
            _ => return None,
        };
        let op = [[Op::Ld8, Op::Ld8s], [Op::Ld16, Op::Ld16s]][field.bytes.ilog2() as usize]
            [usize::from(field.signed)];
        let alone = !self.usage.is_shared(field.word) && !self.usage.is_shared(load);
        // Memory that can change is read only where a `Keep` says, so only a field that has one may be loaded.
        let kept = self.usage.is_kept(id) || !self.usage.is_kept(field.word);
        (alone && kept && field.offset % field.bytes == 0 && self.has(op)).then_some((
            op,
            load,
            skip + field.offset,
        ))
    }

    pub(super) fn narrow_load(&mut self, id: Id) -> Option<Operand> {
        let (op, load, skip) = self.as_narrow_load(id)?;
        Some(self.emit_load(op, load, skip).remove(0))
    }
}

//! Loads and stores of scalars, with store-to-load forwarding and the widest accesses that alignment allows.
//!
//! A store waits until something could tell the difference, so that its neighbours can join it. A load reads the
//! whole aligned piece around its scalar; selection narrows it again if the rest goes unused.

use std::collections::BTreeMap;

use flow_lang::{Scalar, Span};
use flow_machine::Op;

use super::Builder;
use crate::graph::{Access, Area, Cell, Effect, Field, Graph, Id, Linear, Node, Object, ObjectId, Range};

const LOADS: [(u32, Op); 4] = [(8, Op::Ld64), (4, Op::Ld), (2, Op::Ld16), (1, Op::Ld8)];
const STORES: [(u32, Op); 4] = [(8, Op::St64), (4, Op::St), (2, Op::St16), (1, Op::St8)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub object: ObjectId,
    pub offset: Id,
}

/// An object, and what is known of it.
pub(super) struct Memory {
    pub object: Object,
    /// Whether nothing more will be stored to it.
    frozen: bool,
    epoch: Id,
    /// The values loaded in this epoch.
    pub reads: Vec<Id>,
    /// What `known` and `waiting` count their offsets from.
    base: Id,
    known: BTreeMap<i32, Id>,
    waiting: BTreeMap<i32, (Cell, Span)>,
}

impl Builder<'_> {
    pub fn object(&mut self, area: Area, size: usize) -> Address {
        let depth =
            if let Area::Plain { .. } | Area::Table(_) | Area::Lane = area { 0 } else { self.depth() };
        let object = self.memory.push(Memory {
            frozen: matches!(area, Area::Plain { .. } | Area::Table(_)),
            object: Object { area, size: size as u32 },
            epoch: self.graph.unknown(Range::ANY, depth),
            reads: vec![],
            base: Graph::ZERO,
            known: BTreeMap::new(),
            waiting: BTreeMap::new(),
        });
        Address { object, offset: Graph::ZERO }
    }

    pub fn freeze(&mut self, object: ObjectId) {
        self.memory[object].frozen = true;
    }

    pub(super) fn is_frozen(&self, object: ObjectId) -> bool {
        self.memory[object].frozen
    }

    /// Room in the workspace, all of which must be stored to before any is loaded.
    pub fn local(&mut self, size: usize) -> Address {
        self.object(Area::Local(self.memory.next_idx()), size)
    }

    /// Has a local object been in the place of `record` all along, if the two are alike. Nothing may use
    /// `record` between the local's first store and now, nor either from now on.
    pub fn relocate(&mut self, local: ObjectId, record: ObjectId) -> bool {
        let (from, to) = (&self.memory[local].object, self.memory[record].object.clone());
        let alike =
            matches!(from.area, Area::Local(_)) && from.size == to.size && from.alignment() == to.alignment();
        if alike {
            self.memory[local].object = to;
        }
        alike
    }

    /// `scalar` is at most a word.
    pub(super) fn load_cell(&mut self, address: Address, scalar: Scalar) -> Id {
        let (object, bytes) = (address.object, scalar.size() as u32);
        let (base, at) = self.split(address.offset);
        let memory = &self.memory[object];
        if let Some(&value) = memory.known.get(&at).filter(|_| memory.base == base) {
            return value;
        }
        let (word, offset) = match &memory.object.area {
            Area::Table(table) if base == Graph::ZERO => {
                let bytes = table[at as usize..][..bytes as usize].iter();
                (self.graph.constant(bytes.rev().fold(0, |word, &byte| word << 8 | u32::from(byte))), 0)
            }
            _ => self.load_around(object, base, at, bytes),
        };
        let value = self.graph.field(Field { word, offset, bytes, signed: scalar.is_signed() });
        if let Area::Record { .. } | Area::Local(_) | Area::State { .. } = self.memory[object].object.area {
            self.memory[object].reads.extend([word, value]);
        }
        self.validated(value, scalar)
    }

    /// Ranges guard memory, so a `bool` from outside is made 0 or 1 rather than trusted to be.
    pub(super) fn validated(&mut self, value: Id, scalar: Scalar) -> Id {
        if scalar == Scalar::Bool { self.graph.binary(Op::Min, value, Graph::ONE) } else { value }
    }

    /// A word that holds the bytes at `base + at`, and their place in it.
    fn load_around(&mut self, object: ObjectId, base: Id, at: i32, least: u32) -> (Id, u32) {
        let (alignment, size) = (self.alignment(object, base), self.memory[object].object.size);
        let (bytes, start, offset) = LOADS
            .into_iter()
            .find_map(|(bytes, op)| {
                let start = at & -(bytes as i32);
                let offset = self.graph.add_constant(base, start);
                let fits = self.graph.range(offset).unsigned_high().saturating_add(bytes) <= size;
                (bytes == least || bytes <= alignment && fits && self.machine.has(op))
                    .then_some((bytes, start, offset))
            })
            .expect("a scalar's own size");
        let memory = &self.memory[object];
        if memory.base != base || memory.waiting.range(start..=start + (bytes - 1) as i32).next().is_some() {
            self.flush(object);
        }
        let epoch = self.memory[object].epoch;
        let load = self.graph.add_node(Node::Load { access: Access { object, offset, bytes }, epoch });
        let within = (at - start) as u32;
        (
            if bytes == 8 { self.graph.add_node(Node::Half { load, index: within / 4 }) } else { load },
            within % 4,
        )
    }

    pub(super) fn store_cell(&mut self, address: Address, cell: Cell) {
        let (base, at) = self.split(address.offset);
        if self.memory[address.object].base != base {
            self.flush(address.object);
            self.memory[address.object].known.clear();
        }
        let memory = &mut self.memory[address.object];
        if memory.waiting.is_empty() {
            self.unflushed.push(address.object);
        }
        memory.base = base;
        memory.known.insert(at, cell.value);
        memory.waiting.insert(at, (cell, self.graph.source()));
        self.graph.work += 1;
    }

    pub fn flush_all(&mut self) {
        std::mem::take(&mut self.unflushed).into_iter().for_each(|object| self.flush(object));
    }

    pub(super) fn flush(&mut self, object: ObjectId) {
        let mut waiting = std::mem::take(&mut self.memory[object].waiting);
        if !waiting.is_empty() {
            self.begin_epoch(object, self.depth());
        }
        let base = self.memory[object].base;
        let alignment = self.alignment(object, base);
        while let Some((&at, &(first, span))) = waiting.first_key_value() {
            let places = |bytes: u32| at..=at + (bytes - 1) as i32;
            let can_join = |&(bytes, op): &(u32, Op)| {
                let aligned = bytes <= alignment && at % bytes as i32 == 0;
                aligned
                    && self.machine.has(op)
                    && waiting.range(places(bytes)).map(|(_, (cell, _))| cell.bytes).sum::<u32>() == bytes
            };
            let bytes = STORES.into_iter().find(can_join).map_or(first.bytes, |(bytes, _)| bytes);
            let cells = places(bytes).filter_map(|at| waiting.remove(&at)).map(|(cell, _)| cell).collect();
            let access = Access { object, offset: self.graph.add_constant(base, at), bytes };
            self.push(Effect::Store { access, cells, span });
        }
    }

    /// From here on, the object's contents are unknown, and change with the loop at `depth`.
    pub(super) fn forget(&mut self, object: ObjectId, depth: usize) {
        self.memory[object].known.clear();
        self.begin_epoch(object, depth);
    }

    fn begin_epoch(&mut self, object: ObjectId, depth: usize) {
        for read in std::mem::take(&mut self.memory[object].reads) {
            self.push(Effect::Keep(read));
        }
        self.memory[object].epoch = self.graph.unknown(Range::ANY, depth);
    }

    /// An offset's variable part, which counts from about zero, and its constant part.
    fn split(&mut self, offset: Id) -> (Id, i32) {
        let Linear { constant, terms } = self.graph.flattened(offset);
        let mut variable = Linear { constant: 0, terms };
        variable.constant = (self.graph.bounds(&variable).0 as i32 & -8).wrapping_neg();
        (self.graph.sum(&variable), constant.wrapping_sub(variable.constant))
    }

    fn alignment(&self, object: ObjectId, base: Id) -> u32 {
        let factors =
            self.graph.flattened(base).terms.into_iter().map(|(_, factor)| 1 << factor.trailing_zeros());
        factors.fold(self.memory[object].object.alignment(), u32::min)
    }
}

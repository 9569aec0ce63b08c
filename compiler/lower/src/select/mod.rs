//! Chooses the machine's operations, from each store back to what it needs.
//!
//! Only what is needed is computed, depth first, and each operation stands in the outermost loop that has its
//! operands. A word of narrow values is chosen for as a whole.

mod access;
mod bytes;
mod emit;
mod legal;
mod packed;
mod sums;
mod usage;

use flow_ir::{Argument, Operand, Uniform};
use flow_machine::{Machine, Op};
use oxc_index::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use self::emit::Emitter;
use self::usage::Usage;
use crate::Word;
use crate::graph::{Area, Body, Effect, Graph, Id, Loop, Node, Object, ObjectId, Trips};

/// What an argument stands for until the convention is settled. Each object has one of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Word(Word),
    Area { area: Area, size: u32 },
}

pub struct Selected {
    pub body: Vec<flow_ir::Node>,
    pub values: usize,
    pub sources: IndexVec<Argument, Source>,
}

struct Selector<'a> {
    graph: Graph,
    objects: IndexVec<ObjectId, Object>,
    usage: Usage,
    out: Emitter<'a>,
    first_fault: u32,
    sources: IndexVec<Argument, Source>,
    values: FxHashMap<Id, Operand>,
    /// Both words of each 8-byte load.
    wide_loads: FxHashMap<Id, Vec<Operand>>,
    /// The second word of each.
    high_words: FxHashSet<Operand>,
    vectors: FxHashMap<Vec<Id>, Operand>,
    /// For a computed value that has been packed with another for a dot product, the two in order.
    couples: FxHashMap<Id, [Id; 2]>,
}

pub fn select(body: Body, machine: &Machine, first_fault: u32) -> Selected {
    let mut selector = Selector {
        usage: Usage::of(&body),
        out: Emitter::new(machine, body.records.span),
        graph: body.graph,
        objects: body.objects,
        first_fault,
        sources: IndexVec::from(vec![Source::Word(Word::Records)]),
        values: FxHashMap::default(),
        wide_loads: FxHashMap::default(),
        high_words: FxHashSet::default(),
        vectors: FxHashMap::default(),
        couples: FxHashMap::default(),
    };
    selector.nest(&body.records, &body.faults);
    let (body, values) = selector.out.finish();
    Selected { body, values, sources: selector.sources }
}

impl Selector<'_> {
    fn nest(&mut self, nested: &Loop, faults: &[crate::FaultSite]) {
        let (changing, steady): (Vec<_>, Vec<_>) = nested.carried.iter().partition(|it| it.next != it.value);
        for carried in steady {
            let initial = self.value(carried.initial);
            self.values.extend([(carried.value, initial.clone()), (carried.result, initial)]);
        }
        let initial: Vec<_> = changing.iter().map(|carried| self.value(carried.initial)).collect();
        let values = self.out.open_loop(nested.id, changing.len());
        self.values
            .extend(changing.iter().zip(&values).map(|(it, &value)| (it.value, Operand::Value(value))));
        for effect in &nested.body {
            match effect {
                Effect::Store { access, cells, span } => self.store(*access, cells, *span),
                Effect::Keep(value) => drop(self.value(*value)),
                Effect::Trap { condition, site } => {
                    let operands =
                        vec![self.value(*condition), Operand::constant(self.first_fault + *site as u32)];
                    self.out.span = faults[*site].span;
                    self.out.effect(Op::Trap, operands, 0);
                }
                Effect::Call { routine, records, streams, span } => {
                    self.call(*routine, *records, streams, *span)
                }
                Effect::Loop(inner) => self.nest(inner, faults),
            }
        }
        let next: Vec<_> = changing.iter().map(|carried| self.value(carried.next)).collect();
        self.out.span = nested.span;
        let trips = match nested.trips {
            Trips::Records => flow_ir::Trips::Records,
            Trips::Fixed(trips) => flow_ir::Trips::Fixed(trips),
            Trips::While(condition) => {
                let condition = self.value(condition);
                flow_ir::Trips::While(self.out.local(condition))
            }
        };
        let results = self.out.close_loop(trips, itertools::izip!(values, initial, next));
        self.values
            .extend(changing.iter().zip(results).map(|(it, result)| (it.result, Operand::Value(result))));
    }

    fn argument(&mut self, source: Source) -> Uniform {
        let known = self.sources.position(|known| *known == source);
        Uniform { argument: Some(known.unwrap_or_else(|| self.sources.push(source))), ..Uniform::default() }
    }

    /// An operand that is right in the low bytes that the value's users [look at](Usage::bytes).
    fn value(&mut self, id: Id) -> Operand {
        if let Some(known) = self.values.get(&id) {
            return known.clone();
        }
        let operand = self.at_source_of(id, |this| this.compute(id));
        self.values.insert(id, operand.clone());
        operand
    }

    fn at_source_of<T>(&mut self, id: Id, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.out.span, self.graph.span_of(id));
        let result = emit(self);
        self.out.span = outer;
        result
    }

    fn compute(&mut self, id: Id) -> Operand {
        match self.graph.node(id).clone() {
            Node::Constant(value) => Operand::constant(value),
            Node::Argument(word) => Operand::Uniform(self.argument(Source::Word(word))),
            Node::Counter(counter) => {
                Operand::Uniform(Uniform { steps: vec![(counter, 1)], ..Uniform::default() })
            }
            Node::Unknown(_) => unreachable!("a loop gives its values their operands"),
            Node::Load { .. } | Node::Half { .. } => self.load(id),
            Node::Field(_) => self.narrow_load(id).unwrap_or_else(|| self.extension(id)),
            Node::Bounded { value, .. } => self.value(value),
            Node::Sum(_) => self.sum(id),
            Node::Binary(Op::Fsqrt, a, _) => self.apply(Op::Fsqrt, [a]),
            Node::Binary(op, a, b) => self.binary(id, op, a, b),
            Node::Select { condition, then, otherwise } => {
                self.apply(Op::Select, [then, otherwise, condition])
            }
        }
    }

    fn binary(&mut self, id: Id, op: Op, a: Id, b: Id) -> Operand {
        if let Some(&Node::Binary(test, a, b)) = self.graph.as_not(id).map(|inner| self.graph.node(inner))
            && let Some(contrary) = legal::contrary(test)
        {
            return self.apply(contrary, [a, b]);
        }
        if let Some((sum, shift)) = self.byte_aligned(id) {
            let shift = self.graph.constant(shift);
            return self.apply(op, [sum, shift]);
        }
        if let Some(unclamped) = self.saturated(id).filter(|_| self.usage.bytes(id) <= 2) {
            return self.apply(Op::Packs16, [unclamped, Graph::ZERO]);
        }
        self.apply(op, [a, b])
    }

    fn apply<const N: usize>(&mut self, op: Op, operands: [Id; N]) -> Operand {
        let operands = operands.map(|operand| self.value(operand));
        self.out.pure(op, operands)
    }

    fn has(&self, op: Op) -> bool {
        self.out.machine.has(op)
    }
}

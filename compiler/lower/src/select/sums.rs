//! Sums: narrow products go two or four at a time through the dot units, others through `mac`, the rest through adders.

use flow_ir::{Operand, Uniform};
use flow_machine::Op;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Selector;
use crate::graph::{Field, Graph, Id, Linear, Node, Range};

/// The most pairs of products that wait for each other in one chain.
const LONGEST_CHAIN: usize = 16;
/// From this many on, narrow terms are worth packing just to be summed.
pub(super) const WORTH_PACKING: usize = 4;

#[derive(Clone, Copy)]
struct Product {
    value: Id,
    factor: Id,
}

impl Selector<'_> {
    pub(super) fn has_dots(&self) -> bool {
        [Op::Dot2, Op::Dot2a, Op::Dot4a].into_iter().any(|op| self.has(op))
    }

    /// A sum with those inner sums merged that only it uses, right in its low `bytes`.
    pub(super) fn terms(&self, sum: Id, bytes: u32) -> Linear {
        let own = |id: Id| !self.usage.is_shared(id) && self.graph.depth(id) == self.graph.depth(sum);
        self.graph.expand(self.graph.as_sum(sum).expect("a sum"), |term, factor| {
            let inner = self.unwrapped(term, bytes);
            let is_free = |linear: &&Linear| factor.unsigned_abs() == 1 || linear.terms.len() == 1;
            self.graph.as_sum(inner).filter(is_free).filter(|_| own(term) && own(inner))
        })
    }

    /// A computed value without an extension that leaves its low `bytes` alone.
    pub(super) fn unwrapped(&self, id: Id, bytes: u32) -> Id {
        match *self.graph.node(id) {
            Node::Field(field) if field.offset == 0 && field.bytes >= bytes && self.as_lane(id).is_none() => {
                field.word
            }
            _ => id,
        }
    }

    /// A field of a word that came packed from outside.
    pub(super) fn as_lane(&self, id: Id) -> Option<Field> {
        let Node::Field(field) = *self.graph.node(id) else { return None };
        matches!(self.graph.node(field.word), Node::Load { .. } | Node::Half { .. } | Node::Argument(_))
            .then_some(field)
    }

    pub(super) fn sum(&mut self, id: Id) -> Operand {
        let bytes = self.usage.bytes(id);
        let (uniform, Linear { mut terms, .. }) = self.split_uniform(self.terms(id, bytes));
        // What a loop does not change is summed first, outside it.
        terms.sort_by_key(|&(value, _)| self.graph.depth(value));
        let levels = terms.chunk_by(|a, b| self.graph.depth(a.0) == self.graph.depth(b.0)).collect_vec();
        levels.into_iter().fold(Operand::Uniform(uniform), |sum, terms| self.accumulate(sum, terms, bytes))
    }

    fn accumulate(&mut self, start: Operand, terms: &[(Id, i32)], bytes: u32) -> Operand {
        // A carried value comes last, which keeps its recurrence short.
        let (carried, terms): (Vec<_>, Vec<_>) = terms
            .iter()
            .partition(|&&(value, factor)| factor == 1 && matches!(self.graph.node(value), Node::Unknown(_)));
        let products = terms.into_iter().map(|(value, factor)| self.product(value, factor)).collect();
        let (pairs, singles) = self.pair_up(products, bytes);
        let (mut added, mut subtracted, mut scaled) = (vec![], vec![], vec![]);
        for product in singles {
            match self.graph.as_constant(product.factor) {
                Some(1) => added.push(self.value(product.value)),
                Some(u32::MAX) => subtracted.push(self.value(product.value)),
                _ => scaled.push(product),
            }
        }
        added.push(start);
        let mut start = self.add_all(added);
        for Product { value, factor } in scaled {
            let operands = [self.value(value), self.value(factor), start];
            start = self.out.pure(Op::Mac, operands);
        }
        let mut starts = [start].into_iter();
        let chains = pairs.chunks(LONGEST_CHAIN).map(|pairs| self.dots(starts.next(), pairs));
        let mut chains = chains.collect_vec();
        chains.extend(starts);
        let (sum, subtracted) = (self.add_all(chains), self.add_all(subtracted));
        let sum = self.out.pure(Op::Sub, [sum, subtracted]);
        carried.into_iter().fold(sum, |sum, (value, _)| {
            let value = self.value(value);
            self.out.pure(Op::Add, [sum, value])
        })
    }

    fn product(&mut self, value: Id, factor: i32) -> Product {
        match self.graph.as_binary(value, Op::Mul) {
            Some((value, by)) if factor == 1 && !self.is_shared_product(value, by) => {
                Product { value, factor: by }
            }
            _ => Product { value, factor: self.graph.constant(factor as u32) },
        }
    }

    fn is_shared_product(&self, a: Id, b: Id) -> bool {
        self.graph.find(&Node::Binary(Op::Mul, a, b)).is_some_and(|product| self.usage.is_shared(product))
    }

    fn add_all(&mut self, operands: Vec<Operand>) -> Operand {
        let sum = operands.into_iter().tree_reduce(|a, b| self.out.pure(Op::Add, [a, b]));
        sum.unwrap_or(Operand::Uniform(Uniform::default()))
    }

    fn dots(&mut self, start: Option<Operand>, pairs: &[[Product; 2]]) -> Operand {
        pairs.chunks(2).fold(start.unwrap_or(Operand::constant(0)), |sum, pairs| {
            let mut vectors = |pair: [Product; 2]| {
                [
                    self.vector(&pair.map(|product| product.value)),
                    self.vector(&pair.map(|product| product.factor)),
                ]
            };
            let ([a, b], second) = (vectors(pairs[0]), pairs.get(1).copied().map(vectors));
            match second {
                Some([c, d]) => self.out.pure(Op::Dot4a, [a, b, sum, c, d]),
                None => self.out.pure(Op::Dot2a, [a, b, sum]),
            }
        })
    }

    /// The two values, this among them, that share a word or have been packed into one.
    pub(super) fn couple(&self, value: Id) -> Option<[Id; 2]> {
        self.couples.get(&value).copied().or_else(|| {
            let field = self.as_lane(value).filter(|_| self.as_narrow_load(value).is_none())?;
            let other =
                self.graph.find(&Node::Field(Field { offset: field.offset ^ field.bytes, ..field }))?;
            Some(if field.offset & field.bytes == 0 { [value, other] } else { [other, value] })
        })
    }

    /// Splits products into pairs for the dot units and those left single. Only the sum's low `bytes` matter.
    fn pair_up(&mut self, products: Vec<Product>, bytes: u32) -> (Vec<[Product; 2]>, Vec<Product>) {
        let (has_dots, graph) = (self.has_dots(), &self.graph);
        let is_narrow = |id| bytes <= 2 || graph.range(id).within(Range::I16);
        let (narrow, mut singles): (Vec<_>, Vec<_>) = products
            .into_iter()
            .partition(|product| has_dots && is_narrow(product.value) && is_narrow(product.factor));

        let places: FxHashMap<_, _> =
            narrow.iter().zip(0..).map(|(product, place)| (product.value, place)).collect();
        let mut taken = vec![false; narrow.len()];
        let mut pairs = vec![];
        for product in &narrow {
            if let Some([Some(&a), Some(&b)]) =
                self.couple(product.value).map(|couple| couple.map(|id| places.get(&id)))
                && let Ok([a_taken @ false, b_taken @ false]) = taken.get_disjoint_mut([a, b])
            {
                (*a_taken, *b_taken) = (true, true);
                pairs.push([narrow[a], narrow[b]]);
            }
        }

        let loose = narrow
            .into_iter()
            .zip(taken)
            .filter(|(_, taken)| !taken)
            .map(|(product, _)| product)
            .collect_vec();
        let worth_it =
            loose.len() >= WORTH_PACKING || loose.iter().any(|product| self.needs_extension(product.value));
        for run in loose.chunks(2) {
            match *run {
                [a, b] if worth_it => {
                    if a.value != b.value && self.graph.depth(a.value) == self.graph.depth(b.value) {
                        self.couples.extend([a.value, b.value].map(|value| (value, [a.value, b.value])));
                    }
                    pairs.push([a, b]);
                }
                [only] if let Some(couple) = self.packed_couple(only) => {
                    let factor = |value| if value == only.value { only.factor } else { Graph::ZERO };
                    pairs.push(couple.map(|value| Product { value, factor: factor(value) }));
                }
                _ => singles.extend(run),
            }
        }
        (pairs, singles)
    }

    fn needs_extension(&self, id: Id) -> bool {
        matches!(*self.graph.node(id), Node::Field(field) if field.offset > 0 || field.bytes < self.usage.bytes(id))
            && self.as_narrow_load(id).is_none()
    }

    /// For a product by a constant whose value is in a word of halves already: those halves.
    fn packed_couple(&self, product: Product) -> Option<[Id; 2]> {
        let is_whole_word = |couple: &[Id; 2]| {
            self.are_side_by_side(couple) && self.as_lane(couple[0]).is_some_and(|field| field.bytes == 2)
        };
        let couple = self
            .couple(product.value)
            .filter(|couple| is_whole_word(couple) || self.vectors.contains_key(&couple[..]));
        self.graph.as_constant(product.factor).and(couple)
    }
}

//! Sums of multiples: all of addition, subtraction, and multiplying or shifting left by a constant.
//!
//! A sum of sums stays nested, so that a partial sum with several users is computed once. Only what costs nothing
//! to repeat is merged here; selection merges the rest when it knows the users.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Graph, Id, Node};

/// `constant + factor * value + ...`, modulo 2^32.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub constant: i32,
    /// In the source's order, so that the sums of an array's elements are alike.
    pub terms: Vec<(Id, i32)>,
}

impl Linear {
    pub fn of(value: Id) -> Linear {
        Linear { constant: 0, terms: vec![(value, 1)] }
    }

    pub fn scaled(&self, by: i32) -> Linear {
        let terms = self.terms.iter().map(|&(value, factor)| (value, factor.wrapping_mul(by)));
        Linear { constant: self.constant.wrapping_mul(by), terms: terms.collect() }
    }
}

impl Graph {
    pub fn as_sum(&self, id: Id) -> Option<&Linear> {
        if let Node::Sum(linear) = self.node(id) { Some(linear) } else { None }
    }

    pub fn sum(&mut self, linear: &Linear) -> Id {
        let alone = linear.terms.iter().filter(|&&(value, _)| self.as_constant(value).is_none()).count() == 1;
        let is_free = |inner: &&Linear| match inner.terms[..] {
            [(_, factor)] if alone || factor.unsigned_abs() == 1 => true,
            _ => inner.terms.iter().all(|&(value, _)| matches!(self.node(value), Node::Counter(_))),
        };
        let linear = self.expand(linear, |value, _| self.as_sum(value).filter(is_free));
        match linear.terms[..] {
            [(value, 1)] if linear.constant == 0 => value,
            _ => self.add_node(Node::Sum(Rc::new(linear))),
        }
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.add_multiple(a, b, 1)
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        self.add_multiple(a, b, -1)
    }

    pub fn add_multiple(&mut self, a: Id, b: Id, factor: i32) -> Id {
        self.sum(&Linear { constant: 0, terms: vec![(a, 1), (b, factor)] })
    }

    pub fn add_constant(&mut self, a: Id, constant: i32) -> Id {
        self.add_multiple(a, Graph::ONE, constant)
    }

    pub fn scale(&mut self, a: Id, factor: i32) -> Id {
        self.add_multiple(Graph::ZERO, a, factor)
    }

    /// A value as a sum with no sum among its terms.
    pub fn flattened(&self, id: Id) -> Linear {
        self.expand(&Linear::of(id), |value, _| self.as_sum(value))
    }

    /// Replaces each term for which `inner` gives a sum, then folds constants and gathers like terms.
    pub fn expand<'a>(&self, linear: &Linear, inner: impl Fn(Id, i32) -> Option<&'a Linear>) -> Linear {
        let mut result = Linear { constant: linear.constant, terms: vec![] };
        let mut places = FxHashMap::default();
        let mut pending: Vec<_> = linear.terms.iter().rev().copied().collect();
        while let Some((value, factor)) = pending.pop() {
            if let Some(constant) = self.as_constant(value) {
                result.constant = result.constant.wrapping_add(factor.wrapping_mul(constant as i32));
            } else if let Some(inner) = inner(value, factor) {
                let inner = inner.scaled(factor);
                result.constant = result.constant.wrapping_add(inner.constant);
                pending.extend(inner.terms.into_iter().rev());
            } else {
                let place = *places.entry(value).or_insert_with(|| {
                    result.terms.push((value, 0));
                    result.terms.len() - 1
                });
                result.terms[place].1 = factor.wrapping_add(result.terms[place].1);
            }
        }
        result.terms.retain(|&(_, factor)| factor != 0);
        result
    }

    /// Whether `b` was made by negating `a`.
    pub fn are_opposite(&self, a: Id, b: Id) -> bool {
        let negated = |linear: &Linear| Some(&linear.scaled(-1)) == self.as_sum(b);
        negated(&Linear::of(a)) || self.as_sum(a).is_some_and(negated)
    }
}

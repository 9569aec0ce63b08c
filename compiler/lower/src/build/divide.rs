//! Division in software: by a constant or a parameter through its reciprocal, otherwise a bit at a time.

use flow_machine::Op;

use super::Builder;
use crate::Word;
use crate::graph::{Graph, Id, Linear, Node};

/// Division of numbers up to this long is spelled out if the budget allows, so that it can be pipelined.
const MOST_UNROLLED_BITS: u32 = 16;
const WORK_PER_BIT: usize = 8;

impl Builder<'_> {
    /// The quotient and the remainder of two words.
    pub(super) fn divide(&mut self, a: Id, b: Id, signed: bool) -> [Id; 2] {
        if b == Graph::ZERO {
            return [self.graph.constant(u32::MAX), a];
        }
        let negative = [a, b]
            .map(|word| if signed { self.graph.binary(Op::Lt, word, Graph::ZERO) } else { Graph::ZERO });
        let [dividend, divisor] = [a, b].map(|word| {
            let negated = if signed { self.graph.scale(word, -1) } else { word };
            self.graph.binary(Op::Max, word, negated)
        });
        let [quotient, remainder] = match (self.graph.as_constant(divisor), self.graph.node(b)) {
            (Some(divisor), _) => self.divide_by_constant(dividend, divisor),
            // The most frugal style spares the argument.
            (None, &Node::Argument(Word::Plain { param, word })) if self.budget > 0 => {
                let reciprocal =
                    self.graph.add_node(Node::Argument(Word::Reciprocal { param, word, signed }));
                self.divide_by_reciprocal(dividend, divisor, reciprocal)
            }
            (None, _) => self.long_division(dividend, divisor),
        };
        let opposed = self.graph.binary(Op::Xor, negative[0], negative[1]);
        let [quotient, remainder] =
            [(opposed, quotient), (negative[0], remainder)].map(|(negative, magnitude)| {
                let negated = self.graph.scale(magnitude, -1);
                self.graph.select(negative, negated, magnitude)
            });
        let (by_zero, ones) = (self.graph.binary(Op::Eq, b, Graph::ZERO), self.graph.constant(u32::MAX));
        [self.graph.select(by_zero, ones, quotient), remainder]
    }

    fn divide_by_constant(&mut self, dividend: Id, divisor: u32) -> [Id; 2] {
        if divisor.is_power_of_two() {
            let by = [(Op::Shr, divisor.ilog2()), (Op::And, divisor - 1)];
            return by.map(|(op, constant)| self.graph.binary_constant(op, dividend, constant));
        }
        let greatest = u128::from(self.graph.range(dividend).unsigned_high());
        let quotient = if let Some(dividend) = self.graph.as_constant(dividend) {
            self.graph.constant(dividend / divisor)
        } else {
            let (factor, shift) = reciprocal(divisor.into(), greatest);
            self.scale_down(dividend, greatest, factor, shift)
        };
        let quotient = self.graph.bounded(quotient, greatest as u32 / divisor);
        let remainder = self.graph.add_multiple(dividend, quotient, (divisor as i32).wrapping_neg());
        [quotient, self.graph.bounded(remainder, (divisor - 1).min(greatest as u32))]
    }

    /// The first estimate is at most one too low. Dividing by zero leaves the dividend as the remainder.
    fn divide_by_reciprocal(&mut self, dividend: Id, divisor: Id, reciprocal: Id) -> [Id; 2] {
        let graph = &mut self.graph;
        let estimate = multiply_high(graph, dividend, reciprocal);
        let taken = graph.binary(Op::Mul, estimate, divisor);
        let rest = graph.sub(dividend, taken);
        let (is_right, reduced) = (graph.binary(Op::Ltu, rest, divisor), graph.sub(rest, divisor));
        let is_low = graph.not(is_right);
        [graph.add(estimate, is_low), graph.select(is_right, rest, reduced)]
    }

    /// `value * factor >> shift`, without overflow. The factor has up to 33 bits.
    fn scale_down(&mut self, value: Id, greatest: u128, factor: u128, shift: u32) -> Id {
        let graph = &mut self.graph;
        if shift < 32 && greatest * factor < 1 << 32 {
            let product = graph.scale(value, factor as i32);
            return graph.binary_constant(Op::Shr, product, shift);
        }
        let (factor, shift) = (factor << 32u32.saturating_sub(shift), shift.saturating_sub(32));
        let low_factor = graph.constant(factor as u32);
        let high = multiply_high(graph, value, low_factor);
        if factor < 1 << 32 {
            return graph.binary_constant(Op::Shr, high, shift);
        }
        let difference = graph.sub(value, high);
        let half = graph.binary(Op::Shr, difference, Graph::ONE);
        let mean = graph.add(half, high);
        graph.binary_constant(Op::Shr, mean, shift - 1)
    }

    /// Unsigned. Dividing by zero leaves the dividend as the remainder.
    fn long_division(&mut self, dividend: Id, divisor: Id) -> [Id; 2] {
        if let Some(&results) = self.divisions.get(&(dividend, divisor)) {
            return results;
        }
        let greatest = self.graph.range(dividend).unsigned_high();
        let bits = greatest.max(1).ilog2() + 1;
        let unrolled = bits <= MOST_UNROLLED_BITS && bits as usize * WORK_PER_BIT <= self.budget;
        // The quotient's bits, inverted, enter one word at the bottom as the dividend's leave it at the top.
        let start = [self.graph.scale(dividend, 1 << (32 - bits)), Graph::ZERO];
        let steps = (bits, if unrolled { bits } else { 1 });
        let [inverted, remainder] = self.repeat(steps, &[], start, |builder, _, [digits, remainder]| {
            let graph = &mut builder.graph;
            let top = graph.binary_constant(Op::Shr, digits, 31);
            let trial = graph.add_multiple(top, remainder, 2);
            let (short, reduced) = (graph.binary(Op::Ltu, trial, divisor), graph.sub(trial, divisor));
            [graph.add_multiple(short, digits, 2), graph.select(short, trial, reduced)]
        });
        let quotient = self.graph.binary_constant(Op::Xor, inverted, u32::MAX >> (32 - bits));
        let results =
            [self.graph.bounded(quotient, u32::MAX >> (32 - bits)), self.graph.bounded(remainder, greatest)];
        self.divisions.insert((dividend, divisor), results);
        results
    }
}

/// The least `(factor, shift)` for which `x * factor >> shift` is `x / divisor` up to `greatest`.
fn reciprocal(divisor: u128, greatest: u128) -> (u128, u32) {
    let candidates = (divisor.ilog2() + 1..=64).map(|shift| ((1u128 << shift).div_ceil(divisor), shift));
    let mut exact =
        candidates.filter(|&(factor, shift)| (factor * divisor - (1 << shift)) * greatest < 1 << shift);
    exact.next().expect("64 bits suffice for any word")
}

/// The high word of an unsigned product, from products of halves.
pub(super) fn multiply_high(graph: &mut Graph, a: Id, b: Id) -> Id {
    let halves =
        |graph: &mut Graph, word| [graph.extend(word, 2, false), graph.binary_constant(Op::Shr, word, 16)];
    let ([a_low, a_high], [b_low, b_high]) = (halves(graph, a), halves(graph, b));
    let multiply_add = |graph: &mut Graph, a, b, sum| {
        let product = graph.binary(Op::Mul, a, b);
        let sum = graph.add(product, sum);
        halves(graph, sum)
    };
    let [_, carry] = multiply_add(graph, a_low, b_low, Graph::ZERO);
    let [middle, first] = multiply_add(graph, a_high, b_low, carry);
    let [_, second] = multiply_add(graph, a_low, b_high, middle);
    let top = graph.binary(Op::Mul, a_high, b_high);
    graph.sum(&Linear { constant: 0, terms: vec![(top, 1), (first, 1), (second, 1)] })
}

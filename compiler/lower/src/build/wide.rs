//! 64-bit integers as pairs of words, the low one first.

use flow_lang::{BinaryOp, Scalar, Type};
use flow_machine::Op;

use super::divide::multiply_high;
use super::{Builder, Data};
use crate::graph::{Graph, Id, Linear};

const U64: Type = Type::Scalar(Scalar::U64);

impl Data {
    /// The words of a settled 64-bit scalar.
    pub fn pair(&self) -> [Id; 2] {
        let words = self.words();
        [words[0].0, words[1].0]
    }

    pub(super) fn from_pair(ty: &Type, pair: [Id; 2]) -> Data {
        Data::from_words(ty, &mut pair.into_iter())
    }
}

impl Builder<'_> {
    pub(super) fn wide_binary(&mut self, op: BinaryOp, a: &Data, b: &Data) -> Data {
        let graph = &mut self.graph;
        let mut bitwise = |op| [0, 1].map(|word| graph.binary(op, a.pair()[word], b.pair()[word]));
        let pair = match op {
            BinaryOp::And => bitwise(Op::And),
            BinaryOp::Or => bitwise(Op::Or),
            BinaryOp::Xor => bitwise(Op::Xor),
            BinaryOp::Add => add(graph, a.pair(), b.pair()),
            BinaryOp::Sub => subtract(graph, a.pair(), b.pair()),
            BinaryOp::Mul => multiply(graph, a.pair(), b.pair()),
            BinaryOp::Shl => shift(graph, Op::Shl, a.pair(), b.words()[0].0),
            BinaryOp::Shr => {
                shift(graph, if a.scalar().is_signed() { Op::Sra } else { Op::Shr }, a.pair(), b.words()[0].0)
            }
            BinaryOp::Div => self.wide_divide(a, b)[0],
            BinaryOp::Rem => self.wide_divide(a, b)[1],
            BinaryOp::SaturatingAdd => self.wide_saturating(BinaryOp::Add, a, b),
            BinaryOp::SaturatingSub => self.wide_saturating(BinaryOp::Sub, a, b),
            BinaryOp::Min | BinaryOp::Max => {
                let first = self.compare(if op == BinaryOp::Min { BinaryOp::Lt } else { BinaryOp::Gt }, a, b);
                return self.select(first, a, b);
            }
            _ => unreachable!("{op:?} is a comparison"),
        };
        Data::from_pair(&a.ty, pair)
    }

    fn wide_saturating(&mut self, op: BinaryOp, a: &Data, b: &Data) -> [Id; 2] {
        let wrapped = self.wide_binary(op, a, b);
        // With a natural `b`, a sum overflows if it comes out below `a`, and a difference if above.
        let backwards =
            self.compare(if op == BinaryOp::Add { BinaryOp::Lt } else { BinaryOp::Gt }, &wrapped, a);
        let negative = self.compare(BinaryOp::Lt, b, &Data::zero(&b.ty));
        let graph = &mut self.graph;
        let overflow = graph.binary(Op::Xor, backwards, negative);
        let upwards = if op == BinaryOp::Add { graph.not(negative) } else { negative };
        let low = graph.scale(upwards, -1);
        let high = graph.binary_constant(Op::Xor, low, u32::from(a.scalar().is_signed()) << 31);
        select(graph, overflow, [low, high], wrapped.pair())
    }

    /// The quotient and the remainder, found as for words.
    fn wide_divide(&mut self, a: &Data, b: &Data) -> [[Id; 2]; 2] {
        let zero = Data::zero(&a.ty);
        let negative = [a, b].map(|data| self.compare(BinaryOp::Lt, data, &zero));
        let dividend = negate_if(&mut self.graph, negative[0], a.pair());
        let divisor = negate_if(&mut self.graph, negative[1], b.pair());
        let [quotient, remainder] = match self.known_bits(&Data::from_pair(&U64, divisor)) {
            Some(divisor @ 1..) => self.wide_divide_by_constant(dividend, divisor),
            _ => self.wide_long_division(dividend, divisor),
        };
        let by_zero = self.compare(BinaryOp::Eq, b, &zero);
        let graph = &mut self.graph;
        let opposed = graph.binary(Op::Xor, negative[0], negative[1]);
        let (quotient, ones) = (negate_if(graph, opposed, quotient), graph.constant(u32::MAX));
        [select(graph, by_zero, [ones; 2], quotient), negate_if(graph, negative[0], remainder)]
    }

    fn wide_divide_by_constant(&mut self, dividend: [Id; 2], divisor: u64) -> [[Id; 2]; 2] {
        let graph = &mut self.graph;
        let [by, mask, reciprocal] = [divisor, divisor - 1, u64::MAX / divisor]
            .map(|number| [number as u32, (number >> 32) as u32].map(|word| graph.constant(word)));
        if divisor.is_power_of_two() {
            let count = graph.constant(divisor.ilog2());
            let remainder = [0, 1].map(|word| graph.binary(Op::And, dividend[word], mask[word]));
            return [shift(graph, Op::Shr, dividend, count), remainder];
        }
        // At most one too low.
        let estimate = upper_product(graph, dividend, reciprocal);
        let taken = multiply(graph, estimate, by);
        let rest = subtract(graph, dividend, taken);
        let is_low = self.compare(BinaryOp::Ge, &Data::from_pair(&U64, rest), &Data::from_pair(&U64, by));
        let reduced = subtract(&mut self.graph, rest, by);
        [
            add(&mut self.graph, estimate, [is_low, Graph::ZERO]),
            select(&mut self.graph, is_low, reduced, rest),
        ]
    }

    fn wide_long_division(&mut self, [low, high]: [Id; 2], divisor: [Id; 2]) -> [[Id; 2]; 2] {
        let start = [low, high, Graph::ZERO, Graph::ZERO];
        let [low, high, rest_low, rest_high] = self.repeat((64, 1), &[], start, |builder, _, state| {
            let mut doubled = state;
            let mut carry = Graph::ZERO;
            for word in &mut doubled {
                let top = builder.graph.binary_constant(Op::Shr, *word, 31);
                *word = builder.graph.add_multiple(std::mem::replace(&mut carry, top), *word, 2);
            }
            let trial = [doubled[2], doubled[3]];
            let digit =
                builder.compare(BinaryOp::Ge, &Data::from_pair(&U64, trial), &Data::from_pair(&U64, divisor));
            let reduced = subtract(&mut builder.graph, trial, divisor);
            let rest = select(&mut builder.graph, digit, reduced, trial);
            [builder.graph.add(doubled[0], digit), doubled[1], rest[0], rest[1]]
        });
        [[low, high], [rest_low, rest_high]]
    }
}

fn select(graph: &mut Graph, condition: Id, then: [Id; 2], otherwise: [Id; 2]) -> [Id; 2] {
    [0, 1].map(|word| graph.select(condition, then[word], otherwise[word]))
}

fn negate_if(graph: &mut Graph, condition: Id, a: [Id; 2]) -> [Id; 2] {
    let negated = subtract(graph, [Graph::ZERO; 2], a);
    select(graph, condition, negated, a)
}

fn add(graph: &mut Graph, a: [Id; 2], b: [Id; 2]) -> [Id; 2] {
    let low = graph.add(a[0], b[0]);
    let carry = graph.binary(Op::Ltu, low, b[0]);
    [low, graph.sum(&Linear { constant: 0, terms: vec![(a[1], 1), (b[1], 1), (carry, 1)] })]
}

fn subtract(graph: &mut Graph, a: [Id; 2], b: [Id; 2]) -> [Id; 2] {
    let borrow = graph.binary(Op::Ltu, a[0], b[0]);
    [
        graph.sub(a[0], b[0]),
        graph.sum(&Linear { constant: 0, terms: vec![(a[1], 1), (b[1], -1), (borrow, -1)] }),
    ]
}

fn multiply(graph: &mut Graph, a: [Id; 2], b: [Id; 2]) -> [Id; 2] {
    let high = [
        multiply_high(graph, a[0], b[0]),
        graph.binary(Op::Mul, a[0], b[1]),
        graph.binary(Op::Mul, a[1], b[0]),
    ];
    [
        graph.binary(Op::Mul, a[0], b[0]),
        graph.sum(&Linear { constant: 0, terms: high.map(|term| (term, 1)).to_vec() }),
    ]
}

/// The high half of an unsigned product.
fn upper_product(graph: &mut Graph, a: [Id; 2], b: [Id; 2]) -> [Id; 2] {
    let multiply_add = |graph: &mut Graph, a, b, more| {
        let product = multiply(graph, [a, Graph::ZERO], [b, Graph::ZERO]);
        add(graph, product, [more, Graph::ZERO])
    };
    let carry = multiply_high(graph, a[0], b[0]);
    let [middle, first] = multiply_add(graph, a[1], b[0], carry);
    let [_, second] = multiply_add(graph, a[0], b[1], middle);
    let top = multiply_add(graph, a[1], b[1], first);
    add(graph, top, [second, Graph::ZERO])
}

fn shift(graph: &mut Graph, op: Op, [low, high]: [Id; 2], count: Id) -> [Id; 2] {
    // Bits pass from the `source` word into the `sink`.
    let (source, sink, along, back) =
        if op == Op::Shl { (low, high, Op::Shl, Op::Shr) } else { (high, low, Op::Shr, Op::Shl) };
    let (moved, kept) = (graph.binary(op, source, count), graph.binary(along, sink, count));
    // Two steps, as a count of 0 must let no bit across.
    let (stepped, rest) = (graph.binary(back, source, Graph::ONE), graph.binary_constant(Op::Xor, count, 31));
    let crossing = graph.binary(back, stepped, rest);
    let joined = graph.or(kept, crossing);
    let fill = if op == Op::Sra { graph.binary_constant(Op::Sra, source, 31) } else { Graph::ZERO };
    let whole_word = graph.binary_constant(Op::And, count, 32);
    let near = graph.binary(Op::Eq, whole_word, Graph::ZERO);
    let [source, sink] = select(graph, near, [moved, joined], [fill, moved]);
    if op == Op::Shl { [source, sink] } else { [sink, source] }
}

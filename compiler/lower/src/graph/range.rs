//! The values that a word can take, read as signed. They hold in every lane, even in a branch not taken.

use flow_lang::Scalar;
use flow_machine::Op;

use super::{Graph, Id, Linear, Node};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i32,
    pub high: i32,
}

impl Range {
    pub const ANY: Range = Range { low: i32::MIN, high: i32::MAX };
    pub const BOOL: Range = Range { low: 0, high: 1 };
    pub const U8: Range = Range::of_bytes(1, false);
    pub const I16: Range = Range::of_bytes(2, true);
    const SHIFTS: Range = Range { low: 0, high: 31 };

    /// What is left of these numbers modulo 2^32.
    pub fn new(low: i128, high: i128) -> Range {
        let wrapped = Range { low: low as i32, high: high as i32 };
        if i128::from(wrapped.high) - i128::from(wrapped.low) == high - low { wrapped } else { Range::ANY }
    }

    pub fn exactly(word: u32) -> Range {
        Range { low: word as i32, high: word as i32 }
    }

    pub const fn of_bytes(bytes: u32, signed: bool) -> Range {
        if bytes >= 4 {
            return Range::ANY;
        }
        let count = 1 << (8 * bytes);
        if signed {
            Range { low: -count / 2, high: count / 2 - 1 }
        } else {
            Range { low: 0, high: count - 1 }
        }
    }

    pub fn of_type(scalar: Scalar) -> Range {
        if scalar == Scalar::Bool {
            Range::BOOL
        } else {
            Range::of_bytes(scalar.size() as u32, scalar.is_signed())
        }
    }

    pub fn single(self) -> Option<u32> {
        (self.low == self.high).then_some(self.low as u32)
    }

    pub fn within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    /// The greatest value, read as unsigned.
    pub fn unsigned_high(self) -> u32 {
        if self.is_natural() { self.high as u32 } else { u32::MAX }
    }

    /// For a function that takes its extremes at its operands' ends.
    fn corners(self, other: Range, apply: impl Fn(i128, i128) -> i128) -> Range {
        let ends =
            [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let mut results = ends.map(|(a, b)| apply(a.into(), b.into()));
        results.sort();
        Range::new(results[0], results[3])
    }

    fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// All numbers of as many bits.
    fn filled(self) -> Range {
        let high = ((self.high.max(!self.low) as u32 + 1).next_power_of_two() - 1) as i32;
        Range { low: if self.is_natural() { 0 } else { !high }, high }
    }
}

impl Graph {
    /// A value that the caller knows to be at most `greatest`, unsigned.
    pub fn bounded(&mut self, value: Id, greatest: u32) -> Id {
        let is_news =
            greatest < self.range(value).unsigned_high().min(1 << 31) && self.as_constant(value).is_none();
        if is_news { self.add_node(Node::Bounded { value, greatest }) } else { value }
    }

    pub(super) fn range_of(&self, node: &Node) -> Range {
        match *node {
            Node::Load { access, .. } => Range::of_bytes(access.bytes, false),
            Node::Bounded { greatest, .. } => Range::new(0, greatest.into()),
            Node::Field(field) => Range::of_bytes(field.bytes, field.signed),
            Node::Sum(ref linear) => {
                let (low, high) = self.bounds(linear);
                Range::new(low, high)
            }
            Node::Binary(op, a, b) => self.range_of_binary(op, a, b),
            Node::Select { then, otherwise, .. } => self.range(then).union(self.range(otherwise)),
            _ => Range::ANY,
        }
    }

    /// The least and the greatest value of a sum, before it wraps.
    pub fn bounds(&self, linear: &Linear) -> (i128, i128) {
        linear.terms.iter().fold(
            (linear.constant.into(), linear.constant.into()),
            |(low, high), &(value, factor)| {
                let range = self.range(value);
                let [a, b] = [range.low, range.high].map(|end| i128::from(end) * i128::from(factor));
                (low + a.min(b), high + a.max(b))
            },
        )
    }

    fn range_of_binary(&self, op: Op, left: Id, right: Id) -> Range {
        let (a, b) = (self.range(left), self.range(right));
        let count = if b.within(Range::SHIFTS) { b } else { Range::SHIFTS };
        let decided = |never: bool, always: bool| Range { low: always.into(), high: (!never).into() };
        match op {
            Op::And | Op::Minu if a.is_natural() || b.is_natural() => {
                Range::new(0, a.unsigned_high().min(b.unsigned_high()).into())
            }
            Op::And | Op::Or | Op::Xor => a.union(b).filled(),
            Op::Shl => a.corners(count, |a, b| a << b),
            Op::Sra => a.corners(count, |a, b| a >> b),
            Op::Shr => Range::new(0, (u32::MAX >> count.low).into()),
            Op::Mul => a.corners(b, |a, b| a * b),
            Op::Min => a.corners(b, i128::min),
            Op::Max if self.are_opposite(left, right) && a.low > i32::MIN => {
                Range { low: 0, high: a.high.max(-a.low) }
            }
            Op::Max => a.corners(b, i128::max),
            Op::Eq => decided(a.high < b.low || b.high < a.low, false),
            Op::Lt => decided(a.low >= b.high, a.high < b.low),
            Op::Ltu => decided(right == Graph::ZERO, false),
            _ if op.is_float() => Range::ANY,
            _ => a.union(b),
        }
    }
}

//! Constant folding and algebraic simplification, done as each value is made.
//!
//! Normal forms: a constant is the right operand; the only comparisons are `eq`, `lt` and `ltu`; `not` is `xor`
//! with 1; and where signedness cannot matter, the operation is the signed one.

use flow_machine::Op;

use super::{Field, Graph, Id, Node, Range};

impl Graph {
    /// `op` is bitwise, a shift, a least or greatest, `mul`, `eq`, `lt`, `ltu`, or on floats. A square root takes its operand twice.
    pub fn binary(&mut self, op: Op, a: Id, b: Id) -> Id {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b)) => return self.constant(op.apply([a, b, 0, 0, 0]).expect("a pure operation")),
            (Some(_), None) if op.commutes() => return self.binary(op, b, a),
            (None, Some(constant)) => {
                if let Some(simpler) = self.simplify_with_constant(op, a, constant) {
                    return simpler;
                }
            }
            _ => {}
        }
        let (left, right) = (self.range(a), self.range(b));
        let natural = left.is_natural() && right.is_natural();
        match op {
            Op::Shr if left.is_natural() => self.binary(Op::Sra, a, b),
            Op::Ltu if natural => self.binary(Op::Lt, a, b),
            Op::Minu if natural => self.binary(Op::Min, a, b),
            Op::Maxu if natural => self.binary(Op::Max, a, b),
            Op::And | Op::Or | Op::Min | Op::Max | Op::Minu | Op::Maxu if a == b => a,
            Op::Xor | Op::Lt | Op::Ltu if a == b => Graph::ZERO,
            Op::Eq if a == b => Graph::ONE,
            Op::And if self.are_contrary(a, b) => Graph::ZERO,
            Op::Or if self.are_contrary(a, b) => Graph::ONE,
            Op::Min if left.high <= right.low => a,
            Op::Min if right.high <= left.low => b,
            Op::Max if left.high <= right.low => b,
            Op::Max if right.high <= left.low => a,
            _ => self.add_node(Node::Binary(op, a, b)),
        }
    }

    pub fn binary_constant(&mut self, op: Op, a: Id, constant: u32) -> Id {
        let b = self.constant(constant);
        self.binary(op, a, b)
    }

    fn simplify_with_constant(&mut self, op: Op, a: Id, constant: u32) -> Option<Id> {
        let range = self.range(a);
        let inner = self.as_binary(a, op).and_then(|(value, inner)| Some((value, self.as_constant(inner)?)));
        let is_mask = constant & constant.wrapping_add(1) == 0;
        Some(match (op, constant, inner) {
            (Op::Mul, ..) => self.scale(a, constant as i32),
            (Op::Shl, ..) => self.scale(a, 1 << (constant % 32)),
            (Op::Shr | Op::Sra, 32.., _) => self.binary_constant(op, a, constant % 32),
            (Op::Shr | Op::Sra | Op::Or | Op::Xor, 0, _) => a,
            (Op::And, ..) if is_mask && range.unsigned_high() <= constant => a,
            (Op::Or, ..) if is_mask && range.unsigned_high() <= constant => self.constant(constant),
            (Op::And, 0xff | 0xffff, _) => self.extend(a, constant.count_ones() / 8, false),
            (Op::Eq, 0, _) if range == Range::BOOL => self.not(a),
            (Op::Eq, 1, _) if range == Range::BOOL => a,
            (Op::Sra, _, Some((value, inner))) => self.binary_constant(op, value, (constant + inner).min(31)),
            (Op::And | Op::Or | Op::Xor, _, Some((value, inner))) => {
                self.binary_constant(op, value, op.apply([inner, constant, 0, 0, 0])?)
            }
            _ => return None,
        })
    }

    pub fn and(&mut self, a: Id, b: Id) -> Id {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        self.binary(Op::Or, a, b)
    }

    pub fn not(&mut self, condition: Id) -> Id {
        self.binary(Op::Xor, condition, Graph::ONE)
    }

    /// The condition of which this is the `not`.
    pub fn as_not(&self, id: Id) -> Option<Id> {
        let (inner, mask) = self.as_binary(id, Op::Xor)?;
        (mask == Graph::ONE && self.range(inner) == Range::BOOL).then_some(inner)
    }

    fn are_contrary(&self, a: Id, b: Id) -> bool {
        self.as_not(a) == Some(b) || self.as_not(b) == Some(a)
    }

    /// The condition is 0 or 1.
    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        if let Some(contrary) = self.as_not(condition) {
            return self.select(contrary, otherwise, then);
        }
        let (then, otherwise) = (self.arms(condition, then).0, self.arms(condition, otherwise).1);
        if condition == Graph::ONE || then == otherwise {
            return then;
        }
        match *self.node(condition) {
            Node::Constant(_) => otherwise,
            Node::Binary(op @ (Op::Lt | Op::Ltu), a, b) if [(a, b), (b, a)].contains(&(then, otherwise)) => {
                let [least, greatest] = if op == Op::Lt { [Op::Min, Op::Max] } else { [Op::Minu, Op::Maxu] };
                self.binary(if then == a { least } else { greatest }, a, b)
            }
            _ if otherwise == Graph::ZERO && self.range(then).within(Range::BOOL) => {
                self.and(condition, then)
            }
            _ if then == Graph::ONE && self.range(otherwise).within(Range::BOOL) => {
                self.or(condition, otherwise)
            }
            _ if self.as_sum(then).is_some_and(|sum| sum.constant == 1 && sum.terms == [(otherwise, 1)])
                && self.range(otherwise) == Range::ANY =>
            {
                self.add(otherwise, condition)
            }
            _ => self.add_node(Node::Select { condition, then, otherwise }),
        }
    }

    /// What a value is if the condition holds, and if not.
    fn arms(&self, known: Id, value: Id) -> (Id, Id) {
        match *self.node(value) {
            Node::Select { condition, then, otherwise } if condition == known => (then, otherwise),
            _ => (value, value),
        }
    }

    /// The low bytes of a word, extended: what wraps a narrow integer.
    pub fn extend(&mut self, word: Id, bytes: u32, signed: bool) -> Id {
        self.field(Field { word, offset: 0, bytes, signed })
    }

    pub fn field(&mut self, field: Field) -> Id {
        let Field { word, offset, bytes, signed } = field;
        match *self.node(word) {
            _ if offset == 0 && self.range(word).within(Range::of_bytes(bytes, signed)) => word,
            Node::Constant(constant) => {
                let (top, spare) = (constant << (32 - 8 * (offset + bytes)), 32 - 8 * bytes);
                self.constant(if signed { (top as i32 >> spare) as u32 } else { top >> spare })
            }
            Node::Field(inner) if offset + bytes <= inner.bytes => {
                self.field(Field { word: inner.word, offset: inner.offset + offset, ..field })
            }
            _ => self.add_node(Node::Field(field)),
        }
    }
}

//! Symbols for words. Equal terms have equal numbers, and a term sees through the ways of moving a word.

use std::fmt;

use flow_ir::Argument;
use flow_machine::{Input, Op};
use oxc_index::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

define_index_type! { pub struct Term = u32; }

/// An argument, if any, plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub argument: Option<Argument>,
    pub offset: u32,
}

impl Sum {
    pub const fn constant(offset: u32) -> Sum {
        Sum { argument: None, offset }
    }

    pub fn plus(self, literal: u32) -> Sum {
        Sum { offset: self.offset.wrapping_add(literal), ..self }
    }
}

impl fmt::Display for Sum {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.argument.iter().try_for_each(|argument| write!(f, "a{}+", argument.raw()))?;
        if self.offset < 0x1000 { write!(f, "{}", self.offset) } else { write!(f, "{:#x}", self.offset) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Sum(Sum),
    /// For an SRF access, `after` holds the stores that it follows and may overlap.
    Operation {
        op: Op,
        operands: Vec<Term>,
        after: Vec<Term>,
    },
    /// The second result of an operation.
    High(Term),
}

#[derive(Default)]
pub struct Terms {
    shapes: IndexVec<Term, Shape>,
    numbers: FxHashMap<Shape, Term>,
}

impl std::ops::Index<Term> for Terms {
    type Output = Shape;

    fn index(&self, term: Term) -> &Shape {
        &self.shapes[term]
    }
}

impl Terms {
    pub fn intern(&mut self, shape: Shape) -> Term {
        *self.numbers.entry(shape).or_insert_with_key(|shape| self.shapes.push(shape.clone()))
    }

    pub fn sum(&mut self, sum: Sum) -> Term {
        self.intern(Shape::Sum(sum))
    }

    pub fn as_sum(&self, term: Term) -> Option<Sum> {
        if let Shape::Sum(sum) = self[term] { Some(sum) } else { None }
    }

    pub fn as_constant(&self, term: Term) -> Option<u32> {
        self.as_sum(term).filter(|sum| sum.argument.is_none()).map(|sum| sum.offset)
    }

    /// A term as an input sees it: a sum loses the bits that the input ignores.
    pub fn seen_by(&mut self, input: &Input, term: Term) -> Term {
        match self.as_sum(term) {
            Some(sum) if input.bits < 32 => self.sum(Sum { offset: sum.offset % (1 << input.bits), ..sum }),
            _ => term,
        }
    }

    /// An operation that does not touch memory.
    pub fn apply(&mut self, op: Op, mut operands: Vec<Term>) -> Term {
        if let Some(simpler) = self.simplify(op, &operands) {
            return simpler;
        }
        if op.commutes() {
            operands[..2].sort();
        }
        if let (Op::Dot4a, &[a, b, acc, c, d]) = (op, &operands[..]) {
            let (first, second) = ((a, b), (c.min(d), c.max(d)));
            let ((a, b), (c, d)) = (first.min(second), first.max(second));
            operands = vec![a, b, acc, c, d];
        }
        self.intern(Shape::Operation { op, operands, after: Vec::new() })
    }

    fn simplify(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let constants = std::array::from_fn(|place| match operands.get(place) {
            Some(&term) => self.as_constant(term),
            None => Some(0),
        });
        if constants.iter().all(Option::is_some) {
            let value = op.apply(constants.map(Option::unwrap_or_default))?;
            return Some(self.sum(Sum::constant(value)));
        }
        let (term, literal) = match constants {
            [_, Some(literal), ..] => (operands[0], literal),
            [Some(literal), ..] if op.commutes() => (operands[1], literal),
            _ => return None,
        };
        match (op, literal, self.as_sum(term)) {
            (Op::Mov, ..) | (Op::Mul, 1, _) => Some(term),
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::Sra, 0, _) => Some(term),
            (Op::Add, _, Some(sum)) => Some(self.sum(sum.plus(literal))),
            (Op::Sub, _, Some(sum)) => Some(self.sum(sum.plus(literal.wrapping_neg()))),
            _ => None,
        }
    }

    /// The words that an operation's term stands for.
    pub fn results(&mut self, op: Op, term: Term) -> [Term; 2] {
        [term, if op.results() == 2 { self.intern(Shape::High(term)) } else { term }]
    }
}

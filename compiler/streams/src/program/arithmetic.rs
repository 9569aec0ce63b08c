//! The language's operators on the controller's words, one scalar at a time.

use flow_lang::{BinaryOp, Scalar, Type, UnaryOp};

use super::Generator;
use crate::code::{Arithmetic, Builder, Word};
use crate::runtime::bytes::{self, wrap};

/// An evaluated expression.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A value of a [`word_type`].
    Word(Word),
    /// The byte address of any other. Floats and 64-bit integers can be moved like records.
    At(Word),
}

/// The scalar that this type is, if the controller can compute with it.
pub fn word_type(ty: &Type) -> Option<Scalar> {
    ty.as_scalar().filter(|scalar| !scalar.is_float() && scalar.bits() <= 32)
}

/// The scalar of an operand that the controller is to compute with.
pub fn leaf(ty: &Type) -> Scalar {
    ty.leaf()
        .and_then(|scalar| word_type(&scalar.into()))
        .expect("preparation gives other arithmetic to kernels")
}

impl Operand {
    pub fn read(b: &mut Builder, address: Word, ty: &Type) -> Operand {
        match word_type(ty) {
            Some(scalar) => Operand::Word(bytes::read(b, address, scalar)),
            None => Operand::At(address),
        }
    }

    pub fn write(self, b: &mut Builder, address: Word, ty: &Type) {
        match (self, word_type(ty)) {
            (Operand::Word(word), Some(scalar)) => bytes::write(b, address, scalar, word),
            (other, _) => {
                let from = other.address(b);
                bytes::copy(b, address, from, ty);
            }
        }
    }

    /// Writes to a place that shares its words with nothing.
    pub fn write_variable(self, b: &mut Builder, address: Word, ty: &Type) {
        match self {
            Operand::Word(word) => b.set_holding(address, word),
            Operand::At(from) => bytes::copy(b, address, from, ty),
        }
    }

    /// The value as it is now, on a whole word, whatever is assigned later.
    pub fn keep(self, b: &mut Builder, ty: &Type) -> Operand {
        if let Operand::Word(word) = self {
            return Operand::Word(b.keep(word));
        }
        let copy = b.reserve(ty.size()).address();
        self.write_variable(b, copy.clone(), ty);
        Operand::At(copy)
    }

    /// Where the value's bytes can be read.
    pub fn address(self, b: &mut Builder) -> Word {
        match self {
            Operand::Word(word) => b.variable(word).address(),
            Operand::At(address) => address,
        }
    }

    /// The value itself, or a scalar of an array of any rank.
    pub fn element(&self, b: &mut Builder, scalar: Scalar, index: Word) -> Word {
        match self {
            Operand::Word(word) => word.clone(),
            Operand::At(address) => bytes::read(b, address + index * scalar.size() as u32, scalar),
        }
    }
}

impl Generator<'_> {
    /// Applies `compute` to each scalar of operands of one shape, and wraps what it gives.
    fn map<const N: usize>(
        &mut self,
        operands: [(Operand, &Type); N],
        ty: &Type,
        compute: impl FnOnce(&mut Builder, Scalar, [Word; N]) -> Word,
    ) -> Operand {
        let scalars = operands.iter().map(|(_, ty)| leaf(ty)).collect::<Vec<_>>();
        let result = leaf(ty);
        let compute_at = |b: &mut Builder, index: Word| {
            let words =
                std::array::from_fn(|place| operands[place].0.element(b, scalars[place], index.clone()));
            let word = compute(b, scalars[0], words);
            if result == Scalar::Bool { word } else { wrap(result, word) }
        };
        if word_type(ty).is_some() {
            return Operand::Word(compute_at(&mut self.b, 0.into()));
        }
        let (address, size) = (self.temporary(ty), result.size() as u32);
        self.b.repeat(ty.size() as u32 / size, |b, index| {
            let word = compute_at(b, index.into());
            bytes::write(b, &address + index * size, result, word);
        });
        Operand::At(address)
    }

    pub(super) fn cast(&mut self, operand: (Operand, &Type), ty: &Type) -> Operand {
        self.map([operand], ty, |_, _, [word]| word)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Operand, ty: &Type) -> Operand {
        self.map([(operand, ty)], ty, |b, scalar, [word]| match op {
            UnaryOp::Neg => word.negated(),
            UnaryOp::Not if scalar == Scalar::Bool => word ^ 1,
            UnaryOp::Not => word ^ u32::MAX,
            UnaryOp::Abs if scalar.is_signed() => magnitude(&b.reuse(word)),
            UnaryOp::Abs => word,
            UnaryOp::Sqrt | UnaryOp::Reinterpret => unreachable!("{op:?} is for floats"),
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, operands: [(Operand, &Type); 2], ty: &Type) -> Operand {
        self.map(operands, ty, |b, scalar, [left, right]| binary(b, op, scalar, left, right))
    }

    pub(super) fn dot(&mut self, operands: [(Operand, &Type); 2], ty: &Type) -> Operand {
        let [(left, left_ty), (right, right_ty)] = operands;
        let (left_scalar, right_scalar, sum) = (leaf(left_ty), leaf(right_ty), self.b.variable(0));
        self.b.repeat((left_ty.size() / left_scalar.size()) as u32, |b, index| {
            let product =
                left.element(b, left_scalar, index.into()) * right.element(b, right_scalar, index.into());
            b.set(sum, product + sum);
        });
        Operand::Word(wrap(leaf(ty), sum.into()))
    }
}

pub fn less(signed: bool, left: &Word, right: &Word) -> Word {
    if signed { left.less(right) } else { left.below(right) }
}

/// 1 or -1, and 1 for 0.
fn sign(word: &Word) -> Word {
    word.less(0).negated() | 1
}

fn magnitude(word: &Word) -> Word {
    sign(word) * word
}

/// Only the result's low bits count.
fn binary(b: &mut Builder, op: BinaryOp, scalar: Scalar, left: Word, right: Word) -> Word {
    let signed = scalar.is_signed();
    let count = |count: Word| if scalar.bits() == 32 { count } else { count % scalar.bits() };
    match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div if !signed => left / right,
        BinaryOp::Rem if !signed => left % right,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << count(right),
        BinaryOp::Shr if signed => left.shift_signed(count(right)),
        BinaryOp::Shr => left >> count(right),
        BinaryOp::Eq => left.equals(right),
        BinaryOp::Ne => left.differs(right),
        BinaryOp::Lt => less(signed, &left, &right),
        BinaryOp::Gt => less(signed, &right, &left),
        BinaryOp::Ge => less(signed, &left, &right) ^ 1,
        BinaryOp::Le => less(signed, &right, &left) ^ 1,
        BinaryOp::Div | BinaryOp::Rem => {
            let (left, right) = (&b.reuse(left), &b.reuse(right));
            let (dividend, divisor) = (magnitude(left), magnitude(right));
            b.keep(match op {
                BinaryOp::Div => (dividend / divisor * sign(&(left ^ right))) | right.equals(0).negated(),
                _ => dividend % divisor * sign(left),
            })
        }
        BinaryOp::Min | BinaryOp::Max => {
            let (left, right) = (&b.reuse(left), &b.reuse(right));
            let (then, otherwise) = if op == BinaryOp::Min { (left, right) } else { (right, left) };
            b.choose(less(signed, left, right), then, otherwise)
        }
        BinaryOp::SaturatingAdd | BinaryOp::SaturatingSub => {
            let (left, right) = (b.reuse(left), b.reuse(right));
            saturating(b, op == BinaryOp::SaturatingAdd, scalar, &left, &right)
        }
    }
}

/// A result that wrapped lies on the wrong side of the left operand.
fn saturating(b: &mut Builder, add: bool, scalar: Scalar, left: &Word, right: &Word) -> Word {
    let (signed, (least, greatest)) = (scalar.is_signed(), scalar.bounds());
    let wrapped = b.reuse(wrap(scalar, if add { left + right } else { left - right }));
    let falls = b.reuse(if signed { right.less(0) } else { 0.into() } ^ u32::from(!add));
    let bound = b.choose(falls.clone(), least as u32, greatest as u32);
    let overflowed = right.differs(0) & (less(signed, &wrapped, left) ^ falls);
    b.choose(overflowed, bound, wrapped)
}

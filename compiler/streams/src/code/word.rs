//! Expressions on the controller's words. They have no effects, and fold constants as they are built.

use std::{ops, rc::Rc};

use flow_machine::controller::Opcode;
use flow_machine::host::JobRegister;

/// A word of the data that follows the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub(super) u32);

impl Variable {
    /// In bytes.
    pub fn address(self) -> Word {
        Word::Address(self.0.wrapping_mul(4))
    }

    /// Its address in words.
    pub fn number(self) -> Word {
        Word::Number(self)
    }

    pub fn after(self, words: u32) -> Variable {
        Variable(self.0.wrapping_add(words))
    }
}

/// Operators are unsigned and wrap. A variable is read when the expression is used, not when it is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    Constant(u32),
    /// The byte address of this byte of the data.
    Address(u32),
    /// A variable's address in words.
    Number(Variable),
    Variable(Variable),
    Host(JobRegister),
    /// The word with this number in the controller's memory.
    Fetch(Rc<Word>),
    Binary(Opcode, Rc<Word>, Rc<Word>),
}

impl Word {
    /// The word that holds the byte at an address.
    pub fn holding(address: impl Into<Word>) -> Word {
        Word::numbered(address.into() >> 2)
    }

    /// The word at an address in words.
    pub fn numbered(number: impl Into<Word>) -> Word {
        match number.into() {
            Word::Number(variable) => variable.into(),
            number => Word::Fetch(Rc::new(number)),
        }
    }

    pub fn as_constant(&self) -> Option<u32> {
        if let Word::Constant(value) = self { Some(*value) } else { None }
    }

    /// The words of stack that its evaluation takes.
    pub fn depth(&self) -> usize {
        match self {
            Word::Fetch(address) => address.depth(),
            Word::Binary(_, left, right) => left.depth().max(right.depth() + 1),
            _ => 1,
        }
    }

    /// The length of its longest chain of operations.
    pub fn height(&self) -> usize {
        match self {
            Word::Fetch(address) => address.height() + 1,
            Word::Binary(_, left, right) => left.height().max(right.height()) + 1,
            _ => 0,
        }
    }

    fn binary(opcode: Opcode, left: Word, right: Word) -> Word {
        use {Opcode::*, Word::*};
        match (opcode, left, right) {
            (_, Constant(left), Constant(right)) => Constant(fold(opcode, left, right)),
            (Add, Address(offset), Constant(more)) => Address(offset.wrapping_add(more)),
            // The data starts on a whole word.
            (Shr, Address(offset), Constant(2)) => Number(self::Variable(offset / 4)),
            (And, Address(offset), Constant(3)) => Constant(offset & 3),
            (Add | Mul | And | Or | Xor, left @ Constant(_), right) => Word::binary(opcode, right, left),
            (Add | Sub | Or | Xor | Shl | Shr | Sra, left, Constant(0))
            | (Mul | Divu, left, Constant(1))
            | (And, left, Constant(u32::MAX)) => left,
            (Mul | And, _, Constant(0)) => Constant(0),
            // A shift takes a cycle for each bit, and a division 36.
            (Shl, left, Constant(count @ ..23)) => left * (1 << count),
            (Divu, left, Constant(by)) if by.is_power_of_two() => left >> by.ilog2(),
            (Remu, left, Constant(by)) if by.is_power_of_two() => left & (by - 1),
            (_, left, right) => Binary(opcode, Rc::new(left), Rc::new(right)),
        }
    }
}

fn fold(opcode: Opcode, left: u32, right: u32) -> u32 {
    match opcode {
        Opcode::Add => left.wrapping_add(right),
        Opcode::Sub => left.wrapping_sub(right),
        Opcode::Mul => left.wrapping_mul(right),
        Opcode::Divu => left.checked_div(right).unwrap_or(u32::MAX),
        Opcode::Remu => left.checked_rem(right).unwrap_or(left),
        Opcode::And => left & right,
        Opcode::Or => left | right,
        Opcode::Xor => left ^ right,
        Opcode::Shl => left.wrapping_shl(right),
        Opcode::Shr => left.wrapping_shr(right),
        Opcode::Sra => (left as i32).wrapping_shr(right) as u32,
        Opcode::Eq => (left == right).into(),
        Opcode::Lt => ((left as i32) < right as i32).into(),
        Opcode::Ltu => (left < right).into(),
        _ => unreachable!("`{}` takes no two words", opcode.name()),
    }
}

impl From<u32> for Word {
    fn from(value: u32) -> Word {
        Word::Constant(value)
    }
}

impl From<Variable> for Word {
    fn from(variable: Variable) -> Word {
        Word::Variable(variable)
    }
}

impl From<&Word> for Word {
    fn from(word: &Word) -> Word {
        word.clone()
    }
}

/// The operations that Rust has no operator for. Comparisons give 0 or 1.
pub trait Arithmetic: Into<Word> {
    fn equals(self, other: impl Into<Word>) -> Word {
        Word::binary(Opcode::Eq, self.into(), other.into())
    }

    fn differs(self, other: impl Into<Word>) -> Word {
        self.equals(other) ^ 1
    }

    /// Unsigned.
    fn below(self, other: impl Into<Word>) -> Word {
        Word::binary(Opcode::Ltu, self.into(), other.into())
    }

    /// Unsigned.
    fn above(self, other: impl Into<Word>) -> Word {
        other.into().below(self)
    }

    /// Signed.
    fn less(self, other: impl Into<Word>) -> Word {
        Word::binary(Opcode::Lt, self.into(), other.into())
    }

    fn shift_signed(self, count: impl Into<Word>) -> Word {
        Word::binary(Opcode::Sra, self.into(), count.into())
    }

    fn negated(self) -> Word {
        Word::Constant(0) - self
    }
}

impl<T: Into<Word>> Arithmetic for T {}

macro_rules! operators {
    ($($trait:ident $method:ident $opcode:ident,)*) => {
        $(operators!($trait $method $opcode for Word, &Word, Variable);)*
    };
    ($trait:ident $method:ident $opcode:ident for $($left:ty),*) => {
        $(impl<T: Into<Word>> ops::$trait<T> for $left {
            type Output = Word;

            fn $method(self, right: T) -> Word {
                Word::binary(Opcode::$opcode, self.into(), right.into())
            }
        })*
    };
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Divu, Rem rem Remu,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr,
}

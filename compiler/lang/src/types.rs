//! The types of values, and their layout in memory: that of little-endian C.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// A `bool` takes one byte, 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub const ALL: [Scalar; 11] = {
        use Scalar::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64]
    };

    pub fn name(self) -> &'static str {
        ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64"][self as usize]
    }

    pub fn named(name: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// In bytes; also the alignment.
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    /// Whether this is a signed integer.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The least and the greatest value of an integer type.
    #[inline]
    pub fn bounds(self) -> (i128, i128) {
        let count = 1 << self.bits();
        if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    pub size: usize,
    pub align: usize,
}

impl Record {
    /// Lays the fields out in order, each at the next multiple of its alignment.
    pub fn new(name: &str, fields: impl IntoIterator<Item = (String, Type)>) -> Record {
        let mut record = Record { name: name.to_owned(), fields: vec![], size: 0, align: 1 };
        for (name, ty) in fields {
            let offset = record.size.next_multiple_of(ty.align());
            record.size = offset + ty.size();
            record.align = record.align.max(ty.align());
            record.fields.push(Field { name, ty, offset });
        }
        record.size = record.size.next_multiple_of(record.align);
        record
    }

    /// Its fields are called `0`, `1`, ...
    pub fn tuple(fields: Vec<Type>) -> Record {
        let names: Vec<_> = fields.iter().map(Type::to_string).collect();
        let fields = fields.into_iter().enumerate().map(|(number, ty)| (number.to_string(), ty));
        Record::new(&format!("({})", names.join(", ")), fields)
    }

    pub fn is_tuple(&self) -> bool {
        self.name.starts_with('(')
    }
}

/// The type of a value; a stream is not one. No type is empty or larger than [`Type::MAX_SIZE`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Scalar(Scalar),
    Array(Arc<Type>, usize),
    Record(Arc<Record>),
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const I32: Type = Type::Scalar(Scalar::I32);
    /// In bytes.
    pub const MAX_SIZE: usize = 1 << 20;

    pub fn array(element: Type, len: usize) -> Type {
        Type::Array(Arc::new(element), len)
    }

    /// In bytes, padding included: the distance between two records of a stream.
    pub fn size(&self) -> usize {
        match self {
            Type::Scalar(scalar) => scalar.size(),
            Type::Array(element, len) => element.size() * len,
            Type::Record(record) => record.size,
        }
    }

    pub fn align(&self) -> usize {
        match self {
            Type::Scalar(scalar) => scalar.size(),
            Type::Array(element, _) => element.align(),
            Type::Record(record) => record.align,
        }
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        if let Type::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    /// The element type and the length.
    pub fn as_array(&self) -> Option<(&Type, usize)> {
        if let Type::Array(element, len) = self { Some((element, *len)) } else { None }
    }

    pub fn as_record(&self) -> Option<&Record> {
        if let Type::Record(record) = self { Some(record) } else { None }
    }

    /// What operators work on: the scalar that this is, or that fills this array of any rank.
    pub fn leaf(&self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) => Some(*scalar),
            Type::Array(element, _) => element.leaf(),
            Type::Record(_) => None,
        }
    }

    /// The same shape of arrays around another scalar.
    pub fn with_leaf(&self, leaf: Scalar) -> Type {
        match self {
            Type::Array(element, len) => Type::array(element.with_leaf(leaf), *len),
            _ => Type::Scalar(leaf),
        }
    }

    /// Every scalar in a value of this type, with its byte offset, in memory order.
    pub fn scalars(&self) -> Vec<(usize, Scalar)> {
        fn visit(ty: &Type, at: usize, found: &mut Vec<(usize, Scalar)>) {
            match ty {
                Type::Scalar(scalar) => found.push((at, *scalar)),
                Type::Array(element, len) => {
                    (0..*len).for_each(|index| visit(element, at + index * element.size(), found))
                }
                Type::Record(record) => {
                    record.fields.iter().for_each(|field| visit(&field.ty, at + field.offset, found))
                }
            }
        }
        let mut found = vec![];
        visit(self, 0, &mut found);
        found
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Scalar(scalar)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Array(element, len) => write!(f, "[{element}; {len}]"),
            Type::Record(record) => f.write_str(&record.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Scalar::*, *};

    #[test]
    fn records_are_laid_out_as_in_c() {
        let fields =
            [("a", U8.into()), ("b", Type::array(I16.into(), 2)), ("c", F64.into()), ("d", Bool.into())];
        let record = Record::new("R", fields.map(|(name, ty)| (name.to_owned(), ty)));
        assert_eq!((record.size, record.align), (24, 8));
        assert_eq!(
            Type::Record(record.into()).scalars(),
            [(0, U8), (2, I16), (4, I16), (8, F64), (16, Bool)]
        );
    }
}

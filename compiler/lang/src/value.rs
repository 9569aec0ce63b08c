//! Constants.

use std::{fmt, sync::Arc};

use crate::{Scalar, Type};

/// A value as it lies in memory, padding zero. Displays as a literal of the language.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub bytes: Arc<[u8]>,
}

impl Value {
    pub fn new(ty: Type, bytes: &[u8]) -> Value {
        assert_eq!(bytes.len(), ty.size(), "the size of a `{ty}`");
        Value { ty, bytes: bytes.into() }
    }

    pub fn zero(ty: Type) -> Value {
        Value { bytes: vec![0; ty.size()].into(), ty }
    }

    /// The scalar made of the low bits of `bits`.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Value {
        Value::new(scalar.into(), &bits.to_le_bytes()[..scalar.size()])
    }

    /// The bits of a scalar, extended with zeros.
    pub fn bits(&self) -> Option<u64> {
        self.ty
            .as_scalar()
            .map(|_| self.bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The number that an integer scalar stands for.
    pub fn as_integer(&self) -> Option<i128> {
        let scalar = self.ty.as_scalar().filter(|scalar| scalar.is_integer())?;
        let bits = i128::from(self.bits()?);
        Some(if bits > scalar.bounds().1 { bits - (1 << scalar.bits()) } else { bits })
    }

    /// The element or field of type `ty` that starts at byte `offset`.
    pub fn part(&self, offset: usize, ty: &Type) -> Value {
        Value::new(ty.clone(), &self.bytes[offset..][..ty.size()])
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.bits().unwrap_or(0);
        match &self.ty {
            Type::Scalar(Scalar::Bool) => write!(f, "{}", bits != 0),
            Type::Scalar(Scalar::F32) => write!(f, "{:?}", f32::from_bits(bits as u32)),
            Type::Scalar(Scalar::F64) => write!(f, "{:?}", f64::from_bits(bits)),
            Type::Scalar(_) => write!(f, "{}", self.as_integer().unwrap_or(0)),
            Type::Array(element, len) => {
                let parts = (0..*len).map(|index| self.part(index * element.size(), element).to_string());
                write!(f, "[{}]", parts.collect::<Vec<_>>().join(", "))
            }
            Type::Record(record) if record.is_tuple() => {
                let parts = record.fields.iter().map(|field| self.part(field.offset, &field.ty).to_string());
                write!(f, "({})", parts.collect::<Vec<_>>().join(", "))
            }
            Type::Record(record) => {
                let fields = record.fields.iter();
                let parts =
                    fields.map(|field| format!("{}: {}", field.name, self.part(field.offset, &field.ty)));
                write!(f, "{} {{ {} }}", record.name, parts.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

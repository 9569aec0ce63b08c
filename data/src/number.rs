//! One scalar of any type, and its exact conversion to another.

use std::fmt;

use flow_lang::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Integer(i128),
    Single(f32),
    Double(f64),
}

impl Number {
    /// The scalar in the first bytes of `bytes`, little-endian.
    pub fn load(scalar: Scalar, bytes: &[u8]) -> Number {
        let bits = bytes[..scalar.size()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - scalar.bits();
        match scalar {
            Scalar::Bool if bits < 2 => Number::Bool(bits == 1),
            Scalar::F32 => Number::Single(f32::from_bits(bits as u32)),
            Scalar::F64 => Number::Double(f64::from_bits(bits)),
            _ if scalar.is_signed() => Number::Integer(((bits << unused) as i64 >> unused).into()),
            _ => Number::Integer(bits.into()),
        }
    }

    /// Reads decimal text as a `scalar`. Only a float is rounded, to the nearest.
    pub fn parse(text: &str, scalar: Scalar) -> Result<Number, String> {
        let text = text.trim();
        let whole = text.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
        let number = match (text.to_ascii_lowercase().parse(), scalar) {
            (Ok(truth), _) => Some(Number::Bool(truth)),
            (_, Scalar::F32) => text.parse().ok().map(Number::Single),
            (_, Scalar::F64) => text.parse().ok().map(Number::Double),
            _ => match whole.map_or(text, |(whole, _)| whole).parse() {
                Ok(integer) => Some(Number::Integer(integer)),
                Err(_) => text.parse().ok().filter(|x: &f64| x.abs() < 2f64.powi(53)).map(Number::Double),
            },
        };
        let overflowed =
            |number: &Number| number.real().is_infinite() && text.contains(|c: char| c.is_numeric());
        let number = number.filter(|number| !overflowed(number));
        let number = number.ok_or_else(|| format!("`{text:.40}` is not a value of type `{scalar}`"))?;
        number.bits_as(scalar).map(|_| number)
    }

    /// The nearest `f64`.
    pub fn real(self) -> f64 {
        match self {
            Number::Bool(truth) => u8::from(truth).into(),
            Number::Integer(integer) => integer as f64,
            Number::Single(single) => single.into(),
            Number::Double(double) => double,
        }
    }

    /// The integer that this is exactly, if any.
    pub fn integer(self) -> Option<i128> {
        match self {
            Number::Integer(integer) => Some(integer),
            _ => Some(self.real()).filter(|real| real.fract() == 0.0).map(|real| real as i128),
        }
    }

    /// The bits of the `scalar` that equals this number, or why there is none.
    pub fn bits_as(self, scalar: Scalar) -> Result<u64, String> {
        let real = self.real();
        let is_same = |near: f64| match self {
            Number::Integer(integer) => near as i128 == integer,
            _ => near == real || real.is_nan(),
        };
        let bits = match (self, scalar) {
            (Number::Single(single), Scalar::F32) => Some(single.to_bits().into()),
            (_, Scalar::F32) => is_same((real as f32).into()).then(|| (real as f32).to_bits().into()),
            (_, Scalar::F64) => is_same(real).then(|| real.to_bits()),
            _ => {
                let (least, most) = if scalar == Scalar::Bool { (0, 1) } else { scalar.bounds() };
                self.integer()
                    .filter(|integer| (least..=most).contains(integer))
                    .map(|integer| integer as u64)
            }
        };
        let advice = if scalar == Scalar::F32 { " exactly: save the data as 32-bit floats" } else { "" };
        bits.ok_or_else(|| format!("the type `{scalar}` cannot hold {self}{advice}"))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Bool(truth) => write!(f, "{truth}"),
            Number::Integer(integer) => write!(f, "{integer}"),
            Number::Single(single) => write!(f, "{single:?}"),
            Number::Double(double) => write!(f, "{double:?}"),
        }
    }
}

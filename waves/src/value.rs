//! What a signal holds, in one form for all the ways to spell it.

use std::sync::{Arc, LazyLock};

const LEVELS: &[u8] = b"01xzuwlh-";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Only zeros and ones, and no one beyond the 64th bit.
    Known(u64),
    /// Any other bits, highest first, in lower case and without their left extension.
    Levels(Arc<[u8]>),
    /// The bits of an `f64` that is a number.
    Real(u64),
    Text(Arc<[u8]>),
}

impl Value {
    pub fn unknown() -> Value {
        static X: LazyLock<Value> = LazyLock::new(|| Value::Levels(Arc::new(*b"x")));
        X.clone()
    }

    /// Tools write NaN for a real that has no value.
    pub fn real(number: f64) -> Value {
        if number.is_nan() { Value::unknown() } else { Value::Real(number.to_bits()) }
    }

    /// `None` if a character is no level.
    #[inline]
    pub fn bits(levels: &[u8]) -> Option<Value> {
        known(levels).map(Value::Known).or_else(|| Value::other_bits(levels))
    }

    fn other_bits(mut levels: &[u8]) -> Option<Value> {
        while let [first, second, ..] = levels
            && (*first == b'0' && *second == b'1' || *first != b'1' && first.eq_ignore_ascii_case(second))
        {
            levels = &levels[1..];
        }
        if levels.iter().fold(true, |is_binary, level| is_binary & (level & !1 == b'0')) {
            return Some(known(levels).map_or_else(|| Value::Levels(levels.into()), Value::Known));
        }
        let levels: Arc<[u8]> = levels.iter().map(u8::to_ascii_lowercase).collect();
        levels.iter().all(|level| LEVELS.contains(level)).then_some(Value::Levels(levels))
    }

    /// A real as VCD has it, to 16 digits. FST keeps all its bits.
    pub fn rounded(&self) -> Value {
        let Value::Real(bits) = self else { return self.clone() };
        format!("{:.15e}", f64::from_bits(*bits)).parse().map_or_else(|_| self.clone(), Value::real)
    }

    /// The bytes that it holds outside itself.
    pub fn size(&self) -> usize {
        match self {
            Value::Known(_) | Value::Real(_) => 0,
            Value::Levels(bytes) | Value::Text(bytes) => bytes.len(),
        }
    }

    /// How many bits it takes to reach the left extension; `None` for a real or a text.
    pub fn significant_bits(&self) -> Option<usize> {
        match self {
            Value::Known(bits) => Some(65 - bits.leading_zeros() as usize),
            Value::Levels(levels) => Some(levels.len() + 1),
            Value::Real(_) | Value::Text(_) => None,
        }
    }

    /// One bit, counted from the right.
    pub fn level(&self, place: usize) -> u8 {
        match self {
            Value::Known(bits) => b'0' + u8::from(place < 64 && bits >> place & 1 == 1),
            Value::Levels(levels) if place >= levels.len() && levels[0] == b'1' => b'0',
            Value::Levels(levels) => levels[(levels.len() - 1).saturating_sub(place)],
            Value::Real(_) | Value::Text(_) => b'x',
        }
    }

    /// For people: hexadecimal when every bit is known.
    pub fn show(&self, width: usize) -> String {
        match self {
            Value::Real(bits) => format!("{:?}", f64::from_bits(*bits)),
            Value::Text(text) => String::from_utf8_lossy(text).into(),
            Value::Known(bits) if width == 1 => format!("{bits:b}"),
            Value::Known(bits) => format!("{width}'h{bits:x}"),
            Value::Levels(levels) => {
                let digit = |bits| char::from_digit(known(bits)? as u32, 16);
                match levels.rchunks(4).rev().map(digit).collect::<Option<String>>() {
                    Some(hexadecimal) => format!("{width}'h{hexadecimal}"),
                    None if width == 1 => String::from_utf8_lossy(levels).into(),
                    None => format!("{width}'b{}", String::from_utf8_lossy(levels)),
                }
            }
        }
    }
}

/// Up to 64 binary digits, eight at a time.
#[inline]
fn known(digits: &[u8]) -> Option<u64> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    if digits.len() > 64 {
        return None;
    }
    let (eights, rest) = digits.as_chunks();
    let (mut bits, mut strays) = (0, 0);
    for &eight in eights {
        let eight = u64::from_le_bytes(eight) ^ (ONES * u64::from(b'0'));
        bits = bits << 8 | eight.wrapping_mul(0x8040_2010_0804_0201) >> 56;
        strays |= eight;
    }
    for digit in rest.iter().map(|digit| u64::from(digit ^ b'0')) {
        bits = bits << 1 | digit;
        strays |= digit;
    }
    (strays & !ONES == 0).then_some(bits)
}

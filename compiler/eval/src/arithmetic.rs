//! What the operators mean, on one scalar at a time.
//!
//! A scalar travels as a word: a signed integer extended with its sign, anything else with zeros.
//! Callers fix the type and operator with `specialise!`, which reduces each function to its one case.

use std::hint::black_box;

use flow_lang::{BinaryOp, Scalar, UnaryOp};

/// Evaluates `$body` with the run-time `$value` as the constant `$name`.
macro_rules! specialise {
    ($name:ident: Scalar = $value:expr => $body:expr) => {
        specialise!($name: Scalar[Bool I8 U8 I16 U16 I32 U32 I64 U64 F32 F64] = $value => $body)
    };
    ($name:ident: BinaryOp = $value:expr => $body:expr) => {
        specialise!($name: BinaryOp[
            Add Sub Mul Div Rem And Or Xor Shl Shr Eq Ne Lt Le Gt Ge Min Max SaturatingAdd SaturatingSub
        ] = $value => $body)
    };
    ($name:ident: $enum:ident[$($variant:ident)*] = $value:expr => $body:expr) => {
        match $value {
            $(flow_lang::$enum::$variant => {
                const $name: flow_lang::$enum = flow_lang::$enum::$variant;
                $body
            })*
            #[allow(unreachable_patterns)]
            other => unreachable!("the type checker refuses {other:?} here"),
        }
    };
}
pub(crate) use specialise;

/// The word for the low bits of `bits`.
#[inline(always)]
pub fn wrap(ty: Scalar, bits: u64) -> u64 {
    match ty {
        Scalar::I8 => bits as i8 as u64,
        Scalar::I16 => bits as i16 as u64,
        Scalar::I32 => bits as i32 as u64,
        Scalar::Bool | Scalar::U8 => bits as u8 as u64,
        Scalar::U16 => bits as u16 as u64,
        Scalar::U32 | Scalar::F32 => bits as u32 as u64,
        Scalar::I64 | Scalar::U64 | Scalar::F64 => bits,
    }
}

#[inline(always)]
pub fn load(ty: Scalar, bytes: &[u8]) -> u64 {
    #[inline(always)]
    fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
        *bytes.first_chunk().expect("a whole scalar")
    }
    let bits = match ty.size() {
        1 => bytes[0].into(),
        2 => u16::from_le_bytes(first(bytes)).into(),
        4 => u32::from_le_bytes(first(bytes)).into(),
        _ => u64::from_le_bytes(first(bytes)),
    };
    wrap(ty, bits)
}

#[inline(always)]
pub fn store(ty: Scalar, bytes: &mut [u8], word: u64) {
    match ty.size() {
        1 => bytes[0] = word as u8,
        2 => bytes[..2].copy_from_slice(&(word as u16).to_le_bytes()),
        4 => bytes[..4].copy_from_slice(&(word as u32).to_le_bytes()),
        _ => bytes[..8].copy_from_slice(&word.to_le_bytes()),
    }
}

/// The number that an integer's word stands for.
#[inline(always)]
pub fn number(ty: Scalar, word: u64) -> i128 {
    if ty.is_signed() { (word as i64).into() } else { word.into() }
}

#[inline(always)]
fn saturate(ty: Scalar, number: i128) -> u64 {
    let (least, greatest) = ty.bounds();
    number.clamp(least, greatest) as u64
}

#[inline(always)]
fn from_f32(x: f32) -> u64 {
    if x.is_nan() { 0x7fc0_0000 } else { x.to_bits().into() }
}

#[inline(always)]
fn from_f64(x: f64) -> u64 {
    if x.is_nan() { 0x7ff8_0000_0000_0000 } else { x.to_bits() }
}

#[inline(always)]
fn sign_bit(ty: Scalar) -> u64 {
    1 << (ty.bits() - 1)
}

#[inline(always)]
pub fn unary(op: UnaryOp, ty: Scalar, a: u64) -> u64 {
    match op {
        UnaryOp::Neg if ty.is_float() => a ^ sign_bit(ty),
        UnaryOp::Neg => wrap(ty, a.wrapping_neg()),
        UnaryOp::Not if ty == Scalar::Bool => a ^ 1,
        UnaryOp::Not => wrap(ty, !a),
        UnaryOp::Abs if ty.is_float() => a & !sign_bit(ty),
        UnaryOp::Abs if ty.is_signed() => wrap(ty, (a as i64).unsigned_abs()),
        UnaryOp::Abs | UnaryOp::Reinterpret => a,
        // An optimiser that sees the root drops the test for NaN after it, and leaves the host's own NaN.
        UnaryOp::Sqrt if ty == Scalar::F32 => from_f32(black_box(f32::from_bits(a as u32).sqrt())),
        UnaryOp::Sqrt => from_f64(black_box(f64::from_bits(a).sqrt())),
    }
}

macro_rules! float_binary {
    ($op:expr, $a:expr, $b:expr, $word:ident) => {{
        let (a, b) = ($a, $b);
        match $op {
            BinaryOp::Add => $word(a + b),
            BinaryOp::Sub => $word(a - b),
            BinaryOp::Mul => $word(a * b),
            BinaryOp::Div => $word(a / b),
            BinaryOp::Rem => $word(a % b),
            BinaryOp::Min => {
                $word(if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b })
            }
            BinaryOp::Max => {
                $word(if b.is_nan() || a > b || (a == b && a.is_sign_positive()) { a } else { b })
            }
            op => compare(op, a, b),
        }
    }};
}

#[inline(always)]
pub fn binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> u64 {
    match ty {
        Scalar::F32 => float_binary!(op, f32::from_bits(a as u32), f32::from_bits(b as u32), from_f32),
        Scalar::F64 => float_binary!(op, f64::from_bits(a), f64::from_bits(b), from_f64),
        _ => wrap(ty, integer_binary(op, ty, a, b)),
    }
}

#[inline(always)]
fn integer_binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> u64 {
    let (signed, x, y) = (ty.is_signed(), a as i64, b as i64);
    let count = b as u32 % ty.bits();
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if b == 0 => u64::MAX,
        BinaryOp::Div if signed => x.wrapping_div(y) as u64,
        BinaryOp::Div => a / b,
        BinaryOp::Rem if b == 0 => a,
        BinaryOp::Rem if signed => x.wrapping_rem(y) as u64,
        BinaryOp::Rem => a % b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr if signed => (x >> count) as u64,
        BinaryOp::Shr => a >> count,
        BinaryOp::Min if signed => x.min(y) as u64,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max if signed => x.max(y) as u64,
        BinaryOp::Max => a.max(b),
        BinaryOp::SaturatingAdd => saturate(ty, number(ty, a) + number(ty, b)),
        BinaryOp::SaturatingSub => saturate(ty, number(ty, a) - number(ty, b)),
        _ if signed => compare(op, x, y),
        _ => compare(op, a, b),
    }
}

#[inline(always)]
fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> u64 {
    u64::from(match op {
        BinaryOp::Eq => a == b,
        BinaryOp::Ne => a != b,
        BinaryOp::Lt => a < b,
        BinaryOp::Le => a <= b,
        BinaryOp::Gt => a > b,
        BinaryOp::Ge => a >= b,
        _ => unreachable!("the type checker refuses this operator on floats"),
    })
}

#[inline(always)]
pub fn cast(from: Scalar, to: Scalar, a: u64) -> u64 {
    let real = if from == Scalar::F32 { f32::from_bits(a as u32).into() } else { f64::from_bits(a) };
    match to {
        _ if from == to => a,
        Scalar::F32 if from.is_float() => from_f32(real as f32),
        Scalar::F32 if from.is_signed() => from_f32(a as i64 as f32),
        Scalar::F32 => from_f32(a as f32),
        Scalar::F64 if from.is_float() => from_f64(real),
        Scalar::F64 if from.is_signed() => from_f64(a as i64 as f64),
        Scalar::F64 => from_f64(a as f64),
        _ if from.is_float() => saturate(to, real as i128),
        _ => wrap(to, a),
    }
}

/// The word that leaves any other as it is under a reduction's operator.
#[inline(always)]
pub fn identity(op: BinaryOp, ty: Scalar) -> u64 {
    match op {
        BinaryOp::Add if ty.is_float() => sign_bit(ty),
        BinaryOp::Min | BinaryOp::Max if ty.is_float() => cast(Scalar::F64, ty, from_f64(f64::NAN)),
        BinaryOp::Min => ty.bounds().1 as u64,
        BinaryOp::Max => ty.bounds().0 as u64,
        BinaryOp::And => unary(UnaryOp::Not, ty, 0),
        _ => 0,
    }
}

//! The operators of `arithmetic`, applied to whole arrays.

use flow_lang::{BinaryOp, Scalar, Type, UnaryOp};

use crate::arithmetic::{self, load, specialise, store};

/// Fills its first argument from the same number of elements of the second.
pub type Map = fn(&mut [u8], &[u8]);
/// Likewise from two arrays.
pub type Zip = fn(&mut [u8], &[u8], &[u8]);

#[inline(always)]
fn map(to: Scalar, result: &mut [u8], from: Scalar, a: &[u8], f: impl Fn(u64) -> u64) {
    for (result, a) in result.chunks_exact_mut(to.size()).zip(a.chunks_exact(from.size())) {
        store(to, result, f(load(from, a)));
    }
}

pub fn unary(op: UnaryOp, ty: Scalar) -> Map {
    specialise!(T: Scalar = ty => specialise!(OP: UnaryOp[Neg Not Abs Sqrt] = op => {
        |result, a| map(T, result, T, a, |a| arithmetic::unary(OP, T, a))
    }))
}

pub fn cast(from: Scalar, to: Scalar) -> Map {
    specialise!(FROM: Scalar = from => specialise!(TO: Scalar = to => {
        |result, a| map(TO, result, FROM, a, |a| arithmetic::cast(FROM, TO, a))
    }))
}

pub fn binary(op: BinaryOp, ty: Scalar) -> Zip {
    #[inline(always)]
    fn zip(op: BinaryOp, ty: Scalar, result: &mut [u8], a: &[u8], b: &[u8]) {
        let to = if op.is_comparison() { Scalar::Bool } else { ty };
        for index in 0..result.len() / to.size() {
            let (a, b) = (load(ty, &a[index * ty.size()..]), load(ty, &b[index * ty.size()..]));
            store(to, &mut result[index * to.size()..], arithmetic::binary(op, ty, a, b));
        }
    }
    specialise!(T: Scalar = ty => specialise!(OP: BinaryOp = op => |result, a, b| zip(OP, T, result, a, b)))
}

/// Takes eight elements at a time while it can, which suits the host's vector unit and keeps the order.
#[inline(always)]
pub fn dot(ty: Scalar, (left, mut a): (Scalar, &[u8]), (right, mut b): (Scalar, &[u8])) -> u64 {
    let mut sum = arithmetic::identity(BinaryOp::Add, ty);
    for run in [8, 1] {
        while let (Some((x, after_x)), Some((y, after_y))) =
            (a.split_at_checked(run * left.size()), b.split_at_checked(run * right.size()))
        {
            for index in 0..run {
                let (x, y) = (load(left, &x[index * left.size()..]), load(right, &y[index * right.size()..]));
                sum = arithmetic::binary(BinaryOp::Add, ty, sum, arithmetic::binary(BinaryOp::Mul, ty, x, y));
            }
            (a, b) = (after_x, after_y);
        }
    }
    sum
}

/// Fills `result` with copies of its first `size` bytes.
pub fn repeat(result: &mut [u8], size: usize) {
    let mut filled = size;
    while filled < result.len() {
        let more = filled.min(result.len() - filled);
        result.copy_within(..more, filled);
        filled += more;
    }
}

/// Transposes `rows` rows of elements of `size` bytes.
pub fn transpose(result: &mut [u8], a: &[u8], rows: usize, size: usize) {
    #[inline(always)]
    fn sized(result: &mut [u8], a: &[u8], rows: usize, size: usize) {
        for (row, elements) in a.chunks_exact(a.len() / rows).enumerate() {
            for (column, element) in elements.chunks_exact(size).enumerate() {
                result[(column * rows + row) * size..][..size].copy_from_slice(element);
            }
        }
    }
    match size {
        1 => sized(result, a, rows, 1),
        2 => sized(result, a, rows, 2),
        4 => sized(result, a, rows, 4),
        _ => sized(result, a, rows, size),
    }
}

/// Records from outside, with their padding made zero and each `bool` 0 or 1.
pub fn tidy(ty: &Type, bytes: &[u8]) -> Vec<u8> {
    let mut greatest = vec![0; ty.size()];
    for (offset, scalar) in ty.scalars() {
        greatest[offset..][..scalar.size()].fill(if scalar == Scalar::Bool { 1 } else { u8::MAX });
    }
    if greatest.iter().all(|&byte| byte == u8::MAX) {
        return bytes.to_vec();
    }
    bytes.iter().zip(greatest.iter().cycle()).map(|(byte, greatest)| *byte.min(greatest)).collect()
}

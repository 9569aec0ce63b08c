//! Words that reach the corners of arithmetic far more often than uniform ones.

use fastrand::Rng;

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn one_in(rng: &mut Rng, count: u32) -> bool {
    rng.u32(..count) == 0
}

/// From 1 to `most`, with each number of digits equally likely.
pub fn any_size(rng: &mut Rng, most: u32) -> u32 {
    let limit = most >> rng.u32(..=most.ilog2());
    rng.u32(limit / 2 + 1..=limit)
}

/// A small number with one high bit, which shows if that bit is lost.
pub fn beyond(rng: &mut Rng, small: u32, bits: u32) -> u32 {
    small | 1 << rng.u32(..bits)
}

pub fn corner_word(rng: &mut Rng) -> u32 {
    match rng.u8(..8) {
        0 | 1 => rng.u32(..),
        2 => rng.i32(-2..34) as u32,
        3 => (rng.i32(..) >> rng.u32(..32)) as u32,
        4 => (pick(rng, &[1, !0]) << rng.u32(..32)) - rng.u32(..2),
        _ => u32::from_le_bytes([0; 4].map(|_| {
            let any = rng.u8(..);
            pick(rng, &[0, 1, 0x7f, 0x80, 0xff, any])
        })),
    }
}

/// Sums, products and quotients of these overflow, underflow, cancel and tie.
pub fn corner_float(rng: &mut Rng) -> u32 {
    // Halving a subnormal is the only way to a quotient that ties.
    if one_in(rng, 8) {
        return pick(rng, &[0.5f32, 2.0, 2.0, -4.0]).to_bits();
    }
    let near = pick(rng, &[0, 0, 12, 63, 102, 127, 127, 127, 151, 191, 254, 255]);
    let exponent = if rng.bool() { near } else { (near + rng.i32(-12..=12)).clamp(0, 254) };
    let fraction = match rng.u8(..6) {
        0 => 0,
        1 => !0 << rng.u32(..23),
        2 => 1 << rng.u32(..23) | 1 << rng.u32(..23),
        3 => rng.u32(..) << rng.u32(..23),
        4 => rng.u32(..) >> rng.u32(9..32),
        _ => rng.u32(..),
    };
    rng.u32(..2) << 31 | (exponent as u32) << 23 | fraction & 0x7f_ffff
}

//! The one table of operations. Encoder, assembler, compiler, simulator and generator all read it.

use crate::UnitKind;

pub const MAX_OPERANDS: usize = 5;
/// A nibble of `perm`'s selector that makes its byte zero.
pub const PERM_ZERO: u32 = 8;
/// A nibble of `perm`'s selector that fills its byte with the sign of the result's byte below.
pub const PERM_SIGN: u32 = 9;

macro_rules! operations {
    ($($kind:ident { $($op:ident $name:literal ($operands:literal -> $results:literal) $meaning:literal;)* })*) => {
        /// An operation on one lane's 32-bit words. Operand `i` enters by input `i` of the unit.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Op { $($(#[doc = $meaning] $op,)*)* }

        impl Op {
            pub const ALL: &[Op] = &[$($(Op::$op,)*)*];

            pub const fn name(self) -> &'static str {
                match self { $($(Op::$op => $name,)*)* }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $($(Op::$op => $meaning,)*)* }
            }

            /// The kind of unit that does it. Multipliers can also `mov`.
            #[inline]
            pub const fn kind(self) -> UnitKind {
                match self { $($(Op::$op => UnitKind::$kind,)*)* }
            }

            #[inline]
            pub const fn operands(self) -> usize {
                match self { $($(Op::$op => $operands,)*)* }
            }

            #[inline]
            pub const fn results(self) -> usize {
                match self { $($(Op::$op => $results,)*)* }
            }
        }
    };
}

operations! {
    Alu {
        Mov "mov" (1 -> 1) "a";
        Add "add" (2 -> 1) "a + b";
        Sub "sub" (2 -> 1) "a - b";
        And "and" (2 -> 1) "bitwise and";
        Or "or" (2 -> 1) "bitwise or";
        Xor "xor" (2 -> 1) "bitwise exclusive or";
        Shl "shl" (2 -> 1) "a shifted left by the low 5 bits of b";
        Shr "shr" (2 -> 1) "a shifted right, filling with zeros";
        Sra "sra" (2 -> 1) "a shifted right, filling with its sign";
        Eq "eq" (2 -> 1) "1 if a = b, else 0";
        Ne "ne" (2 -> 1) "0 if a = b, else 1";
        Lt "lt" (2 -> 1) "1 if a < b, signed";
        Ltu "ltu" (2 -> 1) "1 if a < b, unsigned";
        Ge "ge" (2 -> 1) "1 if a >= b, signed";
        Geu "geu" (2 -> 1) "1 if a >= b, unsigned";
        Min "min" (2 -> 1) "the lesser, signed";
        Max "max" (2 -> 1) "the greater, signed";
        Minu "minu" (2 -> 1) "the lesser, unsigned";
        Maxu "maxu" (2 -> 1) "the greater, unsigned";
        Select "select" (3 -> 1) "a if bit 0 of c is set, else b";
        Perm "perm" (3 -> 1) "byte i by nibble i of c: 0-3 a byte of a, 4-7 of b, 8 zero, 9-15 the sign of the byte below";
        Add16 "add16" (2 -> 1) "2x16 sums";
        Sub16 "sub16" (2 -> 1) "2x16 differences";
        Adds16 "adds16" (2 -> 1) "2x16 sums, signed, saturating";
        Subs16 "subs16" (2 -> 1) "2x16 differences, signed, saturating";
        Min16 "min16" (2 -> 1) "2x16 lesser, signed";
        Max16 "max16" (2 -> 1) "2x16 greater, signed";
        Add8 "add8" (2 -> 1) "4x8 sums";
        Sub8 "sub8" (2 -> 1) "4x8 differences";
        Addus8 "addus8" (2 -> 1) "4x8 sums, unsigned, saturating";
        Subus8 "subus8" (2 -> 1) "4x8 differences, unsigned, saturating";
        Minu8 "minu8" (2 -> 1) "4x8 lesser, unsigned";
        Maxu8 "maxu8" (2 -> 1) "4x8 greater, unsigned";
        Packs16 "packs16" (2 -> 1) "a and b, each saturated to signed 16 bits, as the low and high half";
        Fadd "fadd" (2 -> 1) "a + b, as `f32`";
        Fsub "fsub" (2 -> 1) "a - b, as `f32`";
    }
    Multiplier {
        Mul "mul" (2 -> 1) "the low word of a * b";
        Mac "mac" (3 -> 1) "the low word of a * b + acc";
        Mul16 "mul16" (2 -> 1) "2x16 products, the low half of each";
        Dot2 "dot2" (2 -> 1) "a . b, over signed halves";
        Dot2a "dot2a" (3 -> 1) "a . b + acc";
        Dot4a "dot4a" (5 -> 1) "a . b + acc + c . d";
        Fmul "fmul" (2 -> 1) "a * b, as `f32`";
    }
    Divider {
        Fdiv "fdiv" (2 -> 1) "a / b, as `f32`";
        Fsqrt "fsqrt" (1 -> 1) "the square root of a, as `f32`";
    }
    Srf {
        Ld "ld" (2 -> 1) "the word at byte base + index of the lane's bank";
        Ld8 "ld8" (2 -> 1) "a byte, zero-extended";
        Ld8s "ld8s" (2 -> 1) "a byte, sign-extended";
        Ld16 "ld16" (2 -> 1) "a half, zero-extended";
        Ld16s "ld16s" (2 -> 1) "a half, sign-extended";
        Ld64 "ld64" (2 -> 2) "two words, as lo and hi";
        St "st" (3 -> 0) "stores lo at byte base + index";
        St8 "st8" (3 -> 0) "stores the low byte of lo";
        St16 "st16" (3 -> 0) "stores the low half of lo";
        St64 "st64" (4 -> 0) "stores lo and hi";
    }
    Scratchpad {
        PadLd "padld" (2 -> 1) "word number base + index of the lane's scratchpad";
        PadSt "padst" (3 -> 0) "stores data as word number base + index";
    }
    Flag {
        Test "test" (1 -> 0) "sets the flag `any` to whether bit 0 of a is set in any active lane";
        Trap "trap" (2 -> 0) "ends the run with the fault code `site` if bit 0 of a is set in any active lane";
    }
}

impl Op {
    pub fn named(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// Whether it changes more than its result, and so takes a stage.
    #[inline]
    pub const fn has_effect(self) -> bool {
        self.results() == 0
    }

    /// Whether its result follows from its operands alone.
    pub const fn is_pure(self) -> bool {
        matches!(self.kind(), UnitKind::Alu | UnitKind::Multiplier | UnitKind::Divider)
    }

    /// These follow IEEE 754, round to nearest even, keep subnormals, and give one NaN.
    pub const fn is_float(self) -> bool {
        matches!(self, Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Fsqrt)
    }

    /// Whether operands 0 and 1 may trade places.
    pub const fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | And | Or | Xor | Eq | Ne | Min | Max | Minu | Maxu | Fadd)
            || matches!(self, Add16 | Adds16 | Min16 | Max16 | Add8 | Addus8 | Minu8 | Maxu8)
            || matches!(self.kind(), UnitKind::Multiplier)
    }

    /// The bytes that an SRF operation moves. Its address is rounded down to a multiple of this.
    #[inline]
    pub const fn access_bytes(self) -> Option<u32> {
        match self {
            Op::Ld8 | Op::Ld8s | Op::St8 => Some(1),
            Op::Ld16 | Op::Ld16s | Op::St16 => Some(2),
            Op::Ld | Op::St => Some(4),
            Op::Ld64 | Op::St64 => Some(8),
            _ => None,
        }
    }

    /// The result of a pure operation; operands beyond its own are ignored.
    #[inline(always)]
    pub fn apply(self, [a, b, c, d, e]: [u32; MAX_OPERANDS]) -> Option<u32> {
        let (signed_a, signed_b) = (a as i32, b as i32);
        Some(match self {
            Op::Mov => a,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a.wrapping_shl(b),
            Op::Shr => a.wrapping_shr(b),
            Op::Sra => signed_a.wrapping_shr(b) as u32,
            Op::Eq => u32::from(a == b),
            Op::Ne => u32::from(a != b),
            Op::Lt => u32::from(signed_a < signed_b),
            Op::Ltu => u32::from(a < b),
            Op::Ge => u32::from(signed_a >= signed_b),
            Op::Geu => u32::from(a >= b),
            Op::Min => signed_a.min(signed_b) as u32,
            Op::Max => signed_a.max(signed_b) as u32,
            Op::Minu => a.min(b),
            Op::Maxu => a.max(b),
            Op::Select => [b, a][c as usize & 1],
            Op::Perm => permute(a, b, c),
            Op::Add16 => halves(a, b, i16::wrapping_add),
            Op::Sub16 => halves(a, b, i16::wrapping_sub),
            Op::Adds16 => halves(a, b, i16::saturating_add),
            Op::Subs16 => halves(a, b, i16::saturating_sub),
            Op::Min16 => halves(a, b, i16::min),
            Op::Max16 => halves(a, b, i16::max),
            Op::Add8 => bytes(a, b, u8::wrapping_add),
            Op::Sub8 => bytes(a, b, u8::wrapping_sub),
            Op::Addus8 => bytes(a, b, u8::saturating_add),
            Op::Subus8 => bytes(a, b, u8::saturating_sub),
            Op::Minu8 => bytes(a, b, u8::min),
            Op::Maxu8 => bytes(a, b, u8::max),
            Op::Packs16 => saturated_half(signed_a) | saturated_half(signed_b) << 16,
            Op::Mul => a.wrapping_mul(b),
            Op::Mac => a.wrapping_mul(b).wrapping_add(c),
            Op::Mul16 => halves(a, b, i16::wrapping_mul),
            Op::Dot2 => dot(a, b),
            Op::Dot2a => dot(a, b).wrapping_add(c),
            Op::Dot4a => dot(a, b).wrapping_add(c).wrapping_add(dot(d, e)),
            Op::Fadd => float(f32::from_bits(a) + f32::from_bits(b)),
            Op::Fsub => float(f32::from_bits(a) - f32::from_bits(b)),
            Op::Fmul => float(f32::from_bits(a) * f32::from_bits(b)),
            Op::Fdiv => float(f32::from_bits(a) / f32::from_bits(b)),
            Op::Fsqrt => float(f32::from_bits(a).sqrt()),
            _ => return None,
        })
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}

/// It looks at the bits, since an optimiser takes one NaN to be as good as another.
#[inline(always)]
fn float(value: f32) -> u32 {
    if value.to_bits() & 0x7fff_ffff > f32::INFINITY.to_bits() { 0x7fc0_0000 } else { value.to_bits() }
}

#[inline(always)]
fn halves(a: u32, b: u32, op: impl Fn(i16, i16) -> i16) -> u32 {
    let half = |shift: u32| u32::from(op((a >> shift) as i16, (b >> shift) as i16) as u16) << shift;
    half(0) | half(16)
}

#[inline(always)]
fn bytes(a: u32, b: u32, op: impl Fn(u8, u8) -> u8) -> u32 {
    let byte = |shift: u32| u32::from(op((a >> shift) as u8, (b >> shift) as u8)) << shift;
    byte(0) | byte(8) | byte(16) | byte(24)
}

#[inline(always)]
fn dot(a: u32, b: u32) -> u32 {
    let product = |shift: u32| i32::from((a >> shift) as i16) * i32::from((b >> shift) as i16);
    product(0).wrapping_add(product(16)) as u32
}

#[inline(always)]
fn saturated_half(value: i32) -> u32 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as u32 & 0xffff
}

#[inline(always)]
fn permute(a: u32, b: u32, selector: u32) -> u32 {
    let (mut result, mut byte) = (0, 0);
    for position in 0..4 {
        let nibble = selector >> (4 * position) & 15;
        let picked = (if nibble & 4 == 0 { a } else { b }) >> (8 * (nibble & 3)) & 0xff;
        let filled = if nibble == PERM_ZERO { 0 } else { (byte >> 7) * 0xff };
        byte = if nibble < PERM_ZERO { picked } else { filled };
        result |= byte << (8 * position);
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_worked_by_hand() {
        let cases = [
            (Op::Sra, [0x8000_0000, 33, 0, 0, 0], 0xc000_0000),
            (Op::Lt, [0xffff_ffff, 0, 0, 0, 0], 1),
            (Op::Ltu, [0xffff_ffff, 0, 0, 0, 0], 0),
            (Op::Select, [5, 6, 3, 0, 0], 5),
            (Op::Select, [5, 6, 2, 0, 0], 6),
            (Op::Perm, [0x4433_2211, 0x8877_6655, 0x6521, 0, 0], 0x7766_3322),
            (Op::Perm, [0x4433_2211, 0x8877_6655, 0x8997, 0, 0], 0x00ff_ff88),
            (Op::Add16, [0x0001_ffff, 0x0001_0001, 0, 0, 0], 0x0002_0000),
            (Op::Subs16, [0x8000_7fff, 0x0001_ffff, 0, 0, 0], 0x8000_7fff),
            (Op::Subus8, [0x0110_ff00, 0x0201_0100, 0, 0, 0], 0x000f_fe00),
            (Op::Packs16, [40_000, -40_000i32 as u32, 0, 0, 0], 0x8000_7fff),
            (Op::Mul16, [0xffff_0100, 0x0002_0100, 0, 0, 0], 0xfffe_0000),
            (Op::Dot2, [0x8000_8000, 0x8000_8000, 0, 0, 0], 0x8000_0000),
            (Op::Dot4a, [0xffff_0002, 0x0005_0003, 100, 0x0001_0001, 0x0007_0008], 116),
            (Op::Fadd, [0x4100_0001, 0xbf80_0004, 0, 0, 0], 0x40e0_0001),
            (Op::Fsqrt, [0xbf80_0000, 0, 0, 0, 0], 0x7fc0_0000),
        ];
        for (op, operands, result) in cases {
            assert_eq!(op.apply(operands), Some(result), "{op} {operands:x?}");
        }
    }

    #[test]
    fn the_table_agrees_with_the_behaviour() {
        for &op in Op::ALL {
            assert_eq!(Op::named(op.name()), Some(op));
            let result = op.apply([0x8123_7ff7, 0x70f5_9003, 5, 7, 9]);
            assert_eq!(result.is_some(), op.is_pure(), "{op}");
            if op.commutes() {
                assert_eq!(op.apply([0x70f5_9003, 0x8123_7ff7, 5, 7, 9]), result, "{op}");
            }
        }
    }
}

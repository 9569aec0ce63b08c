//! Values in the controller's memory, which lie there as they do in a stream, at byte addresses.
//!
//! In a [`Word`], a scalar of up to 32 bits is extended with its sign if it has one, and with zeros otherwise.

use flow_lang::{Scalar, Type};

use crate::code::{Builder, Word};

/// Longer copies are loops.
const UNROLLED_WORDS: u32 = 4;

fn mask(scalar: Scalar) -> u32 {
    u32::MAX >> (32 - scalar.bits())
}

/// The scalar made of a word's low bits.
pub fn wrap(scalar: Scalar, word: Word) -> Word {
    let sign = if scalar.is_signed() && scalar.bits() < 32 { 1 << (scalar.bits() - 1) } else { 0 };
    ((word & mask(scalar)) ^ sign) - sign
}

/// A word full of copies of a scalar.
pub fn replicate(scalar: Scalar, word: Word) -> Word {
    (word & mask(scalar)) * (u32::MAX / mask(scalar))
}

pub fn read(b: &mut Builder, address: Word, scalar: Scalar) -> Word {
    if scalar.bits() == 32 {
        return Word::holding(address);
    }
    let address = b.reuse(address);
    wrap(scalar, Word::holding(&address) >> ((address & 3) * 8))
}

pub fn write(b: &mut Builder, address: Word, scalar: Scalar, value: Word) {
    if scalar.bits() == 32 {
        return b.set_holding(address, value);
    }
    b.shared("write bits", [address, value, mask(scalar).into()], |b, [address, value, mask]| {
        let (old, shift) = (b.keep(Word::holding(address)), b.keep((address & 3) * 8));
        b.set_holding(address, &old ^ ((&old ^ (value << &shift)) & (mask << &shift)));
    });
}

pub fn is_word_aligned(address: &Word, ty: &Type) -> bool {
    ty.align() >= 4 || (address & 3).as_constant() == Some(0)
}

/// The two places are the same or lie apart.
pub fn copy(b: &mut Builder, to: Word, from: Word, ty: &Type) {
    let (to, from, size) = (b.reuse(to), b.reuse(from), ty.size() as u32);
    let words = if is_word_aligned(&to, ty) && is_word_aligned(&from, ty) { size / 4 } else { 0 };
    if words <= UNROLLED_WORDS {
        (0..words).for_each(|word| b.set_holding(&to + 4 * word, Word::holding(&from + 4 * word)));
    } else {
        copy_scalars(b, [to.clone(), from.clone(), words.into()], Scalar::U32);
    }
    if size > 4 * words {
        copy_scalars(b, [to + 4 * words, from + 4 * words, (size - 4 * words).into()], Scalar::U8);
    }
}

fn copy_scalars(b: &mut Builder, arguments: [Word; 3], scalar: Scalar) {
    b.shared("copy scalars", arguments, |b, [to, from, count]| {
        b.repeat(count, |b, index| {
            let offset = index * scalar.size() as u32;
            let value = read(b, from + &offset, scalar);
            write(b, to + offset, scalar, value);
        });
    });
}

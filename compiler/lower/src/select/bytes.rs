//! Words put together from bytes of other words, by `perm`.

use flow_ir::Operand;
use flow_machine::{Op, PERM_SIGN, PERM_ZERO};
use itertools::Itertools;

use super::Selector;
use crate::graph::{Cell, Id, Node, Range};

/// Where a byte comes from: `S` names a word.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Byte<S> {
    Of(S, u32),
    Constant(u8),
    /// The sign of the byte below.
    Sign,
}

impl<S: Clone + Eq + std::hash::Hash> Byte<S> {
    pub fn sources(bytes: &[Self]) -> Vec<S> {
        bytes
            .iter()
            .filter_map(|byte| if let Byte::Of(word, _) = byte { Some(word.clone()) } else { None })
            .unique()
            .collect()
    }
}

impl Selector<'_> {
    /// Up to a word of cells, side by side. The bytes above them are anything.
    pub(super) fn pack(&mut self, cells: &[Cell]) -> Operand {
        match cells {
            [cell] => self.value(cell.value),
            _ if cells.iter().all(|cell| cell.bytes as usize * cells.len() == 4) => {
                self.vector(&cells.iter().map(|cell| cell.value).collect_vec())
            }
            _ => {
                let bytes = cells.iter().flat_map(|cell| self.trace(cell.value, 0, cell.bytes)).collect_vec();
                self.gather(&bytes)
            }
        }
    }

    pub(super) fn extension(&mut self, field: Id) -> Operand {
        let bytes = self.trace(field, 0, self.usage.bytes(field));
        self.gather(&bytes)
    }

    /// Follows some bytes of a value back through extensions and shifts.
    pub(super) fn trace(&mut self, id: Id, first: u32, count: u32) -> Vec<Byte<Id>> {
        let places = first..first + count;
        match *self.graph.node(id) {
            Node::Constant(word) => {
                return places.map(|place| Byte::Constant((word >> (8 * place)) as u8)).collect();
            }
            Node::Field(field) if first < field.bytes && self.as_narrow_load(id).is_none() => {
                let mut bytes = self.trace(field.word, field.offset + first, count.min(field.bytes - first));
                bytes.resize(count as usize, if field.signed { Byte::Sign } else { Byte::Constant(0) });
                return bytes;
            }
            Node::Binary(Op::Sra | Op::Shr, word, shift) => {
                let as_written = || Some((word, self.graph.as_constant(shift)?));
                let (written, fits) =
                    (as_written(), |shift: u32| shift.is_multiple_of(8) && shift / 8 + places.end <= 4);
                if let Some((word, shift)) =
                    self.byte_aligned(id).or(written).filter(|&(_, shift)| fits(shift))
                {
                    return self.trace(word, first + shift / 8, count);
                }
            }
            _ => {}
        }
        places.map(|place| Byte::Of(id, place)).collect()
    }

    /// For `sum >> shift`: the same as a shift by whole bytes, of a sum whose larger factors cost no more.
    pub(super) fn byte_aligned(&mut self, id: Id) -> Option<(Id, u32)> {
        let (sum, shift) = self.graph.as_binary(id, Op::Sra)?;
        let shift = self.graph.as_constant(shift)?;
        let (aligned, extra) = (shift.next_multiple_of(8), shift.next_multiple_of(8) - shift);
        if extra == 0
            || aligned == 32
            || self.graph.as_sum(sum).is_none()
            || self.usage.is_shared(sum)
            || !self.has_dots()
        {
            return None;
        }
        let scaled = self.terms(sum, 4).scaled(1 << extra);
        let exact = self.graph.range(sum).within(Range { low: i32::MIN >> extra, high: i32::MAX >> extra });
        let is_dot = |&(value, factor): &(Id, i32)| {
            let is_product = self.graph.as_binary(value, Op::Mul).is_some();
            self.graph.range(value).within(Range::I16) && i16::try_from(factor).is_ok() && !is_product
        };
        let is_free = scaled.terms.iter().all(is_dot)
            && (scaled.terms.len() >= 4
                || scaled.terms.iter().all(|&(_, factor)| factor.unsigned_abs() > 1 << extra));
        let is_right = exact || aligned / 8 + self.usage.bytes(id) <= 4;
        (is_free && is_right).then(|| (self.graph.add_node(Node::Sum(scaled.into())), aligned))
    }

    /// A word that starts with these bytes.
    pub(super) fn gather(&mut self, bytes: &[Byte<Id>]) -> Operand {
        let constants =
            bytes.iter().rev().map(|byte| if let Byte::Constant(byte) = *byte { byte } else { 0 });
        let constants = Operand::constant(constants.fold(0, |word, byte| word << 8 | u32::from(byte)));
        let bytes = bytes.iter().zip(0..).map(|(byte, place)| match *byte {
            Byte::Of(word, place) => Byte::Of(self.value(word), place),
            Byte::Constant(0) => Byte::Constant(0),
            Byte::Constant(_) => Byte::Of(constants.clone(), place),
            Byte::Sign => Byte::Sign,
        });
        let bytes = bytes.collect();
        self.shuffle(bytes)
    }

    /// The only constant byte is zero.
    pub(super) fn shuffle(&mut self, mut bytes: Vec<Byte<Operand>>) -> Operand {
        let mut sources = Byte::sources(&bytes);
        if let [only] = &sources[..]
            && bytes.iter().zip(0..).all(|(byte, place)| *byte == Byte::Of(only.clone(), place))
        {
            return only.clone();
        }
        let is_last = sources.len() <= 2;
        sources.resize(2, Operand::constant(0));
        // Both words of a load arrive at once, so they had better go to different inputs' files.
        let is_high = |word: &Operand| self.high_words.contains(word);
        sources.sort_by_key(|word| (is_high(word), word.clone()));
        let nibble = |byte: &Byte<Operand>| match byte {
            Byte::Of(word, place) => {
                sources.iter().position(|source| source == word).map(|at| 4 * at as u32 + place)
            }
            Byte::Sign if is_last => Some(PERM_SIGN),
            _ => None,
        };
        let nibbles = (0..4).rev().map(|place| bytes.get(place).and_then(nibble).unwrap_or(PERM_ZERO));
        let selector = Operand::constant(nibbles.fold(0, |selector, nibble| selector << 4 | nibble));
        let word = self.out.pure(Op::Perm, [sources[0].clone(), sources[1].clone(), selector]);
        if is_last {
            return word;
        }
        for (byte, place) in bytes.iter_mut().zip(0..).filter(|(byte, _)| nibble(byte).is_some()) {
            *byte = Byte::Of(word.clone(), place);
        }
        self.shuffle(bytes)
    }
}

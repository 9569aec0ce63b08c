//! Does an operation that the machine lacks with others. What remains, the scheduler refuses by name.

use flow_ir::Operand;
use flow_machine::{Op, PERM_ZERO};

use super::emit::Emitter;

fn zero() -> Operand {
    Operand::constant(0)
}

/// The comparison that holds just when this one does not.
pub(super) fn contrary(op: Op) -> Option<Op> {
    let pairs = [(Op::Eq, Op::Ne), (Op::Lt, Op::Ge), (Op::Ltu, Op::Geu)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == op).map(|pair| pair.1)
}

impl Emitter<'_> {
    /// `None` if the machine has the operation, or there is no other way.
    pub fn imitate(&mut self, op: Op, operands: &[Operand]) -> Option<Operand> {
        let machine = self.machine;
        if machine.has(op) {
            return None;
        }
        let [a, b, c, d, e] = std::array::from_fn(|index| operands.get(index).cloned().unwrap_or_else(zero));
        let has_either = |op| machine.has(op) || contrary(op).is_some_and(|contrary| machine.has(contrary));
        Some(match op {
            _ if has_either(op) || matches!(op, Op::Ne | Op::Ge | Op::Geu) => {
                let contrary = self.pure(contrary(op)?, [a, b]);
                self.with_constant(Op::Xor, contrary, 1)
            }
            Op::Eq => {
                let difference = self.pure(Op::Xor, [a, b]);
                self.with_constant(Op::Ltu, difference, 1)
            }
            Op::Lt | Op::Ltu => {
                let other =
                    Some(if op == Op::Lt { Op::Ltu } else { Op::Lt }).filter(|&other| has_either(other))?;
                let biased = [a, b].map(|operand| self.with_constant(Op::Xor, operand, 1 << 31));
                self.pure(other, biased)
            }
            Op::Min | Op::Max | Op::Minu | Op::Maxu => {
                let test = if matches!(op, Op::Min | Op::Max) { Op::Lt } else { Op::Ltu };
                let less = self.pure(test, [a.clone(), b.clone()]);
                self.pure(
                    Op::Select,
                    if matches!(op, Op::Min | Op::Minu) { [a, b, less] } else { [b, a, less] },
                )
            }
            Op::Select => {
                let bit = self.with_constant(Op::And, c, 1);
                let (mask, difference) =
                    (self.pure(Op::Sub, [zero(), bit]), self.pure(Op::Xor, [a, b.clone()]));
                let change = self.pure(Op::And, [difference, mask]);
                self.pure(Op::Xor, [b, change])
            }
            Op::Perm => self.permute([a, b], c.as_constant()?),
            Op::Mul if machine.has(Op::Mac) => {
                Operand::Value(self.place(Op::Mac, vec![a, b, zero()], 0, 0)[0])
            }
            Op::Mul => self.multiply(a, b),
            Op::Dot2 => self.pure(Op::Dot2a, [a, b, zero()]),
            Op::Dot2a if machine.has(Op::Dot4a) => self.pure(Op::Dot4a, [a, b, c, zero(), zero()]),
            Op::Mac | Op::Dot2a if op == Op::Mac || machine.has(Op::Dot2) => {
                let product = self.pure(if op == Op::Mac { Op::Mul } else { Op::Dot2 }, [a, b]);
                self.pure(Op::Add, [product, c])
            }
            Op::Dot4a => {
                let first = self.pure(Op::Dot2a, [a, b, c]);
                self.pure(Op::Dot2a, [d, e, first])
            }
            _ => return None,
        })
    }

    /// With shifts and masks.
    fn permute(&mut self, sources: [Operand; 2], selector: u32) -> Operand {
        (0..4).fold(zero(), |word, place| {
            let nibble = selector >> (4 * place) & 15;
            let moved = match nibble {
                PERM_ZERO => return word,
                ..PERM_ZERO => {
                    let (source, from) = (sources[nibble as usize / 4].clone(), nibble % 4);
                    self.with_constant(
                        if from > place { Op::Shr } else { Op::Shl },
                        source,
                        8 * from.abs_diff(place),
                    )
                }
                _ => {
                    let top = self.with_constant(Op::Shl, word.clone(), 32 - 8 * place);
                    self.with_constant(Op::Sra, top, 31)
                }
            };
            let byte = self.with_constant(Op::And, moved, 0xff << (8 * place));
            self.pure(Op::Or, [word, byte])
        })
    }

    /// With a shift and an addition for each bit of `b` that may be set.
    fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        let possible = b.as_constant().unwrap_or(u32::MAX);
        if b.as_constant().is_some() && possible.wrapping_neg().count_ones() < possible.count_ones() {
            let product = self.multiply(a, Operand::constant(possible.wrapping_neg()));
            return self.pure(Op::Sub, [zero(), product]);
        }
        (0..32).filter(|bit| possible >> bit & 1 == 1).fold(zero(), |sum, bit| {
            let mut term = self.with_constant(Op::Shl, a.clone(), bit);
            if b.as_constant().is_none() {
                let is_set = self.with_constant(Op::Shr, b.clone(), bit);
                term = self.pure(Op::Select, [term, zero(), is_set]);
            }
            self.pure(Op::Add, [sum, term])
        })
    }
}

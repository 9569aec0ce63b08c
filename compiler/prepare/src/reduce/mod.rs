//! Reductions. A record's updates are gathered in a value that starts as the one that changes nothing; what differs
//! is how such values are merged.

mod variable;
mod view;

use flow_lang::{BinaryOp, Expr, Kernel, Reduction, Scalar, Type, Value};
use itertools::Itertools;

pub use self::view::Scatter;
use crate::writer::Writes;

/// How each scalar of a value is updated, in the order of their offsets. Those that never are, are left out.
#[derive(Clone, PartialEq)]
pub struct Pattern(Vec<(usize, Scalar, BinaryOp)>);

impl Pattern {
    pub fn of(kernel: &Kernel, param: usize) -> Pattern {
        let own = kernel.reductions.iter().filter(|reduction| reduction.param == kernel.params[param].var);
        Pattern(own.map(|&Reduction { offset, scalar, op, .. }| (offset, scalar, op)).collect())
    }

    fn part(&self, offset: usize, size: usize) -> Pattern {
        let [first, end] = [offset, offset + size].map(|bound| self.0.partition_point(|part| part.0 < bound));
        Pattern(self.0[first..end].iter().map(|&(at, scalar, op)| (at - offset, scalar, op)).collect())
    }

    /// Those of the `piece`s that make up a `whole`.
    fn pieces(&self, whole: &Type, piece: &Type) -> Vec<Pattern> {
        (0..whole.size()).step_by(piece.size()).map(|offset| self.part(offset, piece.size())).collect()
    }

    fn has_floats(&self) -> bool {
        self.0.iter().any(|(_, scalar, _)| scalar.is_float())
    }

    /// The update that changes nothing.
    pub fn identity(&self, ty: &Type) -> Value {
        let mut bytes = vec![0; ty.size()];
        for &(offset, scalar, op) in &self.0 {
            let bits = match (op, scalar) {
                (BinaryOp::Add, Scalar::F32 | Scalar::F64) => 1 << (scalar.bits() - 1),
                (_, Scalar::F32) => f32::NAN.to_bits().into(),
                (_, Scalar::F64) => f64::NAN.to_bits(),
                (BinaryOp::Min, _) => scalar.bounds().1 as u64,
                (BinaryOp::Max, _) => scalar.bounds().0 as u64,
                (BinaryOp::And, Scalar::Bool) => 1,
                (BinaryOp::And, _) => u64::MAX,
                _ => 0,
            };
            bytes[offset..][..scalar.size()].copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
        }
        Value::new(ty.clone(), &bytes)
    }

    /// Applies an update to a part of a variable.
    fn merge(&self, w: &mut impl Writes, target: &Expr, update: &Expr) {
        let is_whole = target.ty.leaf().is_some_and(|leaf| self.0.len() * leaf.size() == target.ty.size());
        match (self.0.iter().map(|part| part.2).all_equal_value(), &target.ty) {
            _ if self.0.is_empty() => {}
            (Ok(op), _) if is_whole => w.assign(target, Some(op), update.clone()),
            (_, Type::Array(element, len)) => match self.pieces(&target.ty, element) {
                pieces if pieces.iter().all_equal() => {
                    w.repeat(*len, |w, at| pieces[0].merge(w, &target.element(&at), &update.element(at)))
                }
                pieces => pieces
                    .iter()
                    .enumerate()
                    .for_each(|(at, piece)| piece.merge(w, &target.element(at), &update.element(at))),
            },
            (_, ty) => {
                for (number, field) in ty.as_record().expect("a scalar is whole").fields.iter().enumerate() {
                    self.part(field.offset, field.ty.size()).merge(
                        w,
                        &target.field(number),
                        &update.field(number),
                    );
                }
            }
        }
    }
}

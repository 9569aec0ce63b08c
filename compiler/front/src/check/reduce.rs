//! A kernel's `push` and `reduce` parameters, which it can add to but never read.

use std::collections::BTreeMap;

use flow_lang::{
    BinaryOp, Diagnostic, ExprKind, Mode, Place, Reduction, Span, Step, StmtKind, Type, Value, VarId,
};

use super::{
    Checked, Checker, Failed,
    scope::{Access, Binding},
};
use crate::syntax::{
    ast::{self, Call, ExprKind as Syntax, Name},
    same_tokens,
};

/// By parameter and offset: how each scalar is updated, and the first place that does so.
pub type Updates = BTreeMap<(VarId, usize), (Reduction, Span)>;

pub fn misuse(name: &Name, mode: Mode) -> Diagnostic {
    let (message, help) = match mode {
        Mode::Push => ("a `push` parameter can only be pushed to", format!("write `{name}.push(value);`")),
        _ => (
            "a `reduce` parameter can only be updated",
            format!(
                "use `+=`, `-=`, `&=`, `|=`, `^=`, `{name} = min({name}, e)` or `{name} = max({name}, e)`"
            ),
        ),
    };
    Diagnostic::error("parameter-use", message).label(name.span, "").help(help)
}

impl<'a> Checker<'a> {
    pub fn push(&mut self, receiver: &'a ast::Expr, call: &'a Call, span: Span) -> Checked<StmtKind> {
        if let Syntax::Name(name) = &receiver.kind
            && let Binding::Var(param, Access::Param(Mode::Push)) = self.resolve(name)?
        {
            let [value] = self.arguments(call)?;
            return Ok(StmtKind::Push {
                param,
                value: self.typed(value, &self.body.vars[param].ty.clone())?,
            });
        }
        self.method(receiver, call, span).and(Err(Failed))
    }

    pub fn reduce(
        &mut self,
        name: &Name,
        target: &'a ast::Expr,
        op: Option<BinaryOp>,
        value: &'a ast::Expr,
    ) -> Checked<StmtKind> {
        use BinaryOp::*;
        let update = match op {
            Some(op @ (Add | Sub | And | Or | Xor)) => Some((op, value)),
            Some(_) => None,
            None => self.extremum(target, value),
        };
        let Some((op, value)) = update else { return self.fail(misuse(name, Mode::Reduce)) };
        let place = self.place(target, &Access::Param(Mode::Reduce))?;
        let value = self.assigned(&place.ty, place.span, Some(op), value)?;
        self.note_update(&place, if op == Sub { Add } else { op })?;
        Ok(StmtKind::Assign { place, op: Some(op), value })
    }

    /// Recognises `min(target, e)` and `max(target, e)`, in either order, and gives `e`.
    fn extremum(&self, target: &ast::Expr, value: &'a ast::Expr) -> Option<(BinaryOp, &'a ast::Expr)> {
        let Syntax::Call(call) = &value.kind else { return None };
        let op = match call.name.text.as_str() {
            "min" => BinaryOp::Min,
            "max" => BinaryOp::Max,
            _ => return None,
        };
        let ([a, b], [], true) = (&call.args[..], &call.sizes[..], self.is_builtin(&call.name)) else {
            return None;
        };
        let is_target = |expr: &ast::Expr| {
            same_tokens(self.sources.snippet(expr.span), self.sources.snippet(target.span))
        };
        [(a, b), (b, a)].into_iter().find(|(first, _)| is_target(first)).map(|(_, other)| (op, other))
    }

    /// Records `op` for every scalar that `place` may name. Each may have just one.
    fn note_update(&mut self, place: &Place, op: BinaryOp) -> Checked<()> {
        let (param, scalars) = (place.var, place.ty.scalars());
        for start in self.possible_offsets(place) {
            for &(offset, scalar) in &scalars {
                let reduction = Reduction { param, offset: start + offset, scalar, op };
                let (earlier, span) =
                    *self.body.updates.entry((param, start + offset)).or_insert((reduction, place.span));
                if earlier.op != op {
                    let name = &self.body.vars[param].name;
                    let error =
                        Diagnostic::error("parameter-use", format!("`{name}` is reduced in two ways"))
                            .label(place.span, "by one operator here")
                            .label(span, "by another here");
                    return self.fail(
                        error.help("give each operator a parameter, field or constant index of its own"),
                    );
                }
            }
        }
        Ok(())
    }

    fn possible_offsets(&self, place: &Place) -> Vec<usize> {
        let (mut offsets, mut ty) = (vec![0], &self.body.vars[place.var].ty);
        for step in &place.path {
            let more: Vec<_>;
            (more, ty) = match (step, ty) {
                (Step::Field(field), Type::Record(record)) => {
                    (vec![record.fields[*field].offset], &record.fields[*field].ty)
                }
                (Step::Index(index), Type::Array(element, len)) => {
                    let known = match index.kind {
                        ExprKind::Var(var) => self.body.scope.counter_range(var, &self.body.vars[var].name),
                        _ => index.as_constant().and_then(Value::as_integer).map(|index| index..index + 1),
                    };
                    let indices = (0..*len)
                        .filter(|&index| known.as_ref().is_none_or(|known| known.contains(&(index as i128))));
                    (indices.map(|index| index * element.size()).collect(), &**element)
                }
                _ => unreachable!("the path was checked"),
            };
            offsets = offsets.iter().flat_map(|offset| more.iter().map(move |more| offset + more)).collect();
        }
        offsets
    }
}

//! Evaluation at compile time, which is the evaluator's work.

use std::mem;

use flow_eval::Cause;
use flow_lang::{Diagnostic, Expr, ExprKind, Span, Type, Value, Vars};

use super::{Checked, Checker, Failed, scope::Body};
use crate::syntax::ast;

/// For all the constants of a program together.
pub const MAX_STEPS: u64 = 500_000_000;

impl<'a> Checker<'a> {
    /// Evaluates the expression that `check` gives, which sees no variable from outside itself.
    pub fn constant(&mut self, check: impl FnOnce(&mut Self) -> Checked<Expr>) -> Checked<Value> {
        let scope = mem::take(&mut self.body.scope);
        let inner = Body { barrier: scope.len(), scope, generic: self.body.generic, ..Body::default() };
        let outer = mem::replace(&mut self.body, inner);
        let expr = check(self);
        let inner = mem::replace(&mut self.body, outer);
        self.body.scope = inner.scope;
        let expr = expr?;
        if let ExprKind::Const(value) = expr.kind {
            return Ok(value);
        }
        if self.steps == 0 {
            return Err(Failed);
        }
        flow_eval::constant(&self.functions, &inner.vars, &expr, &mut self.steps).map_err(|fault| {
            let mut message = format!("cannot evaluate this constant: {fault}");
            if let Cause::StepLimit(_) = fault.cause {
                (message, self.steps) =
                    (format!("constants take more than {MAX_STEPS} steps to evaluate"), 0);
            }
            self.report(
                Diagnostic::error("constant", message).label(expr.span, "").label(fault.span, "stopped here"),
            )
        })
    }

    pub fn annotated_constant(&mut self, ty: &'a ast::Type, value: &'a ast::Expr) -> Checked<Value> {
        let ty = self.ty(ty)?;
        self.constant(|this| this.typed(value, &ty))
    }

    /// Makes an expression, or its value if its operands are constants.
    pub fn fold(&mut self, kind: ExprKind, ty: Type, span: Span) -> Expr {
        let known = |operand: &Expr| operand.as_constant().is_some();
        let foldable = match &kind {
            ExprKind::Unary(_, a) | ExprKind::Cast(a) | ExprKind::Field(a, _) | ExprKind::Transpose(a) => {
                known(a)
            }
            ExprKind::Binary(_, a, b) | ExprKind::Index(a, b) | ExprKind::Dot(a, b) => known(a) && known(b),
            ExprKind::Array(parts) | ExprKind::Record(parts) => parts.iter().all(known),
            _ => false,
        };
        let expr = Expr { kind, ty, span };
        let value = foldable.then(|| flow_eval::constant(&self.functions, &Vars::new(), &expr, &mut 0));
        value.and_then(Result::ok).map_or(expr, |value| Expr::constant(value, span))
    }
}

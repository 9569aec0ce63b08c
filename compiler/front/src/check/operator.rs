//! Operators and casts, which apply element by element.

use flow_lang::{BinaryOp, Block, Diagnostic, Expr, ExprKind, Scalar, Span, Type, UnaryOp};

use super::{
    Checked, Checker,
    errors::mismatch,
    literal::{Hint, literals_suit},
};
use crate::syntax::ast;

/// The scalars that an operator takes.
#[derive(Clone, Copy)]
pub enum Domain {
    Any,
    Numbers,
    Signed,
    Integers,
    Floats,
    Bits,
}

impl Domain {
    fn of(op: BinaryOp) -> Domain {
        use BinaryOp::*;
        match op {
            Add | Sub | Mul | Div | Rem | Min | Max => Domain::Numbers,
            And | Or | Xor => Domain::Bits,
            Shl | Shr | SaturatingAdd | SaturatingSub => Domain::Integers,
            Eq | Ne | Lt | Le | Gt | Ge => Domain::Any,
        }
    }

    fn admits(self, scalar: Scalar) -> bool {
        match self {
            Domain::Any => true,
            Domain::Numbers => scalar != Scalar::Bool,
            Domain::Signed => scalar.is_signed() || scalar.is_float(),
            Domain::Integers => scalar.is_integer(),
            Domain::Floats => scalar.is_float(),
            Domain::Bits => !scalar.is_float(),
        }
    }

    fn description(self) -> &'static str {
        ["scalars", "numbers", "signed numbers", "integers", "floats", "integers or `bool`s"][self as usize]
    }
}

impl<'a> Checker<'a> {
    pub fn require_domain(&mut self, ty: &Type, domain: Domain, span: Span) -> Checked<Scalar> {
        ty.leaf().filter(|&leaf| domain.admits(leaf)).ok_or_else(|| {
            let error =
                Diagnostic::error("operand", format!("this operation takes {}", domain.description()));
            let error = error.label(span, format!("this is `{ty}`"));
            self.report(if ty.leaf().is_none() {
                error.help("work on a record's fields one by one")
            } else {
                error
            })
        })
    }

    pub fn unary(&mut self, op: UnaryOp, a: &'a ast::Expr, hint: Hint, span: Span) -> Checked<Expr> {
        let domain = match op {
            UnaryOp::Neg => Domain::Signed,
            UnaryOp::Not => Domain::Bits,
            UnaryOp::Abs => Domain::Numbers,
            UnaryOp::Sqrt | UnaryOp::Reinterpret => Domain::Floats,
        };
        let a = self.expr(a, hint)?;
        self.require_domain(&a.ty, domain, a.span)?;
        let ty = a.ty.clone();
        Ok(self.fold(ExprKind::Unary(op, a.into()), ty, span))
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        a: &'a ast::Expr,
        b: &'a ast::Expr,
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let (a, b) = if op.is_shift() {
            let (a, b) = (self.expr(a, hint), self.expr(b, None));
            (a?, b?)
        } else {
            self.operand_pair(a, b, hint.filter(|_| !op.is_comparison()))?
        };
        self.combine(op, a, b, span)
    }

    pub fn combine(&mut self, op: BinaryOp, a: Expr, b: Expr, span: Span) -> Checked<Expr> {
        let a = match a.ty.as_scalar() {
            Some(_) if b.ty.leaf().is_some() => self.spread(a, &b.ty)?,
            _ => a,
        };
        let b = self.right_operand(op, (&a.ty, a.span), b)?;
        let ty = if op.is_comparison() { a.ty.with_leaf(Scalar::Bool) } else { a.ty.clone() };
        Ok(self.fold(ExprKind::Binary(op, a.into(), b.into()), ty, span))
    }

    /// Gives `b` the shape of the left operand, if the two suit `op` and each other.
    pub fn right_operand(&mut self, op: BinaryOp, (ty, span): (&Type, Span), b: Expr) -> Checked<Expr> {
        let mut leaf = self.require_domain(ty, Domain::of(op), span)?;
        if op.is_shift() {
            leaf = self.require_domain(&b.ty, Domain::Integers, b.span)?;
        }
        let expected = if b.ty.as_scalar().is_some() { leaf.into() } else { ty.with_leaf(leaf) };
        if b.ty != expected {
            return self.fail(mismatch(b.span, &expected, &b.ty).label(span, format!("this is `{ty}`")));
        }
        if b.ty.as_scalar().is_some() { self.spread(b, ty) } else { Ok(b) }
    }

    /// Repeats a scalar to fill the arrays of `shape`.
    fn spread(&mut self, scalar: Expr, shape: &Type) -> Checked<Expr> {
        let Some((element, len)) = shape.as_array() else { return Ok(scalar) };
        let element = self.spread(scalar, element)?;
        let (ty, span) = (self.array_type(element.ty.clone(), len, element.span)?, element.span);
        Ok(Expr { kind: ExprKind::Repeat(element.into()), ty, span })
    }

    /// `&&` and `||`. On arrays, both sides are evaluated.
    pub fn lazy(&mut self, op: BinaryOp, a: &'a ast::Expr, b: &'a ast::Expr, span: Span) -> Checked<Expr> {
        let [a, b] = [a, b].map(|operand| {
            let operand = self.expr(operand, None)?;
            let ty = operand.ty.with_leaf(Scalar::Bool);
            self.require_type(operand, &ty)
        });
        let (a, b) = (a?, b?);
        if a.ty != Type::BOOL
            || b.ty != Type::BOOL
            || (a.as_constant().is_some() && b.as_constant().is_some())
        {
            return self.combine(op, a, b, span);
        }
        let block = |value: Expr| Block { stmts: vec![], value: Some(value.into()) };
        let (then, otherwise) = if op == BinaryOp::And {
            (b, Expr::boolean(false, span))
        } else {
            (Expr::boolean(true, span), b)
        };
        Ok(Expr { kind: ExprKind::If(a.into(), block(then), block(otherwise)), ty: Type::BOOL, span })
    }

    pub fn cast(&mut self, a: &'a ast::Expr, target: &'a ast::Type, span: Span) -> Checked<Expr> {
        let ty = self.ty(target);
        let hint = ty.as_ref().ok().and_then(Type::leaf).filter(|&leaf| literals_suit(a, leaf));
        let (a, ty) = (self.expr(a, hint)?, ty?);
        let error = Diagnostic::error("cast", format!("cannot convert `{}` to `{ty}`", a.ty)).label(span, "");
        let help = match (a.ty.leaf(), ty.leaf()) {
            _ if a.ty == ty => return Ok(a),
            (None, _) | (_, None) => "`as` takes scalars and arrays of them".to_owned(),
            (Some(from), Some(Scalar::Bool)) if from != Scalar::Bool => {
                "compare it, as in `x != 0`".to_owned()
            }
            (Some(Scalar::Bool), Some(to)) if to.is_float() => "convert it to an integer first".to_owned(),
            (Some(from), Some(to)) if a.ty.as_scalar().is_some() => {
                let scalar =
                    if from == to { a } else { self.fold(ExprKind::Cast(a.into()), to.into(), span) };
                return self.spread(scalar, &ty);
            }
            (_, Some(to)) if a.ty.with_leaf(to) == ty => {
                return Ok(self.fold(ExprKind::Cast(a.into()), ty, span));
            }
            (_, Some(to)) => {
                format!("`as` keeps the shape, and names all of it: `as {}`", a.ty.with_leaf(to))
            }
        };
        self.fail(error.help(help))
    }
}

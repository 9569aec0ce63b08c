//! The built-in functions.

use flow_lang::{BinaryOp, Diagnostic, Expr, ExprKind, Scalar, Span, Type, UnaryOp};
use itertools::Itertools;

use super::{
    Checked, Checker,
    literal::{Hint, Openness, literals_suit},
    operator::Domain,
};
use crate::syntax::ast::{self, Call};

pub const NAMES: [&str; 12] = [
    "abs",
    "clamp",
    "dot",
    "from_bits",
    "max",
    "min",
    "range",
    "saturating_add",
    "saturating_sub",
    "sqrt",
    "to_bits",
    "transpose",
];

fn is_narrow(scalar: Scalar) -> bool {
    scalar.is_integer() && scalar.size() < 4
}

impl<'a> Checker<'a> {
    /// The arguments of a built-in function or method.
    pub fn arguments<const N: usize>(&mut self, call: &'a Call) -> Checked<[&'a ast::Expr; N]> {
        if let Some(size) = call.sizes.first() {
            let message = format!("`{}` takes no size arguments", call.name);
            return self.fail(Diagnostic::error("arguments", message).label(size.span, ""));
        }
        self.require_arity(call, N, None)?;
        Ok(std::array::from_fn(|index| &call.args[index]))
    }

    /// Any but `range`, which is a view.
    pub fn builtin(&mut self, call: &'a Call, hint: Hint, span: Span) -> Checked<Expr> {
        let op = match call.name.text.as_str() {
            name @ ("abs" | "sqrt") => {
                let [a] = self.arguments(call)?;
                return self.unary(if name == "abs" { UnaryOp::Abs } else { UnaryOp::Sqrt }, a, hint, span);
            }
            "clamp" => {
                let operands = self.arguments::<3>(call)?;
                let (x, low, high) =
                    self.operands(&operands, hint)?.into_iter().collect_tuple().expect("three operands");
                let raised = self.combine(BinaryOp::Max, x, low, span)?;
                return self.combine(BinaryOp::Min, raised, high, span);
            }
            "to_bits" => {
                return self.reinterpret(
                    call,
                    [(Scalar::F32, Scalar::U32), (Scalar::F64, Scalar::U64)],
                    hint,
                    span,
                );
            }
            "from_bits" => {
                return self.reinterpret(
                    call,
                    [(Scalar::U32, Scalar::F32), (Scalar::U64, Scalar::F64)],
                    hint,
                    span,
                );
            }
            "dot" => return self.dot(call, hint, span),
            "transpose" => return self.transpose(call, hint, span),
            "min" => BinaryOp::Min,
            "max" => BinaryOp::Max,
            "saturating_add" => BinaryOp::SaturatingAdd,
            "saturating_sub" => BinaryOp::SaturatingSub,
            other => unreachable!("`{other}` is not a built-in function"),
        };
        let [a, b] = self.arguments(call)?;
        self.binary(op, a, b, hint, span)
    }

    /// `casts` has each type that it takes, and the type that it then gives.
    fn reinterpret(
        &mut self,
        call: &'a Call,
        casts: [(Scalar, Scalar); 2],
        hint: Hint,
        span: Span,
    ) -> Checked<Expr> {
        let [a] = self.arguments(call)?;
        let a = self.expr(a, Some(casts[usize::from(hint == Some(casts[1].1))].0))?;
        let Some((_, to)) = casts.into_iter().find(|&(from, _)| a.ty.leaf() == Some(from)) else {
            let message = format!("`{}` takes `{}` or `{}`", call.name, casts[0].0, casts[1].0);
            return self
                .fail(Diagnostic::error("operand", message).label(a.span, format!("this is `{}`", a.ty)));
        };
        let ty = a.ty.with_leaf(to);
        Ok(self.fold(ExprKind::Unary(UnaryOp::Reinterpret, a.into()), ty, span))
    }

    fn dot(&mut self, call: &'a Call, hint: Hint, span: Span) -> Checked<Expr> {
        let operands = self.arguments::<2>(call)?;
        let hint = hint.filter(|&hint| !is_narrow(hint));
        let operands = self.agreeing(&operands, hint, |this, operand, mut hint| {
            // Narrow integers mix, so literals beside them may take any narrow type that holds them.
            if hint.is_some_and(is_narrow) && this.openness(operand) == Openness::Integer {
                let choices = hint.into_iter().chain([Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16]);
                hint =
                    choices.into_iter().find(|&choice| literals_suit(operand, choice)).or(Some(Scalar::I16));
            }
            let operand = this.expr(operand, hint)?;
            let leaf = this.require_domain(&operand.ty, Domain::Numbers, operand.span)?;
            Ok((operand, Some(leaf)))
        })?;
        let (a, b) = operands.into_iter().collect_tuple().expect("two operands");
        let vector = |ty: &Type| ty.as_array().and_then(|(element, len)| Some((element.as_scalar()?, len)));
        let message = match (vector(&a.ty), vector(&b.ty)) {
            (Some((_, m)), Some((_, n))) if m != n => "`dot` takes arrays of one length",
            (Some((x, _)), Some((y, _))) if x == y || (is_narrow(x) && is_narrow(y)) => {
                let ty = if is_narrow(x) { Type::I32 } else { x.into() };
                return Ok(self.fold(ExprKind::Dot(a.into(), b.into()), ty, span));
            }
            (Some(_), Some(_)) => "`dot` mixes only integers narrower than 32 bits",
            _ => "`dot` takes two one-dimensional arrays",
        };
        let error = Diagnostic::error("operand", message);
        self.fail(
            [a, b]
                .iter()
                .fold(error, |error, operand| error.label(operand.span, format!("this is `{}`", operand.ty))),
        )
    }

    fn transpose(&mut self, call: &'a Call, hint: Hint, span: Span) -> Checked<Expr> {
        let [a] = self.arguments(call)?;
        let a = self.expr(a, hint)?;
        let Some(((element, columns), rows)) =
            a.ty.as_array().and_then(|(row, rows)| Some((row.as_array()?, rows)))
        else {
            let error = Diagnostic::error("operand", "`transpose` takes an array of arrays");
            return self.fail(error.label(a.span, format!("this is `{}`", a.ty)));
        };
        let ty = Type::array(Type::array(element.clone(), rows), columns);
        Ok(self.fold(ExprKind::Transpose(a.into()), ty, span))
    }
}

//! Gives literals their types.
//!
//! Checking passes down a hint: the scalar type that the context wants. An expression is *open* if only
//! unsuffixed literals decide its type. Among operands that must agree, one that is not open is checked
//! first and becomes the hint for the rest, so `2 * x` and `x * 2` both follow `x`.

use flow_lang::{Diagnostic, Expr, Scalar, Span, Value};

use super::{Checked, Checker, Failed, errors::suggest};
use crate::syntax::ast::{self, ExprKind, Magnitude, Name, Number};

pub type Hint = Option<Scalar>;

/// In order of precedence: `[1, 2.5]` is real.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Openness {
    Integer,
    Real,
    Closed,
}

impl<'a> Checker<'a> {
    pub fn openness(&self, expr: &ast::Expr) -> Openness {
        match &expr.kind {
            ExprKind::Number(Number { suffix: None, magnitude: Magnitude::Integer(_), .. }) => {
                Openness::Integer
            }
            ExprKind::Number(Number { suffix: None, .. }) => Openness::Real,
            ExprKind::Unary(_, a) | ExprKind::Repeat(a, _) | ExprKind::Index(a, _) => self.openness(a),
            ExprKind::Binary(op, a, _) if op.is_shift() => self.openness(a),
            ExprKind::Binary(op, a, b) if !op.is_comparison() => self.joint_openness([&**b, a]),
            ExprKind::Array(elements) => self.joint_openness(elements),
            ExprKind::Call(call) if self.is_builtin(&call.name) && !call.name.text.ends_with("_bits") => {
                self.joint_openness(&call.args)
            }
            ExprKind::If { then, otherwise: Some(otherwise), .. } => {
                self.joint_openness([&**then, otherwise])
            }
            // A block that gives no value leaves the choice to others.
            ExprKind::Block(block) => block.split().1.map_or(Openness::Integer, |value| self.openness(value)),
            _ => Openness::Closed,
        }
    }

    fn joint_openness<'e>(&self, exprs: impl IntoIterator<Item = &'e ast::Expr>) -> Openness {
        let mut joint = Openness::Integer;
        for expr in exprs {
            joint = joint.max(self.openness(expr));
            if joint == Openness::Closed {
                break;
            }
        }
        joint
    }

    /// Checks operands that should hold one scalar type. `check` gives a result and the type that it holds.
    pub fn agreeing<T>(
        &mut self,
        operands: &[&'a ast::Expr],
        hint: Hint,
        check: impl Fn(&mut Self, &'a ast::Expr, Hint) -> Checked<(T, Hint)>,
    ) -> Checked<Vec<T>> {
        let openness: Vec<_> = operands.iter().map(|operand| self.openness(operand)).collect();
        let leader = (0..operands.len()).rev().max_by_key(|&index| openness[index]).expect("an operand");
        let led = check(self, operands[leader], hint);
        let hint = led.as_ref().map(|(_, leaf)| leaf.or(hint)).map_err(|_| Failed);
        let mut results: Vec<_> = (0..operands.len())
            .filter(|&index| index != leader)
            .map(|index| {
                // Without the leader's type, any error in an open operand would be a guess.
                let hint = if openness[index] == Openness::Closed { hint.unwrap_or(None) } else { hint? };
                check(self, operands[index], hint)
            })
            .collect();
        results.insert(leader, led);
        results.into_iter().map(|result| result.map(|(checked, _)| checked)).collect()
    }

    pub fn operands(&mut self, operands: &[&'a ast::Expr], hint: Hint) -> Checked<Vec<Expr>> {
        self.agreeing(operands, hint, |this, operand, hint| {
            let expr = this.expr(operand, hint)?;
            let leaf = expr.ty.leaf();
            Ok((expr, leaf))
        })
    }

    pub fn operand_pair(&mut self, a: &'a ast::Expr, b: &'a ast::Expr, hint: Hint) -> Checked<(Expr, Expr)> {
        let [a, b] = self.operands(&[a, b], hint)?.try_into().expect("two operands");
        Ok((a, b))
    }

    pub fn number(&mut self, number: &Number, hint: Hint, span: Span) -> Checked<Value> {
        let (digits, suits): (_, fn(&Scalar) -> bool) = match &number.magnitude {
            Magnitude::Integer(magnitude) => (magnitude.to_string(), |&scalar| scalar != Scalar::Bool),
            Magnitude::Real(digits) => (digits.clone(), |scalar| scalar.is_float()),
        };
        let default = if suits(&Scalar::I32) { Scalar::I32 } else { Scalar::F32 };
        let scalar = number.suffix.or(hint.filter(suits)).unwrap_or(default);
        let text = format!("{}{digits}", if number.negative { "-" } else { "" });
        let bits = match scalar {
            Scalar::F32 => text.parse::<f32>().ok().filter(|x| x.is_finite()).map(|x| x.to_bits().into()),
            Scalar::F64 => text.parse::<f64>().ok().filter(|x| x.is_finite()).map(f64::to_bits),
            _ => text.parse().ok().filter(|&value| holds(scalar, value)).map(|value: i128| value as u64),
        };
        bits.map(|bits| Value::from_bits(scalar, bits)).ok_or_else(|| {
            let (least, greatest) = scalar.bounds();
            let label =
                if scalar.is_float() { String::new() } else { format!("must be from {least} to {greatest}") };
            let error = Diagnostic::error("out-of-range", format!("{text} is out of range for `{scalar}`"));
            self.report(error.label(span, label))
        })
    }

    /// `i16::MAX` and its kin.
    pub fn type_constant(&mut self, ty: &Name, name: &Name) -> Checked<Value> {
        let scalar = self.scalar_named(ty).filter(|&scalar| scalar != Scalar::Bool);
        let constants = match scalar {
            Some(Scalar::F32) => [f32::MIN, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]
                .map(|x| x.to_bits().into())
                .to_vec(),
            Some(Scalar::F64) => {
                [f64::MIN, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(f64::to_bits).to_vec()
            }
            Some(scalar) => vec![scalar.bounds().0 as u64, scalar.bounds().1 as u64],
            None => vec![],
        };
        let names = &["MIN", "MAX", "INFINITY", "NEG_INFINITY", "NAN"][..constants.len()];
        if let (Some(scalar), Some(index)) = (scalar, names.iter().position(|known| *known == name.text)) {
            return Ok(Value::from_bits(scalar, constants[index]));
        }
        let error = Diagnostic::error("unknown-name", format!("cannot find `{ty}::{name}`"))
            .label(ty.span.to(name.span), "");
        self.fail(suggest(error, &name.text, names.iter().copied()))
    }
}

fn holds(scalar: Scalar, value: i128) -> bool {
    (scalar.bounds().0..=scalar.bounds().1).contains(&value)
}

/// Whether `expr` is just literals, perhaps in arrays, that are values of `scalar` as they stand.
pub fn literals_suit(expr: &ast::Expr, scalar: Scalar) -> bool {
    match &expr.kind {
        ExprKind::Number(Number { negative, magnitude: Magnitude::Integer(magnitude), .. }) => {
            scalar.is_float() || holds(scalar, i128::from(*magnitude) * if *negative { -1 } else { 1 })
        }
        ExprKind::Number(_) => scalar.is_float(),
        ExprKind::Array(elements) => elements.iter().all(|element| literals_suit(element, scalar)),
        ExprKind::Repeat(element, _) => literals_suit(element, scalar),
        _ => false,
    }
}

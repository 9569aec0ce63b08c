//! Expressions other than operators, calls and blocks.

use flow_lang::{Diagnostic, Expr, ExprKind, Mode, Scalar, Span, Stmt, StmtKind, Type, Value, VarId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Checked, Checker, Failed, all,
    errors::suggest,
    literal::Hint,
    reduce,
    scope::{Access, Binding},
};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};

impl<'a> Checker<'a> {
    /// `hint` is the type that literals should take; the caller checks the type of the whole.
    pub fn expr(&mut self, expr: &'a ast::Expr, hint: Hint) -> Checked<Expr> {
        self.deeper(|this| this.expr_here(expr, hint))
    }

    pub fn deeper<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.body.depth += 1;
        self.body.deepest = self.body.deepest.max(self.body.depth);
        let checked = check(self);
        self.body.depth -= 1;
        checked
    }

    pub fn typed(&mut self, expr: &'a ast::Expr, ty: &Type) -> Checked<Expr> {
        let expr = match &expr.kind {
            Syntax::Tuple(fields) => self.deeper(|this| this.tuple(fields, Some(ty), expr.span))?,
            _ => self.expr(expr, ty.leaf())?,
        };
        self.require_type(expr, ty)
    }

    /// A scalar of any integer type.
    pub fn integer(&mut self, expr: &'a ast::Expr) -> Checked<Expr> {
        let expr = self.expr(expr, None)?;
        self.require_integer(expr)
    }

    pub fn require_integer(&mut self, expr: Expr) -> Checked<Expr> {
        if expr.ty.as_scalar().is_some_and(Scalar::is_integer) {
            return Ok(expr);
        }
        let label = format!("expected an integer, found `{}`", expr.ty);
        self.fail(Diagnostic::error("type-mismatch", "mismatched types").label(expr.span, label))
    }

    fn expr_here(&mut self, expr: &'a ast::Expr, hint: Hint) -> Checked<Expr> {
        let span = expr.span;
        let constant = |value| Expr::constant(value, span);
        if self.is_view(expr) {
            self.view(expr)?;
            let error =
                Diagnostic::error("misplaced-stream", "expected a value, found a stream").label(span, "");
            return self.fail(
                error.help("take one record with `[i]`, or pass the stream to a kernel's `in` parameter"),
            );
        }
        match &expr.kind {
            Syntax::Number(number) => self.number(number, hint, span).map(constant),
            Syntax::Bool(value) => Ok(Expr::boolean(*value, span)),
            Syntax::Path(ty, name) => self.type_constant(ty, name).map(constant),
            Syntax::Name(name) => self.name(name),
            Syntax::Array(elements) => self.array(elements, hint, span),
            Syntax::Repeat(element, count) => {
                let (element, count) = (self.expr(element, hint), self.length(count));
                let element = element?;
                let ty = self.array_type(element.ty.clone(), count?, span)?;
                Ok(Expr { kind: ExprKind::Repeat(element.into()), ty, span })
            }
            Syntax::Record { name, fields, rest } => self.record(name, fields, rest.as_deref(), span),
            Syntax::Field(record, name) => {
                let record = self.expr(record, None)?;
                let (field, ty) = self.field(&record.ty, name)?;
                Ok(self.fold(ExprKind::Field(record.into(), field), ty, span))
            }
            Syntax::Index(view, index) if self.is_view(view) => {
                let (view, index) = self.using_streams(|this| (this.view(view), this.integer(index)));
                let view = view?;
                Ok(Expr { ty: view.record.clone(), kind: ExprKind::Load(view.into(), index?.into()), span })
            }
            Syntax::Index(array, index) => {
                let array = self.expr(array, hint)?;
                let (index, ty) = self.index(&array.ty, array.span, index)?;
                Ok(self.fold(ExprKind::Index(array.into(), index.into()), ty, span))
            }
            Syntax::Slice { base, start, end } => self.slice(base, [start, end], span),
            Syntax::Tuple(fields) => self.tuple(fields, None, span),
            Syntax::Unary(op, a) => self.unary(*op, a, hint, span),
            Syntax::Binary(op, a, b) => self.binary(*op, a, b, hint, span),
            Syntax::Lazy(op, a, b) => self.lazy(*op, a, b, span),
            Syntax::Cast(a, ty) => self.cast(a, ty, span),
            Syntax::Call(call) => self.call(call, hint, span),
            Syntax::Method(receiver, call) => self.method(receiver, call, span),
            Syntax::If { .. } | Syntax::Block(_) => self.branching_value(expr, hint),
        }
    }

    fn name(&mut self, name: &Name) -> Checked<Expr> {
        match self.resolve(name)? {
            Binding::Var(_, Access::Param(mode @ (Mode::Push | Mode::Reduce))) => {
                self.fail(reduce::misuse(name, mode))
            }
            Binding::Var(var, _) => Ok(self.variable(var, name.span)),
            Binding::Const(value) => Ok(Expr::constant(value, name.span)),
            Binding::Stream { .. } | Binding::Type(_) | Binding::Pending(_) | Binding::Failed => Err(Failed),
        }
    }

    pub fn variable(&self, var: VarId, span: Span) -> Expr {
        Expr { kind: ExprKind::Var(var), ty: self.body.vars[var].ty.clone(), span }
    }

    /// Adds a statement that evaluates `value` now, and gives an expression for the result.
    pub fn hoist(&mut self, name: &str, value: Expr, stmts: &mut Vec<Stmt>) -> Expr {
        if value.as_constant().is_some() {
            return value;
        }
        let (var, span) = (self.new_var(name, value.ty.clone(), value.span), value.span);
        stmts.push(Stmt { kind: StmtKind::Let { var, value }, span });
        self.variable(var, span)
    }

    fn array(&mut self, elements: &'a [ast::Expr], hint: Hint, span: Span) -> Checked<Expr> {
        let elements = self.operands(&elements.iter().collect_vec(), hint)?;
        let element = elements[0].ty.clone();
        let elements = all(elements.into_iter().map(|other| self.require_type(other, &element)))?;
        let ty = self.array_type(element, elements.len(), span)?;
        Ok(self.fold(ExprKind::Array(elements), ty, span))
    }

    fn record(
        &mut self,
        name: &Name,
        given: &'a [(Name, ast::Expr)],
        rest: Option<&'a ast::Expr>,
        span: Span,
    ) -> Checked<Expr> {
        let ty = self.record_type(name)?;
        self.require_distinct(given.iter().map(|(name, _)| name))?;
        let given = all(given.iter().map(|(name, value)| {
            let (index, ty) = self.field(&ty, name)?;
            Ok((index, self.typed(value, &ty)?))
        }))?;
        let (mut given, mut stmts) = (given.into_iter().collect::<FxHashMap<_, _>>(), vec![]);
        let rest = rest
            .map(|rest| self.typed(rest, &ty))
            .transpose()?
            .map(|rest| self.hoist("rest", rest, &mut stmts));
        let (mut fields, mut missing) = (vec![], vec![]);
        for (index, field) in ty.as_record().into_iter().flat_map(|record| &record.fields).enumerate() {
            match (given.remove(&index), &rest) {
                (Some(value), _) => fields.push(value),
                (None, Some(rest)) => fields.push(self.fold(
                    ExprKind::Field(rest.clone().into(), index),
                    field.ty.clone(),
                    span,
                )),
                (None, None) => missing.push(format!("`{}`", field.name)),
            }
        }
        if !missing.is_empty() {
            let error =
                Diagnostic::error("missing-field", format!("this `{name}` lacks {}", missing.join(", ")));
            return self.fail(error.label(name.span, ""));
        }
        let record = self.fold(ExprKind::Record(fields), ty, span);
        Ok(record.after(stmts))
    }

    /// The number and type of a field.
    pub fn field(&mut self, ty: &Type, name: &Name) -> Checked<(usize, Type)> {
        let fields = ty.as_record().map_or(&[][..], |record| &record.fields);
        if let Some(index) = fields.iter().position(|field| field.name == name.text) {
            return Ok((index, fields[index].ty.clone()));
        }
        let mut error =
            Diagnostic::error("unknown-name", format!("`{ty}` has no field `{name}`")).label(name.span, "");
        if !fields.is_empty() {
            error = error.note(format!(
                "it has {}",
                fields.iter().map(|field| format!("`{}`", field.name)).join(", ")
            ));
        }
        self.fail(suggest(error, &name.text, fields.iter().map(|field| field.name.as_str())))
    }

    /// An index into the `ty` at `span`, and the type of the element.
    pub fn index(&mut self, ty: &Type, span: Span, index: &'a ast::Expr) -> Checked<(Expr, Type)> {
        let Some((element, len)) = ty.as_array() else {
            return self.fail(
                Diagnostic::error("operand", format!("cannot index `{ty}`")).label(span, "not an array"),
            );
        };
        let index = self.integer(index)?;
        match index.as_constant().and_then(Value::as_integer) {
            Some(known) if !(0..len as i128).contains(&known) => self.fail(
                Diagnostic::error("out-of-range", format!("index {known} is out of range for `{ty}`"))
                    .label(index.span, format!("must be from 0 to {}", len - 1)),
            ),
            _ => Ok((index, element.clone())),
        }
    }
}

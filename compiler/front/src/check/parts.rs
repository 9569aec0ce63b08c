//! Tuples, which are records with numbered fields, and slices of arrays, which become loops.

use flow_lang::{BinaryOp, Diagnostic, Expr, Span, Step, Stmt, StmtKind, Type, Value};

use super::{Checked, Checker, Failed, all, scope::Access};
use crate::syntax::{
    ast::{self, ExprKind as Syntax, Name},
    same_tokens,
};

type Bounds<'a> = [&'a Option<Box<ast::Expr>>; 2];

impl<'a> Checker<'a> {
    /// Literals in it follow the fields of `wanted`.
    pub fn tuple(&mut self, fields: &'a [ast::Expr], wanted: Option<&Type>, span: Span) -> Checked<Expr> {
        let wanted = wanted.and_then(Type::as_record).map_or(&[][..], |record| &record.fields);
        let fields = fields.iter().enumerate().map(|(number, field)| match wanted.get(number) {
            Some(wanted) => self.typed(field, &wanted.ty),
            None => self.expr(field, None),
        });
        let Expr { kind, ty, .. } = Expr::tuple(all(fields)?, span);
        let ty = self.require_fit(ty, span)?;
        Ok(self.fold(kind, ty, span))
    }

    pub fn let_tuple(
        &mut self,
        names: &'a [(bool, Name)],
        value: &'a ast::Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let tuple = self.expr(value, None).and_then(|value| match value.ty.as_record() {
            Some(record) if record.is_tuple() && record.fields.len() == names.len() => {
                Ok(self.hoist("tuple", value, out))
            }
            _ => {
                let label = format!("expected a tuple of {}, found `{}`", names.len(), value.ty);
                self.fail(Diagnostic::error("type-mismatch", "mismatched types").label(value.span, label))
            }
        });
        let lets = names.iter().enumerate().map(|(number, (mutable, name))| {
            let value = tuple.as_ref().map(|tuple| tuple.field(number)).map_err(|_| Failed);
            let ty = value.clone().map(|value| value.ty);
            let var = self.declare(name, ty, if *mutable { Access::Mutable } else { Access::Let })?;
            Ok(Stmt { kind: StmtKind::Let { var, value: value? }, span: name.span })
        });
        all(lets).map(|lets| out.extend(lets))
    }

    pub fn slice(&mut self, array: &'a ast::Expr, bounds: Bounds<'a>, span: Span) -> Checked<Expr> {
        let (mut stmts, array) = (vec![], self.expr(array, None)?);
        let array = self.hoist("array", array, &mut stmts);
        let (start, ty) = self.slice_bounds(&array, bounds, span, &mut stmts)?;
        let var = self.new_var("slice", ty.clone(), span);
        stmts.push(Stmt { kind: StmtKind::Let { var, value: Expr::constant(Value::zero(ty), span) }, span });
        let slice = self.variable(var, span);
        let copy =
            self.each_element(&slice, &start, None, |at, from| (slice.element(at), array.element(from)));
        stmts.push(Stmt { kind: copy, span });
        Ok(slice.after(stmts))
    }

    pub fn assign_slice(
        &mut self,
        (array, bounds, span): (&'a ast::Expr, Bounds<'a>, Span),
        op: Option<BinaryOp>,
        value: &'a ast::Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<StmtKind> {
        let (place, mut indices) = (self.place(array, &Access::Mutable)?, vec![]);
        let array = place.path.into_iter().fold(self.variable(place.var, span), |whole, step| match step {
            Step::Index(index) => whole.element(self.hoist("index", index, &mut indices)),
            field => whole.step(&field),
        });
        let (start, ty) = self.slice_bounds(&array, bounds, span, &mut indices)?;
        let value = self.assigned(&ty, span, op, value)?;
        let value = self.hoist("value", value, out);
        out.append(&mut indices);
        let value = Expr { span, ..value };
        Ok(self.each_element(&value, &start, op, |at, to| (array.element(to), value.element(at))))
    }

    /// A slice's start, which `stmts` work out, and its type.
    fn slice_bounds(
        &mut self,
        array: &Expr,
        [start, end]: Bounds<'a>,
        span: Span,
        stmts: &mut Vec<Stmt>,
    ) -> Checked<(Expr, Type)> {
        let Some((element, len)) = array.ty.as_array() else {
            let error = Diagnostic::error("operand", format!("cannot slice `{}`", array.ty));
            return self.fail(error.label(array.span, "neither an array nor a stream"));
        };
        let first = start.as_ref().map_or(Ok(Expr::int(0, span)), |start| self.integer(start))?;
        let count = match (first.as_constant().and_then(Value::as_integer), start, end.as_deref()) {
            (Some(first), _, end) => {
                let end = end.map_or(Ok(len), |end| self.length(end))? as i128;
                if first < 0 || first >= end || end > len as i128 {
                    let message = format!("{first}..{end} is no part of `{}`", array.ty);
                    return self.fail(Diagnostic::error("out-of-range", message).label(span, ""));
                }
                (end - first) as usize
            }
            (None, Some(start), Some(ast::Expr { kind: Syntax::Binary(BinaryOp::Add, from, count), .. }))
                if same_tokens(self.sources.snippet(start.span), self.sources.snippet(from.span)) =>
            {
                self.length(count)?
            }
            _ => {
                let error =
                    Diagnostic::error("not-constant", "the length of an array's slice must be a constant");
                return self.fail(error.label(span, "").help("write it as `a[start..start + LENGTH]`"));
            }
        };
        // Counting on from a narrow start must not wrap.
        let scalar = first.ty.as_scalar().expect("an integer");
        let first = if scalar.size() < 4 { first.cast(flow_lang::Scalar::I32) } else { first };
        Ok((self.hoist("start", first, stmts), self.array_type(element.clone(), count, span)?))
    }

    /// A loop over `slice`. Given a place in it and that in the whole array, `pair` says what is assigned what.
    fn each_element(
        &mut self,
        slice: &Expr,
        start: &Expr,
        op: Option<BinaryOp>,
        pair: impl FnOnce(Expr, Expr) -> (Expr, Expr),
    ) -> StmtKind {
        let ((_, len), span) = (slice.ty.as_array().expect("an array"), slice.span);
        let counter = self.new_var("element", Type::I32, span);
        let at = self.variable(counter, span);
        let (target, value) = pair(at.clone(), start + at.cast(start.ty.as_scalar().expect("an integer")));
        let kind = StmtKind::Assign { place: target.as_place().expect("a part of a variable"), op, value };
        StmtKind::For {
            unroll: None,
            counter,
            start: Expr::int(0, span),
            end: Expr::int(len, span),
            body: vec![Stmt { kind, span }],
        }
    }
}

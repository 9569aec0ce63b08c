//! Assignments, to variables and to streams.

use flow_lang::{BinaryOp, Diagnostic, Expr, Mode, Place, Span, Step, Stmt, StmtKind, Type, VarId, View};

use super::{
    Checked, Checker, Failed, reduce,
    scope::{Access, Binding},
    stmt::set,
};
use crate::syntax::ast::{self, ExprKind as Syntax, Name, RoutineKind};

/// What a stream is given.
enum Records {
    Copy(View),
    Fill(Expr, Expr),
}

impl<'a> Checker<'a> {
    pub fn assign(
        &mut self,
        target: &'a ast::Expr,
        op: Option<BinaryOp>,
        value: &'a ast::Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<StmtKind> {
        if let (Syntax::Name(name), None) = (&target.kind, op)
            && let Some(&Binding::Pending(var)) = self.body.scope.get(&name.text)
        {
            return self.first_assignment(name, var, value);
        }
        if self.is_view(target) {
            return self.changing_streams(target.span, |this| this.assign_view(target, op, value, out));
        }
        if let Syntax::Slice { base, start, end } = &target.kind {
            return self.assign_slice((base, [start, end], target.span), op, value, out);
        }
        let root = self.root(target);
        if let Syntax::Index(view, index) = &root.kind {
            return self.changing_streams(target.span, |this| {
                let (view, index) = (this.writable_view(view), this.integer(index));
                let (view, mut path) = (view?, vec![]);
                let ty = this.path(target, root, &view.record, &mut path)?;
                let value = this.assigned(&ty, target.span, op, value)?;
                Ok(StmtKind::Store { view, index: index?, path, op, value })
            });
        }
        if let Syntax::Name(name) = &root.kind
            && let Some(Binding::Var(_, Access::Param(Mode::Reduce))) = self.body.scope.get(&name.text)
        {
            return self.reduce(name, target, op, value);
        }
        let place = self.place(target, &Access::Mutable)?;
        let value = self.assigned(&place.ty, place.span, op, value)?;
        Ok(StmtKind::Assign { place, op, value })
    }

    fn first_assignment(&mut self, name: &Name, var: VarId, value: &'a ast::Expr) -> Checked<StmtKind> {
        let value = self.expr(value, None);
        let binding = if value.is_ok() { Binding::Var(var, Access::Mutable) } else { Binding::Failed };
        self.body.scope.rebind(&name.text, binding);
        self.body.vars[var].ty = value.as_ref().map_err(|_| Failed)?.ty.clone();
        Ok(set(var, None, value?).kind)
    }

    /// The right side of an assignment to the `ty` at `span`.
    pub fn assigned(
        &mut self,
        ty: &Type,
        span: Span,
        op: Option<BinaryOp>,
        value: &'a ast::Expr,
    ) -> Checked<Expr> {
        let Some(op) = op else { return self.typed(value, ty) };
        let value = self.expr(value, ty.leaf().filter(|_| !op.is_shift()))?;
        self.right_operand(op, (ty, span), value)
    }

    /// What `expr` is a part of: its outermost expression that is no field and no element of an array.
    pub fn root(&self, expr: &'a ast::Expr) -> &'a ast::Expr {
        match &expr.kind {
            Syntax::Field(base, _) => self.root(base),
            Syntax::Index(base, _) if !self.is_view(base) => self.root(base),
            _ => expr,
        }
    }

    /// Appends the steps from `root`, of type `ty`, down to `expr`, and gives the type there.
    fn path(
        &mut self,
        expr: &'a ast::Expr,
        root: &ast::Expr,
        ty: &Type,
        path: &mut Vec<Step>,
    ) -> Checked<Type> {
        let (step, ty) = match &expr.kind {
            Syntax::Field(base, name) => {
                let ty = self.path(base, root, ty, path)?;
                self.field(&ty, name).map(|(field, ty)| (Step::Field(field), ty))?
            }
            Syntax::Index(base, index) if !std::ptr::eq(expr, root) => {
                let ty = self.path(base, root, ty, path)?;
                self.index(&ty, base.span, index).map(|(index, ty)| (Step::Index(index), ty))?
            }
            _ => return Ok(ty.clone()),
        };
        path.push(step);
        Ok(ty)
    }

    /// A variable that allows `needed`, or a part of one.
    pub fn place(&mut self, target: &'a ast::Expr, needed: &Access) -> Checked<Place> {
        let root = self.root(target);
        let Syntax::Name(name) = &root.kind else {
            self.expr(target, None)?;
            return self.fail(
                Diagnostic::error("immutable", "cannot write to this").label(target.span, "not a variable"),
            );
        };
        let var = match self.resolve(name)? {
            Binding::Var(var, access) if access == *needed => var,
            Binding::Var(var, access) => {
                return self.fail(self.immutable(name, self.body.vars[var].span, &access));
            }
            Binding::Const(_) => {
                let error = Diagnostic::error("immutable", format!("cannot write to the constant `{name}`"));
                return self.fail(error.label(name.span, ""));
            }
            Binding::Stream { .. } => return self.expr(target, None).and(Err(Failed)),
            Binding::Type(_) | Binding::Pending(_) | Binding::Failed => return Err(Failed),
        };
        let mut path = vec![];
        let ty = self.path(target, root, &self.body.vars[var].ty.clone(), &mut path)?;
        Ok(Place { var, path, ty, span: target.span })
    }

    fn immutable(&self, name: &Name, declared: Span, access: &Access) -> Diagnostic {
        let copy = format!("copy it first: `let mut {name} = {name};`");
        let (what, help) = match access {
            Access::Param(mode @ (Mode::Push | Mode::Reduce)) => return reduce::misuse(name, *mode),
            Access::Param(Mode::In) => ("an `in` parameter", copy),
            Access::Param(_) if self.body.kind == Some(RoutineKind::Function) => {
                ("not `mut`", format!("declare it `mut {name}`"))
            }
            Access::Param(_) => ("a plain parameter", copy + " or make it an `out` parameter"),
            Access::Counter(_) => ("a loop's counter", copy),
            Access::Let | Access::Mutable => ("not `mut`", format!("declare it with `let mut {name}`")),
        };
        let error = Diagnostic::error("immutable", format!("cannot write to `{name}`, which is {what}"));
        error.label(name.span, "").label(declared, "declared here").help(help)
    }

    fn assign_view(
        &mut self,
        target: &'a ast::Expr,
        op: Option<BinaryOp>,
        value: &'a ast::Expr,
        out: &mut Vec<Stmt>,
    ) -> Checked<StmtKind> {
        let to = self.overwritten_view(target)?;
        if op.is_some() {
            let error =
                Diagnostic::error("operand", "operators do not apply to streams").label(target.span, "");
            return self.fail(error.help("call a kernel"));
        }
        let records = self.records(value, Some(&to.record))?;
        Ok(self.give(to, records, target.span.to(value.span), out))
    }

    fn records(&mut self, value: &'a ast::Expr, record: Option<&Type>) -> Checked<Records> {
        if let (Syntax::Repeat(value, count), Some(record)) = (&value.kind, record) {
            let (value, count) = (self.typed(value, record), self.integer(count));
            return Ok(Records::Fill(value?, count?));
        }
        let view = self.view(value)?;
        record.map_or(Ok(()), |record| self.require_records(&view, record))?;
        Ok(Records::Copy(view))
    }

    fn give(&mut self, to: View, records: Records, span: Span, out: &mut Vec<Stmt>) -> StmtKind {
        match (records, to.as_stream()) {
            (Records::Copy(from), _) => StmtKind::Copy { to, from },
            (Records::Fill(value, count), Some(stream)) => StmtKind::Fill { stream, value, count },
            (Records::Fill(value, count), None) => {
                let (stream, from) = self.temporary_stream("filled", value.ty.clone(), span, out);
                out.push(Stmt { kind: StmtKind::Fill { stream, value, count }, span });
                StmtKind::Copy { to, from }
            }
        }
    }

    pub fn let_stream(
        &mut self,
        name: &'a Name,
        record: Option<&'a ast::Type>,
        value: Option<&'a ast::Expr>,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let stated = record.map(|record| self.ty(record)).transpose();
        let records = stated.clone().and_then(|record| {
            self.changing_streams(span, |this| {
                value.map(|value| this.records(value, record.as_ref())).transpose()
            })
        });
        let record = match &records {
            Ok(Some(Records::Copy(view))) => Ok(view.record.clone()),
            _ => stated.and_then(|record| record.ok_or(Failed)),
        };
        let (stream, view) = self.declare_stream(name, record)?;
        out.push(Stmt { kind: StmtKind::Clear(stream), span });
        if let Some(records) = records? {
            let kind = self.give(view, records, span, out);
            out.push(Stmt { kind, span });
        }
        Ok(())
    }
}

//! Puts the body of a called program in the place of the call.
//!
//! Its stream parameters stand for the arguments themselves wherever that cannot be told from copying.
//! If it returns early, its body becomes a loop that runs once, and `return` sets a flag and breaks.

use std::mem;

use flow_lang::{
    Argument, Expr, ExprKind, Mode, Part, PartMut, Span, Step, Stmt, StmtKind, StreamId, Type, Value, VarId,
    View, ViewKind,
};

use super::{
    Checked, Checker, all,
    instance::Key,
    scope::{Access, Binding},
    stmt::set,
};
use crate::syntax::ast::{Call, Param, Routine};

#[derive(Clone, Copy, Default)]
pub struct Inlined {
    /// Whether the program has returned; made by its first `return`.
    flag: Option<VarId>,
    returns: usize,
}

/// The statements before and after the body, and the streams that the body may change.
struct Glue {
    before: Vec<Stmt>,
    after: Vec<Stmt>,
    changed: Vec<StreamId>,
    span: Span,
}

impl<'a> Checker<'a> {
    pub fn inline(
        &mut self,
        key: &Key<'a>,
        routine: &'a Routine,
        mut args: Vec<Argument>,
        call: &Call,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        self.require_height(1, span)?;
        let changed =
            args.iter().filter_map(|arg| if let Argument::Out(view) = arg { view.as_stream() } else { None });
        let mut glue = Glue { before: vec![], after: vec![], changed: changed.collect(), span };
        args.iter_mut().zip(&routine.params).for_each(|(arg, param)| self.settle(arg, param, &mut glue));

        let body = &mut self.body;
        let outer = (
            mem::take(&mut body.scope),
            body.generic,
            body.innermost_loop.take(),
            body.inlined.replace(Inlined::default()),
        );
        let stmts = self.enter(key, call.name.span, |this| {
            this.bind_sizes(key, routine);
            let params = routine.params.iter().zip(args).zip(&call.args);
            all(params.map(|((param, arg), written)| {
                let ty = this.param_type(routine.kind, param)?;
                this.require_argument(&arg, written.span, &ty)?;
                this.bind_argument(param, arg, ty, &mut glue)
            }))?;
            this.statements(&routine.body)
        });
        let flag = self.body.inlined.and_then(|inlined| inlined.flag);
        (self.body.scope, self.body.generic, self.body.innermost_loop, self.body.inlined) = outer;

        let (mut stmts, stmt) = (stmts?, |kind| Stmt { kind, span });
        out.extend(glue.before);
        if let Some(var) = flag {
            stmts.push(stmt(StmtKind::Break));
            let once = StmtKind::While { condition: Expr::boolean(true, span), body: stmts };
            stmts = vec![stmt(StmtKind::Let { var, value: Expr::boolean(false, span) }), stmt(once)];
        }
        out.extend(stmts.into_iter().chain(glue.after));
        Ok(())
    }

    /// Makes an argument mean what it means now, whatever the body changes.
    fn settle(&mut self, arg: &mut Argument, param: &Param, glue: &mut Glue) {
        let name = &param.name.text;
        match arg {
            Argument::Plain(value) => self.settle_value(name, value, glue),
            Argument::In(view) => {
                self.settle_view(name, view, glue);
                self.copy_if_changed(name, view, glue);
            }
            Argument::Out(view) => self.settle_view(name, view, glue),
            Argument::ReduceValue(place) => place.path.iter_mut().for_each(|step| {
                if let Step::Index(index) = step {
                    self.settle_value(name, index, glue);
                }
            }),
            _ => unreachable!("a program has no such parameter"),
        }
    }

    fn settle_value(&mut self, name: &str, value: &mut Expr, glue: &mut Glue) {
        *value = self.hoist(name, value.clone(), &mut glue.before);
    }

    fn settle_view(&mut self, name: &str, view: &mut View, glue: &mut Glue) {
        for part in PartMut::View(view).children() {
            match part {
                PartMut::View(inner) => self.settle_view(name, inner, glue),
                PartMut::Expr(value) => self.settle_value(name, value, glue),
                _ => unreachable!("a view has views and operands"),
            }
        }
        if let ViewKind::Gather { indices, .. } = &mut view.kind {
            self.copy_if_changed(name, indices, glue);
        }
    }

    fn copy_if_changed(&mut self, name: &str, view: &mut View, glue: &mut Glue) {
        if Part::View(view).streams().any(|stream| glue.changed.contains(&stream)) {
            let (_, to) = self.temporary_stream(name, view.record.clone(), view.span, &mut glue.before);
            let from = mem::replace(view, to.clone());
            glue.before.push(Stmt { kind: StmtKind::Copy { to, from }, span: glue.span });
        }
    }

    fn bind_argument(&mut self, param: &'a Param, arg: Argument, ty: Type, glue: &mut Glue) -> Checked<()> {
        let (name, span) = (&param.name, glue.span);
        let stmt = |kind| Stmt { kind, span };
        match arg {
            // A table need not pass through the controller.
            Argument::Plain(Expr { kind: ExprKind::Const(table), .. }) if ty.as_scalar().is_none() => {
                self.body.scope.bind(&name.text, Binding::Const(table))
            }
            Argument::Plain(value) => {
                let var = self.declare(name, Ok(ty), Access::Param(Mode::Plain))?;
                glue.before.push(stmt(StmtKind::Let { var, value }));
            }
            Argument::In(view) => self.body.scope.bind(&name.text, Binding::Stream { view, writable: false }),
            Argument::Out(to) => match to.as_stream() {
                Some(stream) => {
                    glue.before.push(stmt(StmtKind::Clear(stream)));
                    self.body.scope.bind(&name.text, Binding::Stream { view: to, writable: true });
                }
                None => {
                    let (stream, from) = self.declare_stream(name, Ok(ty))?;
                    glue.before.push(stmt(StmtKind::Clear(stream)));
                    glue.after.push(stmt(StmtKind::Copy { to, from }));
                }
            },
            Argument::ReduceValue(place) => {
                let var = self.declare(name, Ok(ty.clone()), Access::Mutable)?;
                glue.before.push(stmt(StmtKind::Let { var, value: Expr::constant(Value::zero(ty), span) }));
                glue.after.push(stmt(StmtKind::Assign { place, op: None, value: self.variable(var, span) }));
            }
            _ => unreachable!("a program has no such parameter"),
        }
        Ok(())
    }

    /// A `return` without a value.
    pub fn leave_routine(&mut self, span: Span, out: &mut Vec<Stmt>) -> StmtKind {
        let Some(Inlined { flag, returns }) = self.body.inlined else { return StmtKind::Return(None) };
        let flag = flag.unwrap_or_else(|| self.new_var("returned", Type::BOOL, span));
        self.body.inlined = Some(Inlined { flag: Some(flag), returns: returns + 1 });
        out.push(set(flag, None, Expr::boolean(true, span)));
        StmtKind::Break
    }

    /// Appends the loop that `check` gives, and passes on any `return` that broke out of it.
    pub fn returning_through(
        &mut self,
        span: Span,
        out: &mut Vec<Stmt>,
        check: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Checked<StmtKind>,
    ) -> Checked<()> {
        let before = self.body.inlined.unwrap_or_default().returns;
        let kind = check(self, out)?;
        out.push(Stmt { kind, span });
        if let Some(Inlined { flag: Some(flag), returns }) = self.body.inlined
            && returns > before
        {
            let then = vec![Stmt { kind: StmtKind::Break, span }];
            out.push(Stmt {
                kind: StmtKind::If { condition: self.variable(flag, span), then, otherwise: vec![] },
                span,
            });
        }
        Ok(())
    }
}

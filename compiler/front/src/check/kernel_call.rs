//! A program's calls of kernels and of other programs: matches arguments to parameters.

use flow_lang::{Argument, Diagnostic, Mode, Place, Span, Step, Stmt, StmtKind, Type, View, ViewKind};

use super::{Checked, Checker, all, errors::mismatch, literal::Hint, scope::Access, view::wrong_records};
use crate::syntax::ast::{self, Call, Item, Param, Routine, RoutineKind};

impl<'a> Checker<'a> {
    pub fn call_statement(
        &mut self,
        item: &'a Item,
        routine: &'a Routine,
        call: &'a Call,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if self.body.kind != Some(RoutineKind::Program) {
            let error = Diagnostic::error("misplaced", format!("only a program can call a {}", routine.kind));
            return self.fail(error.label(call.name.span, "").help("put the code to be shared in a `fn`"));
        }
        self.require_arity(call, routine.params.len(), Some(item.name.span))?;
        // A parameter that this kind of routine cannot have would only mislead the checks of its argument.
        all(routine.params.iter().map(|param| self.require_legal(routine.kind, param)))?;
        let args = self.changing_streams(span, |this| {
            this.call_arguments(routine, call, None, |this, param, arg, hint| {
                this.argument(routine.kind, param, arg, hint).map(|arg| (this.argument_type(&arg), arg))
            })
        })?;
        let (types, args): (Vec<_>, Vec<_>) = args.into_iter().unzip();
        self.require_separate(&args, call, routine.kind)?;
        let key = self.size_arguments(item, routine, call, types.iter())?;
        if routine.kind == RoutineKind::Program {
            return self.inline(&key, routine, args, call, span, out);
        }
        let kernel = self.kernel(key, routine, call.name.span)?;
        let callee = &self.kernels[kernel];
        let types: Vec<_> = callee.params.iter().map(|param| callee.vars[param.var].ty.clone()).collect();
        all(args
            .iter()
            .zip(&call.args)
            .zip(&types)
            .map(|((arg, written), ty)| self.require_argument(arg, written.span, ty)))?;
        out.push(Stmt { kind: StmtKind::Call { kernel, args }, span });
        Ok(())
    }

    /// A program's `out` value is passed like a kernel's `reduce` variable.
    fn argument(
        &mut self,
        kind: RoutineKind,
        param: &Param,
        arg: &'a ast::Expr,
        hint: Hint,
    ) -> Checked<Argument> {
        match param.mode {
            Mode::Plain => self.expr(arg, hint).map(Argument::Plain),
            Mode::In => self.view(arg).map(Argument::In),
            Mode::Out if kind == RoutineKind::Kernel => self.overwritten_view(arg).map(Argument::Out),
            Mode::Out if param.ty.as_stream().is_some() => self.writable_view(arg).map(Argument::Out),
            Mode::Push => self.writable_view(arg)?.as_stream().map(Argument::Push).ok_or_else(|| {
                let error = Diagnostic::error("type-mismatch", "a `push` parameter takes a whole stream");
                self.report(error.label(arg.span, "a view's length cannot change"))
            }),
            Mode::Reduce if self.is_view(arg) => self.writable_view(arg).map(Argument::ReduceView),
            Mode::Carry => self.place(arg, &Access::Mutable).map(Argument::Carry),
            Mode::Reduce | Mode::Out => self.place(arg, &Access::Mutable).map(Argument::ReduceValue),
        }
    }

    fn argument_type(&self, arg: &Argument) -> Type {
        match arg {
            Argument::Plain(value) | Argument::State { initial: value, .. } => value.ty.clone(),
            Argument::In(view) | Argument::Out(view) | Argument::ReduceView(view) => view.record.clone(),
            Argument::Push(stream) => self.body.streams[*stream].record.clone(),
            Argument::ReduceValue(place) | Argument::Carry(place) => place.ty.clone(),
        }
    }

    pub fn require_argument(&mut self, arg: &Argument, span: Span, ty: &Type) -> Checked<()> {
        let found = self.argument_type(arg);
        match arg {
            _ if found == *ty => Ok(()),
            Argument::Plain(_) => self.fail(mismatch(span, ty, &found)),
            Argument::ReduceValue(_) | Argument::Carry(_) => self.fail(Diagnostic {
                helps: vec![format!("declare the variable as `{ty}`")],
                ..mismatch(span, ty, &found)
            }),
            _ => self.fail(wrong_records(span, ty, &found)),
        }
    }

    /// Two arguments may write one stream only where the order of the records settles the result.
    fn require_separate(&mut self, args: &[Argument], call: &Call, kind: RoutineKind) -> Checked<()> {
        let written = |arg: &Argument| match arg {
            Argument::Out(view) | Argument::ReduceView(view) => view.root(),
            Argument::Push(stream) => Some(*stream),
            _ => None,
        };
        let is_flattened =
            |view: &View| view.chain().any(|view| matches!(view.kind, ViewKind::Flatten { .. }));
        let partial = |view: &View| view.as_stream().is_none() && !view.is_tiled();
        for (later, b) in args.iter().enumerate() {
            let clashes = |a: &Argument| match (a, b) {
                (
                    Argument::ReduceValue(a) | Argument::Carry(a),
                    Argument::ReduceValue(b) | Argument::Carry(b),
                ) => overlap(a, b),
                (Argument::Out(a), Argument::Out(b)) if partial(a) && partial(b) => false,
                (Argument::ReduceView(a), Argument::ReduceView(b))
                    if !is_flattened(a) && !is_flattened(b) =>
                {
                    false
                }
                _ => written(a).is_some() && written(a) == written(b),
            };
            if let Some(earlier) = args[..later].iter().position(clashes) {
                let error =
                    Diagnostic::error("arguments", format!("two results of this {kind} go to one place"));
                return self.fail(
                    error
                        .label(call.args[later].span, "written here")
                        .label(call.args[earlier].span, "and here"),
                );
            }
        }
        Ok(())
    }
}

/// Whether two places may share a scalar.
fn overlap(a: &Place, b: &Place) -> bool {
    let differ = |steps: (&Step, &Step)| match steps {
        (Step::Field(a), Step::Field(b)) => a != b,
        (Step::Index(a), Step::Index(b)) => {
            a.as_constant().zip(b.as_constant()).is_some_and(|(a, b)| a.as_integer() != b.as_integer())
        }
        _ => false,
    };
    a.var == b.var && !a.path.iter().zip(&b.path).any(differ)
}

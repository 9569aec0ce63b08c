//! A kernel under construction, together with the arguments of its one call.

use std::mem;

use flow_lang::{
    Argument, Expr, Feed, Kernel, KernelParam, Mode, Span, Stmt, StmtKind, Type, VarId, Vars, View,
};

use crate::Preparer;
use crate::writer::{Writer, Writes};

/// What is written to it becomes the kernel's prologue.
pub struct Draft {
    pub name: String,
    span: Span,
    writer: Writer,
    params: Vec<(KernelParam, Argument)>,
    body: Vec<Stmt>,
    epilogue: Vec<Stmt>,
}

impl Writes for Draft {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn import(&mut self, value: Expr) -> Expr {
        if value.as_constant().is_some() {
            value
        } else {
            self.parameter(value.ty.clone(), Argument::Plain(value), Feed::SideBySide)
        }
    }
}

impl Draft {
    /// A kernel that the source does not have. It does a `job` for the item called `owner`.
    pub fn helper(owner: &str, job: &str, span: Span) -> Draft {
        let (name, writer) = (
            format!("{owner}{}{job}", Kernel::HELPER_MARK),
            Writer { vars: Vars::new(), stmts: vec![], span },
        );
        Draft { name, span, writer, params: vec![], body: vec![], epilogue: vec![] }
    }

    /// The kernel with none of its parameters yet, for a call at `span`.
    pub fn of(kernel: &Kernel, span: Span) -> Draft {
        let Kernel { name, span: own, vars, body, prologue, epilogue, .. } = kernel.clone();
        let body = [prologue, body].concat();
        Draft {
            name,
            span: own,
            writer: Writer { vars, stmts: vec![], span },
            params: vec![],
            body,
            epilogue,
        }
    }

    /// Makes a variable the parameter that takes this argument.
    pub fn bind(&mut self, var: VarId, argument: Argument, feed: Feed) {
        let mode = match argument {
            Argument::Plain(_) => Mode::Plain,
            Argument::In(_) => Mode::In,
            Argument::Out(_) => Mode::Out,
            Argument::Push(_) => Mode::Push,
            Argument::State { .. } => Mode::Carry,
            _ => unreachable!("{argument:?} is not prepared"),
        };
        self.params.push((KernelParam { mode, var, feed }, argument));
    }

    /// The parameter that takes this argument.
    pub fn parameter(&mut self, ty: Type, argument: Argument, feed: Feed) -> Expr {
        let known = self.params.iter().find(|(_, known)| *known == argument).map(|(param, _)| param.var);
        let var = known.unwrap_or_else(|| {
            let var = self.declare("argument", ty);
            self.bind(var, argument, feed);
            var
        });
        self.named(var)
    }

    pub fn output(&mut self, view: &View) -> Expr {
        self.parameter(view.record.clone(), Argument::Out(view.clone()), Feed::SideBySide)
    }

    /// The number of the present record, of `count`.
    pub fn number(&mut self, count: Expr) -> Expr {
        self.parameter(Type::I32, Argument::In(View::range(count)), Feed::Counted)
    }

    /// Writes to the kernel's epilogue.
    pub fn finally(&mut self, write: impl FnOnce(&mut Self)) {
        let stmts = self.nest(write);
        self.epilogue.extend(stmts);
    }

    /// The kernel alone, for a call with other arguments.
    pub fn kernel(&mut self) -> Kernel {
        Kernel {
            name: self.name.clone(),
            span: self.span,
            params: self.params.iter().map(|(param, _)| *param).collect(),
            reductions: vec![],
            vars: mem::take(&mut self.writer.vars),
            prologue: mem::take(&mut self.writer.stmts),
            body: mem::take(&mut self.body),
            epilogue: mem::take(&mut self.epilogue),
        }
    }
}

impl Preparer<'_> {
    /// Writes the call. Calls whose kernels came out alike share one.
    pub(crate) fn finish(&mut self, mut draft: Draft) {
        let made = draft.kernel();
        let kernel = self.kernels.position(|known| *known == made).unwrap_or_else(|| self.kernels.push(made));
        self.emit(StmtKind::Call {
            kernel,
            args: draft.params.into_iter().map(|(_, argument)| argument).collect(),
        });
    }
}

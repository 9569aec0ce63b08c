//! Walks the program, and rewrites each statement and expression that touches a stream.

use std::mem;

use flow_lang::{Argument, BinaryOp, Expr, ExprKind, Part, PartMut, Step, Stmt, StmtKind, Type, View};

use crate::elements::element;
use crate::views::{anchor, is_strided, numbers};
use crate::writer::Writes;
use crate::{Deferred, Preparer};

fn is_literal(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Repeat(element) => is_literal(element),
        _ => value.as_constant().is_some(),
    }
}

/// A stream that the next statement covers with tiles needs only its length.
fn skip_needless_fills(stmts: &mut [Stmt]) {
    for at in 1..stmts.len() {
        let (StmtKind::Fill { stream, value, count }, next) = (&stmts[at - 1].kind, &stmts[at]) else {
            continue;
        };
        let covers = |view: &View| view.is_tiled() && view.base().and_then(View::as_stream) == Some(*stream);
        let is_covered = match &next.kind {
            StmtKind::Call { args, .. } => {
                args.iter().any(|it| matches!(it, Argument::Out(view) if covers(view)))
            }
            StmtKind::Copy { to, .. } => covers(to),
            _ => false,
        };
        let is_read = Part::Stmt(next).streams().filter(|it| it == stream).count() > 1;
        if is_covered
            && !is_read
            && !Part::Stmt(next).has_statements()
            && is_literal(value)
            && count.ty == Type::I32
        {
            stmts[at - 1].kind = StmtKind::Resize { stream: *stream, count: count.clone() };
        }
    }
}

impl Preparer<'_> {
    pub(crate) fn statements(&mut self, stmts: &mut Vec<Stmt>) {
        skip_needless_fills(stmts);
        *stmts = self
            .with_own_deferrals(|this| mem::take(stmts).into_iter().for_each(|stmt| this.statement(stmt)));
    }

    /// Gives what `write` writes, with all that it defers.
    pub(crate) fn with_own_deferrals(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = mem::take(&mut self.deferred);
        let stmts = self.nest(|this| {
            write(this);
            this.catch_up();
        });
        self.deferred = outer;
        stmts
    }

    pub(crate) fn catch_up(&mut self) {
        let Deferred { stmts, .. } = mem::take(&mut self.deferred);
        self.writer.stmts.extend(stmts);
    }

    fn statement(&mut self, mut stmt: Stmt) {
        PartMut::Stmt(&mut stmt).children().into_iter().for_each(|part| self.part(part));
        if !self.may_overtake(&stmt) {
            self.catch_up();
        }
        self.writer.span = stmt.span;
        match stmt.kind {
            StmtKind::Call { kernel, args } => self.call(&self.source.kernels[kernel], args),
            StmtKind::Copy { to, from } => self.copy(to, from),
            StmtKind::Store { view, index, path, op, value } if !is_strided(&view) => {
                self.store_record(view, index, path, op, value)
            }
            kind => self.emit(kind),
        }
    }

    /// Whether a statement may run before the deferred ones.
    fn may_overtake(&self, stmt: &Stmt) -> bool {
        let is_deferred = |var| self.deferred.variables.contains(var);
        let depends = |part| match part {
            Part::Expr(Expr { kind: ExprKind::Var(var), .. }) => is_deferred(var),
            _ => false,
        };
        let updates = |argument| matches!(argument, &Argument::ReduceValue(ref place) | &Argument::Carry(ref place) if is_deferred(&place.var));
        let is_simple = match &stmt.kind {
            StmtKind::Call { args, .. } => !args.iter().any(updates),
            kind => matches!(kind, StmtKind::Clear(_) | StmtKind::Let { .. }),
        };
        is_simple && !Part::Stmt(stmt).has_statements() && !Part::Stmt(stmt).descendants().any(depends)
    }

    fn part(&mut self, part: PartMut) {
        let expr = match part {
            PartMut::Stmts(stmts) => return self.statements(stmts),
            PartMut::Expr(expr) => expr,
            other => return other.children().into_iter().for_each(|part| self.part(part)),
        };
        PartMut::Expr(expr).children().into_iter().for_each(|part| self.part(part));
        if let ExprKind::Load(view, index) = &mut expr.kind
            && !is_strided(view)
        {
            let span = expr.span;
            *expr = self.block(|this| {
                this.writer.span = span;
                let index = this.position(view, index);
                element(this, view, index)
            });
        }
    }

    /// Evaluates a view's operands and then an index into it, and checks them.
    fn position(&mut self, view: &mut View, index: &Expr) -> Expr {
        self.settle(PartMut::View(view));
        let length = self.keep(view.length());
        self.keep(index.checked(length))
    }

    /// Evaluates the operands within a part now, so that it can be used again.
    pub(crate) fn settle(&mut self, part: PartMut) {
        match part {
            PartMut::Expr(operand) => *operand = self.keep(operand.clone()),
            other => other.children().into_iter().for_each(|part| self.settle(part)),
        }
    }

    pub(crate) fn settle_path(&mut self, path: &mut [Step]) {
        for step in path {
            if let Step::Index(index) = step {
                self.settle(PartMut::Expr(index));
            }
        }
    }

    /// Assigns to a record that is made of scattered ones, or to a part of it.
    fn store_record(
        &mut self,
        mut view: View,
        index: Expr,
        mut path: Vec<Step>,
        op: Option<BinaryOp>,
        value: Expr,
    ) {
        let (mut value, index) = (self.keep(value), self.position(&mut view, &index));
        let anchor = anchor(&view);
        let places = element(self, &numbers(&view, anchor), index);
        let mut places = self.keep(places);
        self.settle_path(&mut path);
        let mut steps = path.into_iter();
        while let Some(step) = places.ty.as_array().and_then(|_| steps.next()) {
            places = places.step(&step);
        }
        let store = |index, path, op, value| StmtKind::Store { view: anchor.clone(), index, path, op, value };
        if places.ty.as_array().is_none() {
            return self.emit(store(places, steps.collect(), op, value));
        }
        if let Some(op) = op {
            let old = self.map_indices(&places, &|_, place| anchor.record_at(place));
            value = self.keep(old.binary(op, value));
        }
        self.zip_indices(&places, &value, &|this, place, part| this.emit(store(place, vec![], None, part)));
    }
}

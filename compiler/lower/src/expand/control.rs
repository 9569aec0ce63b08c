//! Statements, with branches and jumps turned into conditions.
//!
//! Every lane runs every branch. Variables in registers are chosen between where paths meet; stores and traps are
//! guarded where they stand.

use flow_lang::{Block, Stmt, StmtKind, Type};

use super::{Expanded, Expander, Name};
use crate::build::Data;
use crate::graph::{Graph, Id};

/// One way through a frame's code, as far as it has come.
#[derive(Clone)]
pub(super) struct Path {
    /// Whether a lane that makes the call goes this way.
    pub active: Id,
    /// The variables in scope, oldest first. An assigned one is either settled or a whole object in memory.
    pub bindings: Vec<(Name, Data)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Break,
    Continue,
    Return,
}

impl Expander<'_, '_> {
    /// Whether a lane is here.
    pub(super) fn guard(&mut self) -> Id {
        self.builder.graph.and(self.frame.called, self.frame.path.active)
    }

    pub(super) fn is_reached(&self) -> bool {
        self.frame.path.active != Graph::ZERO
    }

    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> Expanded<T>) -> Expanded<T> {
        let outer = self.frame.path.bindings.len();
        let result = body(self)?;
        self.frame.path.bindings.truncate(outer);
        Ok(result)
    }

    pub(super) fn block(&mut self, block: &Block, ty: &Type) -> Expanded<Data> {
        self.scoped(|this| {
            this.statements(&block.stmts)?;
            match &block.value {
                Some(value) if this.is_reached() => this.expr(value),
                _ => Ok(Data::zero(ty)),
            }
        })
    }

    pub(super) fn statements(&mut self, stmts: &[Stmt]) -> Expanded {
        stmts.iter().try_for_each(|stmt| if self.is_reached() { self.statement(stmt) } else { Ok(()) })
    }

    fn statement(&mut self, stmt: &Stmt) -> Expanded {
        self.step(stmt.span)?;
        match &stmt.kind {
            StmtKind::Let { var, value } => {
                let value = self.expr(value)?;
                self.bind(Name::Var(*var), value);
            }
            StmtKind::Assign { place, op, value } => self.assignment(place, *op, value, stmt.span)?,
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.expr(condition)?.word();
                self.branch(condition, [then, otherwise], |this, stmts| {
                    this.scoped(|this| this.statements(stmts))
                })?;
            }
            StmtKind::For { counter, start, end, body, unroll } => {
                self.for_loop(*counter, [start, end], body, *unroll, stmt.span)?
            }
            StmtKind::While { condition, body } => self.while_loop(condition, body, stmt.span)?,
            StmtKind::Break => self.leave(Exit::Break, Graph::ONE),
            StmtKind::Continue => self.leave(Exit::Continue, Graph::ONE),
            StmtKind::Return(value) => {
                if let Some(value) = value {
                    let value = self.expr(value)?;
                    self.assign(Name::Result, &[], None, value)?;
                }
                self.leave(Exit::Return, Graph::ONE);
            }
            StmtKind::Push { param, value } => self.push(*param, value)?,
            other => unreachable!("a kernel has no {other:?}"),
        }
        Ok(())
    }

    /// Runs the first arm where the condition holds and the second elsewhere. Gives each one's result, unless no
    /// lane comes out of it.
    pub(super) fn branch<A, T>(
        &mut self,
        condition: Id,
        [then, otherwise]: [A; 2],
        run: impl Fn(&mut Self, A) -> Expanded<T>,
    ) -> Expanded<[Option<T>; 2]> {
        let (before, exits, span) =
            (self.frame.path.clone(), self.frame.exits.len(), self.builder.graph.span);
        let run_if = |this: &mut Self, condition: Id, arm: A| {
            this.frame.path.active = this.builder.graph.and(this.frame.path.active, condition);
            let result = if this.is_reached() { Some(run(this, arm)?) } else { None };
            this.builder.graph.span = span;
            Ok(result.filter(|_| this.is_reached()))
        };
        let (active, contrary) = (before.active, self.builder.graph.not(condition));
        let first = run_if(self, condition, then)?;
        let taken = std::mem::replace(&mut self.frame.path, before);
        let second = run_if(self, contrary, otherwise)?;
        self.join(condition, taken);
        if self.frame.exits.len() == exits {
            self.frame.path.active = active;
        }
        Ok([first, second])
    }

    /// The lanes here for which the condition holds jump ahead.
    pub(super) fn leave(&mut self, exit: Exit, condition: Id) {
        let (graph, path) = (&mut self.builder.graph, &mut self.frame.path);
        let (leaving, staying) = (graph.and(path.active, condition), graph.not(condition));
        if leaving != Graph::ZERO {
            self.frame.exits.push((exit, Path { active: leaving, bindings: path.bindings.clone() }));
        }
        path.active = graph.and(path.active, staying);
    }

    /// Runs `body` in a scope of its own, at the end of which the jumps of this kind land.
    pub(super) fn catching(&mut self, exit: Exit, body: impl FnOnce(&mut Self) -> Expanded) -> Expanded {
        let (active, earlier) = (self.frame.path.active, self.frame.exits.len());
        self.scoped(body)?;
        let caught: Vec<_> = self.frame.exits.extract_if(earlier.., |(kind, _)| *kind == exit).collect();
        caught.into_iter().rev().for_each(|(_, path)| self.join(path.active, path));
        if self.frame.exits.len() == earlier {
            self.frame.path.active = active;
        }
        Ok(())
    }

    /// Merges another path into this one. Among the lanes of both, the condition holds for just those of the other.
    pub(super) fn join(&mut self, condition: Id, other: Path) {
        let condition = match (other.active, self.is_reached()) {
            (Graph::ZERO, _) => return,
            (_, false) => Graph::ONE,
            _ => condition,
        };
        let path = &mut self.frame.path;
        path.active = self.builder.graph.or(other.active, path.active);
        for ((name, ours), (_, theirs)) in path.bindings.iter_mut().zip(&other.bindings) {
            if self.frame.survey.changes(*name) {
                *ours = self.builder.select(condition, theirs, ours);
            }
        }
    }
}

//! What a stretch of code may do, read from its text.

use flow_lang::{Block, Expr, ExprKind, Step, Stmt, StmtKind, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Name;

#[derive(Default)]
pub(super) struct Survey {
    pub assigned: FxHashSet<VarId>,
    /// How often each variable is read or assigned.
    pub mentions: FxHashMap<VarId, usize>,
    pub returns: bool,
    /// Whether it may break out of the loop around it.
    pub breaks: bool,
}

impl Survey {
    pub fn of<'a>(stmts: &[Stmt], exprs: impl IntoIterator<Item = &'a Expr>) -> Survey {
        let mut survey = Survey::default();
        survey.stmts(stmts);
        exprs.into_iter().for_each(|expr| survey.expr(expr));
        survey
    }

    pub fn changes(&self, name: Name) -> bool {
        match name {
            Name::Var(var) => self.assigned.contains(&var),
            Name::Result => self.returns,
        }
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            match &stmt.kind {
                StmtKind::Let { value, .. } => self.expr(value),
                StmtKind::Assign { place, value, .. } => {
                    self.assigned.insert(place.var);
                    *self.mentions.entry(place.var).or_default() += 1;
                    self.expr(value);
                    for step in &place.path {
                        if let Step::Index(index) = step {
                            self.expr(index);
                        }
                    }
                }
                StmtKind::If { condition, then, otherwise } => {
                    self.expr(condition);
                    self.stmts(then);
                    self.stmts(otherwise);
                }
                StmtKind::For { start, end, body, .. } => self.inner_loop(&[start, end], body),
                StmtKind::While { condition, body } => self.inner_loop(&[condition], body),
                StmtKind::Push { param, value } => {
                    self.assigned.insert(*param);
                    self.expr(value);
                }
                StmtKind::Break => self.breaks = true,
                StmtKind::Return(value) => {
                    self.returns = true;
                    value.iter().for_each(|value| self.expr(value));
                }
                _ => {}
            }
        }
    }

    fn inner_loop(&mut self, head: &[&Expr], body: &[Stmt]) {
        head.iter().for_each(|expr| self.expr(expr));
        let breaks = self.breaks;
        self.stmts(body);
        self.breaks = breaks;
    }

    fn block(&mut self, block: &Block) {
        self.stmts(&block.stmts);
        block.value.iter().for_each(|value| self.expr(value));
    }

    fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        match &expr.kind {
            Const(_) | Len(_) | Load(..) | Address(_) => {}
            Var(var) => *self.mentions.entry(*var).or_default() += 1,
            Field(a, _) | Repeat(a) | Unary(_, a) | Cast(a) | Transpose(a) => self.expr(a),
            Index(a, b) | Binary(_, a, b) | Dot(a, b) | Checked(a, b) => {
                [a, b].into_iter().for_each(|operand| self.expr(operand))
            }
            Array(operands) | Record(operands) | Call(_, operands) => {
                operands.iter().for_each(|operand| self.expr(operand))
            }
            If(condition, then, otherwise) => {
                self.expr(condition);
                self.block(then);
                self.block(otherwise);
            }
            Block(block) => self.block(block),
        }
    }
}

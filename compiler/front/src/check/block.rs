//! Blocks and `if`, as statements and as values.

use flow_lang::{Block, Diagnostic, Expr, ExprKind, Span, Stmt, StmtKind, Type, Value};
use itertools::Itertools;

use super::{Checked, Checker, all, literal::Hint};
use crate::syntax::ast::{self, ExprKind as Syntax};

impl<'a> Checker<'a> {
    pub fn statements(&mut self, block: &'a ast::Block) -> Checked<Vec<Stmt>> {
        self.scoped(|this| this.sequence(&block.stmts)).map(|stmts| self.with_late_types(stmts))
    }

    /// Gives each variable that got its type from a later assignment a zero of that type.
    fn with_late_types(&self, mut stmts: Vec<Stmt>) -> Vec<Stmt> {
        for stmt in &mut stmts {
            if let StmtKind::Let { var, value } = &mut stmt.kind
                && value.ty != self.body.vars[*var].ty
            {
                *value = Expr::constant(Value::zero(self.body.vars[*var].ty.clone()), value.span);
            }
        }
        stmts
    }

    fn sequence(&mut self, stmts: &'a [ast::Stmt]) -> Checked<Vec<Stmt>> {
        let mut checked = vec![];
        self.deeper(|this| all(stmts.iter().map(|stmt| this.statement(stmt, &mut checked))))?;
        Ok(checked)
    }

    /// In a generic routine, the branch that a constant condition rules out need not make sense at these sizes.
    fn decided(&self, condition: &Checked<Expr>) -> Option<bool> {
        let value = condition.as_ref().ok()?.as_constant().filter(|_| self.body.generic)?;
        Some(value.bits() != Some(0))
    }

    /// An `if` or block that gives no value.
    pub fn branching_statement(&mut self, expr: &'a ast::Expr) -> Checked<Vec<Stmt>> {
        let (condition, then, otherwise) = match &expr.kind {
            Syntax::If { condition, then, otherwise } => {
                (self.typed(condition, &Type::BOOL), &**then, otherwise.as_deref())
            }
            Syntax::Block(block) => return self.statements(block),
            _ => unreachable!("the parser makes branches of blocks and `if`s"),
        };
        let decided = self.decided(&condition);
        let mut branch = |expr: Option<_>| {
            expr.map_or(Ok(vec![]), |expr| self.deeper(|this| this.branching_statement(expr)))
        };
        if let Some(holds) = decided {
            return branch(if holds { Some(then) } else { otherwise });
        }
        let (then, otherwise) = (branch(Some(then)), branch(otherwise));
        let kind = StmtKind::If { condition: condition?, then: then?, otherwise: otherwise? };
        Ok(vec![Stmt { kind, span: expr.span }])
    }

    pub fn branching_value(&mut self, expr: &'a ast::Expr, hint: Hint) -> Checked<Expr> {
        let Block { stmts, value } = self.value_or_exit(expr, hint)?;
        let error = Diagnostic::error("missing-value", "this never gives a value")
            .label(expr.span, "every path leaves it");
        value.map_or_else(|| self.fail(error), |value| Ok(value.after(stmts)))
    }

    pub fn function_body(&mut self, block: &'a ast::Block, result: &Type) -> Checked<Block> {
        let Block { stmts, value } = self.value_block(block, result.leaf())?;
        let value = value.map(|value| self.require_type(*value, result)).transpose()?;
        Ok(Block { stmts, value: value.map(Box::new) })
    }

    /// An expression that gives a value on every path that does not leave it.
    fn value_or_exit(&mut self, expr: &'a ast::Expr, hint: Hint) -> Checked<Block> {
        match &expr.kind {
            Syntax::Block(block) => self.value_block(block, hint),
            Syntax::If { condition, then, otherwise } => {
                self.deeper(|this| this.value_if(condition, then, otherwise.as_deref(), hint, expr.span))
            }
            _ => Ok(Block { stmts: vec![], value: Some(self.expr(expr, hint)?.into()) }),
        }
    }

    fn value_block(&mut self, block: &'a ast::Block, hint: Hint) -> Checked<Block> {
        let (leading, last) = block.split();
        self.scoped(|this| {
            let stmts = this.sequence(leading);
            let last = last.map(|last| this.value_or_exit(last, hint)).transpose();
            let mut stmts = this.with_late_types(stmts?);
            match last? {
                Some(last) => {
                    stmts.extend(last.stmts);
                    Ok(Block { stmts, value: last.value })
                }
                None if this.leaves(&stmts) => Ok(Block { stmts, value: None }),
                None => this.fail(missing_value(block)),
            }
        })
    }

    fn value_if(
        &mut self,
        condition: &'a ast::Expr,
        then: &'a ast::Expr,
        otherwise: Option<&'a ast::Expr>,
        hint: Hint,
        span: Span,
    ) -> Checked<Block> {
        let condition = self.typed(condition, &Type::BOOL);
        let Some(otherwise) = otherwise else {
            let error = Diagnostic::error("missing-value", "an `if` that gives a value needs an `else`");
            return self.fail(error.label(span, "no value if the condition is false"));
        };
        if let Some(holds) = self.decided(&condition) {
            let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
            // Literals with no hint of their own still follow the other branch.
            if hint.is_some() || self.openness(taken) >= self.openness(other) {
                return self.value_or_exit(taken, hint);
            }
        }
        let branches = self.agreeing(&[then, otherwise], hint, |this, branch, hint| {
            let block = this.value_or_exit(branch, hint)?;
            let leaf = block.value.as_ref().and_then(|value| value.ty.leaf());
            Ok((block, leaf))
        });
        let ((then, mut otherwise), condition) =
            (branches?.into_iter().collect_tuple::<(_, _)>().expect("two branches"), condition?);
        let Some(ty) = then.value.as_ref().or(otherwise.value.as_ref()).map(|value| value.ty.clone()) else {
            let kind = StmtKind::If { condition, then: then.stmts, otherwise: otherwise.stmts };
            return Ok(Block { stmts: vec![Stmt { kind, span }], value: None });
        };
        otherwise.value =
            otherwise.value.map(|value| self.require_type(*value, &ty).map(Box::new)).transpose()?;
        let value = Expr { kind: ExprKind::If(condition.into(), then, otherwise), ty, span };
        Ok(Block { stmts: vec![], value: Some(value.into()) })
    }

    /// Whether control never reaches the end of these statements.
    fn leaves(&self, stmts: &[Stmt]) -> bool {
        stmts.iter().any(|stmt| match &stmt.kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => true,
            StmtKind::If { then, otherwise, .. } => self.leaves(then) && self.leaves(otherwise),
            StmtKind::While { .. } => self.body.endless.contains(&stmt.span),
            _ => false,
        })
    }
}

fn missing_value(block: &ast::Block) -> Diagnostic {
    let brace = Span { start: block.span.end - 1, ..block.span };
    Diagnostic::error("missing-value", "this block ends without a value")
        .label(brace, "expected a value before this")
}

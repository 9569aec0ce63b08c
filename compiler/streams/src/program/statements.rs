//! Statements: control flow and assignments here, and those on streams in their own files.

use std::mem;

use flow_lang::{BinaryOp, Expr, Step, Stmt, StmtKind, Type, VarId};

use super::arithmetic::{Operand, less};
use super::expressions::may_assign;
use super::{Generator, Result};
use crate::code::{Label, Word};

impl<'a> Generator<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Stmt]) -> Result<()> {
        self.scope(|this| this.open_statements(statements))
    }

    /// Frees the streams that are declared within, afterwards. One that a jump skips is freed on its next use.
    pub(super) fn scope<T>(&mut self, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = mem::take(&mut self.scope_streams);
        let result = compile(self)?;
        mem::replace(&mut self.scope_streams, outer).into_iter().for_each(|stream| self.clear(stream));
        Ok(result)
    }

    /// Statements whose scope goes on after them.
    pub(super) fn open_statements(&mut self, statements: &'a [Stmt]) -> Result<()> {
        statements.iter().try_for_each(|statement| {
            self.at(statement.span, |this| {
                let outer = mem::take(&mut this.statement_blocks);
                this.statement(statement)?;
                let blocks = mem::replace(&mut this.statement_blocks, outer);
                blocks.into_iter().for_each(|block| block.free(&mut this.b));
                Ok(())
            })
        })
    }

    fn statement(&mut self, statement: &'a Stmt) -> Result<()> {
        match &statement.kind {
            StmtKind::Let { var, value } => {
                let (operand, address) = (self.evaluate(value)?, self.address_of(*var));
                operand.write_variable(&mut self.b, address, &value.ty);
            }
            StmtKind::Assign { place, op, value } => {
                let indices_assign =
                    place.path.iter().any(|step| matches!(step, Step::Index(index) if may_assign(index)));
                let operand = self.evaluate_keeping(value, indices_assign)?;
                let address = self.address_of(place.var);
                let (address, ty) = self.part(address, &self.frame.vars[place.var].ty, &place.path)?;
                self.update(address, ty, *op, operand, value)?;
            }
            StmtKind::If { condition, then, otherwise } => {
                self.branch(condition, |this| this.statements(then), |this| this.statements(otherwise))?
            }
            StmtKind::For { counter, start, end, body } => self.for_loop(*counter, start, end, body)?,
            StmtKind::While { condition, body } => {
                let (top, done) = (self.b.label_here(), self.b.label());
                let condition = self.scalar(condition)?;
                self.b.jump_unless(condition, done);
                self.loop_body(body, [top, done])?;
                self.b.jump(top);
                self.b.place(done);
            }
            StmtKind::Continue | StmtKind::Break => {
                let &[next, done] = self.frame.loops.last().expect("the front end checks for a loop");
                self.b.jump(if matches!(statement.kind, StmtKind::Break) { done } else { next });
            }
            StmtKind::Return(value) => {
                if let (Some(value), Some(result)) = (value, self.frame.result.clone()) {
                    self.evaluate(value)?.write_variable(&mut self.b, result, &value.ty);
                }
                self.b.jump(self.frame.end);
            }
            StmtKind::Clear(stream) => self.clear(*stream),
            StmtKind::Fill { stream, value, count } => self.fill(*stream, value, count, statement.span)?,
            StmtKind::Copy { to, from } => self.copy(to, from)?,
            StmtKind::Store { view, index, path, op, value } => {
                self.store_record(view, index, path, *op, value)?
            }
            StmtKind::Call { kernel, args } => self.call_kernel(*kernel, args, statement.span)?,
            StmtKind::Push { .. } | StmtKind::Reduce { .. } => unreachable!("only kernels push and reduce"),
        }
        Ok(())
    }

    pub(super) fn branch(
        &mut self,
        condition: &'a Expr,
        then: impl FnOnce(&mut Self) -> Result<()>,
        otherwise: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (condition, other, end) = (self.scalar(condition)?, self.b.label(), self.b.label());
        self.b.jump_unless(condition, other);
        then(self)?;
        self.b.jump(end);
        self.b.place(other);
        otherwise(self)?;
        self.b.place(end);
        Ok(())
    }

    fn for_loop(&mut self, counter: VarId, start: &'a Expr, end: &'a Expr, body: &'a [Stmt]) -> Result<()> {
        let (first, signed) = (self.scalar(start)?, start.ty.leaf().is_some_and(|scalar| scalar.is_signed()));
        let index = self.b.variable(first);
        let end = self.scalar(end)?;
        let end = self.b.keep(end);
        self.frame.addresses.insert(counter, index.address());
        let (top, next, done) = (self.b.label_here(), self.b.label(), self.b.label());
        self.b.jump_unless(less(signed, &index.into(), &end), done);
        self.loop_body(body, [next, done])?;
        self.b.place(next);
        self.b.set(index, index + 1);
        self.b.jump(top);
        self.b.place(done);
        Ok(())
    }

    fn loop_body(&mut self, body: &'a [Stmt], exits: [Label; 2]) -> Result<()> {
        self.frame.loops.push(exits);
        self.statements(body)?;
        self.frame.loops.pop();
        Ok(())
    }

    /// The address and type of the part at the end of `path`, in a value at `address`.
    pub(super) fn part(&mut self, address: Word, ty: &'a Type, path: &'a [Step]) -> Result<(Word, &'a Type)> {
        let (address, ty) = path.iter().try_fold((address, ty), |(address, ty), step| match step {
            Step::Field(field) => Ok(Self::field(address, ty, *field)),
            Step::Index(index) => self.element(address, ty, index),
        })?;
        Ok((self.b.reuse(address), ty))
    }

    /// `=` or `op=` on the `ty` at `address`, with the `value` of `source`.
    pub(super) fn update(
        &mut self,
        address: Word,
        ty: &Type,
        op: Option<BinaryOp>,
        mut value: Operand,
        source: &Expr,
    ) -> Result<()> {
        if let Some(op) = op {
            let old = Operand::read(&mut self.b, address.clone(), ty);
            value = self.binary(op, [(old, ty), (value, &source.ty)], ty, source.span)?;
        }
        value.write(&mut self.b, address, ty);
        Ok(())
    }
}

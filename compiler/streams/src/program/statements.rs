//! Statements: control flow and assignments here, and those on streams in their own files.

use std::mem;

use flow_lang::{BinaryOp, Expr, Part, Step, Stmt, StmtKind, Type, VarId};

use super::arithmetic::{Operand, less};
use super::expressions::may_assign;
use super::{Generator, Result};
use crate::code::{Label, Word};
use crate::plan::Chain;

/// How far a chain looks beyond the last call with which it fits.
const MOST_MISFITS: usize = 6;
/// A shorter leaf takes the next statement too, since each costs a stub and, as an overlay, a fetch.
const LEAST_LEAF_WORDS: usize = 100;

/// Whether control always goes from its start to its end, with no other statement between.
fn is_straight(statement: &Stmt) -> bool {
    use StmtKind::*;
    !matches!(statement.kind, If { .. } | For { .. } | While { .. } | Return(_) | Break | Continue)
        && !Part::Stmt(statement).has_statements()
}

fn is_on_streams(statement: &Stmt) -> bool {
    Part::Stmt(statement).streams().next().is_some()
        || matches!(statement.kind, StmtKind::Fill { .. } | StmtKind::Call { .. } | StmtKind::Resize { .. })
}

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

    /// Statements whose scope goes on after them. Runs of straight ones that use streams become leaves.
    pub(super) fn open_statements(&mut self, statements: &'a [Stmt]) -> Result<()> {
        for mut run in statements.chunk_by(|a, b| is_straight(a) && is_straight(b)) {
            let is_leafy = is_straight(&run[0]) && self.frame.result.is_none();
            while is_leafy && run.iter().any(is_on_streams) {
                let outer = self.b.begin_leaf();
                while !run.is_empty() && self.b.words_so_far() < LEAST_LEAF_WORDS {
                    self.next_statement(&mut run)?;
                }
                self.b.end_leaf(outer, self.frame.loops.len());
            }
            while !run.is_empty() {
                self.next_statement(&mut run)?;
            }
        }
        Ok(())
    }

    /// Takes one statement, or a chain of calls, from the front.
    fn next_statement(&mut self, statements: &mut &'a [Stmt]) -> Result<()> {
        let first = statements.split_off_first().expect("a statement");
        let StmtKind::Call { kernel, args } = &first.kind else {
            return self.whole_statement(first, |this| this.statement(first));
        };
        let (chain, taken) =
            self.longest_chain(Chain::new(&self.context, *kernel, args, first.span), statements);
        let taken = statements.split_off(..taken).expect("the chain took them");
        for declaration in taken.iter().filter(|it| !matches!(it.kind, StmtKind::Call { .. })) {
            self.whole_statement(declaration, |this| this.statement(declaration))?;
        }
        self.whole_statement(first, |this| this.run_chain(&chain))
    }

    /// Also gives how many of the statements it takes. A chain that does not fit may fit once it is longer, and has
    /// less to store.
    fn longest_chain(&self, first: Chain<'a>, statements: &'a [Stmt]) -> (Chain<'a>, usize) {
        let (mut best, (mut chain, mut taken)) = ((first.clone(), 0), (first, 0));
        while chain.links.len() < best.0.links.len() + MOST_MISFITS
            && let Some((longer, between)) = self.lengthened(&chain, &statements[taken..])
        {
            (chain, taken) = (longer, taken + between + 1);
            if chain.plan(&self.context).is_ok_and(|planned| planned.plan.second_set.is_some()) {
                best = (chain.clone(), taken);
            }
        }
        best
    }

    /// The chain with the next call, and the number of declarations before that call, which can go before the chain.
    fn lengthened(&self, chain: &Chain<'a>, statements: &'a [Stmt]) -> Option<(Chain<'a>, usize)> {
        let can_go_first = |statement: &&Stmt| match &statement.kind {
            StmtKind::Clear(stream) => !chain.touches(*stream),
            StmtKind::Let { value, .. } => value.as_constant().is_some(),
            _ => false,
        };
        let between = statements.iter().take_while(can_go_first).count();
        let Stmt { kind: StmtKind::Call { kernel, args }, span } = statements.get(between)? else {
            return None;
        };
        Some((chain.joined(&self.context, *kernel, args, *span)?, between))
    }

    /// Frees the blocks that it takes for itself, afterwards.
    fn whole_statement(
        &mut self,
        statement: &Stmt,
        compile: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.at(statement.span, |this| {
            let outer = mem::take(&mut this.statement_blocks);
            compile(this)?;
            mem::take(&mut this.statement_copies).iter().for_each(|copy| copy.run(&mut this.b));
            mem::replace(&mut this.statement_blocks, outer)
                .into_iter()
                .for_each(|block| block.free(&mut this.b));
            Ok(())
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
                self.update(address, ty, *op, operand, value);
            }
            StmtKind::If { condition, then, otherwise } => {
                self.branch(condition, |this| this.statements(then), |this| this.statements(otherwise))?
            }
            StmtKind::For { counter, start, end, body, .. } => self.for_loop(*counter, start, end, body)?,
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
            StmtKind::Resize { stream, count } => {
                let count = self.kept_scalar(count)?;
                self.resize(*stream, &count, statement.span);
            }
            StmtKind::RequireLength { view, count } => {
                let (selection, count) = (self.select(view)?, self.kept_scalar(count)?);
                self.require_length(&selection, &count);
            }
            StmtKind::Call { .. } | StmtKind::Push { .. } => {
                unreachable!("calls go in chains, and only kernels push")
            }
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
    ) {
        if let Some(op) = op {
            let old = Operand::read(&mut self.b, address.clone(), ty);
            value = self.binary(op, [(old, ty), (value, &source.ty)], ty);
        }
        value.write(&mut self.b, address, ty);
    }
}

//! Expressions. A scalar comes out settled; anything else may still stand for work to be done.

use std::rc::Rc;

use flow_lang::{Expr, ExprKind, Type};
use flow_machine::Op;

use super::survey::Survey;
use super::{Expanded, Expander, Name};
use crate::Cause;
use crate::build::{Data, Form, Operation};
use crate::graph::{Graph, Id};

impl Expander<'_, '_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Expanded<Data> {
        self.step(expr.span)?;
        let data = self.deferred(expr)?;
        self.builder.graph.span = expr.span;
        Ok(if expr.ty.as_scalar().is_some() { self.builder.settle(&data) } else { data })
    }

    fn deferred(&mut self, expr: &Expr) -> Expanded<Data> {
        let ty = &expr.ty;
        Ok(match &expr.kind {
            ExprKind::Const(value) if ty.as_scalar().is_some() => self.builder.constant(value),
            ExprKind::Const(value) => {
                let known = self.constants.entry((value.bytes.as_ptr(), ty.clone()));
                known.or_insert_with(|| self.builder.constant(value)).clone()
            }
            ExprKind::Var(var) => self.lookup(Name::Var(*var)).clone(),
            ExprKind::Field(record, number) => {
                let record = self.expr(record)?;
                self.builder.nth(&record, *number)
            }
            ExprKind::Index(array, index) => self.element(array, index)?,
            ExprKind::Array(parts) | ExprKind::Record(parts) => Data::parts(ty, self.operands(parts)?),
            ExprKind::Repeat(element) => Data::new(ty, Form::Repeat(Rc::new(self.expr(element)?))),
            ExprKind::Transpose(rows) => Data::new(ty, Form::Transposed(Rc::new(self.expr(rows)?))),
            ExprKind::Unary(op, a) => self.operation(expr, Operation::Unary(*op), [&**a])?,
            ExprKind::Binary(op, a, b) => self.operation(expr, Operation::Binary(*op), [&**a, &**b])?,
            ExprKind::Cast(a) => self.operation(expr, Operation::Cast, [&**a])?,
            ExprKind::Dot(a, b) => {
                let factors = self.operands([&**a, &**b])?;
                self.builder.graph.span = expr.span;
                self.builder.dot(&factors[0], &factors[1], ty.as_scalar().expect("a sum"))
            }
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.expr(condition)?.word();
                match self.branch(condition, [then, otherwise], |this, block| this.block(block, ty))? {
                    [Some(a), Some(b)] => self.builder.map(ty, Operation::Select(condition), vec![a, b]),
                    [a, b] => a.or(b).unwrap_or_else(|| Data::zero(ty)),
                }
            }
            ExprKind::Block(block) => self.block(block, ty)?,
            ExprKind::Call(function, arguments) => {
                let arguments = self.operands(arguments)?;
                let (outer, home) = (self.builder.graph.caller, self.program.functions[*function].span.file);
                self.builder.graph.caller = outer.or(Some(expr.span).filter(|call| call.file != home));
                let result = self.call(*function, arguments);
                self.builder.graph.caller = outer;
                result?
            }
            ExprKind::Checked(index, len) => {
                let len = self.expr(len)?.word();
                Data::new(&Type::I32, Form::Word(self.index_below(index, len, Cause::StreamIndexOutOfRange)?))
            }
            ExprKind::Len(_) | ExprKind::Load(..) | ExprKind::Address(_) => {
                unreachable!("a kernel has no streams")
            }
        })
    }

    fn operation<const N: usize>(
        &mut self,
        expr: &Expr,
        operation: Operation,
        operands: [&Expr; N],
    ) -> Expanded<Data> {
        let operands = self.operands(operands)?;
        self.builder.graph.span = expr.span;
        Ok(self.builder.map(&expr.ty, operation, operands))
    }

    fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Expanded<Vec<Data>> {
        let exprs: Vec<_> = exprs.into_iter().collect();
        (0..exprs.len()).map(|first| self.operand(exprs[first], exprs[first + 1..].iter().copied())).collect()
    }

    /// A value that holds even if the operands evaluated after it assign to what it reads.
    pub(super) fn operand<'e>(
        &mut self,
        expr: &Expr,
        later: impl IntoIterator<Item = &'e Expr>,
    ) -> Expanded<Data> {
        let data = self.expr(expr)?;
        let at_risk = data.reads(&self.frame.objects) && !Survey::of(&[], later).assigned.is_empty();
        Ok(if at_risk { self.builder.snapshot(&data) } else { data })
    }

    fn element(&mut self, array: &Expr, index: &Expr) -> Expanded<Data> {
        let mut data = self.operand(array, [index])?;
        let index = self.index(index, array.ty.as_array().expect("an array").1)?;
        if self.builder.graph.as_constant(index).is_none() && !data.is_indexable() {
            // A variable is better stored once, where it is made, than at each use.
            if let Some(name) = root(array).filter(|&name| !self.lookup(name).is_indexable()) {
                self.move_to_memory(name)?;
            }
            data = self.builder.indexable(&data);
        }
        Ok(self.builder.part(&data, index))
    }

    /// An index that is below `len` in every lane. A lane that is here with any other faults.
    pub(super) fn index(&mut self, index: &Expr, len: usize) -> Expanded<Id> {
        let limit = self.builder.graph.constant(len as u32);
        self.index_below(index, limit, Cause::IndexOutOfRange { len })
    }

    fn index_below(&mut self, index: &Expr, len: Id, cause: Cause) -> Expanded<Id> {
        let (words, guard) = (self.expr(index)?.words(), self.guard());
        let graph = &mut self.builder.graph;
        let high = words.get(1).map_or(Graph::ZERO, |&(high, _)| high);
        let (short, below) =
            (graph.binary(Op::Eq, high, Graph::ZERO), graph.binary(Op::Ltu, words[0].0, len));
        let in_range = graph.and(short, below);
        let last = graph.add_constant(len, -1);
        let (outside, held) = (graph.not(in_range), graph.binary(Op::Minu, words[0].0, last));
        let faulty = graph.and(guard, outside);
        self.builder.trap(faulty, index.span, cause);
        Ok(held)
    }
}

/// The variable of which an expression is a part.
fn root(expr: &Expr) -> Option<Name> {
    match &expr.kind {
        ExprKind::Var(var) => Some(Name::Var(*var)),
        ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Transpose(whole) => root(whole),
        _ => None,
    }
}

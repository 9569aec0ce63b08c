//! Declarations, loops and jumps.

use std::mem;

use flow_lang::{BinaryOp, Diagnostic, Expr, ExprKind, Place, Span, Stmt, StmtKind, Type, Value, VarId};

use super::{
    Checked, Checker, Failed,
    scope::{Access, Binding},
};
use crate::syntax::ast::{self, ExprKind as Syntax, Name, RoutineKind, StmtKind as Statement};

impl<'a> Checker<'a> {
    /// Appends what `stmt` becomes to `out`.
    pub fn statement(&mut self, stmt: &'a ast::Stmt, out: &mut Vec<Stmt>) -> Checked<()> {
        let span = stmt.span;
        let kind = match &stmt.kind {
            Statement::Let { mutable, name, ty, value } => {
                let is_stream = ty.as_ref().map_or_else(
                    || value.as_ref().is_some_and(|value| self.is_view(value)),
                    |ty| ty.as_stream().is_some(),
                );
                if is_stream && self.body.kind == Some(RoutineKind::Program) {
                    return self.let_stream(
                        name,
                        ty.as_ref().and_then(ast::Type::as_stream),
                        value.as_ref(),
                        span,
                        out,
                    );
                }
                self.let_value(*mutable, name, ty.as_ref(), value.as_ref())?
            }
            Statement::LetTuple { names, value } => return self.let_tuple(names, value, out),
            Statement::Const { name, ty, value } => {
                let value = self.annotated_constant(ty, value);
                self.body.scope.bind(&name.text, value.clone().map_or(Binding::Failed, Binding::Const));
                return value.map(drop);
            }
            Statement::Assign { target, op, value } => self.assign(target, *op, value, out)?,
            Statement::For { counter, start, end, inclusive, unroll, body } => {
                let unroll =
                    unroll.as_ref().map(|count| self.length(count)).transpose()?.map(|count| count as u32);
                let bounds = self.bounds(start, end);
                return self.returning_through(span, out, |this, out| {
                    let mut kind = this.for_loop(counter, bounds, *inclusive, body, span, out)?;
                    if let StmtKind::For { unroll: hint, .. } = &mut kind {
                        *hint = unroll;
                    }
                    Ok(kind)
                });
            }
            Statement::While { condition, body } => {
                return self
                    .returning_through(span, out, |this, _| this.while_loop(condition.as_ref(), body, span));
            }
            Statement::Break | Statement::Continue => {
                self.jump(matches!(stmt.kind, Statement::Break), span)?
            }
            Statement::Return(value) => self.return_statement(value.as_ref(), span, out)?,
            Statement::Expr { expr, .. } => return self.effect(expr, out),
        };
        out.push(Stmt { kind, span });
        Ok(())
    }

    /// An expression that stands as a statement.
    fn effect(&mut self, expr: &'a ast::Expr, out: &mut Vec<Stmt>) -> Checked<()> {
        let span = expr.span;
        if let Syntax::Call(call) = &expr.kind
            && let Some((item, routine)) =
                self.routine(call).filter(|(_, routine)| routine.kind != RoutineKind::Function)
        {
            return self.call_statement(item, routine, call, span, out);
        }
        match &expr.kind {
            Syntax::If { .. } | Syntax::Block(_) => out.extend(self.branching_statement(expr)?),
            Syntax::Method(receiver, call) if call.name.text == "push" => {
                out.push(Stmt { kind: self.push(receiver, call, span)?, span });
            }
            _ => {
                self.expr(expr, None)?;
                let error = Diagnostic::error("unused-value", "this value is not used").label(span, "");
                let help = match self.body.kind {
                    Some(RoutineKind::Function) => {
                        "assign it, return it, or end the function with it and no semicolon"
                    }
                    _ => "assign it to a variable or an `out` parameter",
                };
                return self.fail(error.help(help));
            }
        }
        Ok(())
    }

    fn let_value(
        &mut self,
        mutable: bool,
        name: &'a Name,
        ty: Option<&'a ast::Type>,
        value: Option<&'a ast::Expr>,
    ) -> Checked<StmtKind> {
        let access = if mutable || value.is_none() { Access::Mutable } else { Access::Let };
        let ty = ty.map(|ty| self.ty(ty));
        let value = match (ty.clone(), value) {
            (Some(ty), Some(value)) => ty.and_then(|ty| self.typed(value, &ty)),
            (Some(ty), None) => ty.map(|ty| Expr::constant(Value::zero(ty), name.span)),
            (None, Some(value)) => self.expr(value, None),
            (None, None) => {
                let var = self.new_var(&name.text, Type::I32, name.span);
                self.body.scope.bind(&name.text, Binding::Pending(var));
                return Ok(StmtKind::Let { var, value: Expr::constant(Value::zero(Type::I32), name.span) });
            }
        };
        let ty = ty.unwrap_or_else(|| value.as_ref().map(|value| value.ty.clone()).map_err(|_| Failed));
        Ok(StmtKind::Let { var: self.declare(name, ty, access)?, value: value? })
    }

    fn bounds(&mut self, start: &'a ast::Expr, end: &'a ast::Expr) -> Checked<(Expr, Expr)> {
        let (start, end) = self.operand_pair(start, end, None)?;
        let start = self.require_integer(start)?;
        let end = self.require_type(end, &start.ty)?;
        Ok((start, end))
    }

    /// Gives the body, and whether it holds a `break`.
    fn loop_body(&mut self, body: &'a ast::Block) -> Checked<(Vec<Stmt>, bool)> {
        let outer = self.body.innermost_loop.replace(false);
        let body = self.statements(body);
        let breaks = mem::replace(&mut self.body.innermost_loop, outer) == Some(true);
        Ok((body?, breaks))
    }

    fn while_loop(
        &mut self,
        condition: Option<&'a ast::Expr>,
        body: &'a ast::Block,
        span: Span,
    ) -> Checked<StmtKind> {
        let outer = self.body.innermost_loop.take();
        let head = Span { end: body.span.start, ..span };
        let condition =
            condition.map_or(Ok(Expr::boolean(true, head)), |condition| self.typed(condition, &Type::BOOL));
        self.body.innermost_loop = outer;
        let ((body, breaks), condition) = (self.loop_body(body)?, condition?);
        if !breaks && condition.as_constant().and_then(Value::bits) == Some(1) {
            self.body.endless.push(span);
        }
        Ok(StmtKind::While { condition, body })
    }

    fn for_loop(
        &mut self,
        name: &'a Name,
        bounds: Checked<(Expr, Expr)>,
        inclusive: bool,
        body: &'a ast::Block,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<StmtKind> {
        let known = |bound: &Expr| bound.as_constant().and_then(Value::as_integer);
        let (ty, values) = match &bounds {
            Ok((start, end)) => (Ok(start.ty.clone()), known(start).zip(known(end))),
            Err(_) => (Err(Failed), None),
        };
        let access = Access::Counter(values.map(|(start, end)| start..end + i128::from(inclusive)));
        let (counter, body) = self.scoped(|this| (this.declare(name, ty, access), this.loop_body(body)));
        let (counter, (body, _), (start, mut end)) = (counter?, body?, bounds?);
        if inclusive {
            let scalar = start.ty.as_scalar().expect("an integer");
            let Some(last) = known(&end).filter(|&last| last < scalar.bounds().1) else {
                return self.inclusive_loop(counter, start, end, body, span, out);
            };
            end = Expr::constant(Value::from_bits(scalar, (last + 1) as u64), end.span);
        }
        Ok(StmtKind::For { counter, start, end, body, unroll: None })
    }

    /// Counts up to an `end` that may be the greatest value of its type.
    fn inclusive_loop(
        &mut self,
        counter: VarId,
        start: Expr,
        end: Expr,
        body: Vec<Stmt>,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<StmtKind> {
        let one = Expr::constant(Value::from_bits(start.ty.as_scalar().expect("an integer"), 1), span);
        let next = self.new_var("next", start.ty.clone(), span);
        let more = self.new_var("more", Type::BOOL, span);
        out.push(Stmt { kind: StmtKind::Let { var: next, value: start }, span });
        let end = self.hoist("last", end, out);
        let compared = |op, this: &mut Self| this.combine(op, this.variable(next, span), end.clone(), span);
        out.push(Stmt { kind: StmtKind::Let { var: more, value: compared(BinaryOp::Le, self)? }, span });
        let advance = [
            Stmt { kind: StmtKind::Let { var: counter, value: self.variable(next, span) }, span },
            set(more, None, compared(BinaryOp::Ne, self)?),
            set(next, Some(BinaryOp::Add), one),
        ];
        let condition = Expr { kind: ExprKind::Var(more), ty: Type::BOOL, span };
        Ok(StmtKind::While { condition, body: advance.into_iter().chain(body).collect() })
    }

    fn jump(&mut self, is_break: bool, span: Span) -> Checked<StmtKind> {
        let Some(breaks) = &mut self.body.innermost_loop else {
            let message = format!("`{}` outside a loop", if is_break { "break" } else { "continue" });
            let error = Diagnostic::error("misplaced", message).label(span, "");
            let in_kernel = self.body.kind == Some(RoutineKind::Kernel);
            return self.fail(if in_kernel {
                error.help("`return` goes on to the next record")
            } else {
                error
            });
        };
        *breaks |= is_break;
        Ok(if is_break { StmtKind::Break } else { StmtKind::Continue })
    }

    fn return_statement(
        &mut self,
        value: Option<&'a ast::Expr>,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Checked<StmtKind> {
        let message = match (self.body.kind, self.body.result.clone(), value) {
            (None, ..) => "`return` within a constant".to_owned(),
            (_, Some(ty), Some(value)) => return Ok(StmtKind::Return(Some(self.typed(value, &ty)?))),
            (_, None, None) => return Ok(self.leave_routine(span, out)),
            (_, Some(ty), None) => format!("this function must return a `{ty}`"),
            (Some(kind), None, Some(_)) => {
                format!("a {kind} returns no value; it writes its `out` parameters")
            }
        };
        self.fail(Diagnostic::error("misplaced", message).label(span, ""))
    }
}

/// Assigns to the whole of a variable that has the type of `value`.
pub fn set(var: VarId, op: Option<BinaryOp>, value: Expr) -> Stmt {
    let span = value.span;
    let place = Place { var, path: vec![], ty: value.ty.clone(), span };
    Stmt { kind: StmtKind::Assign { place, op, value }, span }
}

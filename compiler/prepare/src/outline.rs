//! The controller computes with integers of up to 32 bits. Other arithmetic in a program becomes kernels of one record.

use std::mem;

use flow_lang::{BinaryOp, Expr, ExprKind, FunctionId, Part, PartMut, Stmt, StmtKind, Type, VarId};
use oxc_index::IndexVec;

use crate::Preparer;
use crate::draft::Draft;
use crate::writer::Writes;

struct Outliner<'p, 'a> {
    preparer: &'p mut Preparer<'a>,
    /// Whether each function needs the lanes.
    functions: IndexVec<FunctionId, bool>,
}

pub fn run(preparer: &mut Preparer, body: &mut Vec<Stmt>) {
    let source = preparer.source;
    let mut outliner = Outliner { preparer, functions: IndexVec::new() };
    for function in &source.functions {
        let parts = [Part::Stmts(&function.body.stmts)]
            .into_iter()
            .chain(function.body.value.as_deref().map(Part::Expr));
        let needs_lanes = parts.flat_map(Part::descendants).any(|part| outliner.needs_lanes(part));
        outliner.functions.push(needs_lanes);
    }
    outliner.part(PartMut::Stmts(body));
}

fn is_wide(ty: &Type) -> bool {
    ty.leaf().is_some_and(|scalar| scalar.is_float() || scalar.size() == 8)
}

fn computes(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Unary(..) | Binary(..) | Cast(_) | Dot(..) | Call(..))
}

impl Outliner<'_, '_> {
    fn needs_lanes(&self, part: Part) -> bool {
        match part {
            Part::Expr(Expr { kind: ExprKind::Call(function, _), .. }) => self.functions[*function],
            Part::Expr(expr) if computes(expr) => {
                let mut parts = part.children().into_iter().chain([part]);
                parts.any(|part| matches!(part, Part::Expr(operand) if is_wide(&operand.ty)))
            }
            Part::Stmt(stmt) => match &stmt.kind {
                StmtKind::Assign { place, op: Some(_), value } => is_wide(&place.ty) || is_wide(&value.ty),
                StmtKind::Store { view, path, op: Some(_), value, .. } => {
                    is_wide(&value.ty)
                        || is_wide(&path.iter().fold(view.record_at(0), |whole, step| whole.step(step)).ty)
                }
                StmtKind::For { start, .. } => is_wide(&start.ty),
                _ => false,
            },
            _ => false,
        }
    }

    fn part(&mut self, part: PartMut) {
        match part {
            PartMut::Stmts(stmts) => {
                for stmt in mem::take(stmts) {
                    match self.needs_lanes(Part::Stmt(&stmt)) {
                        true => stmts.extend(self.preparer.nest(|preparer| spell_out(preparer, stmt))),
                        false => stmts.push(stmt),
                    }
                }
                stmts.iter_mut().for_each(|stmt| self.part(PartMut::Stmt(stmt)));
            }
            PartMut::Expr(expr) if self.needs_lanes(Part::Expr(expr)) => *expr = self.outline(expr.clone()),
            other => other.children().into_iter().for_each(|part| self.part(part)),
        }
    }

    fn outline(&mut self, mut expr: Expr) -> Expr {
        let (source, span) = (self.preparer.source, expr.span);
        let mut draft =
            Draft::helper(&source.main.name, &format!("line {}", source.sources.locate(span).line), span);
        let mut operands = vec![];
        self.take_operands(&mut draft, &mut expr, &mut operands);
        // One parameter for them all spares the sequencer's registers.
        let (variables, operands): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
        if !operands.is_empty() {
            let all = draft.import(Expr::tuple(operands, span));
            for (number, var) in variables.into_iter().enumerate() {
                draft.emit(StmtKind::Let { var, value: all.field(number) });
            }
        }
        self.preparer.block(|preparer| {
            preparer.writer.span = span;
            let (_, result) = preparer.stream("result", expr.ty.clone());
            draft.number(Expr::int(1, span));
            let output = draft.output(&result);
            draft.assign(&output, None, expr);
            preparer.finish(draft);
            result.record_at(0)
        })
    }

    /// Leaves the arithmetic to the kernel, with a variable for each operand that the controller gives it.
    fn take_operands(&mut self, draft: &mut Draft, expr: &mut Expr, operands: &mut Vec<(VarId, Expr)>) {
        if computes(expr) {
            for part in PartMut::Expr(expr).children() {
                let PartMut::Expr(operand) = part else { unreachable!("arithmetic has only operands") };
                self.take_operands(draft, operand, operands);
            }
        } else if expr.as_constant().is_none() {
            self.part(PartMut::Expr(expr));
            let var = draft.declare("operand", expr.ty.clone());
            operands.push((var, mem::replace(expr, draft.named(var))));
        }
    }
}

/// Writes a statement that computes by itself as ones whose expressions do.
fn spell_out(preparer: &mut Preparer, stmt: Stmt) {
    preparer.writer.span = stmt.span;
    match stmt.kind {
        StmtKind::Assign { mut place, op: Some(op), value } => {
            let value = if place.path.is_empty() && !Part::Expr(&value).has_statements() {
                value
            } else {
                preparer.keep(value)
            };
            preparer.settle_path(&mut place.path);
            let target = preparer.place(&place);
            preparer.assign(&target, None, target.binary(op, value));
        }
        StmtKind::Store { mut view, index, mut path, op: Some(op), value } => {
            let value = preparer.keep(value);
            preparer.settle(PartMut::View(&mut view));
            let index = preparer.keep(index);
            preparer.settle_path(&mut path);
            let old = path.iter().fold(view.record_at(&index), |whole, step| whole.step(step));
            let value = preparer.keep(old.binary(op, value));
            preparer.emit(StmtKind::Store { view, index, path, op: None, value });
        }
        StmtKind::For { counter, start, end, body, .. } => {
            let (next, end) = (preparer.variable("next", start), preparer.keep(end));
            preparer.repeat_while(next.less(end), |preparer| {
                preparer.emit(StmtKind::Let { var: counter, value: next.clone() });
                preparer.assign(&next, None, next.binary(BinaryOp::Add, 1));
                preparer.writer.stmts.extend(body);
            });
        }
        other => unreachable!("{other:?} computes nothing"),
    }
}

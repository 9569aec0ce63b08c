//! Turns statements into code.

use flow_lang::{BinaryOp, Expr, Place, Span, Step, Stmt, StmtKind, Type, VarId};

use crate::{
    arithmetic::number,
    builder::{Builder, Home, get, read},
    expr::{leaf, select},
    state::{Action, Address, Operand, Outcome, State, Stop, Word, code, sequence},
};

impl Builder<'_> {
    pub fn statements(&mut self, stmts: &[Stmt]) -> Action {
        sequence(stmts.iter().map(|stmt| self.statement(stmt)).collect())
    }

    pub fn statement(&mut self, stmt: &Stmt) -> Action {
        self.statements += 1;
        self.cost += 1;
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Let { var, value } => self.evaluate_into(self.frame[*var], value),
            StmtKind::Assign { place, op, value } => self.assign(place, *op, value),
            StmtKind::If { condition, then, otherwise } => {
                branch(self.word(condition), self.statements(then), self.statements(otherwise))
            }
            StmtKind::For { counter, start, end, body, .. } => {
                self.for_loop(*counter, start, end, body, span)
            }
            StmtKind::While { condition, body } => {
                let ((test, body), cost) = self.metered(|this| (this.word(condition), this.statements(body)));
                let span = condition.span;
                code(move |state| {
                    while test.get(state)? != 0 && iterate(&body, state, cost, span)? {}
                    Ok(())
                })
            }
            StmtKind::Break => code(|_| Err(Stop::Break)),
            StmtKind::Continue => code(|_| Err(Stop::Continue)),
            StmtKind::Return(None) => code(|_| Err(Stop::Return)),
            StmtKind::Return(Some(value)) => {
                let set = self.evaluate_into(self.result.expect("a function's result"), value);
                code(move |state| set(state).and(Err(Stop::Return)))
            }
            StmtKind::Push { param, value } => self.push(*param, value, span),
            StmtKind::Clear(stream) => crate::streams::clear(*stream),
            StmtKind::Fill { stream, value, count } => self.fill(*stream, value, count),
            StmtKind::Copy { to, from } => self.copy(to, from),
            StmtKind::Store { view, index, path, op, value } => self.store(view, index, path, *op, value),
            StmtKind::Call { kernel, args } => self.call_kernel(*kernel, args, span),
            StmtKind::Resize { .. } | StmtKind::RequireLength { .. } => unreachable!("{}", crate::UNPREPARED),
        }
    }

    pub fn evaluate_into(&mut self, home: Home, expr: &Expr) -> Action {
        let value = self.operand(expr);
        self.set(home, &expr.ty, value)
    }

    /// Code that evaluates `expr` into memory of its own, and where that is.
    pub fn stage(&mut self, expr: &Expr) -> (Action, usize) {
        let at = self.allocate(expr.ty.size());
        (self.evaluate_into(Home::Memory(at), expr), at)
    }

    pub fn place(&mut self, place: &Place) -> Address {
        let Home::Memory(at) = self.frame[place.var] else { unreachable!("a register has no parts") };
        self.part(at, &self.vars[place.var].ty, &place.path).0
    }

    /// The address and type of a part of the value at `at`.
    pub fn part<'t>(&mut self, at: usize, mut ty: &'t Type, path: &[Step]) -> (Address, &'t Type) {
        let mut address = Address::fixed(at);
        for step in path {
            ty = match step {
                Step::Index(index) => select(&mut address, ty, self.word(index), index),
                Step::Field(field) => {
                    let field = &ty.as_record().expect("a record").fields[*field];
                    address.offset += field.offset;
                    &field.ty
                }
            };
        }
        (address, ty)
    }

    fn assign(&mut self, place: &Place, op: Option<BinaryOp>, expr: &Expr) -> Action {
        let (ty, home, before) = (&place.ty, self.frame[place.var], self.statements);
        let mut value = self.operand(expr);
        let (pure_value, before) = (self.statements == before, self.statements);
        let target = (!place.path.is_empty()).then(|| self.place(place));
        let pure_target = self.statements == before;
        match (target, op) {
            (None, None) => self.set(home, ty, value),
            (None, Some(op)) if pure_value => {
                let updated = self.binary(op, (get(home, ty), ty), (value, &expr.ty));
                self.set(home, ty, updated)
            }
            (Some(target), None) => {
                if !pure_target {
                    value = self.snapshot(ty, value);
                }
                self.write(target, ty, value)
            }
            (target, Some(op)) => {
                let waiting = self.home(&expr.ty);
                let evaluate = self.set(waiting, &expr.ty, value);
                let value = (get(waiting, &expr.ty), &expr.ty);
                let update = match target {
                    Some(target) => self.update(target, ty, op, value),
                    None => {
                        let updated = self.binary(op, (get(home, ty), ty), value);
                        self.set(home, ty, updated)
                    }
                };
                sequence(vec![evaluate, update])
            }
        }
    }

    /// `target = target op value`, evaluating the target's indices once.
    pub fn update(&mut self, target: Address, ty: &Type, op: BinaryOp, value: (Operand, &Type)) -> Action {
        let pointer = self.register();
        let updated = self.binary(op, (read(Address::held_in(pointer), ty), ty), value);
        let write = self.write(Address::held_in(pointer), ty, updated);
        code(move |state| {
            state.registers[pointer] = target.get(state)? as u64;
            write(state)
        })
    }

    fn for_loop(&mut self, counter: VarId, start: &Expr, end: &Expr, body: &[Stmt], span: Span) -> Action {
        let ty = leaf(&start.ty);
        let (start, end) = (self.word(start), self.word(end));
        let register = self.register();
        self.frame[counter] = Home::Register(register);
        let (body, cost) = self.metered(|this| this.statements(body));
        code(move |state| {
            let (start, end) = (start.get(state)?, end.get(state)?);
            for turn in 0..(number(ty, end) - number(ty, start)).max(0) as u64 {
                state.registers[register] = start.wrapping_add(turn);
                if !iterate(&body, state, cost, span)? {
                    break;
                }
            }
            Ok(())
        })
    }
}

/// Runs a loop's body once, and says whether to go on.
#[inline(always)]
fn iterate(body: &Action, state: &mut State, cost: u64, span: Span) -> Outcome<bool> {
    state.spend(cost, span)?;
    match body(state) {
        Ok(()) | Err(Stop::Continue) => Ok(true),
        Err(Stop::Break) => Ok(false),
        Err(stop) => Err(stop),
    }
}

pub fn branch(condition: Word, then: Action, otherwise: Action) -> Action {
    code(move |state| if condition.get(state)? != 0 { then(state) } else { otherwise(state) })
}

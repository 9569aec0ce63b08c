//! Function calls. A function has one frame for all its callers; a short formula is built anew at each call.

use std::rc::Rc;

use flow_lang::{Expr, Function, FunctionId, Type};
use oxc_index::IndexVec;

use crate::{
    builder::{Builder, Home, after, get},
    state::{Action, Operand, Stop, Word, code},
};

/// The most steps that a function may cost and still be built at each call.
const SHORT: u64 = 48;

pub struct FunctionCode {
    params: Vec<Home>,
    result: Home,
    body: Action,
    cost: u64,
    /// Whether it holds no statement, and so neither assigns nor returns early.
    is_formula: bool,
}

impl<'a> Builder<'a> {
    pub fn call(&mut self, id: FunctionId, args: &[Expr], ty: &Type) -> Operand {
        let (callee, span) = (self.function(id), self.functions[id].span);
        if callee.is_formula && callee.cost <= SHORT {
            return self.formula(&self.functions[id], args);
        }
        let values: Vec<_> = args.iter().map(|arg| (self.operand(arg), self.calls)).collect();
        let (mut actions, mut delayed) = (vec![], vec![]);
        for ((arg, (value, calls)), &param) in args.iter().zip(values).zip(&callee.params) {
            if calls == self.calls {
                actions.push(self.set(param, &arg.ty, value));
            } else {
                // A later argument may call this same function, so the parameter is not safe yet.
                let waiting = self.home(&arg.ty);
                actions.push(self.set(waiting, &arg.ty, value));
                delayed.push(self.set(param, &arg.ty, get(waiting, &arg.ty)));
            }
        }
        actions.append(&mut delayed);
        self.calls += 1;
        let result = get(callee.result, ty);
        let call = code(move |state| {
            actions.iter().try_for_each(|action| action(state))?;
            state.spend(callee.cost, span)?;
            match (callee.body)(state) {
                Err(Stop::Return) => Ok(()),
                outcome => outcome,
            }
        });
        self.snapshot(ty, after(call, result))
    }

    fn formula(&mut self, function: &'a Function, args: &[Expr]) -> Operand {
        let mut frame: IndexVec<_, _> = function.vars.iter().map(|_| Home::Const(0)).collect();
        let mut computed = vec![];
        for (&param, arg) in function.params.iter().zip(args) {
            frame[param] = match self.operand(arg) {
                Operand::Word(Word::Const(word)) => Home::Const(word),
                value => {
                    let home = self.home(&arg.ty);
                    computed.push((home, &arg.ty, value));
                    home
                }
            };
        }
        let formula = function.body.value.as_ref().expect("a body without statements has a value");
        let (result, cost) = self.routine(&function.vars, frame, None, |this| this.operand(formula));
        self.cost += cost;
        computed.into_iter().rfold(result, |result, (home, ty, value)| match (home, value, result) {
            (Home::Register(register), Operand::Word(value), Operand::Word(result)) => {
                Operand::Word(Word::computed(move |state| {
                    state.registers[register] = value.get(state)?;
                    result.get(state)
                }))
            }
            (home, value, result) => after(self.set(home, ty, value), result),
        })
    }

    fn function(&mut self, id: FunctionId) -> Rc<FunctionCode> {
        if let Some(built) = self.function_code.get(&id) {
            return built.clone();
        }
        let function = &self.functions[id];
        let frame: IndexVec<_, _> = function.vars.iter().map(|var| self.home(&var.ty)).collect();
        let params = function.params.iter().map(|&param| frame[param]).collect();
        let (result, statements) = (self.home(&function.result), self.statements);
        let ((body, is_formula), cost) = self.routine(&function.vars, frame, Some(result), |this| {
            (this.block(&function.body, result), this.statements == statements)
        });
        let built = FunctionCode { params, result, body, cost, is_formula };
        self.function_code.entry(id).or_insert(Rc::new(built)).clone()
    }
}

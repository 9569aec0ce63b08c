//! Runs a typed flow program directly, as the standard for the compiler.
//!
//! The tree is turned once into closures over one flat memory. The language has no recursion, so every
//! variable and intermediate value has a fixed address and nothing is allocated for a record.
//! `arithmetic` says what each operator means; the rest moves bytes.

mod arithmetic;
mod arrays;
mod builder;
mod expr;
mod fault;
mod function;
mod kernel;
mod selection;
mod state;
mod stmt;
mod streams;

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use flow_lang::{Expr, Function, FunctionId, MainParam, Program, Value, Vars};
use oxc_index::IndexVec;

use crate::builder::Builder;
pub use crate::fault::{Cause, Fault};

const UNPREPARED: &str = "the evaluator takes a program as the front end gives it";

/// A step limit far above what real programs need for inputs of this size, yet reached in seconds.
/// A step is about one operation on a scalar.
pub fn step_limit(input_bytes: usize) -> u64 {
    (1 << 30) + 1024 * input_bytes as u64
}

/// Runs the entry program. `inputs` holds the plain parameters and `in` streams in the order of their
/// declaration, as they lie in memory; the result holds the `out` parameters likewise.
pub fn run(program: &Program, inputs: &[&[u8]], step_limit: u64) -> Result<Vec<Vec<u8>>, Fault> {
    run_until(program, inputs, step_limit, Arc::default())
}

/// As [`run`], but it gives up soon after `stop` is set.
pub fn run_until(
    program: &Program,
    inputs: &[&[u8]],
    step_limit: u64,
    stop: Arc<AtomicBool>,
) -> Result<Vec<Vec<u8>>, Fault> {
    let main = &program.main;
    let mut builder = Builder::new(&program.functions, &program.kernels, &main.vars);
    let homes: IndexVec<_, _> = main.vars.iter().map(|var| builder.allocate(var.ty.size())).collect();
    builder.frame = homes.iter().map(|&at| builder::Home::Memory(at)).collect();
    let body = builder.statements(&main.body);
    let mut state = builder.finish(step_limit, main.span)?;
    state.stop = stop;
    state.streams = main.streams.iter().map(|_| Rc::default()).collect();

    let mut inputs = inputs.iter();
    for param in &main.params {
        match *param {
            MainParam::Plain(id) => {
                let var = &main.vars[id];
                let bytes = inputs.next().filter(|bytes| bytes.len() == var.ty.size());
                let bytes = bytes.ok_or_else(|| Cause::BadInput(var.name.clone()).at(var.span))?;
                state.bytes(homes[id], bytes.len()).copy_from_slice(&arrays::tidy(&var.ty, bytes));
            }
            MainParam::In(id) => {
                let stream = &main.streams[id];
                let bytes = inputs.next().filter(|bytes| bytes.len().is_multiple_of(stream.record.size()));
                let bytes = bytes.ok_or_else(|| Cause::BadInput(stream.name.clone()).at(stream.span))?;
                state.streams[id] = arrays::tidy(&stream.record, bytes).into();
            }
            MainParam::OutStream(_) | MainParam::OutValue(_) => {}
        }
    }

    // However the program stops, only a fault matters.
    let _ = body(&mut state);
    if let Some(fault) = state.fault.take() {
        return Err(fault);
    }
    let outputs = main.params.iter().filter_map(|param| match *param {
        MainParam::OutStream(id) => Some(Rc::unwrap_or_clone(std::mem::take(&mut state.streams[id]))),
        MainParam::OutValue(id) => Some(state.bytes(homes[id], main.vars[id].ty.size()).to_vec()),
        MainParam::Plain(_) | MainParam::In(_) => None,
    });
    Ok(outputs.collect())
}

/// Evaluates an expression that names no variables but the `vars` that it declares itself.
/// Takes the steps that it used from `steps`.
pub fn constant(
    functions: &IndexVec<FunctionId, Function>,
    vars: &Vars,
    expr: &Expr,
    steps: &mut u64,
) -> Result<Value, Fault> {
    let kernels = IndexVec::new();
    let mut builder = Builder::new(functions, &kernels, vars);
    builder.frame = vars.iter().map(|var| builder.home(&var.ty)).collect();
    let (action, result) = builder.stage(expr);
    let mut state = builder.finish(*steps, expr.span)?;
    let _ = action(&mut state);
    *steps = state.steps + state.later_steps;
    match state.fault.take() {
        Some(fault) => Err(fault),
        None => Ok(Value::new(expr.ty.clone(), state.bytes(result, expr.ty.size()))),
    }
}

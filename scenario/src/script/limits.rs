//! Keeps a script's own work within bounds.

use rhai::{Array, Blob, Dynamic, Engine, EvalAltResult, NativeCallContext, Position};

use super::{Fallible, Shared, State};
use crate::Result;

pub const MAX_OPERATIONS: u64 = 200_000_000;
const MAX_CALL_DEPTH: usize = 64;
const MAX_EXPRESSION_DEPTH: usize = 128;

pub fn impose(engine: &mut Engine, shared: &Shared) {
    let watch = shared.0.borrow().session.watch.clone();
    engine
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH)
        .disable_symbol("eval")
        .on_progress(move |_| watch.flow().is_break().then_some(Dynamic::UNIT));

    // `exit` would pass with checks left out, and `sleep` would escape the limit on operations.
    let forbid = |call: NativeCallContext| -> Fallible<()> {
        Err(EvalAltResult::ErrorFunctionNotFound(call.fn_name().into(), Position::NONE).into())
    };
    engine.register_fn("exit", forbid);
    engine.register_fn("exit", move |call: NativeCallContext, _: Dynamic| forbid(call));
    engine.register_fn("sleep", move |call: NativeCallContext, _: i64| forbid(call));
    engine.register_fn("sleep", move |call: NativeCallContext, _: f64| forbid(call));

    // These ask for any size at once, and a refusal by the system would abort the process. Rhai's own limits on
    // sizes are no help: they make each `push` count the whole array.
    let blob = |state: &State, len, byte: i64| {
        let mut blob = Blob::new();
        pad(state, &mut blob, len, byte as u8).map(|()| blob)
    };
    engine
        .register_fn("blob", function!(shared, |state, len: i64| blob(state, len, 0)))
        .register_fn("blob", function!(shared, |state, len: i64, byte: i64| blob(state, len, byte)))
        .register_fn(
            "pad",
            function!(shared, |state, b: &mut Blob, len: i64, x: i64| pad(state, b, len, x as u8)),
        )
        .register_fn(
            "pad",
            function!(shared, |state, a: &mut Array, len: i64, x: Dynamic| pad(state, a, len, x)),
        );
}

fn pad<T: Clone>(state: &State, items: &mut Vec<T>, len: i64, item: T) -> Result<()> {
    let len = usize::try_from(len).unwrap_or(0).max(items.len());
    state.session.watch.allow(len.saturating_mul(size_of::<T>()) as u64)?;
    items.resize(len, item);
    Ok(())
}

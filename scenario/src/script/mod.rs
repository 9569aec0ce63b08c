//! Runs rhai scenarios. `docs/scenarios.md` lists what they can call.

mod checks;
mod files;
mod imports;
mod runs;
mod values;

use std::cell::RefCell;
use std::rc::Rc;

use rhai::{AST, Dynamic, Engine, EvalAltResult, NativeCallContext, Position};

use crate::{Error, Kind, Place, Request, Result, Session};

const MAX_OPERATIONS: u64 = 200_000_000;
const MAX_CALL_DEPTH: usize = 64;
const MAX_EXPRESSION_DEPTH: usize = 128;

type Fallible<T> = Result<T, Box<EvalAltResult>>;

/// What a scenario's functions share.
struct State {
    session: Session,
    script: Place,
    /// The files that it has imported.
    modules: Vec<Place>,
    request: Request,
    /// The names that the scenario has asked for, as `--in`, `--out` and `--set`.
    asked: [Vec<String>; 3],
    /// The first failure. It stands even if the scenario catches it.
    failure: Option<Error>,
}

impl State {
    /// The script or module whose source rhai calls `source`. Paths in it start from there.
    fn place_of(&self, source: Option<&str>) -> &Place {
        self.modules.iter().find(|module| source == Some(&module.to_string())).unwrap_or(&self.script)
    }
}

#[derive(Clone)]
struct Shared(Rc<RefCell<State>>);

impl Shared {
    /// Does the work of a scenario's function.
    fn call<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Fallible<T> {
        let state = &mut *self.0.borrow_mut();
        work(state).map_err(|error| {
            state.failure.get_or_insert(error);
            "failed".into()
        })
    }
}

/// Runs the scenario, which leaves its reports and pending outputs in `session`.
pub fn run(session: &mut Session, script: &Place, request: &Request) -> Result<()> {
    let (script, request) = (script.clone(), request.clone());
    let state = State {
        session: std::mem::take(session),
        script: script.clone(),
        modules: Vec::new(),
        request,
        asked: Default::default(),
        failure: None,
    };
    let shared = Shared(Rc::new(RefCell::new(state)));
    let engine = engine(&shared);
    let ending = compile(&engine, &shared, &script).and_then(|ast| engine.run_ast(&ast));

    let state = &mut *shared.0.borrow_mut();
    let verdict = match (ending, state.failure.take()) {
        (Err(error), failure) => Err(explain(&error, failure, &script.to_string())),
        (Ok(()), Some(failure)) => Err(failure),
        (Ok(()), None) if state.session.reports.is_empty() => {
            Err(Error::failed(format!("{script} ran no program")))
        }
        (Ok(()), None) => state.check_written(),
    };
    *session = std::mem::take(&mut state.session);
    verdict
}

fn engine(shared: &Shared) -> Engine {
    let mut engine = Engine::new();
    engine
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH)
        .set_module_resolver(imports::Imports::new(shared))
        .disable_symbol("eval")
        .on_print(say)
        .on_debug(|text, _, _| say(text));
    // `exit` would pass with checks left out, and `sleep` would escape the limit on operations.
    let forbid = |call: NativeCallContext| -> Fallible<()> {
        Err(EvalAltResult::ErrorFunctionNotFound(call.fn_name().into(), Position::NONE).into())
    };
    engine.register_fn("exit", forbid);
    engine.register_fn("exit", move |call: NativeCallContext, _: Dynamic| forbid(call));
    engine.register_fn("sleep", move |call: NativeCallContext, _: i64| forbid(call));
    engine.register_fn("sleep", move |call: NativeCallContext, _: f64| forbid(call));

    files::register(&mut engine, shared);
    values::register(&mut engine, shared);
    checks::register(&mut engine, shared);
    runs::register(&mut engine, shared);
    engine
}

/// Standard output is kept for the report.
fn say(text: &str) {
    anstream::eprintln!("{text}");
}

fn compile(engine: &Engine, shared: &Shared, script: &Place) -> Fallible<AST> {
    let text = shared.call(|state| Ok(script.read_text(&mut state.session.outputs)?))?;
    let mut ast = engine.compile(text)?;
    ast.set_source(script.to_string());
    Ok(ast)
}

/// The failure, or else the engine's error, with the scenario's lines that led to it, innermost first.
fn explain(error: &EvalAltResult, failure: Option<Error>, file: &str) -> Error {
    let cause = match error {
        EvalAltResult::ErrorInFunctionCall(_, source, inner, _) => {
            explain(inner, failure, if source.is_empty() { file } else { source })
        }
        EvalAltResult::ErrorInModule(module, inner, _) => explain(inner, failure, module),
        _ => failure.unwrap_or_else(|| {
            let text = error.to_string();
            let text = text.strip_suffix(&format!(" ({})", error.position())).unwrap_or(&text);
            match error {
                EvalAltResult::ErrorRuntime(thrown, _) => Error::failed(thrown),
                EvalAltResult::ErrorTooManyOperations(_) => {
                    Error::failed(format!("the scenario is still running after {MAX_OPERATIONS} operations"))
                }
                _ => Error::new(Kind::BadInput, text),
            }
        }),
    };
    match error.position().line().map(|line| format!("at {file}:{line}")) {
        Some(place) if !cause.plain().ends_with(&place) => cause.note(place),
        _ => cause,
    }
}

//! Runs rhai scenarios. `docs/scenarios.md` lists what they can call.

/// A function for the engine, whose body gets the [`State`] and gives a [`Result`].
macro_rules! function {
    ($shared:expr, |$state:tt $(, $name:ident: $type:ty)*| $body:expr) => {{
        let shared = $shared.clone();
        move |call: rhai::NativeCallContext, $($name: $type),*| shared.call(&call, |$state| $body)
    }};
}

mod checks;
mod files;
mod imports;
mod limits;
mod machines;
mod plans;
mod runs;
mod stepping;
mod values;

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use rhai::{AST, Engine, EvalAltResult, NativeCallContext};

use crate::{Error, Kind, Place, Request, Result, Session};

type Fallible<T> = Result<T, Box<EvalAltResult>>;

/// What a scenario's functions share.
struct State {
    session: Session,
    /// The script, then the files that it has imported, each with rhai's name for it.
    files: Vec<(String, Place)>,
    /// Which of them makes the present call.
    caller: usize,
    request: Request,
    /// The names that the scenario has asked for, as `--in`, `--out` and `--set`.
    asked: [Vec<String>; 3],
    /// For data that has no seed of its own.
    generator: fastrand::Rng,
    /// The simulations that it has started, each with the line that did.
    started: Vec<(stepping::Stepped, String)>,
    /// The first failure. It stands even if the scenario catches it.
    failure: Option<Error>,
}

impl State {
    fn script(&self) -> &Place {
        &self.files[0].1
    }

    /// Paths in a call start from there.
    fn caller(&self) -> &Place {
        &self.files[self.caller].1
    }

    fn enter(&mut self, source: Option<&str>, line: Option<usize>) {
        self.caller = self.files.iter().position(|(name, _)| Some(name.as_str()) == source).unwrap_or(0);
        let mut text = self.session.watch.line();
        text.clear();
        _ = line.map(|line| write!(text, "at {}:{line}", self.files[self.caller].0));
    }

    /// What a scenario must have done by its end.
    fn check_end(&self) -> Result<()> {
        if let Some((_, line)) = self.started.iter().find(|(simulation, _)| !simulation.is_finished()) {
            return Err(Error::failed("this simulation was never checked: call its `finish`").note(line));
        }
        if self.session.reports.is_empty() {
            return Err(Error::failed(format!("{} ran no program", self.script())));
        }
        self.check_written()
    }
}

#[derive(Clone)]
struct Shared(Rc<RefCell<State>>);

impl Shared {
    /// Does the work of a scenario's function.
    fn call<T>(&self, call: &NativeCallContext, work: impl FnOnce(&mut State) -> Result<T>) -> Fallible<T> {
        self.attempt(|state| {
            state.enter(call.call_source(), call.call_position().line());
            work(state).map_err(|error| noted(error, &state.session.watch.line()))
        })
    }

    fn attempt<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Fallible<T> {
        let state = &mut *self.0.borrow_mut();
        work(state).map_err(|error| {
            state.failure.get_or_insert(error);
            "failed".into()
        })
    }
}

/// Runs the scenario, which leaves its reports and pending outputs in `session`.
pub fn run(session: &mut Session, script: &Place, request: &Request) -> Result<()> {
    let state = State {
        session: std::mem::take(session),
        files: vec![(script.to_string(), script.clone())],
        caller: 0,
        request: request.clone(),
        asked: Default::default(),
        generator: fastrand::Rng::with_seed(request.options.seed),
        started: Vec::new(),
        failure: None,
    };
    let shared = Shared(Rc::new(RefCell::new(state)));
    let engine = engine(&shared);
    let ending = compile(&engine, &shared, script).and_then(|ast| engine.run_ast(&ast));

    let state = &mut *shared.0.borrow_mut();
    let verdict = match (ending, state.failure.take()) {
        (Err(error), failure) => {
            Err(explain(&error, failure.or(state.session.watch.check().err()), &script.to_string()))
        }
        (Ok(()), Some(failure)) => Err(failure),
        (Ok(()), None) => state.check_end(),
    };
    *session = std::mem::take(&mut state.session);
    verdict
}

fn engine(shared: &Shared) -> Engine {
    let mut engine = Engine::new();
    engine
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .set_module_resolver(imports::Imports::new(shared))
        .on_print(say)
        .on_debug(|text, _, _| say(text));
    limits::impose(&mut engine, shared);
    files::register(&mut engine, shared);
    values::register(&mut engine, shared);
    checks::register(&mut engine, shared);
    machines::register(&mut engine, shared);
    runs::register(&mut engine, shared);
    stepping::register(&mut engine, shared);
    engine
}

/// Standard output is kept for the report.
fn say(text: &str) {
    anstream::eprintln!("{text}");
}

fn compile(engine: &Engine, shared: &Shared, script: &Place) -> Fallible<AST> {
    let text = shared.attempt(|state| Ok(script.read_text(&mut state.session.outputs)?))?;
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
                    let most = limits::MAX_OPERATIONS;
                    Error::failed(format!("the scenario is still running after {most} operations"))
                }
                _ => Error::new(Kind::BadInput, text),
            }
        }),
    };
    noted(cause, &error.position().line().map(|line| format!("at {file}:{line}")).unwrap_or_default())
}

/// The error with this line last, once.
fn noted(error: Error, line: &str) -> Error {
    if error.plain().ends_with(line) { error } else { error.note(line) }
}

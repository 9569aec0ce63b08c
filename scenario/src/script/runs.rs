//! A scenario's `compile`, `run` and `start`.

use std::rc::Rc;

use flow_lang::{Mode, Value};
use rhai::{Dynamic, Engine, Map};

use super::plans::COMPILING;
use super::stepping::Stepped;
use super::values::{self, Records};
use super::{Shared, State};
use crate::argument::{Argument, Arguments, Data};
use crate::call::{self, Call, Plan, Prepared};
use crate::pipeline::Finished;
use crate::{Error, Place, Result, Status};

/// What `compile` gives. Its arguments and plan are the defaults of its runs.
#[derive(Clone)]
struct Program {
    prepared: Rc<Prepared>,
    arguments: Map,
    plan: Plan,
}

pub fn register(engine: &mut Engine, shared: &Shared) {
    engine.register_type_with_name::<Program>("Program");
    register_each(engine, shared, "compile", State::compile);
    register_each(engine, shared, "run", |state, program, arguments, options| {
        let call = state.call(program, arguments, options)?;
        Ok(result(state.session.execute(call)?))
    });
    register_each(engine, shared, "start", |state, program, arguments, options| {
        let call = state.call(program, arguments, options)?;
        Stepped::start(state, call)
    });
}

/// Registers a function of a program whose arguments and options may be left out.
fn register_each<T: Clone + 'static>(
    engine: &mut Engine,
    shared: &Shared,
    name: &str,
    work: fn(&mut State, Dynamic, Map, Map) -> Result<T>,
) {
    engine
        .register_fn(name, function!(shared, |state, p: Dynamic| work(state, p, Map::new(), Map::new())))
        .register_fn(name, function!(shared, |state, p: Dynamic, a: Map| work(state, p, a, Map::new())))
        .register_fn(name, function!(shared, |state, p: Dynamic, a: Map, o: Map| work(state, p, a, o)));
}

impl State {
    fn compile(&mut self, source: Dynamic, given: Map, options: Map) -> Result<Program> {
        let (prepared, plan) = self.prepare(source, &arguments(given.clone())?, &options)?;
        if plan.engine == call::Engine::Processor {
            prepared.compiled()?;
        }
        Ok(Program { prepared, arguments: given, plan })
    }

    fn prepare(
        &mut self,
        source: Dynamic,
        arguments: &Arguments,
        options: &Map,
    ) -> Result<(Rc<Prepared>, Plan)> {
        let source = source.try_cast_result::<Place>().or_else(|source| {
            let wrong =
                |found| Error::bad_input(format!("expected a program's path, not a value of type {found}"));
            source.into_string().map(|name| self.caller().sibling(&name)).map_err(wrong)
        })?;
        let plan = Plan::from(self.request.options.clone()).with(options)?;
        let machine = self.machine(options.get("machine"))?;
        Ok((Prepared::new(&source, machine, arguments, &plan.options, &mut self.session.outputs)?, plan))
    }

    /// `program` is a compiled one, or a source.
    fn call(&mut self, program: Dynamic, given: Map, options: Map) -> Result<Rc<Call>> {
        self.check_names()?;
        let (arguments, (prepared, plan)) = match program.try_cast_result::<Program>() {
            Ok(Program { prepared, arguments: mut all, plan }) => {
                require_run_time(&prepared, &given, &options)?;
                all.extend(given);
                (arguments(all)?, (prepared, plan.with(&options)?))
            }
            Err(source) => {
                let arguments = arguments(given)?;
                let prepared = self.prepare(source, &arguments, &options)?;
                (arguments, prepared)
            }
        };
        Call::new(prepared, &arguments, plan, &mut self.session.outputs)
    }
}

/// Refuses what would need another compilation.
fn require_run_time(prepared: &Prepared, arguments: &Map, options: &Map) -> Result<()> {
    if let Some(key) = COMPILING.iter().find(|&&key| options.contains_key(key)) {
        return Err(Error::bad_input(format!("this program is compiled already: give `{key}` to `compile`")));
    }
    let parameters = prepared.program.main.interface().parameters;
    let names = || parameters.iter().filter(|found| found.mode != Mode::Out).map(|found| found.name.as_str());
    match arguments.keys().find(|name| names().all(|known| known != name.as_str())) {
        Some(name) => {
            Err(Error::unknown("input", name, names()).note("compile-time parameters go to `compile`"))
        }
        None => Ok(()),
    }
}

fn arguments(given: Map) -> Result<Arguments> {
    given
        .into_iter()
        .map(|(name, value)| Ok((name.to_string(), argument(&format!("`{name}`"), value)?)))
        .collect()
}

/// A scenario's value as data for a program. `name` stands for it in messages if it has none itself.
pub fn argument(name: &str, value: Dynamic) -> Result<Argument> {
    let (name, data) = if value.is::<Place>() {
        let file: Place = value.cast();
        (file.to_string(), Data::File(file))
    } else if value.is::<Records>() {
        let Records { name, stream } = value.cast();
        (name, Data::Stream(stream))
    } else if value.is_array() || value.is_map() {
        (name.into(), Data::Numbers(values::flatten(value)?))
    } else {
        (name.into(), Data::Text(value.to_string()))
    };
    Ok(Argument { name, data })
}

/// The report, with the streams among its `outputs`.
pub fn result(Finished { report, outputs }: Finished) -> Map {
    let status = Status::of(std::slice::from_ref(&report));
    let mut result: Map = rhai::serde::to_dynamic(&report).expect("a report is plain data").cast();
    let outputs = outputs.into_iter().map(|(parameter, stream)| {
        let value = match parameter.stream {
            true => Dynamic::from(Records { name: format!("`{}`", parameter.name), stream: Rc::new(stream) }),
            false => values::to_script(&Value::new(stream.ty, &stream.bytes)),
        };
        (parameter.name.into(), value)
    });
    result.insert("outputs".into(), outputs.collect::<Map>().into());
    result.insert("status".into(), rhai::serde::to_dynamic(status).expect("a status is a word"));
    result
}

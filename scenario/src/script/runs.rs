//! A scenario's `run`.

use std::rc::Rc;

use flow_compiler::Level;
use flow_lang::Value;
use rhai::{Dynamic, Engine, Map, NativeCallContext};

use super::values::{self, Records};
use super::{Shared, State};
use crate::argument::{Argument, Data};
use crate::pipeline::{Call, Finished};
use crate::{Error, Options, Place, Result, Status};

const OPTIONS: [&str; 8] =
    ["entry", "machine", "rtl", "optimise", "seed", "memory_latency", "stalls", "max_cycles"];

pub fn register(engine: &mut Engine, shared: &Shared) {
    let s = shared.clone();
    engine.register_fn("run", move |call: NativeCallContext, source: &str, arguments| {
        s.call(|state| state.run(&call, source, arguments, Map::new()))
    });
    let s = shared.clone();
    engine.register_fn("run", move |call: NativeCallContext, source: &str, arguments, options| {
        s.call(|state| state.run(&call, source, arguments, options))
    });
}

impl State {
    fn run(&mut self, call: &NativeCallContext, source: &str, arguments: Map, options: Map) -> Result<Map> {
        self.check_names()?;
        let arguments = arguments
            .into_iter()
            .map(|(name, value)| Ok((name.to_string(), argument(&format!("`{name}`"), value)?)));
        let caller = self.place_of(call.call_source());
        let call = Call {
            source: caller.sibling(source),
            arguments: arguments.collect::<Result<_>>()?,
            options: self.options(caller, options)?,
        };
        let prepared = self.session.prepare(call)?;
        Ok(result(self.session.execute(prepared)?))
    }

    /// The command's options, less those that the scenario gives itself.
    fn options(&self, caller: &Place, given: Map) -> Result<Options> {
        let mut options = self.request.options.clone();
        for (key, value) in &given {
            match key.as_str() {
                "entry" => options.entry = value.to_string(),
                "machine" if value.is::<Place>() => options.machine = value.clone_cast::<Place>().to_string(),
                "machine" if value.to_string().ends_with(".toml") => {
                    options.machine = caller.sibling(&value.to_string()).to_string();
                }
                "machine" => options.machine = value.to_string(),
                "rtl" => options.rtl = Some(value.to_string().parse()?),
                "optimise" => {
                    options.level =
                        if values::integer::<u8>(key, value)? == 0 { Level::Naive } else { Level::Overlapped }
                }
                "seed" => options.seed = values::integer(key, value)?,
                "memory_latency" => options.memory_latency = values::integer(key, value)?,
                "stalls" => options.stalls = values::integer(key, value)?,
                "max_cycles" => options.max_cycles = Some(values::integer(key, value)?),
                _ => return Err(Error::unknown("option", key, OPTIONS)),
            }
        }
        Ok(options)
    }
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
fn result(Finished { report, outputs }: Finished) -> Map {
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

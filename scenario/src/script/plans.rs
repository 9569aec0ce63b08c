//! The options of a scenario's runs.

use flow_compiler::Level;
use rhai::{Dynamic, Map};

use super::values::{integer, positive};
use crate::call::{Engine, Plan};
use crate::{Error, Result, Rtl};

/// Those that decide the image.
pub const COMPILING: [&str; 3] = ["entry", "machine", "optimise"];
const RUNNING: [&str; 8] =
    ["engine", "rtl", "seed", "memory_latency", "stalls", "max_cycles", "patience", "fault"];
const ENGINES: [&str; 6] = ["host", "evaluator", "reference", "verilator", "icarus", "netlist"];

impl Plan {
    /// With the options that the scenario gives in place of its own. The machine is the caller's to take.
    pub(super) fn with(mut self, given: &Map) -> Result<Plan> {
        if given.contains_key("engine") && given.contains_key("rtl") {
            return Err(Error::bad_input("give `engine` or `rtl`, not both"));
        }
        for (key, value) in given {
            let options = &mut self.options;
            match key.as_str() {
                "machine" => {}
                "entry" => options.entry = value.to_string(),
                "optimise" if integer::<u8>(key, value)? == 0 => options.level = Level::Naive,
                "optimise" => options.level = Level::Overlapped,
                "engine" => self.choose_engine(&value.to_string())?,
                "rtl" => (options.rtl, self.engine) = (Some(value.to_string().parse()?), Engine::Processor),
                "seed" => options.seed = integer(key, value)?,
                "memory_latency" => options.memory_latency = integer(key, value)?,
                "stalls" => options.stalls = integer(key, value)?,
                "max_cycles" => options.max_cycles = Some(integer(key, value)?),
                "patience" => self.patience = positive(key, value)?,
                "fault" => self.fault = Some(text(key, value)?),
                _ => return Err(Error::unknown("option", key, COMPILING.into_iter().chain(RUNNING))),
            }
        }
        Ok(self)
    }

    fn choose_engine(&mut self, name: &str) -> Result<()> {
        self.engine = match name {
            "host" => Engine::Host,
            "evaluator" => Engine::Evaluator,
            _ => Engine::Processor,
        };
        match name {
            "host" | "evaluator" | "reference" => {
                (self.options.rtl, self.options.rtl_dir) = (Some(Rtl::None), None)
            }
            _ if ENGINES.contains(&name) => self.options.rtl = Some(name.parse()?),
            _ => return Err(Error::unknown("engine", name, ENGINES)),
        }
        Ok(())
    }
}

fn text(key: &str, value: &Dynamic) -> Result<String> {
    value.clone().into_string().map_err(|_| Error::bad_input(format!("`{key}` must be text, not {value}")))
}

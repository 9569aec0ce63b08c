//! How a scenario chooses machines, and sweeps over them and other options.

use std::rc::Rc;

use flow_machine::{Machine, PRESETS};
use itertools::Itertools;
use rhai::{Array, Dynamic, Engine, Map};
use toml::{Table, Value};

use super::{Shared, State};
use crate::{Error, Place, Result, load_machine};

const MAX_SWEEP: usize = 100_000;
/// A longer name gives way to the machine's hash.
const MAX_NAME: usize = 60;
const ORIGIN: &str = "the machine";

pub fn register(engine: &mut Engine, shared: &Shared) {
    type Chosen = Rc<Machine>;
    engine
        .register_type_with_name::<Chosen>("Machine")
        .register_fn("to_string", |machine: Chosen| machine.name.clone())
        .register_get("name", |machine: &mut Chosen| machine.name.clone())
        .register_get("lanes", |machine: &mut Chosen| i64::from(machine.lanes))
        .register_get("bus_bits", |machine: &mut Chosen| 8 * i64::from(machine.bus_bytes))
        .register_get("srf_lane_bytes", |machine: &mut Chosen| i64::from(machine.bank_bytes))
        .register_get("hash", |machine: &mut Chosen| i64::from(machine.hash()))
        .register_fn("machine", function!(shared, |state| state.machine(None)))
        .register_fn("machine", function!(shared, |state, given: Dynamic| state.machine(Some(&given))))
        .register_fn("machines", || PRESETS.iter().map(|&(name, _)| name.into()).collect::<Array>())
        .register_fn("sweep", function!(shared, |_, choices: Map| sweep(choices.into())));
}

impl State {
    /// That of the command line, unless one is given: a preset, a file, TOML text or a map.
    pub(super) fn machine(&mut self, given: Option<&Dynamic>) -> Result<Rc<Machine>> {
        let name = match given {
            None => self.request.options.machine.clone(),
            Some(given) if given.is::<Rc<Machine>>() => return Ok(given.clone_cast()),
            Some(given) if given.is::<Place>() => given.clone_cast::<Place>().to_string(),
            Some(given) if given.is_map() => return from_map(given),
            Some(given) => match given.to_string() {
                path if path.ends_with(".toml") && !path.contains('\n') => {
                    self.caller().sibling(&path).to_string()
                }
                text if text.contains('=') => return from_text(&text),
                name => name,
            },
        };
        Ok(Rc::new(load_machine(&name, &mut self.session.outputs)?))
    }
}

fn from_map(map: &Dynamic) -> Result<Rc<Machine>> {
    let text = toml::to_string(map).map_err(|cause| Error::bad_input(format!("{ORIGIN}: {cause}")))?;
    // The place in an error is one in a text that the scenario never saw.
    Machine::parse("", &text).map(|machine| named(machine, &text)).map_err(|error| {
        let error = error.to_string();
        Error::bad_input(format!("{ORIGIN}: {}", error.split_once(": ").map_or(&*error, |(_, cause)| cause)))
    })
}

fn from_text(text: &str) -> Result<Rc<Machine>> {
    Ok(named(Machine::parse(ORIGIN, text)?, text))
}

/// Names it for what its text changes, as in `tiny[lanes=4]`.
fn named(machine: Machine, text: &str) -> Rc<Machine> {
    fn keys(prefix: &str, table: &Table) -> String {
        let key = |(key, value): (&String, &Value)| match value {
            Value::Table(inner) => keys(&format!("{prefix}{key}."), inner),
            _ => format!("{prefix}{key}={value}"),
        };
        table.iter().map(key).join(",")
    }
    let mut table: Table = text.parse().unwrap_or_default();
    let base = table.remove("base");
    let base = base.as_ref().and_then(Value::as_str).unwrap_or("machine");
    let name = match keys("", &table) {
        changes if changes.is_empty() => base.into(),
        changes if changes.len() > MAX_NAME => format!("{base}[{:08x}]", machine.hash()),
        changes => format!("{base}[{changes}]"),
    };
    Rc::new(Machine { name, ..machine })
}

/// Every way to take one value from each array in a map, and in the maps within it.
fn sweep(choices: Dynamic) -> Result<Array> {
    if choices.is_array() {
        return Ok(choices.cast());
    }
    let map = match choices.try_cast_result::<Map>() {
        Ok(map) => map,
        Err(only) => return Ok(vec![only]),
    };
    let mut points = vec![Map::new()];
    for (key, choices) in map {
        let values = sweep(choices)?;
        if !(1..=MAX_SWEEP).contains(&(points.len() * values.len())) {
            let count = points.len() * values.len();
            return Err(Error::bad_input(format!(
                "`{key}` gives the sweep {count} points, not 1 to {MAX_SWEEP}"
            )));
        }
        let with = |(mut point, value): (Map, Dynamic)| {
            point.insert(key.clone(), value);
            point
        };
        points = points.into_iter().cartesian_product(values).map(with).collect();
    }
    Ok(points.into_iter().map(Dynamic::from_map).collect())
}

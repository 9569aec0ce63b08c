//! A scenario's checks. The assertions fail a run; `refuse` and `require_range` reject its input.

use rhai::{Dynamic, Engine};

use super::values::{Records, flatten};
use super::{Shared, State, runs};
use crate::compare::difference;
use crate::{Error, Result};

pub fn register(engine: &mut Engine, shared: &Shared) {
    let assert = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Error::failed(message)) };
    engine
        .register_fn("assert", function!(shared, |_, holds: bool| assert(holds, "the assertion failed")))
        .register_fn("assert", function!(shared, |_, holds: bool, message: &str| assert(holds, message)))
        .register_fn("assert_eq", function!(shared, |state, a: Dynamic, b: Dynamic| state.assert_eq(a, b)))
        .register_fn(
            "assert_near",
            function!(shared, |_, a: Dynamic, b: Dynamic, most: f64| near(a, b, most)),
        )
        .register_fn("refuse", function!(shared, |_, message: &str| Err::<(), _>(Error::bad_input(message))))
        .register_fn(
            "require_range",
            function!(shared, |_, records: Records, least: i64, most: i64| require_range(
                &records, least, most
            )),
        );
}

impl State {
    fn assert_eq(&mut self, found: Dynamic, wanted: Dynamic) -> Result<()> {
        let (Records { name, stream }, other) = match (found.clone().try_cast(), wanted.clone().try_cast()) {
            (Some(records), _) => (records, wanted),
            (_, Some(records)) => (records, found),
            _ if is_same(&found, &wanted) => return Ok(()),
            _ => {
                return Err(Error::failed(format!(
                    "expected {:.200}, but found {:.200}",
                    wanted.to_string(),
                    found.to_string()
                )));
            }
        };
        let other = runs::argument("the expected stream", other)?;
        let expected = other.stream(&stream.ty, &mut self.session.outputs)?;
        difference(&stream.ty, (&name, &stream.bytes), (&other.name, &expected.bytes))
            .map_or(Ok(()), |difference| Err(Error::failed(difference)))
    }
}

/// Exact, where rhai's own `==` on floats is not. Values that cannot be compared are never the same.
fn is_same(a: &Dynamic, b: &Dynamic) -> bool {
    if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
        return a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| is_same(a, b));
    }
    if let (Ok(a), Ok(b)) = (a.as_map_ref(), b.as_map_ref()) {
        return a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same(a, b));
    }
    if let (Ok(a), Ok(b)) = (a.as_float(), b.as_float()) {
        return a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    }
    let is_plain = a.is_int() || a.is_bool() || a.is_string() || a.is_char() || a.is_unit();
    is_plain && a.type_id() == b.type_id() && a.to_string() == b.to_string()
}

fn near(found: Dynamic, wanted: Dynamic, tolerance: f64) -> Result<()> {
    let (found, wanted) = (flatten(found)?, flatten(wanted)?);
    if found.len() != wanted.len() {
        return Err(Error::failed(format!("expected {} numbers, but found {}", wanted.len(), found.len())));
    }
    let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= tolerance;
    match found.iter().zip(&wanted).enumerate().find(|(_, (a, b))| !is_near(a.real(), b.real())) {
        Some((at, (a, b))) => {
            Err(Error::failed(format!("number {at} is {a}, not within {tolerance} of {b}")))
        }
        None => Ok(()),
    }
}

fn require_range(Records { name, stream }: &Records, least: i64, most: i64) -> Result<()> {
    match stream
        .numbers()
        .enumerate()
        .find(|(_, number)| !(least as f64..=most as f64).contains(&number.real()))
    {
        Some((at, number)) => {
            Err(Error::bad_input(format!("{name}: value {at} is {number}, outside {least} to {most}")))
        }
        None => Ok(()),
    }
}

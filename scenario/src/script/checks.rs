//! A scenario's checks. `assert` and `assert_eq` fail a run; `refuse` and `require_range` reject its input.

use rhai::{Dynamic, Engine};

use super::values::Records;
use super::{Shared, State, runs};
use crate::compare::difference;
use crate::{Error, Result};

pub fn register(engine: &mut Engine, shared: &Shared) {
    let assert = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Error::failed(message)) };
    let s = shared.clone();
    engine.register_fn("assert", move |holds| s.call(|_| assert(holds, "the assertion failed")));
    let s = shared.clone();
    engine.register_fn("assert", move |holds, message: &str| s.call(|_| assert(holds, message)));
    let s = shared.clone();
    engine.register_fn("assert_eq", move |found, wanted| s.call(|state| state.assert_eq(found, wanted)));
    let s = shared.clone();
    engine.register_fn("refuse", move |message: &str| s.call(|_| Err::<(), _>(Error::bad_input(message))));
    let s = shared.clone();
    engine.register_fn("require_range", move |records, least, most| {
        s.call(|_| require_range(&records, least, most))
    });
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

//! Streams and numbers as a scenario sees them: only `i64`, `f64` and `bool`, in arrays and maps.

use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;
use flow_data::{Number, Stream};
use flow_lang::{Scalar, Type, Value};
use itertools::Itertools;
use rhai::{Array, Dynamic, Engine, Map};

use super::{Shared, State};
use crate::argument::{Argument, Data};
use crate::{Error, Result};

const MAX_RANDOM: i64 = 1 << 26;

/// A stream, and what to call it in messages.
#[derive(Clone)]
pub struct Records {
    pub name: String,
    pub stream: Rc<Stream>,
}

pub fn register(engine: &mut Engine, shared: &Shared) {
    let len = |records: &mut Records| records.stream.records() as i64;
    engine.register_type_with_name::<Records>("Stream").register_get("len", len).register_fn("len", len);
    engine.register_fn("to_array", |records: &mut Records| {
        records.stream.numbers().map(number).collect::<Array>()
    });
    engine
        .register_indexer_get(function!(shared, |_, records: &mut Records, index: i64| records.record(index)))
        .register_fn(
            "slice",
            function!(shared, |_, records: Records, range: Range<i64>| records.slice(range)),
        )
        .register_fn("chunks", function!(shared, |_, records: Records, count: i64| records.chunks(count)))
        .register_fn("flatten", function!(shared, |_, records: Records| records.flattened()))
        .register_fn("+", function!(shared, |_, first: Records, second: Records| first.joined(&second)))
        .register_fn(
            "stream",
            function!(shared, |state, ty: &str, numbers: Array| stream(state, ty, numbers)),
        )
        .register_fn("seed", function!(shared, |state| Ok(state.request.options.seed as i64)))
        .register_fn(
            "random",
            function!(shared, |state, count: i64, least: Dynamic, most: Dynamic| {
                random(count, &least, &most, &mut state.generator)
            }),
        )
        .register_fn(
            "random",
            function!(shared, |_, count: i64, least: Dynamic, most: Dynamic, seed: i64| {
                random(count, &least, &most, &mut Rng::with_seed(seed as u64))
            }),
        );
}

impl Records {
    fn with(&self, ty: Type, bytes: Vec<u8>) -> Records {
        Records { name: self.name.clone(), stream: Rc::new(Stream { ty, bytes, media: self.stream.media }) }
    }

    fn slice(&self, range: Range<i64>) -> Result<Records> {
        let (Stream { ty, bytes, .. }, records) = (&*self.stream, self.stream.records());
        if ![0, range.start, range.end, records as i64].is_sorted() {
            return Err(Error::failed(format!("{} has no records {range:?}: it has {records}", self.name)));
        }
        Ok(self
            .with(ty.clone(), bytes[range.start as usize * ty.size()..range.end as usize * ty.size()].into()))
    }

    fn chunks(&self, count: i64) -> Result<Records> {
        let (count, records) = (positive("chunks", &count.into())? as usize, self.stream.records());
        if !records.is_multiple_of(count) {
            return Err(Error::bad_input(format!(
                "the {records} records of {} are not whole chunks of {count}",
                self.name
            )));
        }
        Ok(self.with(Type::array(self.stream.ty.clone(), count), self.stream.bytes.clone()))
    }

    fn flattened(&self) -> Result<Records> {
        let Stream { ty, bytes, .. } = &*self.stream;
        let scalar = ty.scalars().into_iter().map(|(_, scalar)| scalar).all_equal_value();
        let scalar =
            scalar.map_err(|_| Error::bad_input(format!("the scalars of `{ty}` are not of one type")))?;
        Ok(self.with(scalar.into(), bytes.clone()))
    }

    fn joined(&self, second: &Records) -> Result<Records> {
        let (ours, theirs) = (&*self.stream, &*second.stream);
        if ours.ty != theirs.ty {
            return Err(Error::bad_input(format!(
                "cannot join a stream of `{}` and one of `{}`",
                ours.ty, theirs.ty
            )));
        }
        let (bytes, media) = ([&ours.bytes[..], &theirs.bytes].concat(), ours.media.or(theirs.media));
        Ok(Records { name: self.name.clone(), stream: Rc::new(Stream { ty: ours.ty.clone(), bytes, media }) })
    }

    fn record(&self, index: i64) -> Result<Dynamic> {
        let Stream { ty, bytes, .. } = &*self.stream;
        let record = usize::try_from(index).ok().and_then(|index| bytes.chunks(ty.size()).nth(index));
        let missing = || {
            Error::failed(format!("{} has no record {index}: it has {}", self.name, self.stream.records()))
        };
        Ok(to_script(&Value::new(ty.clone(), record.ok_or_else(missing)?)))
    }
}

pub fn scalar(name: &str) -> Result<Type> {
    let unknown = || Error::unknown("type", name, Scalar::ALL.map(Scalar::name));
    Ok(Scalar::named(name).ok_or_else(unknown)?.into())
}

fn stream(state: &mut State, ty: &str, numbers: Array) -> Result<Records> {
    let argument = Argument { name: "the stream".into(), data: Data::Numbers(flatten(numbers.into())?) };
    let stream = Rc::new(argument.stream(&scalar(ty)?, &mut state.session.outputs)?);
    Ok(Records { name: argument.name, stream })
}

fn random(count: i64, least: &Dynamic, most: &Dynamic, generator: &mut Rng) -> Result<Array> {
    let is_count = (0..=MAX_RANDOM).contains(&count);
    match ((least.as_int(), most.as_int()), (least.as_float(), most.as_float())) {
        ((Ok(least), Ok(most)), _) if is_count && least <= most => {
            Ok((0..count).map(|_| generator.i64(least..=most).into()).collect())
        }
        (_, (Ok(least), Ok(most))) if is_count && (0.0..=f64::MAX).contains(&(most - least)) => {
            Ok((0..count).map(|_| (least + generator.f64() * (most - least)).into()).collect())
        }
        _ => Err(Error::bad_input(format!(
            "`random` takes a count up to {MAX_RANDOM}, then the least and the most: two integers or two floats"
        ))),
    }
}

/// A `u64` too large for an `i64` becomes its decimal text.
fn number(number: Number) -> Dynamic {
    match number {
        Number::Bool(truth) => truth.into(),
        Number::Integer(integer) => {
            i64::try_from(integer).map_or_else(|_| integer.to_string().into(), Dynamic::from)
        }
        _ => number.real().into(),
    }
}

pub fn to_script(value: &Value) -> Dynamic {
    let part = |offset, ty| to_script(&value.part(offset, ty));
    match &value.ty {
        Type::Scalar(scalar) => number(Number::load(*scalar, &value.bytes)),
        Type::Array(element, len) => {
            (0..*len).map(|at| part(at * element.size(), element)).collect::<Array>().into()
        }
        Type::Record(record) => {
            let fields =
                record.fields.iter().map(|field| (field.name.as_str().into(), part(field.offset, &field.ty)));
            fields.collect::<Map>().into()
        }
    }
}

/// The numbers in nested arrays and streams, in order.
pub fn flatten(value: Dynamic) -> Result<Vec<Number>> {
    let (mut numbers, mut waiting) = (Vec::new(), vec![value]);
    while let Some(value) = waiting.pop() {
        let number = (value.as_int().map(|integer| Number::Integer(integer.into())))
            .or(value.as_float().map(Number::Double))
            .or(value.as_bool().map(Number::Bool));
        match number {
            Ok(number) => numbers.push(number),
            Err(_) if value.is::<Records>() => numbers.extend(value.cast::<Records>().stream.numbers()),
            Err(_) => {
                let unusable =
                    |found| Error::bad_input(format!("expected numbers or arrays of them, not a {found}"));
                waiting.extend(value.into_array().map_err(unusable)?.into_iter().rev());
            }
        }
    }
    Ok(numbers)
}

pub fn positive(key: &str, value: &Dynamic) -> Result<u32> {
    integer(key, value)
        .ok()
        .filter(|&value| value > 0)
        .ok_or_else(|| Error::bad_input(format!("`{key}` must be a positive integer, not {value}")))
}

pub fn integer<T: TryFrom<i64>>(key: &str, value: &Dynamic) -> Result<T> {
    let integer = value.as_int().ok().and_then(|integer| integer.try_into().ok());
    integer.ok_or_else(|| Error::bad_input(format!("`{key}` cannot be {value}")))
}

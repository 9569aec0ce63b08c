//! Binds what a caller gives to a program's parameters, converting it to their types.

use std::collections::BTreeMap;
use std::rc::Rc;

use flow_data::{Media, Number, Outputs, Stream};
use flow_lang::{Interface, Mode, Parameter, Scalar, Type, Value};

use crate::{Error, Place, Result};

pub struct Argument {
    /// What messages call it.
    pub name: String,
    pub data: Data,
}

pub enum Data {
    /// A constant of the language.
    Text(String),
    File(Place),
    Stream(Rc<Stream>),
    Numbers(Vec<Number>),
}

pub type Arguments = BTreeMap<String, Argument>;

/// Those given as text, among which are the compile-time ones.
pub fn settings(arguments: &Arguments) -> impl Iterator<Item = (String, String)> {
    arguments.iter().filter_map(|(name, argument)| match &argument.data {
        Data::Text(text) => Some((name.clone(), text.clone())),
        _ => None,
    })
}

impl Argument {
    pub fn stream(&self, ty: &Type, outputs: &mut Outputs) -> Result<Stream> {
        let converted = match &self.data {
            Data::File(file) => return Ok(Stream::decode(file.path(), &file.read(outputs)?, ty)?),
            Data::Stream(stream) if stream.ty == *ty => Ok(Stream::clone(stream)),
            Data::Stream(stream) => Stream::from_numbers(ty, stream.numbers())
                .map(|converted| Stream { media: stream.media, ..converted }),
            Data::Numbers(numbers) => {
                let scalars = ty.scalars().into_iter().cycle();
                Stream::from_numbers(
                    ty,
                    numbers.iter().zip(scalars).map(|(&number, (_, scalar))| literal(number, scalar)),
                )
            }
            Data::Text(text) => flow_front::parse_value(text, ty).map(|value| Stream {
                ty: ty.clone(),
                bytes: value.bytes.to_vec(),
                media: Media::default(),
            }),
        };
        converted.map_err(|problem| Error::bad_input(format!("{}: {problem}", self.name)))
    }
}

/// A scenario can only write `f64`s, so it means the nearest `f32` where one is needed.
fn literal(number: Number, scalar: Scalar) -> Number {
    match number {
        Number::Double(double) if scalar == Scalar::F32 && (double as f32).is_finite() => {
            Number::Single(double as f32)
        }
        _ => number,
    }
}

/// A run's plain values and `in` streams.
pub struct Inputs {
    /// In the order of the parameters.
    pub bound: Vec<(Parameter, Stream)>,
    /// What the outputs inherit.
    pub media: Media,
}

/// Parameters called `width` and `height` default to the size of an input picture, and give that of the outputs.
pub fn bind(interface: &Interface, arguments: &Arguments, outputs: &mut Outputs) -> Result<Inputs> {
    let parameters: Vec<_> =
        interface.parameters.iter().filter(|parameter| parameter.mode != Mode::Out).collect();
    let names = || parameters.iter().map(|parameter| parameter.name.as_str());
    let is_stray = |(name, argument): &(&String, &Argument)| {
        !matches!(argument.data, Data::Text(_)) && names().all(|known| known != *name)
    };
    if let Some((name, _)) = arguments.iter().find(is_stray) {
        return Err(Error::unknown("input", name, names()));
    }
    let given = parameters.iter().map(|parameter| {
        arguments.get(&parameter.name).map(|argument| convert(argument, parameter, outputs)).transpose()
    });
    let given: Vec<Option<Stream>> = given.collect::<Result<_>>()?;
    let media = given.iter().flatten().fold(Media::default(), |media, stream| media.or(stream.media));

    let mut bound = Vec::new();
    for (parameter, stream) in parameters.iter().zip(given) {
        let stream = stream.map_or_else(|| convert(&default(parameter, media)?, parameter, outputs), Ok)?;
        bound.push((Parameter::clone(parameter), stream));
    }
    let side = |name: &str| {
        let (_, stream) = bound.iter().find(|(parameter, _)| parameter.name == name && !parameter.stream)?;
        let side = Value::new(stream.ty.clone(), &stream.bytes).as_integer()?;
        u32::try_from(side).ok().filter(|&side| side > 0).map(|side| side as usize)
    };
    let media = Media { size: side("width").zip(side("height")), ..Media::default() }.or(media);
    Ok(Inputs { bound, media })
}

fn convert(argument: &Argument, parameter: &Parameter, outputs: &mut Outputs) -> Result<Stream> {
    let stream = argument.stream(&parameter.ty, outputs)?;
    if !parameter.stream && stream.records() != 1 {
        let Parameter { name, ty, .. } = parameter;
        let records = stream.records();
        return Err(Error::bad_input(format!(
            "{}: `{name}` is one `{ty}`, not {records} of them",
            argument.name
        )));
    }
    Ok(stream)
}

fn default(parameter: &Parameter, media: Media) -> Result<Argument> {
    let Parameter { name, ty, .. } = parameter;
    let side = match (name.as_str(), media.size) {
        _ if parameter.stream => {
            Err(format!("the input `{name}` is missing: give its `{ty}` records with --in {name}=FILE"))
        }
        ("width", Some((side, _))) | ("height", Some((_, side))) => Ok(side),
        _ => Err(format!("the setting `{name}` is missing: give its `{ty}` value with --set {name}=VALUE")),
    };
    let data = Data::Numbers(vec![Number::Integer(side.map_err(Error::bad_input)? as i128)]);
    Ok(Argument { name: format!("the picture's {name}"), data })
}

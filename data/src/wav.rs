//! Sound: a record is one instant, with a value for each channel. Samples are not rescaled.

use std::io::Cursor;
use std::path::Path;

use flow_lang::{Scalar, Type};
use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

use crate::{Error, Media, Number, Problem, Stream, extension, samples};

/// For a stream that no sound went into.
const DEFAULT_RATE: u32 = 48_000;

fn open(contents: &[u8]) -> Result<WavReader<&[u8]>, String> {
    WavReader::new(contents).map_err(|cause| format!("not a PCM or float wav file: {cause}"))
}

/// How many channels a `.wav` file has. Any other holds one.
pub fn sound_channels(path: &Path, contents: &[u8]) -> Result<u16, Error> {
    if extension(path) != "wav" {
        return Ok(1);
    }
    open(contents).map(|reader| reader.spec().channels).map_err(|problem| Error::new(path, problem))
}

pub fn decode(contents: &[u8], ty: &Type) -> Result<(Vec<u8>, Media), Problem> {
    let reader = open(contents)?;
    let spec = reader.spec();
    samples::expect_channels(ty, spec.channels.into(), "instant")?;
    let numbers: Box<dyn Iterator<Item = hound::Result<Number>>> = match spec.sample_format {
        SampleFormat::Float => Box::new(reader.into_samples().map(|sample| sample.map(Number::Single))),
        SampleFormat::Int => Box::new(reader.into_samples::<i32>().map(|s| Ok(Number::Integer(s?.into())))),
    };
    let mut failure = None;
    let bytes = samples::pack(ty, numbers.map_while(|number| number.map_err(|e| failure = Some(e)).ok()));
    match failure {
        Some(cause) => Err(format!("the samples are cut short or damaged: {cause}").into()),
        None => Ok((bytes?, Media { rate: Some(spec.sample_rate), ..Media::default() })),
    }
}

/// Floats make a float file; integers one of 16 bits if their type fits, else of 32.
pub fn encode(stream: &Stream) -> Result<Vec<u8>, Problem> {
    let scalars = stream.ty.scalars();
    let (sample, sample_format) = if scalars.iter().any(|(_, scalar)| scalar.is_float()) {
        (Scalar::F32, SampleFormat::Float)
    } else if scalars.iter().all(|&(_, scalar)| scalar.size() == 1 || scalar == Scalar::I16) {
        (Scalar::I16, SampleFormat::Int)
    } else {
        (Scalar::I32, SampleFormat::Int)
    };
    let channels =
        u8::try_from(scalars.len()).map_err(|_| format!("a `{}` has too many channels", stream.ty))?;
    let sample_rate = stream.media.rate.unwrap_or(DEFAULT_RATE);
    if sample_rate.checked_mul(4 * u32::from(channels)).is_none_or(|bytes| bytes == 0) {
        return Err(format!("{sample_rate} is not a sample rate").into());
    }
    let spec = WavSpec {
        channels: channels.into(),
        sample_rate,
        bits_per_sample: sample.bits() as u16,
        sample_format,
    };

    let mut contents = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut contents, spec)?;
    for bytes in samples::flatten(stream, sample)?.chunks(sample.size()) {
        match Number::load(sample, bytes) {
            Number::Integer(integer) => writer.write_sample(integer as i32)?,
            float => writer.write_sample(float.real() as f32)?,
        }
    }
    writer.finalize()?;
    Ok(contents.into_inner())
}

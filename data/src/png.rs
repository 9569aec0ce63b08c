//! Pictures: a record is a pixel of 1 to 4 channels (grey, grey and alpha, RGB, RGBA), in raster order.

use std::io::Cursor;

use flow_lang::{Scalar, Type};
use png::{BitDepth, ColorType, Decoder, Encoder, Reader, Transformations};

use crate::{MAX_BYTES, Media, Number, Picture, Problem, Stream, samples};

fn open(contents: &[u8]) -> Result<Reader<Cursor<&[u8]>>, Problem> {
    let mut decoder = Decoder::new(Cursor::new(contents));
    decoder.set_transformations(Transformations::EXPAND);
    Ok(decoder.read_info()?)
}

pub fn describe(contents: &[u8]) -> Result<Picture, Problem> {
    let reader = open(contents)?;
    let ((width, height), (colour, depth)) = (reader.info().size(), reader.output_color_type());
    let size = (width as usize, height as usize);
    Ok(Picture {
        size,
        frames: 1,
        channels: colour.samples(),
        bits: depth as u8,
        chroma: None,
        frame_rate: None,
    })
}

pub fn decode(contents: &[u8], ty: &Type) -> Result<(Vec<u8>, Media), Problem> {
    let mut reader = open(contents)?;
    let (width, height) = reader.info().size();
    let size = reader.output_buffer_size().filter(|&size| size <= MAX_BYTES);
    let mut data = vec![0; size.ok_or_else(|| format!("a picture of {width}x{height} is too large"))?];
    let info = reader.next_frame(&mut data)?;

    let depth = info.bit_depth as usize / 8;
    let (channels, wanted) = (info.color_type.samples(), ty.scalars().len());
    let opaque = if depth == 1 { 0xff } else { 0xffff };
    let pixels = data.chunks(channels * depth).map(|pixel| {
        let channel =
            |at: usize| pixel[at * depth..][..depth].iter().fold(0, |n, &byte| n << 8 | u16::from(byte));
        let [r, g, b] = [0, 1, 2].map(|at| channel(if channels < 3 { 0 } else { at }));
        [r, g, b, if channels % 2 == 0 { channel(channels - 1) } else { opaque }]
    });
    // Channels are added, or left out, only where that loses nothing.
    let is_lossy =
        |[r, g, b, a]: [u16; 4]| (wanted < 3 && (r != g || g != b)) || (wanted % 2 == 1 && a != opaque);
    if wanted > 4 || pixels.clone().any(is_lossy) {
        samples::expect_channels(ty, channels, "pixel")?;
    }
    let pick = |[r, g, b, a]: [u16; 4]| [r, if wanted == 2 { a } else { g }, b, a].into_iter().take(wanted);
    let bytes = samples::pack(ty, pixels.flat_map(pick).map(|value| Number::Integer(value.into())))?;
    Ok((bytes, Media { size: Some((width as usize, height as usize)), ..Media::default() }))
}

/// Records of `u16` make a 16-bit picture, all others an 8-bit one.
pub fn encode(stream: &Stream) -> Result<Vec<u8>, Problem> {
    let (width, height) = stream.frame_size()?;
    let scalars = stream.ty.scalars();
    let colours = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    let colour = colours.get(scalars.len() - 1);
    let colour = colour.ok_or_else(|| format!("a `{}` is not a pixel of 1 to 4 channels", stream.ty))?;
    if stream.records() != width * height {
        return Err(format!("{} records do not make a picture of {width}x{height}", stream.records()).into());
    }
    let is_deep = scalars.iter().any(|&(_, scalar)| scalar == Scalar::U16);
    let (sample, depth) =
        if is_deep { (Scalar::U16, BitDepth::Sixteen) } else { (Scalar::U8, BitDepth::Eight) };
    let mut data = samples::flatten(stream, sample)?;
    data.chunks_mut(sample.size()).for_each(<[u8]>::reverse);

    let mut contents = Vec::new();
    let mut encoder = Encoder::new(&mut contents, width.try_into()?, height.try_into()?);
    encoder.set_color(*colour);
    encoder.set_depth(depth);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&data)?;
    writer.finish()?;
    Ok(contents)
}

//! Video: a record is an 8-bit luma sample, row by row and frame after frame. Chroma is passed over.

use flow_lang::{Scalar, Type};

use crate::{Media, Number, Problem, Stream, samples};

/// The longest side of a frame.
const MAX_SIDE: usize = 1 << 16;

pub fn decode(contents: &[u8], ty: &Type) -> Result<(Vec<u8>, Media), Problem> {
    let (tags, mut rest) =
        line(contents, "YUV4MPEG2").ok_or("not a y4m file: it does not start with `YUV4MPEG2`")?;
    let tags = String::from_utf8_lossy(tags);
    let tag = |letter: char| tags.split_ascii_whitespace().find_map(|tag| tag.strip_prefix(letter));
    let (width, height) = (side(tag('W'), "width")?, side(tag('H'), "height")?);
    if width.max(height) > MAX_SIDE {
        return Err(format!("the size {width}x{height} is over the limit of {MAX_SIDE} a side").into());
    }
    let frame_bytes = width * height + chroma_bytes(tag('C').unwrap_or("420"), width, height)?;
    samples::expect_channels(ty, 1, "luma sample")?;

    let mut frames = Vec::new();
    while !rest.is_empty() {
        let number = frames.len() + 1;
        let (_, planes) = line(rest, "FRAME").ok_or_else(|| format!("frame {number} has no `FRAME` line"))?;
        rest = planes.get(frame_bytes..).ok_or_else(|| {
            format!("frame {number} is truncated: it has {} of {frame_bytes} bytes", planes.len())
        })?;
        frames.push(&planes[..width * height]);
    }
    if frames.is_empty() {
        return Err("the video has no frames".into());
    }
    let luma = match ty.as_scalar() {
        Some(Scalar::U8) => frames.concat(),
        _ => samples::pack(ty, frames.into_iter().flatten().map(|&luma| Number::Integer(luma.into())))?,
    };
    Ok((luma, Media { size: Some((width, height)), rate: None }))
}

/// The tags of a line that starts with `word`, and what follows the line.
fn line<'a>(bytes: &'a [u8], word: &str) -> Option<(&'a [u8], &'a [u8])> {
    let rest = bytes.strip_prefix(word.as_bytes()).filter(|rest| matches!(rest, [b' ' | b'\n', ..]))?;
    let end = rest.iter().position(|&byte| byte == b'\n')?;
    Some((&rest[..end], &rest[end + 1..]))
}

fn side(tag: Option<&str>, name: &str) -> Result<usize, String> {
    let tag = tag.ok_or_else(|| format!("the header is missing the {name}"))?;
    tag.parse().ok().filter(|&side| side > 0).ok_or_else(|| format!("invalid {name} `{tag:.20}`"))
}

fn chroma_bytes(format: &str, width: usize, height: usize) -> Result<usize, String> {
    match format {
        "420" | "420jpeg" | "420mpeg2" | "420paldv" => Ok(2 * width.div_ceil(2) * height.div_ceil(2)),
        "411" => Ok(2 * width.div_ceil(4) * height),
        "422" => Ok(2 * width.div_ceil(2) * height),
        "444" => Ok(2 * width * height),
        "444alpha" => Ok(3 * width * height),
        "mono" => Ok(0),
        _ if ["420p", "422p", "444p", "mono"].iter().any(|start| format.starts_with(start)) => {
            Err(format!("the bit depth of `C{format:.20}` is not supported: convert the video to 8 bits"))
        }
        _ => Err(format!("unknown colour format `C{format:.20}`")),
    }
}

/// Grey video, at 25 frames a second.
pub fn encode(stream: &Stream) -> Result<Vec<u8>, Problem> {
    let (width, height) = stream.frame_size()?;
    samples::expect_channels(&stream.ty, 1, "luma sample")?;
    let luma = samples::flatten(stream, Scalar::U8)?;
    if luma.is_empty() || !luma.len().is_multiple_of(width * height) {
        return Err(format!("{} records do not make whole frames of {width}x{height}", luma.len()).into());
    }
    let mut contents = format!("YUV4MPEG2 W{width} H{height} F25:1 Ip A1:1 Cmono\n").into_bytes();
    for frame in luma.chunks(width * height) {
        contents.extend_from_slice(b"FRAME\n");
        contents.extend_from_slice(frame);
    }
    Ok(contents)
}

//! Video of 8 bits. As a stream, a record is a luma sample, row by row and frame after frame.

use flow_lang::{Scalar, Type};

use crate::{Media, Number, Picture, Planes, Problem, Stream, samples};

/// The longest side of a frame.
const MAX_SIDE: usize = 1 << 16;
/// For a file that states no rate, or `F0:0`.
const USUAL_RATE: (u32, u32) = (25, 1);

struct Video<'a> {
    size: (usize, usize),
    rate: (u32, u32),
    format: &'static str,
    /// Each with its planes end to end.
    frames: Vec<&'a [u8]>,
}

impl Video<'_> {
    fn parse(contents: &[u8]) -> Result<Video<'_>, Problem> {
        let (tags, mut rest) =
            line(contents, "YUV4MPEG2").ok_or("not a y4m file: it does not start with `YUV4MPEG2`")?;
        let tags = String::from_utf8_lossy(tags);
        let tag = |letter: char| tags.split_ascii_whitespace().find_map(|tag| tag.strip_prefix(letter));
        let (width, height) = (side(tag('W'), "width")?, side(tag('H'), "height")?);
        if width.max(height) > MAX_SIDE {
            return Err(format!("the size {width}x{height} is over the limit of {MAX_SIDE} a side").into());
        }
        let (format, chroma_bytes) = chroma(tag('C').unwrap_or("420"), width, height)?;
        let (rate, frame_bytes) = (rate(tag('F').unwrap_or("0:0"))?, width * height + chroma_bytes);

        let mut frames = Vec::new();
        while !rest.is_empty() {
            let number = frames.len() + 1;
            let (_, planes) =
                line(rest, "FRAME").ok_or_else(|| format!("frame {number} has no `FRAME` line"))?;
            rest = planes.get(frame_bytes..).ok_or_else(|| {
                format!("frame {number} is truncated: it has {} of {frame_bytes} bytes", planes.len())
            })?;
            frames.push(&planes[..frame_bytes]);
        }
        if frames.is_empty() {
            return Err("the video has no frames".into());
        }
        Ok(Video { size: (width, height), rate, format, frames })
    }

    /// The plane of this size that is so far into each frame.
    fn plane(&self, start: usize, (width, height): (usize, usize)) -> Stream {
        let planes: Vec<_> = self.frames.iter().map(|frame| &frame[start..][..width * height]).collect();
        let media = Media { size: Some((width, height)), rate: None, frame_rate: Some(self.rate) };
        Stream { ty: Scalar::U8.into(), bytes: planes.concat(), media }
    }
}

pub fn describe(contents: &[u8]) -> Result<Picture, Problem> {
    let Video { size, rate, format, frames } = Video::parse(contents)?;
    let channels = match format {
        "mono" => 1,
        "444alpha" => 4,
        _ => 3,
    };
    Ok(Picture {
        size,
        frames: frames.len(),
        channels,
        bits: 8,
        chroma: Some(format),
        frame_rate: Some(rate),
    })
}

pub fn decode(contents: &[u8], ty: &Type) -> Result<(Vec<u8>, Media), Problem> {
    let video = Video::parse(contents)?;
    samples::expect_channels(ty, 1, "luma sample")?;
    let Stream { bytes, media, .. } = video.plane(0, video.size);
    match ty.as_scalar() {
        Some(Scalar::U8) => Ok((bytes, media)),
        _ => Ok((samples::pack(ty, bytes.into_iter().map(|luma| Number::Integer(luma.into())))?, media)),
    }
}

pub fn decode_planes(contents: &[u8]) -> Result<Planes, Problem> {
    let video = Video::parse(contents)?;
    if video.format != "420" {
        let remedy = "convert it with `ffmpeg -i FILE -pix_fmt yuv420p NEW.y4m`";
        return Err(format!("the colour format is `C{}`, but 4:2:0 is needed: {remedy}", video.format).into());
    }
    let (full, half) = (video.size, halved(video.size));
    let cb = full.0 * full.1;
    Ok(Planes([video.plane(0, full), video.plane(cb, half), video.plane(cb + half.0 * half.1, half)]))
}

fn halved((width, height): (usize, usize)) -> (usize, usize) {
    (width.div_ceil(2), height.div_ceil(2))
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

fn rate(tag: &str) -> Result<(u32, u32), String> {
    match tag.split_once(':').map(|(frames, seconds)| (frames.parse(), seconds.parse())) {
        Some((Ok(0), Ok(_)) | (Ok(_), Ok(0))) => Ok(USUAL_RATE),
        Some((Ok(frames), Ok(seconds))) => Ok((frames, seconds)),
        _ => Err(format!("invalid frame rate `{tag:.20}`")),
    }
}

/// The format without its siting, and the bytes that a frame has after its luma.
fn chroma(tag: &str, width: usize, height: usize) -> Result<(&'static str, usize), String> {
    match tag {
        "420" | "420jpeg" | "420mpeg2" | "420paldv" => {
            Ok(("420", 2 * width.div_ceil(2) * height.div_ceil(2)))
        }
        "411" => Ok(("411", 2 * width.div_ceil(4) * height)),
        "422" => Ok(("422", 2 * width.div_ceil(2) * height)),
        "444" => Ok(("444", 2 * width * height)),
        "444alpha" => Ok(("444alpha", 3 * width * height)),
        "mono" => Ok(("mono", 0)),
        _ if ["420p", "422p", "444p", "mono"].iter().any(|start| tag.starts_with(start)) => {
            Err(format!("the bit depth of `C{tag:.20}` is not supported: convert the video to 8 bits"))
        }
        _ => Err(format!("unknown colour format `C{tag:.20}`")),
    }
}

/// Grey video if `chroma` is empty, else 4:2:0. Size and rate are those of `luma`.
pub fn encode(luma: &Stream, chroma: &[Stream]) -> Result<Vec<u8>, Problem> {
    let (width, height) = luma.frame_size()?;
    let (records, half) = (luma.records(), halved((width, height)));
    if records == 0 || !records.is_multiple_of(width * height) {
        return Err(format!("{records} records do not make whole frames of {width}x{height}").into());
    }
    let frames = records / (width * height);
    let wanted = frames * half.0 * half.1;
    if let Some(found) = chroma.iter().map(Stream::records).find(|&found| found != wanted) {
        return Err(format!("a chroma plane has {found} records, but this luma needs {wanted}").into());
    }
    let planes = [luma].into_iter().chain(chroma).map(|plane| {
        samples::expect_channels(&plane.ty, 1, "sample of a plane")?;
        samples::flatten(plane, Scalar::U8)
    });
    let planes = planes.collect::<Result<Vec<_>, _>>()?;

    let (count, seconds) = luma.media.frame_rate.unwrap_or(USUAL_RATE);
    let format = if chroma.is_empty() { "mono" } else { "420jpeg" };
    let mut contents =
        format!("YUV4MPEG2 W{width} H{height} F{count}:{seconds} Ip A1:1 C{format}\n").into_bytes();
    for frame in 0..frames {
        contents.extend_from_slice(b"FRAME\n");
        for plane in &planes {
            let length = plane.len() / frames;
            contents.extend_from_slice(&plane[frame * length..][..length]);
        }
    }
    Ok(contents)
}

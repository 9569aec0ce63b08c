//! Pictures and video as more than one stream: their shape, and their colour planes.

use std::path::Path;

use crate::{Error, Stream, extension, png, y4m};

/// The shape of a picture or video.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: (usize, usize),
    pub frames: usize,
    pub channels: usize,
    /// Of one sample.
    pub bits: u8,
    /// A video's format, such as `420` or `mono`.
    pub chroma: Option<&'static str>,
    pub frame_rate: Option<(u32, u32)>,
}

impl Picture {
    pub fn describe(path: &Path, contents: &[u8]) -> Result<Picture, Error> {
        match extension(path).as_str() {
            "png" => png::describe(contents),
            "y4m" => y4m::describe(contents),
            _ => Err("a picture must be a .png file, and a video a .y4m file".into()),
        }
        .map_err(|problem| Error::new(path, problem))
    }
}

/// The Y, Cb and Cr samples of 4:2:0 video, each frame after frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Planes(pub [Stream; 3]);

impl Planes {
    pub fn decode(path: &Path, contents: &[u8]) -> Result<Planes, Error> {
        require_video(path)?;
        y4m::decode_planes(contents).map_err(|problem| Error::new(path, problem))
    }

    pub fn encode(&self, path: &Path) -> Result<Vec<u8>, Error> {
        require_video(path)?;
        let [luma, chroma @ ..] = &self.0;
        y4m::encode(luma, chroma).map_err(|problem| Error::new(path, problem))
    }
}

fn require_video(path: &Path) -> Result<(), Error> {
    if extension(path) == "y4m" { Ok(()) } else { Err(Error::new(path, "colour video must be a .y4m file")) }
}

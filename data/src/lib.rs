//! Streams of records as files, in the format that the extension names. No conversion changes a value.

mod csv;
mod files;
mod npy;
mod number;
mod picture;
mod png;
mod samples;
mod wav;
mod y4m;

use std::path::Path;

use flow_lang::Type;

pub use files::{Outputs, text};
pub use number::Number;
pub use picture::{Picture, Planes};
pub use wav::sound_channels;

/// What is wrong with which file.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct Error {
    pub file: String,
    pub problem: String,
}

impl Error {
    fn new(path: &Path, problem: impl ToString) -> Self {
        Self { file: path.display().to_string(), problem: problem.to_string() }
    }
}

/// A problem that does not know its file yet.
type Problem = Box<dyn std::error::Error + Send + Sync>;

/// The most that a file, or the stream made from it, may hold.
const MAX_BYTES: usize = 1 << 30;

/// What a picture or sound file says beside its samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Media {
    /// Width and height of a frame.
    pub size: Option<(usize, usize)>,
    /// Sound samples a second.
    pub rate: Option<u32>,
    /// Frames a second, as a fraction.
    pub frame_rate: Option<(u32, u32)>,
}

impl Media {
    /// Takes what is missing here from `other`.
    pub fn or(self, other: Media) -> Media {
        Media {
            size: self.size.or(other.size),
            rate: self.rate.or(other.rate),
            frame_rate: self.frame_rate.or(other.frame_rate),
        }
    }
}

/// Records as they lie in the processor's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    pub ty: Type,
    pub bytes: Vec<u8>,
    pub media: Media,
}

impl Stream {
    pub fn records(&self) -> usize {
        self.bytes.len() / self.ty.size()
    }

    /// Every scalar of every record, in order.
    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        samples::Layout::of(&self.ty).numbers(&self.bytes)
    }

    /// Groups the numbers into records of type `ty`, which must hold each exactly.
    pub fn from_numbers(ty: &Type, numbers: impl Iterator<Item = Number>) -> Result<Stream, String> {
        Ok(Stream { ty: ty.clone(), bytes: samples::pack(ty, numbers)?, media: Media::default() })
    }

    /// Reads the contents of the file `path` as records of type `ty`.
    pub fn decode(path: &Path, contents: &[u8], ty: &Type) -> Result<Stream, Error> {
        let plain = |bytes| (bytes, Media::default());
        let (bytes, media) = match extension(path).as_str() {
            "csv" => csv::decode(contents, ty).map(plain),
            "npy" => npy::decode(contents, ty).map(plain),
            "png" => png::decode(contents, ty),
            "wav" => wav::decode(contents, ty),
            "y4m" => y4m::decode(contents, ty),
            _ => samples::raw(contents, ty).map(plain),
        }
        .map_err(|problem| Error::new(path, problem))?;
        Ok(Stream { ty: ty.clone(), bytes, media })
    }

    /// The contents of the file `path` that holds this stream.
    pub fn encode(&self, path: &Path) -> Result<Vec<u8>, Error> {
        match extension(path).as_str() {
            "csv" => Ok(csv::encode(self)),
            "npy" => npy::encode(self),
            "png" => png::encode(self),
            "wav" => wav::encode(self),
            "y4m" => y4m::encode(self, &[]),
            _ => Ok(self.bytes.clone()),
        }
        .map_err(|problem| Error::new(path, problem))
    }

    fn frame_size(&self) -> Result<(usize, usize), Problem> {
        let unknown = "the picture's size is unknown: it comes from a picture among the inputs, \
                       or from the program's `width` and `height`";
        Ok(self.media.size.ok_or(unknown)?)
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

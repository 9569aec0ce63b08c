//! The configuration image: what the processor fetches from memory and runs.
//!
//! In order: a header of 16 words, the controller's code, the sections, and a JSON directory that only hosts
//! read. Each part starts on a multiple of 64 bytes. Words are little-endian.

use serde::{Deserialize, Serialize};

use crate::Machine;
use crate::microcode::{EncodingError, Instruction, Layout};

pub const MAGIC: u32 = u32::from_le_bytes(*b"FLOW");
pub const VERSION: u32 = 1;
/// The header also lies at address 0 of the controller's memory, and the code starts behind it.
pub const HEADER_WORDS: usize = 16;
const ALIGNMENT: usize = 64;

/// The header's words. The rest are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    Magic,
    Version,
    MachineHash,
    /// The CRC-32 of the whole image with this word zero.
    Checksum,
    ImageBytes,
    /// The size of header and code together.
    ControllerBytes,
    /// The offset of the first section.
    Sections,
    Directory,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    /// The controller's memory from address [`HEADER_WORDS`] on, where it starts to run.
    pub controller: Vec<u32>,
    pub sections: Vec<Section>,
    /// What the compiler tells the host about the program.
    pub manifest: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub contents: Contents,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Stored column after column, so that one sequential transfer to the store's banks loads it.
    Microcode(Vec<Instruction>),
    Data(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
struct Directory {
    sections: Vec<Entry>,
    manifest: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    microcode: bool,
    bytes: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("it is not a flow image: it does not start with `FLOW`")]
    NotAnImage,
    #[error("it has format version {0}, and this flow reads version {VERSION}")]
    Version(u32),
    #[error("it has {found} bytes, where {stated} are expected")]
    Length { found: usize, stated: usize },
    #[error("it is damaged: its checksum does not match its contents")]
    Checksum,
    #[error("it was built for the machine with hash {built:08x}, but `{name}` has hash {hash:08x}")]
    WrongMachine { built: u32, name: String, hash: u32 },
    #[error("its parts do not lie where its header and directory say")]
    Malformed,
    #[error("its controller code needs {need} bytes, and the machine has {have}")]
    ControllerSize { need: usize, have: u32 },
    #[error("instruction {index} of `{section}`: {cause}")]
    Instruction { section: String, index: usize, cause: EncodingError },
}

/// A header word of an image's bytes.
pub fn header_word(bytes: &[u8], word: Header) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(4 * word as usize..)?.first_chunk()?))
}

impl Section {
    pub fn size(&self, layout: &Layout) -> usize {
        match &self.contents {
            Contents::Microcode(code) => code.len() * layout.bytes(),
            Contents::Data(data) => data.len(),
        }
    }

    fn to_bytes(&self, machine: &Machine, layout: &Layout) -> Result<Vec<u8>, ImageError> {
        let code = match &self.contents {
            Contents::Microcode(code) => code,
            Contents::Data(data) => return Ok(data.clone()),
        };
        let failed = |index, cause| ImageError::Instruction { section: self.name.clone(), index, cause };
        let room = machine.microcode_words as usize;
        if code.len() > room {
            return Err(failed(room, EncodingError("it lies past the end of the microcode store".into())));
        }
        let rows = code.iter().enumerate();
        let rows =
            rows.map(|(index, each)| layout.encode(machine, each).map_err(|cause| failed(index, cause)));
        Ok(transpose(&rows.collect::<Result<Vec<_>, _>>()?.concat(), layout.columns as usize, layout))
    }

    fn from_bytes(
        entry: Entry,
        bytes: &[u8],
        machine: &Machine,
        layout: &Layout,
    ) -> Result<Section, ImageError> {
        if !entry.microcode {
            return Ok(Section { name: entry.name, contents: Contents::Data(bytes.to_vec()) });
        }
        let rows = transpose(bytes, bytes.len() / layout.bytes(), layout);
        let code = rows.chunks_exact(layout.bytes()).enumerate().map(|(index, row)| {
            let failed = |cause| ImageError::Instruction { section: entry.name.clone(), index, cause };
            layout.decode(machine, row).map_err(failed)
        });
        Ok(Section { contents: Contents::Microcode(code.collect::<Result<_, _>>()?), name: entry.name })
    }
}

/// Transposes a matrix of bus beats that is `width` of them wide.
fn transpose(bytes: &[u8], width: usize, layout: &Layout) -> Vec<u8> {
    let beats = bytes.chunks_exact(layout.column_bytes as usize);
    (0..width).flat_map(|column| beats.clone().skip(column).step_by(width).flatten().copied()).collect()
}

/// Each section's offset from the first one's start, which is in [`Header::Sections`].
pub fn section_offsets(sections: &[Section], layout: &Layout) -> Vec<u32> {
    let sizes = sections.iter().map(|section| section.size(layout).next_multiple_of(ALIGNMENT) as u32);
    sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect()
}

impl Image {
    pub fn to_bytes(&self, machine: &Machine) -> Result<Vec<u8>, ImageError> {
        let layout = Layout::of(machine);
        let mut bytes = vec![0; 4 * HEADER_WORDS];
        let set = |bytes: &mut [u8], word: Header, value: u32| {
            bytes[4 * word as usize..][..4].copy_from_slice(&value.to_le_bytes());
        };
        let mark_end = |bytes: &mut Vec<u8>, word: Header| {
            let end = bytes.len() as u32;
            set(bytes, word, end);
        };
        let align = |bytes: &mut Vec<u8>| bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);

        set(&mut bytes, Header::Magic, MAGIC);
        set(&mut bytes, Header::Version, VERSION);
        set(&mut bytes, Header::MachineHash, machine.hash());
        bytes.extend(self.controller.iter().flat_map(|word| word.to_le_bytes()));
        if bytes.len() > machine.controller_bytes as usize {
            return Err(ImageError::ControllerSize { need: bytes.len(), have: machine.controller_bytes });
        }
        mark_end(&mut bytes, Header::ControllerBytes);
        align(&mut bytes);
        mark_end(&mut bytes, Header::Sections);
        for section in &self.sections {
            bytes.extend(section.to_bytes(machine, &layout)?);
            align(&mut bytes);
        }
        mark_end(&mut bytes, Header::Directory);
        let entries = self.sections.iter().map(|section| Entry {
            name: section.name.clone(),
            microcode: matches!(section.contents, Contents::Microcode(_)),
            bytes: section.size(&layout),
        });
        let directory = Directory { sections: entries.collect(), manifest: self.manifest.clone() };
        serde_json::to_writer(&mut bytes, &directory).expect("a directory is plain data");
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), b' ');
        mark_end(&mut bytes, Header::ImageBytes);
        let checksum = checksum(&bytes);
        set(&mut bytes, Header::Checksum, checksum);
        Ok(bytes)
    }

    /// Accepts exactly what [`Image::to_bytes`] writes for this machine.
    pub fn from_bytes(machine: &Machine, bytes: &[u8]) -> Result<Image, ImageError> {
        check_header(machine, bytes)?;
        let offset = |word| header_word(bytes, word).map_or(0, |offset| offset as usize);
        let part = |start: usize, end: usize| bytes.get(start..end).ok_or(ImageError::Malformed);
        let directory = part(offset(Header::Directory), bytes.len())?;
        let directory: Directory = serde_json::from_slice(directory).map_err(|_| ImageError::Malformed)?;
        let code = part(4 * HEADER_WORDS, offset(Header::ControllerBytes))?.as_chunks().0;
        let controller = code.iter().copied().map(u32::from_le_bytes).collect();
        let mut image = Image { controller, sections: Vec::new(), manifest: directory.manifest };
        let (layout, mut start) = (Layout::of(machine), offset(Header::Sections));
        for entry in directory.sections {
            let contents = part(start, start.saturating_add(entry.bytes))?;
            start += contents.len().next_multiple_of(ALIGNMENT);
            image.sections.push(Section::from_bytes(entry, contents, machine, &layout)?);
        }
        if image.to_bytes(machine)? == bytes { Ok(image) } else { Err(ImageError::Malformed) }
    }
}

fn check_header(machine: &Machine, bytes: &[u8]) -> Result<(), ImageError> {
    let word = |word| {
        header_word(bytes, word).ok_or(ImageError::Length { found: bytes.len(), stated: 4 * HEADER_WORDS })
    };
    if header_word(bytes, Header::Magic) != Some(MAGIC) {
        Err(ImageError::NotAnImage)
    } else if word(Header::Version)? != VERSION {
        Err(ImageError::Version(word(Header::Version)?))
    } else if word(Header::ImageBytes)? as usize != bytes.len() {
        Err(ImageError::Length { found: bytes.len(), stated: word(Header::ImageBytes)? as usize })
    } else if word(Header::Checksum)? != checksum(bytes) {
        Err(ImageError::Checksum)
    } else if word(Header::MachineHash)? != machine.hash() {
        Err(ImageError::WrongMachine {
            built: word(Header::MachineHash)?,
            name: machine.name.clone(),
            hash: machine.hash(),
        })
    } else {
        Ok(())
    }
}

fn checksum(image: &[u8]) -> u32 {
    let (before, rest) = image.split_at(4 * Header::Checksum as usize);
    let mut hasher = crc32fast::Hasher::new();
    [before, &[0; 4], &rest[4..]].into_iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

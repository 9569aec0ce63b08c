//! Machine files: TOML that may start from a preset.

mod elaborate;
mod file;
mod wiring;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use toml::de::{DeTable, DeValue};

use self::file::MachineFile;
use crate::Machine;

/// Each preset's name and text.
pub const PRESETS: [(&str, &str); 4] = [
    ("tiny", include_str!("../../presets/tiny.toml")),
    ("default", include_str!("../../presets/default.toml")),
    ("imagine", include_str!("../../presets/imagine.toml")),
    ("imagine-central", include_str!("../../presets/imagine-central.toml")),
];

const MAX_FILE_BYTES: usize = 1 << 20;

/// A machine that cannot be read or built. The text names the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MachineError(String);

/// A wrong value, at a dotted key.
struct Invalid {
    key: String,
    cause: String,
}

fn invalid<T>(key: impl Into<String>, cause: impl Into<String>) -> Result<T, Invalid> {
    Err(Invalid { key: key.into(), cause: cause.into() })
}

impl Machine {
    /// A preset by its name, or else a machine file by its path.
    pub fn load(name_or_path: &str) -> Result<Machine, MachineError> {
        if let Some(text) = preset(name_or_path) {
            return Machine::parse(name_or_path, text);
        }
        let path = Path::new(name_or_path);
        if path.extension().is_none() && !path.exists() {
            return Err(MachineError(unknown("machine", name_or_path, PRESETS.map(|(name, _)| name))));
        }
        let text = File::open(path)
            .and_then(|file| std::io::read_to_string(file.take(MAX_FILE_BYTES as u64 + 1)))
            .map_err(|error| MachineError(format!("cannot read the machine file {name_or_path}: {error}")))?;
        Machine::parse(name_or_path, &text)
    }

    /// The machine that `text` describes. `origin` is its file's path, whose stem names it.
    pub fn parse(origin: &str, text: &str) -> Result<Machine, MachineError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let report = |offset: Option<usize>, cause: &str| {
            let place = offset.map(|offset| line_and_column(text, offset));
            MachineError(format!("{origin}{}: {cause}", place.unwrap_or_default()))
        };
        if text.len() > MAX_FILE_BYTES {
            return Err(report(None, "a machine file has at most 1 MiB"));
        }
        let file: MachineFile = toml::from_str(text)
            .map_err(|error| report(error.span().map(|span| span.start), &plain(error.message())))?;
        let name = Path::new(origin).file_stem().unwrap_or_default().to_string_lossy();
        with_base(file)
            .and_then(|file| elaborate::machine(&name, &file))
            .map_err(|Invalid { key, cause }| report(offset_of(&key, text), &format!("`{key}`: {cause}")))
    }
}

fn preset(name: &str) -> Option<&'static str> {
    PRESETS.iter().find(|preset| preset.0 == name).map(|preset| preset.1)
}

fn with_base(file: MachineFile) -> Result<MachineFile, Invalid> {
    let Some(base) = &file.base else { return Ok(file) };
    let Some(text) = preset(base) else {
        return invalid("base", unknown("preset", base, PRESETS.map(|(name, _)| name)));
    };
    Ok(file.over(with_base(toml::from_str(text).expect("presets are well-formed"))?))
}

/// As in `:3:14`.
fn line_and_column(text: &str, offset: usize) -> String {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    format!(":{}:{}", before.matches('\n').count() + 1, line.chars().count() + 1)
}

/// Where the longest prefix of a dotted key stands in the text.
fn offset_of(key: &str, text: &str) -> Option<usize> {
    let document = DeTable::parse(text).ok()?;
    let (mut table, mut offset) = (document.get_ref(), None);
    for part in key.split('.') {
        let Some((name, value)) = table.iter().find(|(name, _)| name.get_ref() == part) else { break };
        offset = Some(name.span().start);
        let DeValue::Table(inner) = value.get_ref() else { break };
        table = inner;
    }
    offset
}

/// A message of the TOML reader, in TOML's words rather than Rust's.
fn plain(message: &str) -> String {
    const WORDS: [(&str, &str); 10] = [
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("struct UnitEntry", "a table"),
        ("struct BusEntry", "a table"),
        ("a map", "a table"),
        ("a sequence", "a list"),
        ("unknown field", "unknown key"),
        ("missing field", "missing key"),
        ("unknown variant", "unknown kind"),
        ("wanted string or table", "expected a kind of unit, in quotes"),
        ("string values must be quoted, expected literal string", "expected a value; text needs quotes"),
    ];
    WORDS.iter().fold(message.to_owned(), |message, (rust, toml)| message.replace(rust, toml))
}

fn unknown(what: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let known = known.into_iter().map(|known| known.as_ref().to_owned()).collect_vec();
    let distance = |known: &&String| strsim::damerau_levenshtein(known, &name.to_lowercase());
    match known.iter().min_by_key(distance).filter(|near| distance(near) <= name.len().min(24) / 3) {
        Some(near) => format!("there is no {what} `{name}`; did you mean `{near}`?"),
        None => format!("there is no {what} `{name}`; there are: {}", known.join(", ")),
    }
}

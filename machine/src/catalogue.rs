//! Reads what a preset or a user's TOML file describes, such as a machine or a board.

use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

const MAX_FILE_BYTES: usize = 1 << 20;

pub struct Catalogue {
    /// What its files describe.
    pub what: &'static str,
    /// Each one's name and text.
    pub presets: &'static [(&'static str, &'static str)],
}

/// A description that cannot be read or built. The text names the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DescriptionError(String);

/// A wrong value, at a dotted key.
pub struct Invalid {
    key: String,
    cause: String,
}

pub fn invalid<T>(key: impl Into<String>, cause: impl Into<String>) -> Result<T, Invalid> {
    Err(Invalid { key: key.into(), cause: cause.into() })
}

impl Catalogue {
    pub fn preset(&self, name: &str) -> Option<&'static str> {
        self.presets.iter().find(|preset| preset.0 == name).map(|preset| preset.1)
    }

    /// The text of a preset by its name, or else of a file by its path.
    pub fn read(&self, name_or_path: &str) -> Result<String, DescriptionError> {
        if let Some(text) = self.preset(name_or_path) {
            return Ok(text.into());
        }
        let (what, path) = (self.what, Path::new(name_or_path));
        if path.extension().is_none() && !path.exists() {
            return Err(DescriptionError(unknown(
                what,
                name_or_path,
                self.presets.iter().map(|preset| preset.0),
            )));
        }
        File::open(path)
            .and_then(|file| std::io::read_to_string(file.take(MAX_FILE_BYTES as u64 + 1)))
            .map_err(|error| DescriptionError(format!("cannot read the {what} file {name_or_path}: {error}")))
    }

    /// `origin` is the path of the text's file. `build` gets its stem, and what the text holds.
    pub fn parse<F: DeserializeOwned, T>(
        &self,
        origin: &str,
        text: &str,
        build: impl FnOnce(&str, F) -> Result<T, Invalid>,
    ) -> Result<T, DescriptionError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let report = |offset: Option<usize>, cause: &str| {
            let place = offset.map(|offset| line_and_column(text, offset));
            DescriptionError(format!("{origin}{}: {cause}", place.unwrap_or_default()))
        };
        if text.len() > MAX_FILE_BYTES {
            return Err(report(None, &format!("a {} file has at most 1 MiB", self.what)));
        }
        let file = toml::from_str(text)
            .map_err(|error| report(error.span().map(|span| span.start), &plain(error.message())))?;
        build(&Path::new(origin).file_stem().unwrap_or_default().to_string_lossy(), file)
            .map_err(|Invalid { key, cause }| report(offset_of(&key, text), &format!("`{key}`: {cause}")))
    }
}

pub fn within(key: &str, value: Option<u32>, range: RangeInclusive<u32>) -> Result<u32, Invalid> {
    match value {
        None => invalid(key, "it is missing; give it, or start from a preset with `base = \"default\"`"),
        Some(value) if range.contains(&value) => Ok(value),
        Some(_) if range.start() == range.end() => invalid(key, format!("can only be {}", range.start())),
        Some(value) => invalid(key, format!("{value} is not from {} to {}", range.start(), range.end())),
    }
}

pub fn power_of_two(key: &str, value: Option<u32>, range: RangeInclusive<u32>) -> Result<u32, Invalid> {
    match within(key, value, range)? {
        value if value.is_power_of_two() => Ok(value),
        value => {
            invalid(key, format!("{value} is not a power of two; the next is {}", value.next_power_of_two()))
        }
    }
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
    const WORDS: [(&str, &str); 12] = [
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("struct UnitEntry", "a table"),
        ("struct BusEntry", "a table"),
        ("struct Pins", "a table"),
        ("expected f64", "expected a number"),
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

pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let known = known.into_iter().map(|known| known.as_ref().to_owned()).collect_vec();
    let distance = |known: &&String| strsim::damerau_levenshtein(known, &name.to_lowercase());
    match known.iter().min_by_key(distance).filter(|near| distance(near) <= name.len().min(24) / 3) {
        Some(near) => format!("there is no {what} `{name}`; did you mean `{near}`?"),
        None => format!("there is no {what} `{name}`; there are: {}", known.join(", ")),
    }
}

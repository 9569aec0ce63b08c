//! Machine files: TOML that may start from a preset.

mod elaborate;
mod file;
mod wiring;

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
        let text = std::fs::read_to_string(path)
            .map_err(|error| MachineError(format!("cannot read the machine file {name_or_path}: {error}")))?;
        Machine::parse(name_or_path, &text)
    }

    /// The machine that `text` describes. `origin` is its file's path, whose stem names it.
    pub fn parse(origin: &str, text: &str) -> Result<Machine, MachineError> {
        let report = |offset: Option<usize>, cause: &str| {
            let line = offset.map(|offset| format!(":{}", text[..offset].matches('\n').count() + 1));
            MachineError(format!("{origin}{}: {cause}", line.unwrap_or_default()))
        };
        let file: MachineFile = toml::from_str(text)
            .map_err(|error| report(error.span().map(|span| span.start), error.message()))?;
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

fn unknown(what: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let known = known.into_iter().map(|known| known.as_ref().to_owned()).collect_vec();
    let distance = |known: &&String| strsim::damerau_levenshtein(known, &name.to_lowercase());
    match known.iter().min_by_key(distance).filter(|near| distance(near) <= name.len() / 3) {
        Some(near) => format!("there is no {what} `{name}`; did you mean `{near}`?"),
        None => format!("there is no {what} `{name}`; there are: {}", known.join(", ")),
    }
}

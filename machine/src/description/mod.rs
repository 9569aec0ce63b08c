//! Machine files: TOML that may start from a preset.

mod elaborate;
mod file;
mod wiring;

use self::file::MachineFile;
use crate::Machine;
use crate::catalogue::{Catalogue, DescriptionError, Invalid, invalid, unknown};

/// Each preset's name and text.
pub const PRESETS: [(&str, &str); 4] = [
    ("tiny", include_str!("../../presets/tiny.toml")),
    ("default", include_str!("../../presets/default.toml")),
    ("imagine", include_str!("../../presets/imagine.toml")),
    ("imagine-central", include_str!("../../presets/imagine-central.toml")),
];

const MACHINES: Catalogue = Catalogue { what: "machine", presets: &PRESETS };

impl Machine {
    /// A preset by its name, or else a machine file by its path.
    pub fn load(name_or_path: &str) -> Result<Machine, DescriptionError> {
        Machine::parse(name_or_path, &MACHINES.read(name_or_path)?)
    }

    /// The text of what [`Self::load`] loads, once it is known to be right.
    pub fn text(name_or_path: &str) -> Result<String, DescriptionError> {
        let text = MACHINES.read(name_or_path)?;
        Machine::parse(name_or_path, &text).map(|_| text)
    }

    /// The machine that `text` describes. `origin` is its file's path, whose stem names it.
    pub fn parse(origin: &str, text: &str) -> Result<Machine, DescriptionError> {
        MACHINES.parse(origin, text, |name, file| elaborate::machine(name, &with_base(file)?))
    }
}

fn with_base(file: MachineFile) -> Result<MachineFile, Invalid> {
    let Some(base) = &file.base else { return Ok(file) };
    let Some(text) = MACHINES.preset(base) else {
        return invalid("base", unknown("preset", base, PRESETS.map(|(name, _)| name)));
    };
    Ok(file.over(with_base(toml::from_str(text).expect("presets are well-formed"))?))
}

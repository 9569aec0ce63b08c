//! Verilator's line and toggle coverage of the design, over all its instances together.

use std::collections::BTreeMap;

use flow_cosim::{Design, Device, Error, Model, Recording};
use flow_machine::host::RESET_CYCLES;

use crate::Share;

#[derive(Debug, Default)]
pub struct Coverage {
    /// Blocks of statements, and both ways of each branch.
    pub lines: Tally,
    /// Bits of signals that changed.
    pub toggles: Tally,
}

/// Whether each point was reached, by file, line, column and Verilator's name for it.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<(String, usize, usize, String), bool>);

impl Tally {
    pub fn reached(&self) -> Share {
        self.0.values().copied().collect()
    }

    /// Each one's file, line and name.
    pub fn missed(&self) -> impl Iterator<Item = (&str, usize, &str)> {
        self.0
            .iter()
            .filter(|&(_, reached)| !reached)
            .map(|((file, line, _, name), _)| (&**file, *line, &**name))
    }
}

/// The runs follow each other on one device, since each starts with a reset.
pub fn measure(model: &Model, runs: &[Recording]) -> Result<Coverage, Error> {
    let failed =
        |cause| Error::Tool(format!("cannot keep Verilator's coverage in a temporary file: {cause}"));
    let file = tempfile::NamedTempFile::new().map_err(failed)?;
    let mut device = model.open(1)?;
    let mut coverage = Coverage::default();
    let mut count = |device: &mut dyn Device, counts: fn(&str) -> bool| {
        device.take_coverage(file.path())?;
        std::fs::read_to_string(file.path())
            .map_err(failed)?
            .lines()
            .for_each(|line| _ = coverage.add(line, counts));
        Ok::<_, Error>(())
    };
    // The branches and toggles of the random state at power-up are no test's doing. But that is the only time at
    // which Verilator counts the entry to a combinational block.
    device.run_bare(&vec![0; RESET_CYCLES * model.stimulus_words()])?;
    count(&mut *device, |name| name == "block")?;
    for run in runs {
        if run.replay(&mut *device, |_| ())?.is_some() {
            return Err(Error::Tool("with coverage, the design does not run as it did".into()));
        }
    }
    count(&mut *device, |_| true)?;
    if coverage.lines.0.is_empty() || coverage.toggles.0.is_empty() {
        return Err(Error::Tool("Verilator's coverage has no point in the design".into()));
    }
    Ok(coverage)
}

impl Coverage {
    /// A point is `C 'FIELDS' COUNT`, and each field is byte 1, a key, byte 2 and a value. The bench's do not count.
    fn add(&mut self, line: &str, counts: fn(&str) -> bool) -> Option<()> {
        let (fields, count) = line.strip_prefix("C '")?.rsplit_once("' ")?;
        let field =
            |key| fields.split('\u{1}').find_map(|field| field.strip_prefix(key)?.strip_prefix('\u{2}'));
        let file = Design::own_path(field("f")?)?;
        let point = (file.into(), field("l")?.parse().ok()?, field("n")?.parse().ok()?, field("o")?.into());
        let tally = if field("page")?.starts_with("v_toggle") { &mut self.toggles } else { &mut self.lines };
        *tally.0.entry(point).or_default() |= count != "0" && counts(field("o")?);
        Some(())
    }
}

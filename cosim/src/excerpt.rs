//! What a mismatch leaves behind: short traces around it, and views that open on the signals concerned.

use std::fmt;
use std::path::{Path, PathBuf};

use flow_machine::probe::Probe;
use flow_rtlgen::probe::{self, Part};
use flow_waves::{CLOCK_PERIOD_NS, Signal, View, Writer};
use itertools::Itertools;

use crate::Error;
use crate::dump::{self, Cycles, Dump, TOP};
use crate::lockstep::Subject;

/// Both sides in one trace, since a viewer opens one. The views lie beside it.
const BOTH: &str = "mismatch.vcd";
const SIDES: [&str; 2] = ["reference", "rtl"];
/// The most signals that a view shows as differing.
const DIFFERING_SHOWN: usize = 12;

#[derive(Debug)]
pub struct Excerpt {
    /// The reference's and the RTL's.
    pub traces: Vec<PathBuf>,
    pub both: PathBuf,
}

pub fn write(
    subject: &Subject,
    stretches: [Cycles; 2],
    cycle: u64,
    differing: &[&probe::Signal],
) -> Result<Excerpt, Error> {
    let scratch = || tempfile::Builder::new().prefix("flow-mismatch-").tempdir().map(tempfile::TempDir::keep);
    let folder = subject.vcd.map_or_else(scratch, |folder| Ok(folder.to_owned()));
    let folder = folder.map_err(|error| Error::Input(format!("cannot make a folder for them: {error}")))?;
    let mut dump = Dump::create(subject, &folder, "mismatch-", true)?;
    stretches.into_iter().try_for_each(|cycles| dump.add(cycles))?;
    let excerpt = Excerpt { traces: dump.finish()?, both: folder.join(BOTH) };

    let probe = Probe::of(subject.machine);
    let one_side = dump::signals(subject.machine, &subject.signals, probe.frame_words);
    let sides = [0, 1].map(|side| {
        let shifted = |signal: &Signal| Signal {
            path: format!("{}.{}", SIDES[side], signal.path),
            word: signal.word + side * (probe.frame_words + probe.stimulus_words),
            ..*signal
        };
        one_side.iter().map(shifted).collect_vec()
    });
    let write_views = || {
        std::fs::write(&excerpt.both, side_by_side(&probe, &sides.concat(), stretches)?)?;
        let places = |names: Vec<&str>| {
            names
                .into_iter()
                .filter_map(|name| one_side.iter().position(|signal| signal.path == name))
                .collect_vec()
        };
        let wrong = places(differing.iter().take(DIFFERING_SHOWN).map(|signal| &*signal.name).collect());
        let near = places(neighbours(&one_side, differing[0]));
        let groups = vec![
            (
                "differing",
                wrong.iter().flat_map(|&place| sides.iter().map(move |side| &side[place])).collect(),
            ),
            (
                "context",
                near.iter().filter(|place| !wrong.contains(place)).map(|&place| &sides[1][place]).collect(),
            ),
        ];
        let trace = &std::path::absolute(&excerpt.both)?;
        let view = View { trace, top: TOP, groups, nanoseconds: cycle * CLOCK_PERIOD_NS };
        std::fs::write(trace.with_extension("gtkw"), view.gtkwave())?;
        std::fs::write(trace.with_extension("sucl"), view.surfer())
    };
    write_views().map_err(|error| dump::failed(&folder, error))?;
    Ok(excerpt)
}

fn side_by_side(probe: &Probe, signals: &[Signal], stretches: [Cycles; 2]) -> std::io::Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new(), TOP, signals)?;
    for (reference, rtl) in
        stretches.into_iter().flat_map(|cycles| cycles.rows(probe, 0).zip(cycles.rows(probe, 1)))
    {
        let unknown = rtl.unknown.map(|unknown| [vec![0; unknown.len()], unknown].concat());
        writer.frame(rtl.cycle, &[reference.words, rtl.words].concat(), unknown.as_deref())?;
    }
    writer.finish()
}

/// The signals in the same scope, and for a lane's signal those of the sequencer.
fn neighbours<'a>(all: &'a [Signal], signal: &probe::Signal) -> Vec<&'a str> {
    let scope = |path| str::rsplit_once(path, '.').map(|(scope, _)| scope);
    let is_near = |path| {
        scope(path) == scope(&signal.name) || signal.part != Part::Other && scope(path) == Some("sequencer")
    };
    all.iter().map(|other| &*other.path).filter(|&path| is_near(path)).collect()
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
        let [save_file, commands] =
            ["gtkw", "sucl"].map(|extension| quoted(&self.both.with_extension(extension)));
        writeln!(
            f,
            "  waves      {}",
            self.traces.iter().map(|path| path.display()).join("\n             ")
        )?;
        writeln!(f, "  to view    gtkwave {save_file}")?;
        write!(f, "             surfer --command-file {commands} {}", quoted(&self.both))
    }
}

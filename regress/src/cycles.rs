//! Recorded cycle counts. Those of `NAME.rhai` are in `NAME.cycles`: for each set of options, a line with them in
//! brackets, then a line for each run.

use std::collections::BTreeMap;
use std::path::Path;

use flow_data::Outputs;
use flow_scenario::{Error, Result, counted};
use itertools::Itertools;

use crate::verdict::Run;

const HEADING: &str = "# The cycles of each run, written by `flow test --record`.\n";
/// The slow runs that a failure lists.
const SHOWN: usize = 10;

pub struct Cycles {
    /// The options that bear on cycles. Only a record made with the same ones counts.
    pub conditions: String,
    pub is_recording: bool,
    /// By how many percent a run may be slower.
    pub tolerance: Option<f64>,
}

struct Count {
    cycles: u64,
    run: String,
}

/// By their conditions.
type Records = BTreeMap<String, Vec<Count>>;

impl Cycles {
    /// Records the runs of a scenario that passed, or holds them to its record. Gives a remark on any change.
    pub(crate) fn check(&self, scenario: &Path, runs: &[Run]) -> Result<Option<String>> {
        let path = scenario.with_extension("cycles");
        let counts = runs.iter().filter(|run| run.simulated).map(Count::of).collect_vec();
        let mut records = read(&path)?;
        if self.is_recording {
            records.insert(self.conditions.clone(), counts);
            return write(&path, &records).map(|()| Some(format!("recorded in {}", path.display())));
        }
        match records.get(&self.conditions) {
            Some(recorded) => self.compare(recorded, &counts, &path),
            None => Ok((!records.is_empty()).then(|| "no cycles are recorded for these options".into())),
        }
    }

    fn compare(&self, recorded: &[Count], found: &[Count], path: &Path) -> Result<Option<String>> {
        let (path, remedy) = (path.display(), "if that is meant, run again with --record");
        let name =
            |counts: &[Count], at: usize| counts.get(at).map_or("missing".into(), |count| count.run.clone());
        if let Some(at) =
            (0..recorded.len().max(found.len())).find(|&at| name(recorded, at) != name(found, at))
        {
            let how = format!("run {} was {}, and is {}", at + 1, name(recorded, at), name(found, at));
            return Err(Error::failed(format!("the runs are not those in {path}")).note(how).note(remedy));
        }
        let changes = recorded.iter().zip(found).map(|(old, new)| {
            (100.0 * (new.cycles as f64 - old.cycles as f64) / old.cycles.max(1) as f64, old, new)
        });
        let slow =
            changes.clone().enumerate().filter(|(_, (percent, ..))| *percent > self.tolerance.unwrap_or(0.0));
        let slow = slow.map(|(at, (percent, old, new))| {
            format!("run {}: {} cycles, was {} ({percent:+.2}%): {}", at + 1, new.cycles, old.cycles, new.run)
        });
        let slow = slow.collect_vec();
        if !slow.is_empty() {
            let error = Error::failed(format!("{} slower than in {path}", counted(slow.len() as u64, "run")));
            return Err(slow.iter().take(SHOWN).fold(error, Error::note).note(remedy));
        }
        let changed = changes.map(|(percent, ..)| percent).filter(|&percent| percent != 0.0).collect_vec();
        let most = changed.iter().max_by(|a, b| a.abs().total_cmp(&b.abs()));
        Ok(most.map(|most| {
            format!("the cycles of {} changed, by up to {most:+.2}%", counted(changed.len() as u64, "run"))
        }))
    }
}

impl Count {
    /// The run is named without its folder, which depends on the working one.
    fn of(Run { program, settings, machine, optimise, memory_latency, stalls, cycles, .. }: &Run) -> Count {
        let file = program.rsplit('/').next().unwrap_or_default();
        let settings = settings.iter().map(|(name, text)| format!(" {name}={text:.20}")).join("");
        let run =
            format!("{file}{settings} on {machine}, -O{optimise}, latency {memory_latency}, stalls {stalls}");
        Count { cycles: *cycles, run: run.split_whitespace().join(" ") }
    }
}

fn read(path: &Path) -> Result<Records> {
    let (mut records, mut conditions) = (Records::new(), None);
    if !path.exists() {
        return Ok(records);
    }
    let text = flow_data::text(path, Outputs::default().read(path)?)?;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let count = line.split_once(' ').and_then(|(cycles, run)| {
            Some(Count { cycles: cycles.parse().ok()?, run: run.trim_start().into() })
        });
        if let Some(options) = line.strip_circumfix('[', ']') {
            conditions = Some(records.entry(options.into()).or_default());
        } else if let (Some(counts), Some(count)) = (&mut conditions, count) {
            counts.push(count);
        } else if !line.is_empty() && !line.starts_with('#') {
            return Err(Error::bad_input(format!(
                "{}:{number}: expected options in brackets, or after them a run's cycles and name",
                path.display()
            )));
        }
    }
    Ok(records)
}

fn write(path: &Path, records: &Records) -> Result<()> {
    let mut text = HEADING.to_owned();
    for (conditions, counts) in records {
        text += &format!("[{conditions}]\n");
        text.extend(counts.iter().map(|Count { cycles, run }| format!("{cycles:>10}  {run}\n")));
    }
    let mut file = Outputs::default();
    file.add(path, text)?;
    Ok(file.commit().map(drop)?)
}

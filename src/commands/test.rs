use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use flow_scenario::{Error, Kind, Request, Result, Status, Totals, counted};

use super::run::with_command;
use crate::options::{Compiling, Simulating};
use crate::terminal::{self, BAD, GOOD, PLAIN, WARNING};

/// Run every .rhai scenario under the paths
#[derive(Args)]
#[command(after_help = "\
Unless you name them, the search leaves out folders called `full` or `target`, and names that start with `_` or `.`.

Examples:
  flow test scripts
  flow test scripts/full --seed 7")]
pub struct Test {
    /// Scenarios, or folders to search
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    simulating: Simulating,
}

impl Test {
    pub fn execute(self) -> Result<()> {
        let mut scenarios = Vec::new();
        for path in &self.paths {
            let found = find(path)
                .map_err(|cause| Error::bad_input(format!("cannot search {}: {cause}", path.display())))?;
            if found.is_empty() {
                return Err(Error::bad_input(format!("there is no .rhai scenario in {}", path.display())));
            }
            scenarios.extend(found);
        }
        let options = self.compiling.and(self.simulating);
        let request = Request { options, inputs: [].into(), outputs: [].into(), settings: [].into() };
        let (mut failures, mut reference_only) = (Vec::new(), 0);
        for scenario in &scenarios {
            match test(scenario, &request)? {
                Ok(status) => reference_only += usize::from(status == Status::ReferenceOnly),
                Err(kind) => failures.push(kind),
            }
        }
        let passed = scenarios.len() - failures.len() - reference_only;
        let unchecked =
            if reference_only > 0 { format!(", {reference_only} reference-only") } else { String::new() };
        say!("\n{passed} passed{unchecked}, {} failed", failures.len());
        match failures.iter().min() {
            Some(&kind) => {
                Err(Error::new(kind, format!("{} failed", counted(failures.len() as u64, "scenario"))))
            }
            None => Ok(()),
        }
    }
}

/// Runs one scenario and prints how it went.
fn test(scenario: &Path, request: &Request) -> Result<Result<Status, Kind>> {
    let start = Instant::now();
    let outcome = flow_scenario::run(scenario, request);
    let (status, seconds) = (outcome.status(), start.elapsed().as_secs_f64());
    let (colour, word) = match status {
        Status::Pass => (GOOD, "pass"),
        Status::ReferenceOnly => (WARNING, "reference-only"),
        Status::Fail => (BAD, "FAIL"),
    };
    let runs = counted(outcome.runs.len() as u64, "run");
    let cycles = counted(Totals::of(&outcome.runs).cycles_compared, "cycle");
    say!("{colour}{word}{PLAIN} {} ({runs}, {cycles} compared, {seconds:.1} s)", scenario.display());
    Ok(outcome.written.map(|_| status).map_err(|error| {
        terminal::complain(&with_command(error.clone()));
        error.kind
    }))
}

/// In the order of their names. Links to folders are not followed, as they may loop.
fn find(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    let is_scenario = |path: &Path| path.extension().is_some_and(|extension| extension == "rhai");
    if !fs::metadata(path)?.is_dir() {
        return Ok(is_scenario(path).then(|| path.into()).into_iter().collect());
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_left_out = name.starts_with(['_', '.']) || name == "full" || name == "target";
        if !is_left_out && (entry.file_type()?.is_dir() || is_scenario(&entry.path())) {
            found.extend(find(&entry.path())?);
        }
    }
    found.sort();
    Ok(found)
}

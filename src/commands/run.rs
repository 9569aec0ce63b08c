use std::path::PathBuf;

use clap::Args;
use flow_scenario::{Error, Kind, Outcome, Report, Result, Status, Totals};
use itertools::Itertools;
use serde::Serialize;

use crate::options::{Compiling, Given, Simulating, pair};
use crate::terminal::{GOOD, PLAIN, WARNING};

/// Compile a program, co-simulate it on the generated processor, and check the results
#[derive(Args)]
#[command(after_help = "\
Files go by extension: .npy, .csv, .y4m, .png, .wav; any other holds raw little-endian records.

Examples:
  flow run hevc_dct
  flow run hevc_dct --set size=16 --in video=clip.y4m --out coeffs=clip.i16
  flow run brighten.flow --set gain=300 --in image=dark.png --out result=light.png
  flow run hevc_dct --port /dev/ttyUSB0
  flow run scripts/hevc_golden.rhai --json")]
pub struct Run {
    /// A bundled application (see `flow list`), a .flow program or a .rhai scenario
    target: PathBuf,
    #[command(flatten)]
    given: Given,
    /// Write an output, once the run has passed
    #[arg(long = "out", value_name = "NAME=FILE", value_parser = pair::<PathBuf>)]
    outputs: Vec<(String, PathBuf)>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    simulating: Simulating,
}

#[derive(Serialize)]
struct Json<'a> {
    status: Status,
    error: Option<String>,
    #[serde(flatten)]
    totals: Totals,
    runs: &'a [Report],
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let outcome = match self.given.request(self.compiling.and(self.simulating), self.outputs) {
            Ok(request) => flow_scenario::run(&self.target, &request),
            Err(error) => Outcome { runs: Vec::new(), written: Err(error) },
        };
        if self.json { print_json(&outcome) } else { print_summary(&outcome) }?;
        outcome.written.map(drop).map_err(with_command)
    }
}

/// Lets clap print its help or error, with a report if `--json` promised one.
pub fn exit_on_usage(error: clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
        let cause = Error::bad_input(error.to_string().trim_start_matches("error: "));
        _ = print_json(&Outcome { runs: Vec::new(), written: Err(cause) });
    }
    error.exit()
}

fn print_json(outcome: &Outcome) -> Result<()> {
    let error = outcome.written.as_ref().err().map(Error::plain);
    let json =
        Json { status: outcome.status(), error, totals: Totals::of(&outcome.runs), runs: &outcome.runs };
    say!("{}", serde_json::to_string_pretty(&json).expect("a report is plain data"));
    Ok(())
}

fn print_summary(outcome: &Outcome) -> Result<()> {
    for run in &outcome.runs {
        say!("{run}");
    }
    for path in outcome.written.iter().flatten() {
        say!("wrote {}", path.display());
    }
    match outcome.status() {
        Status::Pass => say!("{GOOD}pass{PLAIN}: evaluator = reference = {}", checked(&outcome.runs)),
        Status::ReferenceOnly => {
            say!("{WARNING}reference-only{PLAIN}: evaluator = reference; the RTL was not checked")
        }
        Status::Fail => {}
    }
    Ok(())
}

/// What was compared with the reference.
fn checked(runs: &[Report]) -> String {
    let simulated = runs
        .iter()
        .filter(|run| run.simulator.is_some())
        .map(|run| if run.netlist { "netlist" } else { "RTL" });
    simulated.chain(runs.iter().filter_map(|run| run.board.as_ref().map(|_| "board"))).unique().join(" = ")
}

/// Runs are seeded, so the same command gives the same mismatch.
pub fn with_command(error: Error) -> Error {
    if error.kind != Kind::Mismatch {
        return error;
    }
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect_vec();
    let quoted = words.iter().map(|word| match word.split_once('=') {
        Some((name, value)) => format!("{}={}", quote(name), quote(value)),
        None => quote(word),
    });
    error.note(format!("to repeat it: {}", quoted.format(" ")))
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).expect("arguments hold no NUL").into()
}

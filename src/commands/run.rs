use std::path::PathBuf;

use clap::Args;
use flow_scenario::{Error, Kind, Outcome, Report, Result, Sandbox, Status, Totals};
use itertools::Itertools;
use serde::Serialize;

use crate::options::{Compiling, Given, Limits, Simulating, pair};
use crate::terminal::{self, GOOD, PLAIN, WARNING};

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
    /// Show no progress
    #[arg(long)]
    quiet: bool,
    /// For the files that a scenario saves [default: flow-out/NAME]; if given, a failure leaves VCD files there
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    simulating: Simulating,
    #[command(flatten)]
    limits: Limits,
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
        if self.quiet {
            flow_scenario::hide_progress();
        }
        let abandon = if self.json { abandon::<true> } else { abandon::<false> };
        let sandbox = Sandbox { folder: self.out_dir, abandon: Some(abandon), ..self.limits.sandbox() };
        let outcome = match self.given.request(self.compiling.and(self.simulating), self.outputs) {
            Ok(request) => flow_scenario::run_in(sandbox, &self.target, &request),
            Err(error) => Outcome { runs: Vec::new(), written: Err(error) },
        };
        if self.json { print_json(&outcome) } else { print_summary(&outcome) }?;
        outcome.written.map(drop).map_err(with_command)
    }
}

/// Ends a run that is over a limit and cannot be stopped.
fn abandon<const JSON: bool>(error: Error) -> ! {
    terminal::complain(&error);
    if JSON {
        _ = print_json(&Outcome { runs: Vec::new(), written: Err(error) });
    }
    std::process::exit(1)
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
        Status::Pass => say!("{GOOD}pass{PLAIN}: {} = {}", models(&outcome.runs), checked(&outcome.runs)),
        Status::ReferenceOnly if outcome.runs.iter().any(|run| run.simulator.is_some()) => {
            say!("{WARNING}reference-only{PLAIN}: every check held; the RTL was not checked in some runs")
        }
        Status::ReferenceOnly => {
            say!("{WARNING}reference-only{PLAIN}: {}; the RTL was not checked", models(&outcome.runs))
        }
        Status::Fail => {}
    }
    Ok(())
}

/// Which of evaluator and reference took part in every run.
fn models(runs: &[Report]) -> &'static str {
    let simulated = runs.iter().any(|run| run.simulated) && runs.iter().all(|run| run.simulated || run.host);
    match (runs.iter().all(|run| run.evaluated), simulated) {
        (true, true) => "evaluator = reference",
        (false, true) => "reference",
        (_, false) => "every check held",
    }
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
    error.note(format!("to repeat it: {}", flow_regress::command_line(std::env::args_os())))
}

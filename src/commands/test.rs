use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use flow_regress::executor::Executor;
use flow_regress::{Cycles, Junit, Regression, Selection, Shard, Verdict, command_line};
use flow_scenario::{Error, OUT_DIR, Result, counted};

use crate::options::{Compiling, Limits, Simulating, engine_words, positive, timing_words};
use crate::terminal;

/// A scenario's limit on time, unless it is given one.
const USUAL_TIME: &str = "--time-limit=3600";

/// Run every .rhai scenario under the paths
#[derive(Args)]
#[command(after_help = "\
Unless you name them, the search leaves out folders called `full`, `target` or `flow-out`, and names that start with
`_` or `.`.

Examples:
  flow test scripts
  flow test scripts --filter hevc --seed 7
  flow test scripts --record
  flow test scripts --shard 2/4 --junit report.xml
  flow test scripts/full --executor slurm --sbatch=--partition=sim")]
pub struct Test {
    /// Scenarios, or folders to search
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Take only scenarios whose path holds this text, or that of another --filter
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Leave out scenarios whose path holds this text
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Take only the Ith of N parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print the scenarios' paths, and run none
    #[arg(long)]
    list: bool,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// For the files that scenarios save, and the VCD files of failures
    #[arg(long, value_name = "DIR", default_value = OUT_DIR)]
    out_dir: PathBuf,
    /// Write each scenario's cycle counts to a .cycles file beside it
    #[arg(long)]
    record: bool,
    /// How much slower than recorded a run may be [default: 0]
    #[arg(long, value_name = "PERCENT", value_parser = percent, conflicts_with = "record")]
    tolerance: Option<f64>,
    /// The scenarios to run at once [default: one for each core, or all that Slurm allows]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where they run
    #[arg(long, value_name = "E", default_value = "local")]
    executor: Where,
    /// One more option for sbatch, as in --sbatch=--partition=sim
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    simulating: Simulating,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Clone, Copy, ValueEnum)]
enum Where {
    Local,
    Slurm,
}

impl Test {
    pub fn execute(self) -> Result<()> {
        let Test { paths, filter, skip, shard, out_dir, sbatch, limits, .. } = self;
        let scenarios = Selection { paths: &paths, filters: &filter, skips: &skip, shard, out_dir: &out_dir }
            .scenarios()?;
        if self.list {
            return scenarios.iter().try_for_each(|path| terminal::print(format_args!("{}", path.display())));
        }
        let options = self.compiling.and(self.simulating);
        // A board serves one at a time.
        let at_once = options.port.as_ref().map_or(self.jobs, |_| Some(NonZeroUsize::MIN));
        let executor = match self.executor {
            Where::Local if sbatch.is_empty() => Executor::Local { at_once },
            Where::Local => return Err(Error::bad_input("--sbatch goes with --executor slurm")),
            Where::Slurm => Executor::Slurm { at_once, folder: out_dir.clone(), options: sbatch },
        };
        let junit = self.junit.map(|path| Junit::claim(&path, &scenarios)).transpose()?;
        let timing = timing_words(&options);

        say!("{}, seed {}", counted(scenarios.len() as u64, "scenario"), options.seed);
        let regression = Regression {
            scenarios,
            program: std::env::current_exe()
                .map_err(|cause| Error::failed(format!("cannot find flow: {cause}")))?,
            cycles: Cycles {
                conditions: command_line(&timing),
                is_recording: self.record,
                tolerance: self.tolerance,
            },
            options: [timing, engine_words(&options), limits.words()].concat(),
            defaults: limits.time_limit.is_none().then(|| USUAL_TIME.into()).into_iter().collect(),
            out_dir,
            vcd: options.vcd,
        };
        let verdicts = regression.run(&executor, print)?;
        let (counts, failure) = flow_regress::summary(&verdicts);
        say!("\n{counts}");
        junit.map(|junit| junit.write(&verdicts, options.seed)).transpose()?;
        failure.map_or(Ok(()), Err)
    }
}

fn print(verdict: &Verdict) -> Result<()> {
    say!("{verdict}");
    _ = std::io::stderr().write_all(verdict.log.as_bytes());
    verdict.error.iter().for_each(terminal::complain);
    Ok(())
}

fn percent(text: &str) -> Result<f64, &'static str> {
    if text.parse() == Ok(0.0) { Ok(0.0) } else { positive(text) }
}

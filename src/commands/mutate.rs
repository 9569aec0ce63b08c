use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use clap::Args;
use flow_compiler::Level;
use flow_mutation::{Findings, Progress, Regression};
use flow_regress::Selection;
use flow_scenario::{Error, OUT_DIR, Options, Request, Result, Rtl, counted, showing};

/// Plant faults in the Verilog, and see that the tests catch them
#[derive(Args)]
#[command(after_help = "\
The tests are random microcode, and every run that the scenarios make of the machine's Verilog. It needs Verilator.

Examples:
  flow mutate --machine tiny
  flow mutate scripts --machine imagine --seed 7
  flow mutate scripts --mutants 0            # coverage alone")]
pub struct Mutate {
    /// Scenarios, or folders to search
    paths: Vec<PathBuf>,
    /// Leave out the scenarios whose path holds this text
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// A preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "M", default_value = "default")]
    machine: String,
    /// How many faults to draw
    #[arg(long, value_name = "N", default_value = "300")]
    mutants: usize,
    /// Seeds the draw. The tests stay the same
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
    /// How many random images to run
    #[arg(long, value_name = "N", default_value = "200")]
    images: u64,
    /// Fail if a smaller share of the faults is caught, or of the lines covered
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    require: Option<f64>,
    /// Leave out coverage, which takes a build of its own
    #[arg(long)]
    no_coverage: bool,
    /// Print one JSON object, with every fault and every point not covered
    #[arg(long)]
    json: bool,
}

impl Mutate {
    pub fn execute(self) -> Result<()> {
        if self.no_coverage && self.mutants == 0 {
            return Err(Error::bad_input("with --mutants 0 and --no-coverage, there is nothing to measure"));
        }
        let machine = flow_scenario::load_machine(&self.machine, &mut Default::default())?;
        let mut regression = Regression::new(&machine);
        let all = Selection {
            paths: &self.paths,
            filters: &[],
            skips: &self.skip,
            shard: None,
            out_dir: OUT_DIR.as_ref(),
        };
        let scenarios = if self.paths.is_empty() { Vec::new() } else { all.scenarios()? };
        showing(|| "running random microcode".into(), || regression.add_random(0..self.images))?;
        for scenario in &scenarios {
            regression.record(|| self.run(scenario))?;
        }
        if regression.runs() == 0 {
            return Err(Error::bad_input(format!("no test runs the Verilog of {}", machine.name)));
        }

        let (faults, tried) =
            (flow_mutation::draw(&regression.files, self.mutants, self.seed), Progress::new(0));
        let doing = || {
            format!(
                "building and trying {}: {} done",
                counted(faults.len() as u64, "fault"),
                tried.load(Relaxed)
            )
        };
        let caught = showing(doing, || regression.catches(&faults, &tried))?;
        let measure = || showing(|| "measuring coverage".into(), || regression.coverage());
        let findings = Findings {
            machine: machine.name.clone(),
            seed: self.seed,
            runs: regression.runs(),
            cycles: regression.cycles(),
            coverage: (!self.no_coverage).then(measure).transpose()?,
            faults: faults.into_iter().zip(caught).collect(),
        };
        match self.json {
            true => say!("{:#}", findings.to_json()),
            false => say!("{findings}"),
        }
        self.require
            .and_then(|percent| findings.shortfall(percent))
            .map_or(Ok(()), |short| Err(Error::failed(short)))
    }

    fn run(&self, scenario: &Path) -> Result<()> {
        let options = Options {
            entry: "main".into(),
            machine: self.machine.clone(),
            level: Level::Overlapped,
            rtl: Some(Rtl::Verilator),
            rtl_dir: None,
            vcd: None,
            seed: 1,
            memory_latency: 30,
            stalls: 0,
            max_cycles: None,
            port: None,
            testbench: false,
        };
        let request = Request { options, inputs: [].into(), outputs: [].into(), settings: [].into() };
        let failed = |error: Error| {
            error.note(format!("{} must pass before any fault is planted", scenario.display()))
        };
        flow_scenario::run(scenario, &request).written.map(drop).map_err(failed)
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

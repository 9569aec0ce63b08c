use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use flow_cosim::Tool;
use flow_data::Outputs;
use flow_fuzz::{Campaign, Failure, Tally};
use flow_machine::Machine;
use flow_scenario::{Error, Kind, Result, counted, showing};

use super::write_folder;
use crate::terminal::{self, GOOD, PLAIN, WARNING};

/// Run random programs and microcode on random machines, and shrink what fails
#[derive(Args)]
#[command(after_help = "\
Examples:
  flow fuzz
  flow fuzz --seed 100 --machines 50 --rtl none
  flow fuzz --machine my.toml --programs 5000 --seconds 600")]
pub struct Fuzz {
    /// The first machine's seed. Each further machine takes the next
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u32,
    /// How many machines
    #[arg(long, value_name = "N", default_value = "2", value_parser = value_parser!(u32).range(1..))]
    machines: u32,
    /// A preset or a .toml file, in place of random machines
    #[arg(long, value_name = "M")]
    machine: Option<String>,
    /// How many programs must run on each
    #[arg(long, value_name = "N", default_value = "100", value_parser = value_parser!(u64).range(1..))]
    programs: u64,
    /// Start no case after so long
    #[arg(long, value_name = "S")]
    seconds: Option<u32>,
    /// The RTL simulator [default: verilator if installed, else icarus]
    #[arg(long, value_name = "R", value_parser = ["verilator", "icarus", "none"])]
    rtl: Option<String>,
    /// How many machines at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Each failure gets a folder here
    #[arg(short, long = "output", value_name = "DIR", default_value = "flow-fuzz")]
    output: PathBuf,
}

impl Fuzz {
    pub fn execute(self) -> Result<()> {
        let campaign = Campaign {
            seeds: self.seed.into()..u64::from(self.seed) + u64::from(self.machines),
            machine: self.machine.as_deref().map(Machine::text).transpose()?,
            programs: self.programs,
            tool: match self.rtl.as_deref() {
                Some("none") => None,
                Some("icarus") => Some(Tool::Icarus),
                Some(_) => Some(Tool::Verilator),
                None => Some(Tool::first_found()?),
            },
            threads: self
                .jobs
                .map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), usize::from),
            deadline: self.seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds.into())),
        };
        let (shared, start) = (Mutex::default(), Instant::now());
        let now = || *shared.lock().expect("counting cannot panic");
        // A panic is a finding like any other, and shrinking repeats it many times.
        std::panic::set_hook(Box::new(|_| {}));
        let ended =
            showing(|| describe(now()), || campaign.run(&shared, |it| terminal::complain(&self.keep(it))));
        _ = std::panic::take_hook();
        ended?;
        let tally = now();
        say!("{}, in {:.0} s", describe(tally), start.elapsed().as_secs_f64());
        say!("{} rightly faulted; {} more were too large or too long", tally.faulted, tally.passed_over);
        match (tally.failures, campaign.tool) {
            (1.., _) => {
                return Err(Error::new(
                    Kind::Mismatch,
                    format!("{} failed", counted(tally.failures, "machine")),
                ));
            }
            _ if tally.programs == 0 => return Err(Error::failed("no program ran")),
            (_, Some(tool)) => say!("{GOOD}pass{PLAIN}: evaluator = reference = {}", tool.name()),
            (_, None) => {
                say!("{WARNING}reference-only{PLAIN}: evaluator = reference; the RTL was not checked")
            }
        }
        Ok(())
    }

    /// Writes a failure's files, and says where they are.
    fn keep(&self, Failure { seed, kind, detail, files }: Failure) -> Error {
        let (folder, first) = (self.output.join(format!("seed-{seed}")), files[0].0.clone());
        let error = Error::new(
            Kind::Mismatch,
            format!("seed {seed}: {kind}\n  {}", detail.trim().replace('\n', "\n  ")),
        );
        let options = [("--machine", &self.machine), ("--rtl", &self.rtl)];
        let options =
            options.into_iter().filter_map(|(option, value)| Some([option, value.as_deref()?])).flatten();
        let (path, options) =
            (folder.join(&first).display().to_string(), shlex::try_join(options).unwrap_or_default());
        let again =
            format!("again: flow fuzz --seed {seed} --machines 1 --programs {} {options}", self.programs);
        match write_folder(Outputs::default(), &folder, files) {
            Ok(_) if first.ends_with(".rhai") => {
                error.note(format!("shrunk: flow run {}", shlex::try_quote(&path).unwrap_or_default()))
            }
            Ok(_) => error.note(format!("the image: {path}")),
            Err(cause) => error.note(cause),
        }
        .note(again.trim_end())
    }
}

fn describe(tally: Tally) -> String {
    let counts = [
        (tally.programs, "program"),
        (tally.images, "image"),
        (tally.machines, "machine"),
        (tally.cycles_compared, "cycle"),
    ];
    let [programs, images, machines, cycles] = counts.map(|(count, what)| counted(count, what));
    format!("{programs} and {images} on {machines}, {cycles} compared")
}

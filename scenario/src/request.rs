//! What the command line asks of a run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use flow_compiler::Level;
use flow_data::Outputs;

use crate::{Error, Result};

const MAX_LATENCY: u32 = 100_000;

#[derive(Clone, Debug)]
pub struct Request {
    pub options: Options,
    pub inputs: BTreeMap<String, PathBuf>,
    pub outputs: BTreeMap<String, PathBuf>,
    pub settings: BTreeMap<String, String>,
}

/// How a program is compiled and simulated.
#[derive(Clone, Debug)]
pub struct Options {
    pub entry: String,
    /// A preset or a file.
    pub machine: String,
    pub level: Level,
    /// `None` takes the best simulator that is installed, or none if there is a board.
    pub rtl: Option<Rtl>,
    pub rtl_dir: Option<PathBuf>,
    pub vcd: Option<PathBuf>,
    pub seed: u64,
    pub memory_latency: u32,
    /// The percentage of transfers that memory delays.
    pub stalls: u32,
    pub max_cycles: Option<u64>,
    /// A board that runs the program too.
    pub port: Option<SerialPort>,
    /// Whether each report gets a stand-alone testbench.
    pub testbench: bool,
}

#[derive(Clone, Debug)]
pub struct SerialPort {
    pub device: String,
    pub baud: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rtl {
    Verilator,
    Icarus,
    /// What Yosys makes of the Verilog, under Verilator.
    Netlist,
    None,
}

impl Rtl {
    /// In the order of the variants.
    pub const NAMES: [&str; 4] = ["verilator", "icarus", "netlist", "none"];
}

impl FromStr for Rtl {
    type Err = Error;

    fn from_str(name: &str) -> Result<Rtl> {
        let mut all = Rtl::NAMES.into_iter().zip([Rtl::Verilator, Rtl::Icarus, Rtl::Netlist, Rtl::None]);
        all.find_map(|(known, rtl)| (known == name).then_some(rtl))
            .ok_or_else(|| Error::unknown("simulator", name, Rtl::NAMES))
    }
}

impl Options {
    /// `None` leaves the choice to what is installed.
    pub(crate) fn simulator(&self) -> Option<Rtl> {
        self.rtl.or(self.port.as_ref().map(|_| Rtl::None))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let problem = if !(1..=MAX_LATENCY).contains(&self.memory_latency) {
            format!("the memory latency is {}, but must be 1 to {MAX_LATENCY} cycles", self.memory_latency)
        } else if self.stalls > 100 {
            format!("stalls is {}, but must be 0 to 100 percent", self.stalls)
        } else if self.simulator() == Some(Rtl::None) && self.rtl_dir.is_some() {
            "--rtl-dir names Verilog to run, but no simulator runs: choose one with --rtl".into()
        } else {
            return Ok(());
        };
        Err(Error::bad_input(problem))
    }
}

impl Request {
    /// Refuses, before any work, outputs that could not be written or would replace an input.
    pub(crate) fn check_paths(&self, outputs: &mut Outputs) -> Result<()> {
        self.inputs.values().for_each(|input| outputs.protect(input));
        Ok(self.outputs.values().try_for_each(|output| outputs.check(output))?)
    }

    /// Refuses a name that is not among the `known` ones of `--in`, `--out` and `--set`.
    pub(crate) fn check_names(&self, known: [Vec<&str>; 3]) -> Result<()> {
        const KINDS: [(&str, &str); 3] = [("input", "--in"), ("output", "--out"), ("setting", "--set")];
        let given: [Vec<&String>; 3] =
            [self.inputs.keys().collect(), self.outputs.keys().collect(), self.settings.keys().collect()];
        for ((given, choices), (what, _)) in given.iter().zip(&known).zip(KINDS) {
            let Some(name) = given.iter().find(|name| !choices.contains(&name.as_str())) else { continue };
            let error = Error::unknown(what, name, choices.iter().copied());
            return Err(match known.iter().position(|others| others.contains(&name.as_str())) {
                Some(kind) => error.note(format!("`{name}` goes with {}", KINDS[kind].1)),
                None => error,
            });
        }
        Ok(())
    }
}

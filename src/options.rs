//! The options that several commands share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use flow_compiler::Level;
use flow_data::Outputs;
use flow_regress::option;
use flow_rtlgen::board::{Board, Overrides};
use flow_scenario::{Error, Options, Request, Result, Rtl, Sandbox, SerialPort};

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compiling {
    /// A preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "M", default_value = USUAL_MACHINE)]
    pub machine: String,
    /// -O0 issues one stream operation at a time; -O1 overlaps transfers with kernels
    #[arg(short = 'O', value_name = "LEVEL", default_value = "1", value_parser = value_parser!(u8).range(0..=1))]
    level: u8,
    /// The program to start from
    #[arg(long, value_name = "NAME", default_value = USUAL_ENTRY)]
    pub entry: String,
}

#[derive(Args)]
#[command(next_help_heading = "Simulating")]
pub struct Simulating {
    /// The RTL simulator [default: verilator if installed, else icarus]
    #[arg(long, value_name = "R", value_parser = PossibleValuesParser::new(Rtl::NAMES).try_map(rtl))]
    rtl: Option<Rtl>,
    /// Co-simulate this Verilog, as `flow rtl` wrote it and you then edited it
    #[arg(long, value_name = "DIR")]
    rtl_dir: Option<PathBuf>,
    /// Write DIR/reference.vcd and DIR/rtl.vcd, and compare them
    #[arg(long, value_name = "DIR")]
    vcd: Option<PathBuf>,
    #[command(flatten)]
    memory: MemoryTiming,
    /// Fail a run that takes longer
    #[arg(long, value_name = "CYCLES")]
    max_cycles: Option<u64>,
    /// Run on the board at this serial port, in place of an RTL simulator
    #[arg(long, value_name = "DEVICE")]
    port: Option<String>,
    /// The rate that the board was built for
    #[arg(long, value_name = "N", default_value_t = USUAL_BAUD, requires = "port", value_parser = value_parser!(u32).range(1..))]
    baud: u32,
}

#[derive(Args)]
pub struct MemoryTiming {
    /// Seeds the memory's stalls and the RTL's start-up state
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
    /// Cycles from a memory request to its answer
    #[arg(long, value_name = "CYCLES", default_value_t = USUAL_LATENCY)]
    memory_latency: u32,
    /// How often memory stalls at random
    #[arg(long, value_name = "PERCENT", default_value = "0")]
    stalls: u32,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Fail a scenario or program that takes longer [default: an hour in `flow test`, else none]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    pub time_limit: Option<f64>,
    /// Fail one that takes more memory [default: 8192 for a scenario]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u64).range(1..))]
    memory_limit: Option<u64>,
}

/// A run's data and parameters.
#[derive(Args)]
pub struct Given {
    /// Read an input stream
    #[arg(long = "in", value_name = "NAME=FILE", value_parser = pair::<PathBuf>)]
    inputs: Vec<(String, PathBuf)>,
    /// Give a parameter its value
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = pair::<String>)]
    settings: Vec<(String, String)>,
}

/// What goes before the settings in a board's file.
#[derive(Args)]
pub struct BoardSettings {
    /// The processor's clock
    #[arg(long, value_name = "F", value_parser = positive)]
    pub mhz: Option<f64>,
    /// The size of the board's memory, in block RAM
    #[arg(long, value_name = "N")]
    memory_kb: Option<u32>,
    /// The rate of the serial link
    #[arg(long, value_name = "N")]
    pub baud: Option<u32>,
}

/// That of the bundled boards.
pub const USUAL_BAUD: u32 = 3_000_000;
const USUAL_MACHINE: &str = "default";
const USUAL_ENTRY: &str = "main";
const USUAL_LATENCY: u32 = 30;

impl Limits {
    pub fn sandbox(&self) -> Sandbox {
        let time = self.time_limit.map(Duration::from_secs_f64);
        Sandbox { time, megabytes: self.memory_limit, ..Sandbox::default() }
    }

    pub fn words(&self) -> Vec<OsString> {
        words([("--time-limit", self.time_limit.map(text)), ("--memory-limit", self.memory_limit.map(text))])
    }
}

/// The options that bear on a run's cycles, as a command line gives them: the seed, and what is not as usual.
pub fn timing_words(options: &Options) -> Vec<OsString> {
    fn unless<T: ToString + PartialEq>(usual: T, value: T) -> Option<OsString> {
        (value != usual).then(|| text(value))
    }
    words([
        ("--seed", Some(text(options.seed))),
        ("--machine", unless(USUAL_MACHINE, &options.machine)),
        ("--entry", unless(USUAL_ENTRY, &options.entry)),
        ("-O", (options.level == Level::Naive).then(|| text(0))),
        ("--memory-latency", unless(USUAL_LATENCY, options.memory_latency)),
        ("--stalls", unless(0, options.stalls)),
    ])
}

/// The other options, but for `--vcd`.
pub fn engine_words(Options { rtl, rtl_dir, max_cycles, port, .. }: &Options) -> Vec<OsString> {
    words([
        ("--rtl", rtl.map(|rtl| text(Rtl::NAMES[rtl as usize]))),
        ("--rtl-dir", rtl_dir.clone().map(OsString::from)),
        ("--max-cycles", max_cycles.map(text)),
        ("--port", port.as_ref().map(|port| text(&port.device))),
        ("--baud", port.as_ref().map(|port| text(port.baud))),
    ])
}

fn words<const N: usize>(options: [(&str, Option<OsString>); N]) -> Vec<OsString> {
    options.into_iter().filter_map(|(name, value)| Some(option(name, value?))).collect()
}

fn text(value: impl ToString) -> OsString {
    value.to_string().into()
}

impl Given {
    pub fn is_empty(&self) -> bool {
        self.inputs.is_empty() && self.settings.is_empty()
    }

    pub fn request(self, options: Options, outputs: Vec<(String, PathBuf)>) -> Result<Request> {
        let (inputs, settings) = (by_name("--in", self.inputs)?, by_name("--set", self.settings)?);
        Ok(Request { options, inputs, outputs: by_name("--out", outputs)?, settings })
    }
}

impl BoardSettings {
    pub fn load(&self, board: &str, outputs: &mut Outputs) -> Result<Board> {
        outputs.protect(board.as_ref());
        Ok(Board::load(board, Overrides { mhz: self.mhz, memory_kb: self.memory_kb, baud: self.baud })?)
    }

    /// With no board, only the clock means anything.
    pub fn load_any(&self, board: Option<&str>, outputs: &mut Outputs) -> Result<Option<Board>> {
        if board.is_none() && self.memory_kb.or(self.baud).is_some() {
            return Err(Error::bad_input("--memory-kb and --baud describe a board: name one with --board"));
        }
        board.map(|board| self.load(board, outputs)).transpose()
    }
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (1e-6..1e6).contains(number))
        .ok_or("expected a number above 0 and below a million")
}

fn rtl(name: String) -> Result<Rtl, String> {
    name.parse().map_err(|error: Error| error.plain())
}

impl Compiling {
    pub fn level(&self) -> Level {
        if self.level == 0 { Level::Naive } else { Level::Overlapped }
    }

    pub fn and(self, simulating: Simulating) -> Options {
        let Simulating { rtl, rtl_dir, vcd, memory, max_cycles, port, baud } = simulating;
        let port = port.map(|device| SerialPort { device, baud });
        Options { rtl, rtl_dir, vcd, max_cycles, port, ..self.on_reference(memory) }
    }

    pub fn on_reference(self, MemoryTiming { seed, memory_latency, stalls }: MemoryTiming) -> Options {
        let (level, Compiling { machine, entry, .. }) = (self.level(), self);
        let (rtl, rtl_dir, vcd, max_cycles, port) = (Some(Rtl::None), None, None, None, None);
        Options {
            entry,
            machine,
            level,
            rtl,
            rtl_dir,
            vcd,
            seed,
            memory_latency,
            stalls,
            max_cycles,
            port,
            testbench: false,
        }
    }
}

/// Parses `NAME=VALUE`.
pub fn pair<T: From<String>>(text: &str) -> Result<(String, T), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => {
            Ok((name.into(), value.to_owned().into()))
        }
        _ => Err("expected a name, `=` and a value"),
    }
}

/// Refuses a name given twice, since one of its values would be lost.
pub fn by_name<T>(option: &str, pairs: Vec<(String, T)>) -> Result<BTreeMap<String, T>> {
    let mut map = BTreeMap::new();
    for (name, value) in pairs {
        if map.insert(name.clone(), value).is_some() {
            return Err(Error::bad_input(format!("{option} {name} is given twice")));
        }
    }
    Ok(map)
}

//! The options that several commands share.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use flow_compiler::Level;
use flow_scenario::{Error, Options, Result, Rtl};

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compiling {
    /// A preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "M", default_value = "default")]
    pub machine: String,
    /// -O0 issues one stream operation at a time; -O1 overlaps transfers with kernels
    #[arg(short = 'O', value_name = "LEVEL", default_value = "1", value_parser = value_parser!(u8).range(0..=1))]
    level: u8,
    /// The program to start from
    #[arg(long, value_name = "NAME", default_value = "main")]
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
    /// Seeds the memory's stalls and the RTL's start-up state
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
    /// Cycles from a memory request to its answer
    #[arg(long, value_name = "CYCLES", default_value = "30")]
    memory_latency: u32,
    /// How often memory stalls at random
    #[arg(long, value_name = "PERCENT", default_value = "0")]
    stalls: u32,
    /// Fail a run that takes longer
    #[arg(long, value_name = "CYCLES")]
    max_cycles: Option<u64>,
}

fn rtl(name: String) -> Result<Rtl, String> {
    name.parse().map_err(|error: Error| error.plain())
}

impl Compiling {
    pub fn level(&self) -> Level {
        if self.level == 0 { Level::Naive } else { Level::Overlapped }
    }

    pub fn and(self, simulating: Simulating) -> Options {
        let Simulating { rtl, rtl_dir, vcd, seed, memory_latency, stalls, max_cycles } = simulating;
        let (level, Compiling { machine, entry, .. }) = (self.level(), self);
        Options { entry, machine, level, rtl, rtl_dir, vcd, seed, memory_latency, stalls, max_cycles }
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

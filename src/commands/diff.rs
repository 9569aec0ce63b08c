use std::convert::Infallible;
use std::path::PathBuf;

use clap::Args;
use flow_scenario::{Error, Result};
use flow_waves::{Clock, Edge, Rules, Unknowns};

/// Compare two VCD or FST traces, signal by signal
#[derive(Args)]
#[command(after_help = "\
Traces are equal only if they have the same signals, the same values and the same end.
Paths have dots between scopes. Patterns and the clock go by the names in A.

Examples:
  flow diff waves/reference.vcd waves/rtl.vcd
  flow diff icarus.vcd verilator.fst --scope tb.dut=TOP.core --clock tb.dut.clk --x a
  flow diff old.fst new.fst --only '*.m_axi_*' --ignore '*_wdata'")]
pub struct Diff {
    /// A trace
    #[arg(value_name = "A")]
    a: PathBuf,
    /// The trace to compare it with
    #[arg(value_name = "B")]
    b: PathBuf,
    /// Compare only what is in this scope, which B may have at another path
    #[arg(long, value_name = "PATH[=PATH]", value_parser = one_or_two)]
    scope: Vec<[String; 2]>,
    /// Match a signal or scope of A with one of another name in B
    #[arg(long, value_name = "PATH=PATH", value_parser = two)]
    map: Vec<[String; 2]>,
    /// Compare only the signals that match; `*` stands for any text and `?` for one character
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,
    /// Pass over the signals that match
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Compare the signals that both have, and pass over the others
    #[arg(long)]
    common: bool,
    /// Compare cycle by cycle, just before each edge of this signal
    #[arg(long, value_name = "PATH")]
    clock: Option<String>,
    /// The clock's edges that count
    #[arg(long, default_value = "rising", requires = "clock")]
    edge: Edge,
    /// Also compare the values that a signal passes through within one moment
    #[arg(long, conflicts_with = "clock")]
    glitches: bool,
    /// What a bit that is X or Z matches
    #[arg(long = "x", value_name = "RULE", default_value = "exact")]
    unknowns: Unknowns,
    /// How many of the signals that differ to show
    #[arg(long, value_name = "N", default_value_t = Rules::default().shown)]
    max: usize,
}

impl Diff {
    pub fn execute(self) -> Result<()> {
        let rules = Rules {
            scopes: self.scope,
            renames: self.map,
            only: self.only,
            ignored: self.ignore,
            common: self.common,
            clock: self.clock.map(|path| Clock { path, edge: self.edge }),
            glitches: self.glitches,
            unknowns: self.unknowns,
            shown: self.max,
        };
        let compare = || flow_waves::compare([&self.a, &self.b], &rules);
        let comparison = flow_scenario::showing(|| "comparing".into(), compare).map_err(Error::bad_input)?;
        say!("{comparison}");
        if comparison.is_equal() { Ok(()) } else { Err(Error::failed("the traces are not equal")) }
    }
}

fn two(text: &str) -> Result<[String; 2], &'static str> {
    let (a, b) = text.split_once('=').ok_or("expected a path in A, `=` and a path in B")?;
    Ok([a.into(), b.into()])
}

fn one_or_two(text: &str) -> Result<[String; 2], Infallible> {
    Ok(two(text).unwrap_or_else(|_| [text.into(), text.into()]))
}

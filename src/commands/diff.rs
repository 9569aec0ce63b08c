use std::path::PathBuf;

use clap::Args;
use flow_scenario::{Error, Result};

/// Compare two VCD traces, signal by signal
#[derive(Args)]
#[command(after_help = "\
Traces are equal only if they have the same signals, the same values and the same end.

Example:
  flow diff waves/reference.vcd waves/rtl.vcd")]
pub struct Diff {
    /// A trace
    #[arg(value_name = "A.vcd")]
    a: PathBuf,
    /// The trace to compare it with
    #[arg(value_name = "B.vcd")]
    b: PathBuf,
    /// Compare the signals that both have, and pass over the others
    #[arg(long)]
    common: bool,
}

impl Diff {
    pub fn execute(self) -> Result<()> {
        let comparing = || "comparing".into();
        let comparison = flow_scenario::showing(comparing, || flow_waves::compare_files(&self.a, &self.b));
        let mut comparison = comparison.map_err(Error::bad_input)?;
        if self.common {
            comparison.unmatched = Default::default();
        }
        say!("{comparison}");
        if comparison.is_equal() { Ok(()) } else { Err(Error::failed("the traces are not equal")) }
    }
}

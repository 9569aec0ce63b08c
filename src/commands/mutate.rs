use clap::Args;
use flow_scenario::{Error, Result};

/// Plant faults in the Verilog, and see that the tests catch them
#[derive(Args)]
pub struct Mutate {}

impl Mutate {
    pub fn execute(self) -> Result<()> {
        Err(Error::bad_input("`flow mutate` is not written yet"))
    }
}

use std::path::PathBuf;

use clap::Args;
use flow_data::Outputs;
use flow_scenario::{Error, Result};
use flow_synth::{Chip, Netlist, floorplan};

/// Give the multipliers and block RAMs of an ECP5 netlist their sites, as `flow synth` does
#[derive(Args)]
#[command(after_help = "\
A board's build.sh runs this between Yosys and nextpnr, which cannot route a full chip without it.

Example:
  flow floorplan netlist.json --size 85k -o planned.json")]
pub struct Floorplan {
    /// As Yosys writes it
    netlist: PathBuf,
    /// The chip, as nextpnr calls it: 25k, 45k or 85k
    #[arg(long, value_name = "SIZE")]
    size: String,
    /// The netlist for nextpnr
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Floorplan {
    pub fn execute(self) -> Result<()> {
        let chip = Chip::of(&self.size)
            .ok_or_else(|| Error::bad_input(format!("there is no ECP5 of size `{}`", self.size)))?;
        let mut outputs = Outputs::default();
        let text = flow_data::text(&self.netlist, outputs.read(&self.netlist)?)?;
        let netlist = Netlist::parse(&text).map_err(|cause| {
            Error::bad_input(format!("{} is no netlist from Yosys: {cause}", self.netlist.display()))
        })?;
        outputs.add(&self.output, floorplan::plan(netlist, chip))?;
        Ok(outputs.commit().map(drop)?)
    }
}

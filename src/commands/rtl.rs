use std::path::PathBuf;

use clap::Args;
use flow_data::Outputs;
use flow_scenario::{Result, load_machine};

use super::write_folder;

/// Write a machine's Verilog
#[derive(Args)]
#[command(after_help = "\
DIR/files.f lists the synthesizable files. The top module is flow_top.

Examples:
  flow rtl --machine tiny -o rtl
  flow run hevc_dct --machine tiny --rtl-dir rtl")]
pub struct Rtl {
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "M", default_value = "default")]
    machine: String,
}

impl Rtl {
    pub fn execute(self) -> Result<()> {
        let mut outputs = Outputs::default();
        let machine = load_machine(&self.machine, &mut outputs)?;
        let files = flow_rtlgen::files(&machine).into_iter().map(|file| (file.path, file.text));
        let written = write_folder(outputs, &self.output, files)?;
        say!(
            "wrote {} files for {} to {}; the top module is flow_top",
            written.len(),
            machine.name,
            self.output.display()
        );
        Ok(())
    }
}

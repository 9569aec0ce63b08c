use std::path::{Path, PathBuf};

use clap::Args;
use flow_data::Outputs;
use flow_machine::Machine;
use flow_rtlgen::board::{self, Board};
use flow_rtlgen::recipe::Recipe;
use flow_rtlgen::{FILE_LIST, File, TOP, soc};
use flow_scenario::{Error, Options, Request, Result, load_machine};

use super::write_folder;
use crate::options::{BoardSettings, Compiling, Given, MemoryTiming};

const BOARD_LIST: &str = "board.f";
const TESTBENCH_FOLDER: &str = "testbench";

/// Write a machine's Verilog, with what puts it on a board or into a system
#[derive(Args)]
#[command(after_help = "\
DIR/files.f lists the processor's files; its top module is flow_top. Beside them are the register map, a C driver,
a FuseSoC core and a LiteX wrapper.

Examples:
  flow rtl --machine tiny -o rtl
  flow rtl --board ulx3s -o rtl && sh rtl/build.sh
  flow rtl --testbench hevc_dct -o rtl")]
pub struct Rtl {
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Add a top, constraints and a build script for a board: a preset (see `flow list`) or a .toml file
    #[arg(long, value_name = "B", help_heading = "Board")]
    board: Option<String>,
    #[command(flatten, next_help_heading = "Board")]
    settings: BoardSettings,
    /// Add a self-checking testbench that replays a run of an application, a program or a scenario
    #[arg(long, value_name = "TARGET", help_heading = "Testbench")]
    testbench: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Testbench")]
    given: Given,
    #[command(flatten)]
    memory: MemoryTiming,
    #[command(flatten)]
    compiling: Compiling,
}

impl Rtl {
    pub fn execute(self) -> Result<()> {
        if self.board.is_none() && self.settings.mhz.is_some() {
            return Err(Error::bad_input("--mhz describes a board: name one with --board"));
        }
        if self.testbench.is_none() && !self.given.is_empty() {
            return Err(Error::bad_input("--in and --set describe a run: name one with --testbench"));
        }
        let mut outputs = Outputs::default();
        let machine = load_machine(&self.compiling.machine, &mut outputs)?;
        let processor = flow_rtlgen::processor(&machine);
        let mut files =
            [vec![File::listing(FILE_LIST, &processor)], soc::files(&machine, &processor)].concat();
        let mut notes = vec![format!("{FILE_LIST} lists the processor, whose top module is {TOP}")];

        if let Some(board) = self.settings.load_any(self.board.as_deref(), &mut outputs)? {
            notes.push(add_board(&mut files, &machine, &processor, &board));
        }
        if let Some(target) = &self.testbench {
            let options = Options { testbench: true, ..self.compiling.on_reference(self.memory) };
            notes.push(add_testbench(
                &mut files,
                &machine,
                target,
                &self.given.request(options, Vec::new())?,
            )?);
        }
        let files = processor.into_iter().chain(files).map(|file| (file.path, file.text));
        let written = write_folder(outputs, &self.output, files)?;
        say!(
            "wrote {} files for {} to {}\n  {}",
            written.len(),
            machine.name,
            self.output.display(),
            notes.join("\n  ")
        );
        Ok(())
    }
}

fn add_board(files: &mut Vec<File>, machine: &Machine, processor: &[File], board: &Board) -> String {
    let (around, recipe) = (board.verilog(machine), Recipe::for_board(board));
    let sources = [processor, &around].concat();
    let script = recipe.build_script(&sources);
    let note = format!(
        "{BOARD_LIST} lists all for {}, at {} MHz and {} baud; its top is {}, and {} builds the bitstream",
        board.name,
        board.pll.mhz,
        board.baud,
        board::TOP,
        script.path
    );
    files.extend([File::listing(BOARD_LIST, &sources), board.constraints(), recipe.script(&sources), script]);
    files.extend(around);
    note
}

/// Of a scenario's runs it takes the last.
fn add_testbench(
    files: &mut Vec<File>,
    machine: &Machine,
    target: &Path,
    request: &Request,
) -> Result<String> {
    let outcome = flow_scenario::run(target, request);
    outcome.written?;
    let run =
        outcome.runs.iter().rfind(|run| run.simulated && run.machine == machine.name).ok_or_else(|| {
            Error::bad_input(format!(
                "{} runs nothing on {}: give the --machine that it uses",
                target.display(),
                machine.name
            ))
        })?;
    files.extend(
        run.testbench
            .iter()
            .map(|file| File::new((&format!("{TESTBENCH_FOLDER}/{}", file.path), &file.text))),
    );
    Ok(format!(
        "{TESTBENCH_FOLDER}/flow_testbench.v replays {}; in the folder, try:\n    \
         iverilog -o bench {TESTBENCH_FOLDER}/flow_testbench.v -c {FILE_LIST} && vvp bench +vcd=rtl.vcd",
        run.program
    ))
}

//! The `flow` command.

#[macro_use]
mod terminal;
mod commands;
mod options;

use std::process::ExitCode;

use clap::Parser;
use flow_scenario::Kind;

use crate::commands::{
    assemble, board, build, diff, doctor, floorplan, fuzz, list, mutate, rtl, run, synth, test,
};

/// Generates a stream processor as Verilog, compiles programs for it, and checks every cycle of the RTL.
#[derive(Parser)]
#[command(name = "flow", version, after_help = AFTER_HELP)]
enum Command {
    Run(run::Run),
    Build(build::Build),
    Rtl(rtl::Rtl),
    Synth(synth::Synth),
    Floorplan(floorplan::Floorplan),
    #[command(subcommand)]
    Board(board::Board),
    Asm(assemble::Asm),
    Disasm(assemble::Disasm),
    Diff(diff::Diff),
    Test(test::Test),
    Fuzz(fuzz::Fuzz),
    Mutate(mutate::Mutate),
    /// List the bundled applications, machines and boards
    List,
    /// Check the outside tools that flow uses
    Doctor,
}

const AFTER_HELP: &str = "\
Start with:
  flow run hevc_dct

Exit status:
  0  passed
  1  a mismatch, a failed check, or a fault in the running program
  2  bad input or usage
  3  an outside tool is missing or failed";

fn main() -> ExitCode {
    flow_tools::interrupt::catch();
    let result = match Command::try_parse().unwrap_or_else(|error| run::exit_on_usage(error)) {
        Command::Run(command) => command.execute(),
        Command::Build(command) => command.execute(),
        Command::Rtl(command) => command.execute(),
        Command::Synth(command) => command.execute(),
        Command::Floorplan(command) => command.execute(),
        Command::Board(command) => command.execute(),
        Command::Asm(command) => command.execute(),
        Command::Disasm(command) => command.execute(),
        Command::Diff(command) => command.execute(),
        Command::Test(command) => command.execute(),
        Command::Fuzz(command) => command.execute(),
        Command::Mutate(command) => command.execute(),
        Command::List => list::execute(),
        Command::Doctor => doctor::execute(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    terminal::complain(&error);
    ExitCode::from(match error.kind {
        Kind::Mismatch | Kind::Failed => 1,
        Kind::BadInput => 2,
        Kind::Tool => 3,
    })
}

use std::fmt::Display;

use flow_cosim::Tool;
use flow_scenario::Result;
use flow_synth::{ECPPACK, NEXTPNR, YOSYS};

use crate::terminal::{BAD, BOLD, GOOD, PLAIN};

/// One working simulator is enough.
pub fn execute() -> Result<()> {
    say!("{BOLD}For flow run{PLAIN}");
    Tool::ALL.iter().try_for_each(|tool| report(tool.name(), tool.version()))?;
    say!("\n{BOLD}For flow synth{PLAIN}");
    report(YOSYS.title, YOSYS.version("-V"))?;
    for program in [NEXTPNR, ECPPACK] {
        report(program.title, program.version("--version"))?;
    }
    let tool = Tool::first_found()?;
    tool.version()?;
    say!(
        "\n`flow run` uses {}. Models and netlists are kept in {}",
        tool.name(),
        flow_tools::cache::folder()?.display()
    );
    Ok(())
}

fn report(name: &str, version: Result<String, impl Display>) -> Result<()> {
    match version {
        Ok(version) => say!("{GOOD}found{PLAIN}    {version}"),
        Err(cause) => say!("{BAD}missing{PLAIN}  {name}: {cause}"),
    }
    Ok(())
}

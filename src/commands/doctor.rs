use flow_cosim::{Model, Tool};
use flow_scenario::Result;

use crate::terminal::{BAD, GOOD, PLAIN};

/// One working simulator is enough.
pub fn execute() -> Result<()> {
    for tool in Tool::ALL {
        match tool.version() {
            Ok(version) => say!("{GOOD}found{PLAIN}    {version}"),
            Err(cause) => say!("{BAD}missing{PLAIN}  {}: {cause}", tool.name()),
        }
    }
    let tool = Tool::first_found()?;
    tool.version()?;
    say!(
        "\n`flow run` uses {}, and keeps its RTL models in {}",
        tool.name(),
        Model::cache_folder()?.display()
    );
    Ok(())
}

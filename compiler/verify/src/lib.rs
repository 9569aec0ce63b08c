//! Checks a kernel's microcode against its operation graph.

use flow_ir::Kernel;
use flow_machine::Machine;
use flow_machine::microcode::{Instruction, Layout};

/// A way in which microcode is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub instruction: usize,
    pub cause: String,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "instruction {}: {}", self.instruction, self.cause)
    }
}

impl std::error::Error for Fault {}

/// So far, only that every instruction encodes.
pub fn check(_kernel: &Kernel, code: &[Instruction], machine: &Machine) -> Result<(), Fault> {
    let layout = Layout::of(machine);
    for (instruction, fields) in code.iter().enumerate() {
        layout.encode(machine, fields).map_err(|error| Fault { instruction, cause: error.to_string() })?;
    }
    Ok(())
}

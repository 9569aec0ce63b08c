//! From files to a machine and a compiled program.

use std::cell::RefCell;
use std::io;

use flow_compiler::{Compiled, Level};
use flow_data::Outputs;
use flow_front::{Loader, Source};
use flow_lang::Program;
use flow_machine::Machine;

use crate::{Place, Result, progress};

/// Reads and type-checks a program. No file read can become one of the `outputs`.
pub fn check(
    source: &Place,
    entry: &str,
    settings: &[(String, String)],
    outputs: &mut Outputs,
) -> Result<Program> {
    let text = source.read_text(outputs)?;
    let modules = Modules { root: source, outputs: RefCell::new(outputs) };
    Ok(flow_front::check(&source.to_string(), &text, &modules, entry, settings)?)
}

pub fn compile(program: Program, machine: &Machine, level: Level) -> Result<Compiled> {
    let compiling = || format!("compiling for {}", machine.name);
    Ok(progress::showing(compiling, || flow_compiler::compile(program, machine, level))?)
}

pub fn load_machine(name_or_path: &str, outputs: &mut Outputs) -> Result<Machine> {
    outputs.protect(name_or_path.as_ref());
    Ok(Machine::load(name_or_path)?)
}

/// A module's name has no folder in it, so all lie beside the root.
struct Modules<'a> {
    root: &'a Place,
    outputs: RefCell<&'a mut Outputs>,
}

impl Loader for Modules<'_> {
    fn load(&self, _from: &str, name: &str) -> io::Result<Source> {
        let place = self.root.sibling(name);
        let text = place.read_text(&mut self.outputs.borrow_mut()).map_err(io::Error::other)?;
        Ok(Source { name: place.to_string(), text })
    }
}

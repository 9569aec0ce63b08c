//! Images as text: an assembly language that holds every bit of one, listings, and forms for other tools.
//! `docs/assembly.md` describes the language.

mod export;
mod parse;
mod print;

use flow_compiler::Compiled;
use flow_lang::{Diagnostics, SourceMap};
use flow_machine::{Image, Machine};

pub use crate::export::{binary, c_header, readmemh};
use crate::print::Notes;

/// The image that `text`, from the file `name`, spells for `machine`.
pub fn assemble(name: &str, text: &str, machine: &Machine) -> Result<Image, Diagnostics> {
    let mut sources = SourceMap::default();
    let file = sources.add(name, text);
    parse::image(file, sources.text(file), machine)
        .map_err(|error| Diagnostics { sources, errors: vec![error] })
}

/// The name in a text's `machine` line, for choosing a preset to assemble it for.
pub fn named_machine(text: &str) -> Option<String> {
    let mut sources = SourceMap::default();
    let file = sources.add("", text);
    parse::machine_name(file, sources.text(file))
}

/// Text that assembles to the same bytes. The image must be one for this machine.
pub fn disassemble(image: &Image, machine: &Machine) -> String {
    print::image(image, machine, Notes(None))
}

/// A disassembly whose comments give each operation's source line and each loop's rate.
pub fn listing(compiled: &Compiled, machine: &Machine) -> String {
    print::image(&compiled.image, machine, Notes(Some(compiled)))
}

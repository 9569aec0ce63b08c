//! Images as text: an assembly language that holds every bit of one, listings, and forms for other tools.
//! `docs/assembly.md` describes the language.

mod export;
mod parse;
mod print;

use flow_lang::{Diagnostic, Diagnostics, FileId, SourceMap};
use flow_machine::{Image, Machine, UnitId};

pub use crate::export::{binary, c_header, readmemh};

/// What a listing says beyond the image.
pub trait Notes {
    fn controller(&self, _word: usize) -> Option<String> {
        None
    }

    fn issue(&self, _section: usize, _at: usize, _unit: UnitId) -> Option<String> {
        None
    }

    /// The lines for loops that start at an instruction.
    fn loops(&self, _section: usize, _at: usize) -> Vec<String> {
        Vec::new()
    }
}

impl Notes for () {}

/// The image that `text`, from the file `name`, spells for `machine`.
pub fn assemble(name: &str, text: &str, machine: &Machine) -> Result<Image, Diagnostics> {
    let mut sources = SourceMap::default();
    let file = sources.add(name, text);
    parse::image(file, sources.text(file), machine)
        .map_err(|error| Diagnostics { sources, errors: vec![error] })
}

/// The same for one of a program's files, or `None` if it is for another machine.
pub fn assemble_part(
    sources: &SourceMap,
    file: FileId,
    machine: &Machine,
) -> Result<Option<Image>, Diagnostic> {
    match parse::image(file, sources.text(file), machine) {
        Err(error) if error.code == parse::WRONG_MACHINE => Ok(None),
        image => image.map(Some),
    }
}

/// The name in a text's `machine` line, for choosing a preset to assemble it for.
pub fn named_machine(text: &str) -> Option<String> {
    let mut sources = SourceMap::default();
    let file = sources.add("", text);
    parse::machine_name(file, sources.text(file))
}

/// Text that assembles to the same bytes. The image must be one for this machine.
pub fn disassemble(image: &Image, machine: &Machine) -> String {
    annotated(image, machine, &())
}

/// A disassembly with comments.
pub fn annotated(image: &Image, machine: &Machine, notes: &impl Notes) -> String {
    print::image(image, machine, notes)
}

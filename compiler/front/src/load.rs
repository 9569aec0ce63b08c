//! Finds and parses the files of a program.

use std::{fs, io, path::Path};

use flow_lang::{Diagnostic, FileId, SourceMap, Span};
use oxc_index::IndexVec;

use crate::syntax::{self, ast};

pub struct Source {
    /// As errors show it. Two sources with one name are one file.
    pub name: String,
    pub text: String,
}

/// Finds the file that a `use` means.
pub trait Loader {
    /// `from` is the name of the file that holds the `use`.
    fn load(&self, from: &str, name: &str) -> io::Result<Source>;
}

/// Reads it from the folder of the file that uses it.
pub struct Disk;

impl Loader for Disk {
    fn load(&self, from: &str, name: &str) -> io::Result<Source> {
        let path = Path::new(from).with_file_name(name);
        Ok(Source { text: fs::read_to_string(&path)?, name: path.display().to_string() })
    }
}

pub struct File {
    pub items: Vec<ast::Item>,
    pub uses: Vec<FileId>,
}

/// The root is the first.
pub type Files = IndexVec<FileId, File>;

pub type Assembly = Vec<(FileId, Span)>;

pub fn load(
    name: &str,
    text: &str,
    loader: &dyn Loader,
    sources: &mut SourceMap,
) -> Result<(Files, Assembly), Vec<Diagnostic>> {
    let (mut files, mut assembly, mut errors) = (Files::new(), vec![], vec![]);
    let mut known = vec![sources.add(name, text)];
    while let Some(&file) = known.get(files.len()) {
        let (modules, items) = syntax::parse_file(file, sources.text(file), &mut errors);
        let mut uses = vec![];
        for module in modules {
            match loader.load(sources.name(file), &module.text) {
                Ok(source) if module.text.ends_with(".s") => assembly.push((source, module.span)),
                Ok(source) => {
                    let earlier = known.iter().copied().find(|&file| sources.name(file) == source.name);
                    let used = earlier.unwrap_or_else(|| sources.add(&source.name, &source.text));
                    known.extend(earlier.is_none().then_some(used));
                    uses.push(used);
                }
                Err(error) => errors.push(
                    Diagnostic::error("missing-file", format!("cannot read `{module}`: {error}"))
                        .label(module.span, "looked for beside this file"),
                ),
            }
        }
        files.push(File { items, uses });
    }
    let assembly = assembly.into_iter().map(|(source, span)| (sources.add(&source.name, &source.text), span));
    if errors.is_empty() { Ok((files, assembly.collect())) } else { Err(errors) }
}

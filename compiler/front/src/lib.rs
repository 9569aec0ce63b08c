//! Parses and type-checks flow source.
//!
//! `load` reads and parses the files, and `check` turns their items into the typed tree, one instance for
//! each set of size arguments. Syntax errors are all reported before any type is checked.

mod check;
mod load;
mod syntax;

use flow_lang::{Diagnostics, Program, SourceMap, Type, Value};

pub use crate::load::{Disk, Loader, Source};

/// Checks the file `name`, which holds `text`, and the files that it uses.
///
/// `settings` are pairs of name and text. Those that name a size parameter of the `entry` program give it
/// its value; those that name a plain parameter are left for run time.
pub fn check(
    name: &str,
    text: &str,
    loader: &dyn Loader,
    entry: &str,
    settings: &[(String, String)],
) -> Result<Program, Diagnostics> {
    let mut sources = SourceMap::default();
    let checked = load::load(name, text, loader, &mut sources).and_then(|(files, assembly)| {
        Ok(Program { assembly, ..with_deep_stack(|| check::program(&sources, &files, entry, settings))? })
    });
    match checked {
        Ok(program) => Ok(Program { sources, ..program }),
        Err(errors) => Err(Diagnostics { sources, errors }),
    }
}

/// Checks one text whose entry is `main`, with no settings.
pub fn check_text(text: &str) -> Result<Program, Diagnostics> {
    check("main.flow", text, &Disk, "main", &[])
}

/// Reads a constant expression, such as `-1.5`, `0x10`, `[1, 2, 3]` or `Point { x: 1, y: 2 }`, as a value of
/// type `ty`. [`Value`] displays in the same form.
pub fn parse_value(text: &str, ty: &Type) -> Result<Value, String> {
    with_deep_stack(|| check::setting(text, ty))
}

/// The checker recurses through expressions and from one item into the next. Both depths are limited, but
/// together they may need more than the caller's stack.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work);
        thread
            .expect("a thread for the checker")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

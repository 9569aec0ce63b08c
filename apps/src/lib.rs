//! The bundled applications, with the modules and data they use. They are ordinary files: a copy runs the same.

/// In the order of their names, which have no folder.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The contents of the bundled file of this name.
pub fn file(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, contents)| *contents)
}

/// A scenario that opens with `//!` lines, which describe it.
pub struct Application {
    pub name: &'static str,
    /// What it does, then the options it takes.
    pub description: Vec<&'static str>,
}

pub fn applications() -> impl Iterator<Item = Application> {
    FILES.iter().filter_map(|(file, contents)| {
        let name = file.strip_suffix(".rhai")?;
        let lines = str::from_utf8(contents).ok()?.lines();
        let description: Vec<_> = lines.map_while(|line| line.strip_prefix("//! ")).collect();
        (!description.is_empty()).then_some(Application { name, description })
    })
}

#[test]
fn no_two_files_share_a_name() {
    assert!(FILES.is_sorted_by(|a, b| a.0 < b.0));
}

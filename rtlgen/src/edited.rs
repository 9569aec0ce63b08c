//! Reads back a processor's Verilog that a user has edited.

use std::path::{Component, Path};

use flow_machine::Machine;

use crate::{FILE_LIST, File};

/// The files that a folder's list names, or why they cannot be used.
pub fn read(machine: &Machine, folder: &Path) -> Result<Vec<File>, String> {
    let list_path = folder.join(FILE_LIST);
    let list = std::fs::read_to_string(&list_path).map_err(|error| {
        format!("cannot read {}: {error}; `flow rtl -o DIR` writes such a folder", list_path.display())
    })?;
    let lines = list.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let files =
        lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//"));
    let files = files.map(|(path, number)| {
        let refuse = |cause: String| format!("{}:{number}: {cause}", list_path.display());
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(refuse(format!("`{path}` is not a relative path within the folder")));
        }
        if let Some(odd) = path.chars().find(|&c| !c.is_alphanumeric() && !"_-./ ".contains(c)) {
            return Err(refuse(format!("`{path}` has {odd:?} in it, which the tools' scripts cannot hold")));
        }
        let bytes = std::fs::read(folder.join(path))
            .map_err(|error| refuse(format!("cannot read `{path}`: {error}")))?;
        Ok(File::new((path, String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))))
    });
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let hash = format!("32'h{:08x}", machine.hash());
    if !files.iter().any(|file| file.text.contains(&hash)) {
        return Err(format!(
            "the Verilog in {} was not generated for the machine `{}`: its MACHINE_HASH is not {hash}; \
             pass the `--machine` that `flow rtl` was given",
            folder.display(),
            machine.name
        ));
    }
    Ok(files)
}

//! The Verilog to simulate: as generated, or as a user edited it.

use std::path::{Component, Path};

use flow_machine::Machine;
use flow_rtlgen::{FILE_LIST, File};

use crate::Error;

/// Where the processor's files lie in a build folder, apart from the harness.
const FOLDER: &str = "rtl";

pub fn generated(machine: &Machine) -> Vec<File> {
    flow_rtlgen::files(machine).into_iter().filter(|file| file.path != FILE_LIST).map(into_folder).collect()
}

/// The files that a folder's list names.
pub fn edited(machine: &Machine, folder: &Path) -> Result<Vec<File>, Error> {
    let list_path = folder.join(FILE_LIST);
    let list = std::fs::read_to_string(&list_path).map_err(|error| {
        Error::Input(format!(
            "cannot read {}: {error}; `flow rtl -o DIR` writes such a folder",
            list_path.display()
        ))
    })?;
    let lines = list.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let files =
        lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//"));
    let files = files.map(|(path, number)| {
        let refuse = |cause: String| Error::Input(format!("{}:{number}: {cause}", list_path.display()));
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(refuse(format!("`{path}` is not a relative path within the folder")));
        }
        let bytes = std::fs::read(folder.join(path))
            .map_err(|error| refuse(format!("cannot read `{path}`: {error}")))?;
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        Ok(into_folder(File { path: path.to_owned(), text }))
    });
    let files = files.collect::<Result<Vec<_>, _>>()?;
    let hash = format!("32'h{:08x}", machine.hash());
    if !files.iter().any(|file| file.text.contains(&hash)) {
        return Err(Error::Input(format!(
            "the Verilog in {} was not generated for the machine `{}`: its MACHINE_HASH is not {hash}; \
             pass the `--machine` that `flow rtl` was given",
            folder.display(),
            machine.name
        )));
    }
    Ok(files)
}

fn into_folder(file: File) -> File {
    File { path: format!("{FOLDER}/{}", file.path), ..file }
}

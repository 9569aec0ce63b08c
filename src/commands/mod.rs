//! One module a command: its options and what it does.

pub mod assemble;
pub mod board;
pub mod build;
pub mod diff;
pub mod doctor;
pub mod floorplan;
pub mod fuzz;
pub mod list;
pub mod mutate;
pub mod rtl;
pub mod run;
pub mod synth;
pub mod test;

use std::fs;
use std::path::{Path, PathBuf};

use flow_data::Outputs;
use flow_scenario::{Error, Result};

/// Writes all the files under `folder`, or none of them.
fn write_folder(
    mut outputs: Outputs,
    folder: &Path,
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl Into<Vec<u8>>)>,
) -> Result<Vec<PathBuf>> {
    for (name, contents) in files {
        let path = folder.join(name);
        make_folder(path.parent().unwrap_or(folder))?;
        outputs.add(&path, contents)?;
    }
    Ok(outputs.commit()?)
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .map_err(|cause| Error::bad_input(format!("cannot make the folder {}: {cause}", folder.display())))
}

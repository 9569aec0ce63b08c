//! Where a file comes from. What one file names is looked for beside it, then among the bundled files.

use std::fmt;
use std::path::{Path, PathBuf};

use flow_data::Outputs;

use crate::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Disk(PathBuf),
    Bundled(PathBuf, &'static [u8]),
}

impl Place {
    pub fn bundled(name: &str) -> Option<Place> {
        flow_apps::file(name).map(|contents| Place::Bundled(name.into(), contents))
    }

    /// The file at `path`, else the bundled one called `name`.
    pub fn find(path: PathBuf, name: &str) -> Place {
        Place::bundled(name).filter(|_| !path.exists()).unwrap_or(Place::Disk(path))
    }

    /// The file that this one means by `name`.
    pub fn sibling(&self, name: &str) -> Place {
        match self {
            Place::Disk(path) => Place::find(path.parent().unwrap_or(path).join(name), name),
            Place::Bundled(..) => Place::bundled(name).unwrap_or_else(|| Place::Disk(name.into())),
        }
    }

    pub fn path(&self) -> &Path {
        let (Place::Disk(path) | Place::Bundled(path, _)) = self;
        path
    }

    /// Reads the file, and keeps `outputs` from replacing it.
    pub(crate) fn read(&self, outputs: &mut Outputs) -> Result<Vec<u8>, flow_data::Error> {
        match self {
            Place::Disk(path) => outputs.read(path),
            Place::Bundled(_, contents) => Ok(contents.to_vec()),
        }
    }

    pub(crate) fn read_text(&self, outputs: &mut Outputs) -> Result<String, flow_data::Error> {
        flow_data::text(self.path(), self.read(outputs)?)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.path().display().fmt(f)
    }
}

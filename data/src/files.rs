//! Reading within a limit, and writing all of a command's files or none.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::{Error, MAX_BYTES};

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let read = || {
        let file = File::open(path)?;
        let mut contents = Vec::new();
        let limit = MAX_BYTES as u64;
        if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut contents)? > MAX_BYTES {
            return Err(io::Error::other(format!("it is over the limit of {} MB", MAX_BYTES >> 20)));
        }
        Ok(contents)
    };
    read().map_err(|cause| Error::new(path, format!("cannot be read: {cause}")))
}

/// The contents of a UTF-8 file, less its byte-order mark.
pub fn text(path: &Path, contents: Vec<u8>) -> Result<String, Error> {
    let text =
        String::from_utf8(contents).map_err(|cause| Error::new(path, format!("not UTF-8 text: {cause}")))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// The files that a command will write once it has passed. None may be one of its inputs.
#[derive(Default)]
pub struct Outputs {
    inputs: Vec<PathBuf>,
    files: Vec<Pending>,
}

struct Pending {
    given: PathBuf,
    /// With links followed.
    target: PathBuf,
    contents: Vec<u8>,
}

impl Outputs {
    /// Notes that the command reads this file.
    pub fn protect(&mut self, input: &Path) {
        self.inputs.extend(fs::canonicalize(input).ok().filter(|path| path.is_file()));
    }

    /// Reads an input, and protects it.
    pub fn read(&mut self, input: &Path) -> Result<Vec<u8>, Error> {
        self.protect(input);
        read(input)
    }

    /// Says now, before any long work, if `path` could not be written.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        let empty = Pending { given: path.into(), target: self.target(path)?, contents: Vec::new() };
        empty.stage().map(drop).map_err(|cause| empty.unwritable(cause))
    }

    pub fn add(&mut self, path: &Path, contents: impl Into<Vec<u8>>) -> Result<(), Error> {
        let target = self.target(path)?;
        if !is_device(&target) && self.files.iter().any(|file| file.target == target) {
            return Err(Error::new(path, "two outputs would be written to this file"));
        }
        self.files.push(Pending { given: path.into(), target, contents: contents.into() });
        Ok(())
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.given == path)
    }

    /// Writes each file beside its place, then renames them all. Returns their paths.
    pub fn commit(self) -> Result<Vec<PathBuf>, Error> {
        let mut staged = Vec::new();
        for file in &self.files {
            self.target(&file.given)?;
            staged.push(file.stage().map_err(|cause| file.unwritable(cause))?);
        }
        for (file, staged) in self.files.iter().zip(staged) {
            match staged {
                Some(staged) => staged.persist(&file.target).map_err(|failure| failure.error),
                None => fs::write(&file.target, &file.contents),
            }
            .map_err(|cause| file.unwritable(cause))?;
        }
        Ok(self.files.into_iter().map(|file| file.given).collect())
    }

    fn target(&self, path: &Path) -> Result<PathBuf, Error> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let target = fs::canonicalize(path)
            .or_else(|_| Ok(fs::canonicalize(folder)?.join(path.file_name().unwrap_or_default())))
            .map_err(|cause: io::Error| {
                Error::new(path, format!("cannot write in {}: {cause}", folder.display()))
            })?;
        if self.inputs.contains(&target) {
            return Err(Error::new(
                path,
                "this is also an input, and is not overwritten: choose another name",
            ));
        }
        if target.is_dir() {
            return Err(Error::new(path, "this is a folder, not a file"));
        }
        Ok(target)
    }
}

/// Such as `/dev/null` or a pipe, which is written to and never replaced.
fn is_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

impl Pending {
    /// A temporary file with the contents, unless the target is a device.
    fn stage(&self) -> io::Result<Option<TempPath>> {
        if is_device(&self.target) {
            return Ok(None);
        }
        let folder = self.target.parent().unwrap_or(Path::new("/"));
        let mut file: NamedTempFile =
            tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&self.target) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(&self.contents)?;
        Ok(Some(file.into_temp_path()))
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::new(&self.given, format!("cannot be written: {cause}"))
    }
}

//! Builds a thing once, and keeps it under a digest of everything that went into it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::Error;
use crate::interrupt::Delay;
use crate::program::is_plain;

/// The file in an entry that holds the products' lengths.
const LENGTHS: &str = "lengths";

/// What goes into a build.
pub struct Inputs<'a> {
    /// Starts the name of its folder in the cache.
    pub kind: &'a str,
    /// Each one's relative path and text.
    pub files: Vec<(&'a str, &'a str)>,
    /// The versions of the programs, their arguments, and whatever else changes the result.
    pub settings: Vec<&'a str>,
}

/// `FLOW_CACHE`, or else `flow` in the user's cache folder.
pub fn folder() -> Result<PathBuf, Error> {
    let folder = std::env::var_os("FLOW_CACHE").map(PathBuf::from);
    let folder = folder.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("flow")));
    let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
    folder.ok_or_else(|| Error("there is no home folder for the cache; set FLOW_CACHE".into()))
}

/// The folder that holds the `products`. Unless the cache has it, `build` makes them in a folder with the files.
pub fn entry(
    inputs: &Inputs,
    products: &[&str],
    build: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<PathBuf, Error> {
    let cache = folder()?;
    let entry = cache.join(format!("{}-{}", inputs.kind, inputs.digest()));
    let is_whole = || is_whole(&entry, products);
    if is_whole() {
        return Ok(entry);
    }
    let unwritable = |error| {
        Error(format!("cannot write to the cache {}: {error}; FLOW_CACHE names another", cache.display()))
    };
    // Whoever holds the lock builds; the others wait, and find the entry there.
    fs::create_dir_all(&cache).map_err(unwritable)?;
    let lock_path = entry.with_extension("lock");
    let lock = fs::File::create(&lock_path).map_err(unwritable)?;
    lock.lock().map_err(unwritable)?;
    let _tidy_up = Delay::begin();
    let fill = || {
        let scratch =
            inputs.write().map_err(|error| Error(format!("cannot write a build folder: {error}")))?;
        build(scratch.path())?;
        match products.iter().find(|product| !scratch.path().join(product).is_file()) {
            Some(product) => {
                Err(Error(format!("the {} build made no {product}, and gave no error", inputs.kind)))
            }
            None => keep(scratch.path(), products, &cache, &entry).map_err(unwritable),
        }
    };
    let filled = if is_whole() { Ok(()) } else { fill() };
    _ = fs::remove_file(lock_path);
    filled.map(|()| entry)
}

fn lengths(folder: &Path, products: &[&str]) -> io::Result<String> {
    products
        .iter()
        .map(|product| Ok(format!("{} {product}\n", fs::metadata(folder.join(product))?.len())))
        .collect()
}

fn is_whole(entry: &Path, products: &[&str]) -> bool {
    let (found, kept) = (lengths(entry, products), fs::read_to_string(entry.join(LENGTHS)));
    found
        .ok()
        .zip(kept.ok())
        .is_some_and(|(found, kept)| found.lines().all(|line| kept.lines().contains(&line)))
}

/// Puts an entry in its place whole.
fn keep(scratch: &Path, products: &[&str], cache: &Path, entry: &Path) -> io::Result<()> {
    let copy = tempfile::tempdir_in(cache)?;
    for product in products {
        fs::copy(scratch.join(product), copy.path().join(product))?;
        fs::File::open(copy.path().join(product))?.sync_all()?;
    }
    fs::write(copy.path().join(LENGTHS), lengths(scratch, products)?)?;
    // After a failed build, two may hold locks at once.
    if is_whole(entry, products) {
        return Ok(());
    }
    _ = fs::remove_dir_all(entry);
    fs::rename(copy.path(), entry)
}

impl Inputs<'_> {
    fn digest(&self) -> String {
        let mut digest = Sha256::new();
        for text in self.files.iter().flat_map(|(path, text)| [path, text]).chain(&self.settings) {
            digest.update(text.len().to_le_bytes());
            digest.update(text);
        }
        digest.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The folder has a plain path, since Verilator's makefiles break on a space.
    fn write(&self) -> io::Result<tempfile::TempDir> {
        let parent = std::env::temp_dir().canonicalize().ok().filter(|parent| is_plain(parent));
        let scratch =
            tempfile::Builder::new().prefix("flow-build-").tempdir_in(parent.unwrap_or("/tmp".into()))?;
        for (path, text) in &self.files {
            let path = scratch.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(scratch.path()))?;
            fs::write(path, text)?;
        }
        Ok(scratch)
    }
}

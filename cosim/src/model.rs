//! Builds a machine's RTL model once, and keeps it under a key of everything that went into it.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use flow_machine::Machine;
use flow_machine::probe::Probe;
use flow_rtlgen::File;
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::device::{Device, Icarus, Verilator};
use crate::{Error, Tool, sources};

/// Serves every program on its machine.
pub struct Model {
    pub tool: Tool,
    /// As the tool prints it.
    pub version: String,
    path: PathBuf,
    probe: Probe,
}

impl Model {
    /// `on_build` is called unless the cache has the model.
    pub fn build(
        machine: &Machine,
        tool: Tool,
        rtl_dir: Option<&Path>,
        on_build: impl FnOnce(),
    ) -> Result<Model, Error> {
        let rtl = rtl_dir
            .map_or_else(|| Ok(sources::generated(machine)), |folder| sources::edited(machine, folder))?;
        let version = tool.version()?;
        let harness =
            tool.harness().into_iter().map(|(path, text)| File { path: path.into(), text: text.into() });
        let harness = harness.chain(flow_rtlgen::probe::includes(machine)).collect_vec();

        let cache = Model::cache_folder()?;
        let path =
            cache.join(format!("{}-{}", key(tool, &version, rtl.iter().chain(&harness)), tool.product()));
        if !path.is_file() {
            on_build();
            let unwritable = |error| {
                Error::Tool(format!(
                    "cannot write to the cache {}: {error}; FLOW_CACHE names another",
                    cache.display()
                ))
            };
            // Whoever holds the lock builds; the others wait, and find the model there.
            fs::create_dir_all(&cache).map_err(unwritable)?;
            let lock_path = path.with_extension("lock");
            let lock = fs::File::create(&lock_path).map_err(unwritable)?;
            lock.lock().map_err(unwritable)?;
            let built = if path.is_file() { Ok(()) } else { build(tool, &rtl, &harness, &path) };
            _ = fs::remove_file(lock_path);
            built?;
        }
        Ok(Model { tool, version, path, probe: Probe::of(machine) })
    }

    /// `FLOW_CACHE`, or else `flow` in the user's cache folder.
    pub fn cache_folder() -> Result<PathBuf, Error> {
        let folder = std::env::var_os("FLOW_CACHE").map(PathBuf::from);
        let folder = folder.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("flow")));
        let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
        folder.ok_or_else(|| {
            Error::Tool("there is no home folder for the cache of RTL models; set FLOW_CACHE".into())
        })
    }

    /// A processor fresh from power-up, whose state is drawn from the seed or, under Icarus, unknown.
    pub fn open(&self, seed: u64) -> Result<Box<dyn Device>, Error> {
        Ok(match self.tool {
            Tool::Verilator => Box::new(Verilator::open(&self.path, &self.probe, seed)?),
            Tool::Icarus => Box::new(Icarus::open(&self.path, &self.probe)?),
        })
    }
}

fn key<'a>(tool: Tool, version: &str, files: impl Iterator<Item = &'a File>) -> String {
    let texts = files.flat_map(|file| [file.path.as_str(), &file.text]);
    let mut digest = Sha256::new();
    let mut add = |text: &str| {
        digest.update(text.len().to_le_bytes());
        digest.update(text);
    };
    [version, std::env::consts::ARCH].into_iter().chain(tool.arguments()).for_each(&mut add);
    texts.for_each(add);
    digest.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Builds in a scratch folder, and puts the model in its place whole.
fn build(tool: Tool, rtl: &[File], harness: &[File], model: &Path) -> Result<(), Error> {
    let failed = |error| Error::Tool(format!("cannot build the RTL model {}: {error}", model.display()));
    let scratch = tempfile::Builder::new().prefix("flow-build-").tempdir().map_err(failed)?;
    for file in rtl.iter().chain(harness) {
        let path = scratch.path().join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(scratch.path())).map_err(failed)?;
        fs::write(path, &file.text).map_err(failed)?;
    }
    tool.build(scratch.path(), &rtl.iter().map(|file| file.path.clone()).collect_vec())?;
    let copy = tempfile::NamedTempFile::new_in(model.parent().unwrap_or(Path::new("."))).map_err(failed)?;
    fs::copy(scratch.path().join(tool.product()), &copy).map_err(failed)?;
    copy.persist(model).map(drop).map_err(|error| failed(error.error))
}

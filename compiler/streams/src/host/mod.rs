//! The host's side of a run: what an image says about itself, and how a job lies in memory.
//!
//! [`Manifest::job`] lays memory out; after the run, [`Manifest::results`] reads it back.

mod block;
mod job;

use flow_lang::Interface;
use flow_machine::Image;
pub use flow_machine::host::{HeaderWord, StreamWord};
use serde::{Deserialize, Serialize};

pub use self::block::BlockLayout;
pub use self::job::{Job, JobError, LINE, Region, Room, RunFault};

/// All that a host needs to run an image, with no source at hand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub interface: Interface,
    /// In the order of the program's kernels.
    pub kernels: Vec<KernelEntry>,
    pub sites: Vec<SiteEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelEntry {
    pub name: String,
    /// The image's section that holds its microcode.
    pub section: usize,
    /// Where in the microcode store its calls start. Kernels that take turns in the store share an entry.
    pub entry: u32,
    pub main_loop: Option<MainLoop>,
}

/// The innermost loop in which a kernel spends most of its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MainLoop {
    pub ii: u32,
    pub ii_bound: u32,
}

/// A place at which the program can fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteEntry {
    /// What the fault register then holds.
    pub code: u32,
    /// As `file:line:column`.
    pub location: String,
    /// `{0}` and `{1}` stand for the job block's two details, signed; `{0u}` and `{1u}` for them unsigned.
    pub cause: String,
}

#[derive(Debug, thiserror::Error)]
#[error("the image does not describe a compiled program: {0}")]
pub struct ManifestError(#[from] serde_json::Error);

impl Manifest {
    pub fn of(image: &Image) -> Result<Manifest, ManifestError> {
        Ok(serde_json::from_str(&image.manifest)?)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a manifest is plain data")
    }
}

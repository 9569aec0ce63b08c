//! Compiles a flow program to code for the stream controller.
//!
//! - `program` walks the typed tree: control flow, values, views and calls.
//! - `plan` decides where things lie on the chip: a call's buffers in the SRF, kernels in the microcode store.
//! - `runtime` writes the routines that programs share: the strip loop, copies, the arena, the scoreboard.
//! - `code` is the builder that all of them write through, and its linker.
//! - [`host`] is the other side of a run.

mod code;
pub mod host;
mod plan;
mod program;
mod runtime;

use flow_lang::Span;
use flow_machine::image::Section;

pub use self::program::compile;

/// The fault codes from here on are left to kernels.
pub const FIRST_KERNEL_FAULT: u32 = 1 << 15;

/// How hard the stream schedule tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// `-O0`: one operation at a time.
    Naive,
    /// Loads, kernels and stores overlap.
    #[default]
    Overlapped,
}

/// All of an image but its manifest.
#[derive(Clone, Debug)]
pub struct StreamProgram {
    pub controller: ControllerCode,
    /// Each kernel's microcode, in order, and then data.
    pub sections: Vec<Section>,
    /// Each kernel's address in the microcode store.
    pub entries: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct ControllerCode {
    /// Instructions, then data.
    pub words: Vec<u32>,
    /// The source of each instruction. Shared routines have none.
    pub spans: Vec<Option<Span>>,
    pub sites: Vec<Site>,
}

/// A place at which the program can fault.
#[derive(Clone, Debug)]
pub struct Site {
    pub code: u32,
    pub span: Span,
    /// As in [`host::SiteEntry::cause`].
    pub cause: String,
}

//! Compiles a prepared flow program to code for the stream controller.
//!
//! - `program` walks the typed tree: control flow, values, views and calls.
//! - `plan` decides which calls run together, where their buffers and microcode lie, and what waits for what.
//! - `runtime` writes the routines that programs share: the strip loop, copies, the arena, the scoreboard.
//! - `code` is the builder that all of them write through, and its linker.
//! - [`host`] is the other side of a run.

mod code;
pub mod host;
mod plan;
mod program;
mod runtime;

use flow_lang::{KernelId, Span};
use flow_machine::image::Section;

pub use self::plan::{Buffer, Plan};
pub use self::program::{Error, compile};

/// The fault codes from here on are left to kernels.
pub const FIRST_KERNEL_FAULT: u32 = 1 << 15;

/// How hard the stream schedule tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// `-O0`: one operation at a time, and everything through memory.
    Naive,
    /// Loads, kernels and stores overlap, and what one kernel makes for the next stays on the chip.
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
    pub chains: Vec<PlannedChain>,
}

/// Calls that take each strip in turn.
#[derive(Clone, Debug)]
pub struct PlannedChain {
    pub span: Span,
    pub kernels: Vec<KernelId>,
    pub plan: Plan,
}

#[derive(Clone, Debug)]
pub struct ControllerCode {
    /// Instructions, then data.
    pub words: Vec<u32>,
    /// The source of each instruction. Shared routines have none.
    pub spans: Vec<Option<Span>>,
    pub sites: Vec<Site>,
    /// The code that stays in memory until it is needed.
    overlays: Vec<u32>,
}

/// A place at which the program can fault.
#[derive(Clone, Debug)]
pub struct Site {
    pub code: u32,
    pub span: Span,
    /// As in [`host::SiteEntry::cause`].
    pub cause: String,
}

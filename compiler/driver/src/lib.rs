//! Compiles a flow program to a configuration image: the one entrance to the compiler's stages.

use flow_ir::{LoopReport, Schedule};
use flow_lang::{Diagnostic, Diagnostics, Program, Span};
use flow_machine::host::FIRST_SITE;
use flow_machine::{Image, Machine};
pub use flow_streams::Level;
pub use flow_streams::host::*;

#[derive(Clone, Debug)]
pub struct Compiled {
    /// With its sources.
    pub program: Program,
    pub image: Image,
    /// The image as the processor fetches it.
    pub bytes: Vec<u8>,
    /// As stored in the image.
    pub manifest: Manifest,
    /// In the order of the program's kernels, and of the manifest's.
    pub kernels: Vec<CompiledKernel>,
    /// The source of each word of [`Image::controller`], if it has one.
    pub controller_spans: Vec<Option<Span>>,
    /// How many words of [`Image::controller`] are instructions. Data follows them.
    pub controller_instructions: usize,
    /// The source of each of the manifest's sites.
    pub site_spans: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct CompiledKernel {
    pub name: String,
    /// The image's section that holds its microcode.
    pub section: usize,
    pub graph: flow_ir::Kernel,
    pub schedule: Schedule,
    /// The innermost loop in which it spends most of its time.
    pub main_loop: Option<LoopReport>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program is wrong, or does not fit the machine.
    #[error(transparent)]
    Program(#[from] Diagnostics),
    /// The compiler caught itself in a mistake.
    #[error("internal compiler error: {0}")]
    Internal(String),
}

/// Compiles a program that the front end has checked.
pub fn compile(program: Program, _machine: &Machine, _level: Level) -> Result<Compiled, Error> {
    let error =
        Diagnostic::error("unsupported", "programs are not supported yet").label(program.main.span, "");
    Err(Diagnostics { sources: program.sources, errors: vec![error] }.into())
}

impl Compiled {
    /// A run's fault as an error that points into the source.
    pub fn diagnose(&self, fault: &RunFault) -> Diagnostic {
        let error = Diagnostic::error("fault", &fault.cause);
        match fault.code.checked_sub(FIRST_SITE).and_then(|site| self.site_spans.get(site as usize)) {
            Some(&span) => error.label(span, ""),
            None => error,
        }
    }
}

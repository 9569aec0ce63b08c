//! Lowers a typed kernel to the operations of one machine, and has them scheduled.

mod convention;

pub use convention::{Cause, Convention, FaultSite, Word};
use flow_ir::{LoopReport, Schedule};
use flow_lang::{Diagnostic, KernelId, Program};
use flow_machine::Machine;

/// A kernel ready to be called.
#[derive(Clone, Debug)]
pub struct CompiledKernel {
    pub graph: flow_ir::Kernel,
    /// It fits the microcode store.
    pub schedule: Schedule,
    /// The place in `schedule.loops` of the loop where most time goes.
    pub main_loop: usize,
    pub convention: Convention,
    /// The code of `faults[i]` is `first_fault + i`.
    pub faults: Vec<FaultSite>,
}

impl CompiledKernel {
    pub fn main_loop(&self) -> &LoopReport {
        &self.schedule.loops[self.main_loop]
    }
}

/// Lowers and schedules a kernel, unrolling it as far as the machine has room for.
pub fn compile_kernel(
    program: &Program,
    kernel: KernelId,
    _machine: &Machine,
    _first_fault: u32,
) -> Result<CompiledKernel, Diagnostic> {
    Err(Diagnostic::error("unsupported", "kernels are not supported yet")
        .label(program.kernels[kernel].span, ""))
}

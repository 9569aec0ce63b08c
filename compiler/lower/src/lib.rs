//! Lowers a typed kernel to the operations of one machine, and has them scheduled.
//!
//! | Stage | Job |
//! |---|---|
//! | `expand` | Runs the tree on symbols: inlining, if-conversion, unrolling |
//! | `build` | The language's arithmetic, arrays and memory, in terms of words |
//! | `graph` | Those words, shared and simplified as they are made, each with its range |
//! | `select` | Machine operations for them: packed, fused, hoisted, imitated where lacking |
//! | `passes` | Dead code, and the layout of arguments, tables and workspace |
//! | `fit` | Schedules the result, and unrolls less until it fits |

mod build;
mod convention;
mod expand;
mod fit;
mod graph;
mod passes;
mod select;

use flow_ir::{LoopReport, Schedule};
use flow_lang::{Diagnostic, KernelId, Program};
use flow_machine::Machine;

pub use crate::convention::{Cause, Convention, FaultSite, Word};
pub use crate::fit::compile_kernel;
use crate::passes::{dead_stores, dead_values, layout};
use crate::select::Selected;

/// The budget that [`compile_kernel`] tries first.
pub const FULL_BUDGET: usize = 2048;
/// Selection recurses along chains of values, which may be as long as a kernel.
const STACK_BYTES: usize = 256 << 20;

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

/// A [`CompiledKernel`] before it is scheduled.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub graph: flow_ir::Kernel,
    pub convention: Convention,
    pub faults: Vec<FaultSite>,
}

/// Lowers a kernel, unrolling each loop that comes to at most about `budget` scalar operations.
pub fn lower(
    program: &Program,
    kernel: KernelId,
    machine: &Machine,
    first_fault: u32,
    budget: usize,
) -> Result<Lowered, Diagnostic> {
    let kernel = &program.kernels[kernel];
    with_deep_stack(|| {
        let expanded = expand::expand(program, kernel, machine, budget)?;
        fit::check_sizes(&expanded, kernel, machine)?;
        let faults = expanded.faults.clone();
        let Selected { mut body, values, sources } = select::select(expanded, machine, first_fault);
        dead_values::run(&mut body);
        while dead_stores::run(&mut body, &sources) {
            dead_values::run(&mut body);
        }
        let convention = layout::run(&mut body, &sources);
        let (name, arguments) = (kernel.name.clone(), convention.arguments.len());
        Ok(Lowered {
            graph: flow_ir::Kernel { name, span: kernel.span, arguments, values, body },
            convention,
            faults,
        })
    })
}

fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

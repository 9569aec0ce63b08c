//! Lowers a typed kernel to the operations of one machine, and has them scheduled.
//!
//! | Stage | Job |
//! |---|---|
//! | `expand` | Runs the tree on symbols: inlining, if-conversion, unrolling |
//! | `build` | The language's arithmetic, arrays and memory, in terms of words |
//! | `graph` | Those words, shared and simplified as they are made, each with its range |
//! | `select` | Machine operations for them: packed, fused, hoisted, imitated where lacking |
//! | `passes` | Dead code, and the layout of arguments, tables and workspace |
//! | `soft` | Floats for which the machine has no unit: a library in flow, and routines made from it |
//! | `fit` | Schedules the result, and unrolls less until it fits |

mod build;
mod convention;
mod expand;
mod first_fit;
mod fit;
mod graph;
mod passes;
mod select;
mod soft;

use std::sync::Arc;

use flow_ir::{LoopReport, Schedule};
use flow_lang::{Diagnostic, Kernel, Program};
use flow_machine::Machine;
use flow_machine::microcode::Instruction;

pub use crate::convention::{Cause, Convention, FaultSite, Word};
pub use crate::first_fit::FirstFit;
pub use crate::fit::compile_kernel;
use crate::passes::{dead_stores, dead_values, layout};
use crate::select::Selected;
pub use crate::soft::{Routine, Routines};

/// Selection recurses along chains of values, which may be as long as a kernel.
const STACK_BYTES: usize = 256 << 20;

/// A kernel ready to be called.
#[derive(Clone, Debug)]
pub struct CompiledKernel {
    pub graph: flow_ir::Kernel,
    /// With the routines. It fits the microcode store.
    pub schedule: Schedule,
    /// The kernel's own part of that before linking, and the routines that it calls, by number.
    pub unlinked: Vec<Instruction>,
    pub routines: Vec<Arc<CompiledKernel>>,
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
    pub routines: Vec<Routine>,
    has_inlined_floats: bool,
}

/// How a kernel trades speed for size.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// A loop is unrolled if it comes to at most about this many scalar operations.
    pub budget: usize,
    /// Whether floats in software are calls of routines, and not inlined.
    pub calls: bool,
}

impl Style {
    pub const FASTEST: Style = Style { budget: 2048, calls: false };
}

pub fn lower(
    program: &Program,
    kernel: &Kernel,
    machine: &Machine,
    first_fault: u32,
    style: Style,
) -> Result<Lowered, Diagnostic> {
    with_deep_stack(|| {
        let (expanded, most_pushes) = expand::expand(program, kernel, machine, style)?;
        fit::check_sizes(&expanded, kernel, machine)?;
        let (faults, routines, has_inlined_floats) =
            (expanded.faults.clone(), expanded.routines.clone(), expanded.has_inlined_floats);
        let Selected { mut body, values, sources } = select::select(expanded, machine, first_fault);
        dead_values::run(&mut body);
        while dead_stores::run(&mut body, &sources) {
            dead_values::run(&mut body);
        }
        let convention = Convention { most_pushes, ..layout::run(&mut body, &sources) };
        let (name, arguments) = (kernel.name.clone(), convention.arguments.len());
        let graph = flow_ir::Kernel { name, span: kernel.span, arguments, values, body };
        Ok(Lowered { graph, convention, faults, routines, has_inlined_floats })
    })
}

fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

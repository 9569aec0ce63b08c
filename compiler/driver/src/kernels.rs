//! Compiles a program's kernels side by side, and has every schedule checked.

use std::ops::Range;

use flow_lang::{Diagnostic, Diagnostics, KernelId, Program};
use flow_lower::{CompiledKernel, Routines};
use flow_machine::Machine;
use flow_streams::{FIRST_KERNEL_FAULT, Site};

use crate::Error;
use crate::threads::in_parallel;

const FAULT_CODES: u32 = 1 << 16;

enum Failure {
    Refused(Diagnostic),
    Internal(String),
}

/// Each kernel gets an even share of the codes, so that none has to wait to learn its first.
fn fault_codes(kernel: usize, kernels: usize) -> Range<u32> {
    let share = (FAULT_CODES - FIRST_KERNEL_FAULT) / kernels as u32;
    let first = FIRST_KERNEL_FAULT + kernel as u32 * share;
    first..first + share
}

pub fn compile_all(program: &Program, machine: &Machine) -> Result<Vec<CompiledKernel>, Error> {
    let (mut kernels, mut errors) = (Vec::new(), Vec::new());
    let routines = Routines::default();
    for result in
        in_parallel(program.kernels.len(), |kernel| compile_one(program, kernel.into(), machine, &routines))
    {
        match result {
            Ok(kernel) => kernels.push(kernel),
            Err(Failure::Refused(error)) if errors.contains(&error) => {}
            Err(Failure::Refused(error)) => errors.push(error),
            Err(Failure::Internal(cause)) => return Err(Error::Internal(cause)),
        }
    }
    if errors.is_empty() {
        Ok(kernels)
    } else {
        Err(Diagnostics { sources: program.sources.clone(), errors }.into())
    }
}

fn compile_one(
    program: &Program,
    id: KernelId,
    machine: &Machine,
    routines: &Routines,
) -> Result<CompiledKernel, Failure> {
    let (source, codes) = (&program.kernels[id], fault_codes(id.index(), program.kernels.len()));
    let kernel = flow_lower::compile_kernel(program, source, machine, codes.start, routines)
        .map_err(Failure::Refused)?;
    if kernel.faults.len() > codes.len() {
        let (name, needed, have) = (&source.name, kernel.faults.len(), codes.len());
        let message =
            format!("`{name}` can fault in {needed} places, and its share of the fault codes is {have}");
        return Err(Failure::Refused(Diagnostic::error("kernel-too-large", message).label(source.span, "")));
    }
    for part in kernel.routines.iter().map(|routine| &**routine).chain([&kernel]) {
        flow_verify::check(&part.graph, &part.unlinked, machine).map_err(|fault| {
            Failure::Internal(format!("the schedule of `{}` fails its check: {fault}", part.graph.name))
        })?;
    }
    Ok(kernel)
}

/// The places at which the kernels can fault.
pub fn sites(kernels: &[CompiledKernel]) -> impl Iterator<Item = Site> {
    kernels.iter().enumerate().flat_map(|(index, kernel)| {
        let faults = fault_codes(index, kernels.len()).zip(&kernel.faults);
        faults.map(|(code, fault)| Site { code, span: fault.span, cause: fault.cause.to_string() })
    })
}

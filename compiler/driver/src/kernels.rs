//! Compiles a program's kernels side by side, and has every schedule checked.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, panic, thread};

use flow_lang::{Diagnostic, Diagnostics, KernelId, Program};
use flow_lower::CompiledKernel;
use flow_machine::Machine;
use flow_streams::{FIRST_KERNEL_FAULT, Site};

use crate::Error;

/// Lowering recurses as deep as the source nests.
const STACK_BYTES: usize = 256 << 20;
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
    for result in in_parallel(program.kernels.len(), |kernel| compile_one(program, kernel.into(), machine)) {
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

fn compile_one(program: &Program, id: KernelId, machine: &Machine) -> Result<CompiledKernel, Failure> {
    let (source, codes) = (&program.kernels[id], fault_codes(id.index(), program.kernels.len()));
    let kernel = flow_lower::compile_kernel(program, id, machine, codes.start).map_err(Failure::Refused)?;
    if kernel.faults.len() > codes.len() {
        let (name, needed, have) = (&source.name, kernel.faults.len(), codes.len());
        let message =
            format!("`{name}` can fault in {needed} places, and its share of the fault codes is {have}");
        return Err(Failure::Refused(Diagnostic::error("kernel-too-large", message).label(source.span, "")));
    }
    flow_verify::check(&kernel.graph, &kernel.schedule.microcode, machine).map_err(|fault| {
        Failure::Internal(format!("the schedule of `{}` fails its check: {fault}", source.name))
    })?;
    Ok(kernel)
}

/// The places at which the kernels can fault.
pub fn sites(kernels: &[CompiledKernel]) -> impl Iterator<Item = Site> {
    kernels.iter().enumerate().flat_map(|(index, kernel)| {
        let faults = fault_codes(index, kernels.len()).zip(&kernel.faults);
        faults.map(|(code, fault)| Site { code, span: fault.span, cause: fault.cause.to_string() })
    })
}

/// `work` for each number below `count`, in order, from a thread for each core.
fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let claimed =
            iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count);
        claimed.map(|index| (index, work(index))).collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(count);
    let mut results: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let workers: Vec<_> =
            (0..threads).map(spawn).collect::<Result<_, _>>().expect("the system has threads");
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

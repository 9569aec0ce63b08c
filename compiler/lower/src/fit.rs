//! Finds the most unrolled form of a kernel that a machine has room for.

use flow_ir::{LoopId, Node, Schedule, Trips};
use flow_lang::{Diagnostic, Kernel, KernelId, Program};
use flow_machine::{Machine, UnitKind};
use flow_schedule::ScheduleError;
use itertools::Itertools;

use crate::graph::{Area, Body};
use crate::passes::operations;
use crate::{CompiledKernel, FULL_BUDGET, Lowered, lower};

/// The iterations assumed of a loop that runs on data, to rank it among others.
const USUAL_TRIPS: f64 = 16.0;

/// Lowers and schedules a kernel. The codes of its faults count up from `first_fault`.
pub fn compile_kernel(
    program: &Program,
    kernel: KernelId,
    machine: &Machine,
    first_fault: u32,
) -> Result<CompiledKernel, Diagnostic> {
    let (mut budget, mut last) = (FULL_BUDGET, None);
    loop {
        let refusal = match lower(program, kernel, machine, first_fault, budget) {
            Err(error) if error.code != TOO_LARGE => return Err(error),
            Err(error) => error,
            Ok(Lowered { graph, convention, faults }) => {
                let error = match last.take() {
                    Some((tried, error)) if tried == graph => error,
                    _ => match schedule(&graph, machine) {
                        Ok(schedule) => {
                            let main_loop = main_loop(&graph, &schedule);
                            return Ok(CompiledKernel { graph, schedule, main_loop, convention, faults });
                        }
                        Err(error) => error,
                    },
                };
                let refusal = explain(&error, &graph, machine);
                last = Some((graph, error));
                refusal
            }
        };
        if budget == 0 || refusal.code != TOO_LARGE {
            return Err(refusal);
        }
        budget = if budget > 16 { budget / 2 } else { 0 };
    }
}

/// The code of the errors that less unrolling may cure.
pub(crate) const TOO_LARGE: &str = "kernel-too-large";

/// Refuses a kernel with a variable that a lane's bank could not hold even alone.
pub(crate) fn check_sizes(body: &Body, kernel: &Kernel, machine: &Machine) -> Result<(), Diagnostic> {
    let changing =
        body.objects.iter().filter(|object| matches!(object.area, Area::Local(_) | Area::Record { .. }));
    let (needed, available) = (changing.map(|object| object.size).max().unwrap_or(0), machine.bank_bytes);
    if needed <= available {
        return Ok(());
    }
    let reason =
        format!("one of its values takes {needed} bytes, but a lane's SRF has {available} (`srf_lane_kb`)");
    let message = format!("`{}` does not fit `{}`: {reason}", kernel.name, machine.name);
    Err(Diagnostic::error("value-too-large", message).label(kernel.span, ""))
}

fn schedule(graph: &flow_ir::Kernel, machine: &Machine) -> Result<Schedule, ScheduleError> {
    let fits = |needed: usize| match machine.microcode_words {
        available if needed > available as usize => {
            Err(ScheduleError::Microcode { needed: needed as u32, available })
        }
        _ => Ok(()),
    };
    fits(least_words(graph, machine))?;
    let schedule = flow_schedule::schedule(graph, machine)?;
    fits(schedule.microcode.len()).map(|()| schedule)
}

/// The instructions that the busiest kind of unit needs, which spares scheduling what cannot fit.
fn least_words(graph: &flow_ir::Kernel, machine: &Machine) -> usize {
    let counts = operations(&graph.body).counts_by(|operation| operation.op.kind());
    let units = |kind: UnitKind| machine.units.iter().filter(|unit| unit.kind == kind).count().max(1);
    counts.into_iter().map(|(kind, count)| count.div_ceil(units(kind))).max().unwrap_or(0)
}

fn explain(error: &ScheduleError, graph: &flow_ir::Kernel, machine: &Machine) -> Diagnostic {
    let (kernel, machine) = (&graph.name, &machine.name);
    match error.span() {
        Some(span) => {
            Diagnostic::error("machine-lacks", format!("`{kernel}` cannot run on `{machine}`: {error}"))
                .label(span, "needed for this")
        }
        None => Diagnostic::error(TOO_LARGE, format!("`{kernel}` does not fit `{machine}`: {error}"))
            .label(graph.span, "")
            .help("split it into several kernels, or raise that setting of the machine"),
    }
}

fn main_loop(graph: &flow_ir::Kernel, schedule: &Schedule) -> usize {
    let cycles =
        schedule.loops.iter().map(|report| f64::from(report.ii) * iterations(&graph.body, report.id));
    cycles.position_max_by(f64::total_cmp).unwrap_or(0)
}

/// How often a loop's body runs for each record.
fn iterations(body: &[Node], id: LoopId) -> f64 {
    let loops = body.iter().filter_map(|node| if let Node::Loop(inner) = node { Some(inner) } else { None });
    let counts = loops.map(|inner| {
        let trips = match inner.trips {
            Trips::Records => 1.0,
            Trips::Fixed(trips) => trips.into(),
            Trips::While(_) => USUAL_TRIPS,
        };
        trips * if inner.id == id { 1.0 } else { iterations(&inner.body, id) }
    });
    counts.sum()
}

//! Finds the most unrolled form of a kernel that a machine has room for.

use std::sync::Arc;

use flow_ir::{LoopId, Node, Schedule, Trips};
use flow_lang::{Diagnostic, Kernel, Program};
use flow_machine::{Machine, UnitKind};
use flow_schedule::ScheduleError;
use itertools::Itertools;

use crate::graph::{Area, Body};
use crate::passes::operations;
use crate::{CompiledKernel, Lowered, Routines, Style, lower, soft};

/// The iterations assumed of a loop that runs on data, to rank it among others.
const USUAL_TRIPS: f64 = 16.0;
/// Below this budget, calls of routines are quicker than loops around inlined floats.
const LEAST_INLINING_BUDGET: usize = 512;

/// Lowers and schedules a kernel. The codes of its faults count up from `first_fault`.
pub fn compile_kernel(
    program: &Program,
    kernel: &Kernel,
    machine: &Machine,
    first_fault: u32,
    routines: &Routines,
) -> Result<CompiledKernel, Diagnostic> {
    let (mut style, mut last, mut has_floats) =
        (Style::FASTEST, None::<(flow_ir::Kernel, Diagnostic)>, false);
    // Of the last form that was too long: its instructions for each that its busiest units needed.
    let mut sparseness = 0.0;
    // Values live through a call in the scratchpad.
    let can_call = machine.unit_of(UnitKind::Scratchpad).is_some();
    loop {
        let refusal = match (lower(program, kernel, machine, first_fault, style), last.take()) {
            (Err(error), _) => error,
            (Ok(lowered), Some((tried, error))) if tried == lowered.graph && style.budget > 0 => {
                last.insert((tried, error)).1.clone()
            }
            (Ok(lowered), _) => {
                has_floats |= lowered.has_inlined_floats;
                let called = lowered
                    .routines
                    .iter()
                    .map(|&routine| routines.get(routine, program, machine, kernel.span));
                let called = called.collect::<Result<Vec<_>, _>>()?;
                // Inlined floats wait on long chains, so their code is far from dense.
                let slack = if lowered.has_inlined_floats && !style.calls && can_call { 2.0 } else { 1.0 };
                // A form that is less unrolled is seldom denser, but the last is always tried.
                let slack = if style.budget > 0 { f64::max(slack, 0.8 * sparseness) } else { slack };
                let taken = routine_words(&called);
                let graph = lowered.graph.clone();
                match finish(lowered, called, machine, slack, flow_schedule::schedule) {
                    Ok(compiled) => return Ok(compiled),
                    Err(error) => {
                        if let ScheduleError::Microcode { needed, .. } = error {
                            let own = (needed as usize).saturating_sub(taken);
                            sparseness =
                                f64::max(sparseness, own as f64 / least_words(&graph, machine).max(1) as f64);
                        }
                        let refusal = explain(&error, &graph, machine);
                        last.insert((graph, refusal)).1.clone()
                    }
                }
            }
        };
        style = match style {
            _ if refusal.code != TOO_LARGE => return Err(refusal),
            Style { budget: ..=LEAST_INLINING_BUDGET, calls: false } if has_floats && can_call => {
                (last, sparseness) = (None, 0.0);
                Style { calls: true, ..Style::FASTEST }
            }
            Style { budget: 0, .. } => return Err(refusal),
            Style { budget, calls } => Style { budget: if budget > 16 { budget / 2 } else { 0 }, calls },
        };
    }
}

pub(crate) fn compile_routine(
    program: &Program,
    kernel: &Kernel,
    machine: &Machine,
    is_frugal: bool,
) -> Result<CompiledKernel, Diagnostic> {
    let budget = if is_frugal { 0 } else { LEAST_INLINING_BUDGET };
    let lowered = lower(program, kernel, machine, 0, Style { budget, calls: false })?;
    let graph = lowered.graph.clone();
    finish(lowered, vec![], machine, 1.0, flow_schedule::schedule_compactly)
        .map_err(|error| explain(&error, &graph, machine))
}

/// The code of the errors that less unrolling may cure.
pub(crate) const TOO_LARGE: &str = "kernel-too-large";

/// Refuses a kernel with a variable that a lane's bank could not hold even alone.
pub(crate) fn check_sizes(body: &Body, kernel: &Kernel, machine: &Machine) -> Result<(), Diagnostic> {
    let changing = body
        .objects
        .iter()
        .filter(|object| matches!(object.area, Area::Local(_) | Area::Record { .. } | Area::State { .. }));
    let (needed, available) = (changing.map(|object| object.size).max().unwrap_or(0), machine.bank_bytes);
    if needed <= available {
        return Ok(());
    }
    let reason =
        format!("one of its values takes {needed} bytes, but a lane's SRF has {available} (`srf_lane_kb`)");
    let message = format!("`{}` does not fit `{}`: {reason}", kernel.name, machine.name);
    Err(Diagnostic::error("value-too-large", message).label(kernel.span, ""))
}

/// Schedules and links. It does not try if `slack` times the least number of instructions is too many.
fn finish(
    lowered: Lowered,
    routines: Vec<Arc<CompiledKernel>>,
    machine: &Machine,
    slack: f64,
    schedule: fn(&flow_ir::Kernel, &Machine) -> Result<Schedule, ScheduleError>,
) -> Result<CompiledKernel, ScheduleError> {
    let Lowered { graph, convention, faults, .. } = lowered;
    let available = machine.microcode_words;
    let fits = |needed: usize| match needed as u32 {
        needed if needed > available => Err(ScheduleError::Microcode { needed, available }),
        _ => Ok(()),
    };
    fits(routine_words(&routines) + (slack * least_words(&graph, machine) as f64) as usize)?;
    let own = schedule(&graph, machine)?;
    let schedule = soft::link(&own, &routines, machine)?;
    fits(schedule.microcode.len())?;
    let main_loop = main_loop(&graph, &own, &routines);
    Ok(CompiledKernel { graph, schedule, unlinked: own.microcode, routines, main_loop, convention, faults })
}

fn routine_words(routines: &[Arc<CompiledKernel>]) -> usize {
    routines.iter().map(|routine| routine.schedule.microcode.len()).sum()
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

/// Counts the routines' loops after the kernel's own.
fn main_loop(graph: &flow_ir::Kernel, own: &Schedule, routines: &[Arc<CompiledKernel>]) -> usize {
    let cycles = |body: &[Node], schedule: &Schedule, records: f64| {
        let of_loop = |report: &flow_ir::LoopReport| {
            records * f64::from(report.ii) * runs(body, Counted::Loop(report.id))
        };
        schedule.loops.iter().map(of_loop).collect_vec()
    };
    let called = routines.iter().enumerate();
    let called = called.flat_map(|(number, it)| {
        cycles(&it.graph.body, &it.schedule, runs(&graph.body, Counted::Routine(number)))
    });
    cycles(&graph.body, own, 1.0).into_iter().chain(called).position_max_by(f64::total_cmp).unwrap_or(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    Loop(LoopId),
    Routine(usize),
}

/// How often a loop's body or a routine's runs for each record.
fn runs(body: &[Node], counted: Counted) -> f64 {
    let counts = body.iter().map(|node| match node {
        Node::Call(call) if counted == Counted::Routine(call.routine) => call.records.into(),
        Node::Loop(inner) => {
            let trips = match inner.trips {
                Trips::Records => 1.0,
                Trips::Fixed(trips) => trips.into(),
                Trips::While(_) => USUAL_TRIPS,
            };
            trips * if counted == Counted::Loop(inner.id) { 1.0 } else { runs(&inner.body, counted) }
        }
        _ => 0.0,
    });
    counts.sum()
}

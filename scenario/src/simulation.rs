//! A call on the reference simulator, in lockstep with the RTL if there is any.

use std::ops::ControlFlow;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use flow_compiler::{Compiled, Job};
use flow_cosim::{Finished, Lockstep, Mismatch, Model, Run};
use flow_machine::host::Register;
use flow_waves::Signal;

use crate::call::{Call, timed};
use crate::sandbox::Watch;
use crate::{Error, Kind, Result, counted, progress, verdict};

/// A step this short needs no sign of progress.
const SHORT_STEP: u64 = 1000;
/// The cycles of a failed run whose traces are kept.
const KEPT_CYCLES: u64 = 100_000;

/// What a scenario can do to a simulation.
#[derive(Clone)]
pub enum Action {
    Step(u64),
    /// At least one cycle, and on until the signal has the value or the run ends.
    StepUntil(Signal, u32),
    /// The host writes the value, or else reads.
    Access(Register, Option<u32>),
    /// Writes bytes that lie within a region.
    Poke(u32, Vec<u8>),
    /// The host loads the job anew, since a run may overwrite its inputs.
    Reset,
}

pub struct Simulation {
    pub bench: Bench,
    pub lockstep: Lockstep,
    /// The time in the actions so far, and in building the model.
    pub seconds: f64,
    pub build_seconds: f64,
}

/// What surrounds a simulation, and outlasts it.
pub struct Bench {
    pub call: Rc<Call>,
    pub model: Option<Rc<Model>>,
    pub job: Job,
    pub watch: Arc<Watch>,
}

type Progress<'a> = &'a dyn Fn(u64) -> ControlFlow<()>;

impl Simulation {
    /// One that `is_watched` shows its signals even with no RTL.
    pub fn new(
        call: Rc<Call>,
        model: Option<Rc<Model>>,
        watch: Arc<Watch>,
        is_watched: bool,
    ) -> Result<Self> {
        let (run, job) = call.run()?;
        let run = Run { vcd: call.plan.options.vcd.as_deref(), ..run };
        let (lockstep, seconds) = timed(|| Lockstep::new(run, model.as_deref(), is_watched));
        let mut lockstep = lockstep?;
        if let Some(folder) = &watch.sandbox.folder {
            lockstep.keep_waves_in(folder);
        }
        Ok(Simulation { bench: Bench { call, model, job, watch }, lockstep, seconds, build_seconds: 0.0 })
    }

    /// Gives the value that the action read, if it reads.
    pub fn act(&mut self, action: Action) -> Result<u32> {
        let Simulation { bench, lockstep, .. } = self;
        let mut apply = |progress: Progress| action.apply(&bench.call, lockstep, progress);
        let (done, seconds) = timed(|| match action {
            Action::Step(SHORT_STEP..) | Action::StepUntil(..) => {
                bench.showing(&AtomicBool::new(false), apply)
            }
            _ => apply(&|_| ControlFlow::Continue(())),
        });
        self.seconds += seconds;
        let mut actions = bench.call.actions.borrow_mut();
        match (actions.last_mut(), action) {
            (Some(Action::Step(cycles)), Action::Step(more)) => *cycles = cycles.saturating_add(more),
            (_, action) => actions.push(action),
        }
        drop(actions);
        done.map_err(|error| bench.explain(error))
    }
}

impl Action {
    fn apply(
        &self,
        call: &Call,
        lockstep: &mut Lockstep,
        progress: Progress,
    ) -> Result<u32, flow_cosim::Error> {
        match *self {
            Action::Step(cycles) => lockstep.step(cycles, progress)?,
            Action::StepUntil(ref signal, value) => loop {
                lockstep.step(1, progress)?;
                if lockstep.is_over() || lockstep.value(signal) == [value] {
                    break;
                }
            },
            Action::Access(register, value) => return lockstep.access(register, value),
            Action::Poke(address, ref bytes) => _ = lockstep.memory().write(address, bytes),
            Action::Reset => {
                lockstep.reset();
                for region in call.job().expect("the job was laid out before").regions {
                    lockstep.memory().write(region.address, &region.bytes);
                }
            }
        }
        Ok(0)
    }
}

impl Bench {
    /// Runs to the end, or until `stop` is set, which a failure does too.
    pub fn finish(&self, lockstep: Lockstep, stop: &AtomicBool) -> Result<Finished, flow_cosim::Error> {
        self.showing(stop, |progress| lockstep.finish(progress)).inspect_err(|_| stop.store(true, Relaxed))
    }

    fn showing<T>(&self, stop: &AtomicBool, work: impl FnOnce(Progress) -> T) -> T {
        let cycles = AtomicU64::new(0);
        let beside = self.model.as_ref().map(|model| format!(" in lockstep with {}", model.tool.name()));
        let beside = beside.unwrap_or_default();
        let doing = || format!("simulating{beside}: {}", counted(cycles.load(Relaxed), "cycle"));
        let hear = |cycle| {
            cycles.store(cycle, Relaxed);
            if stop.load(Relaxed) { ControlFlow::Break(()) } else { self.watch.flow() }
        };
        progress::showing(doing, || work(&hear))
    }

    /// The error, in terms of the source.
    pub fn explain(&self, error: flow_cosim::Error) -> Error {
        let compiled = self.call.prepared.compiled().expect("it was compiled to be simulated");
        match error {
            flow_cosim::Error::Mismatch(mismatch) => {
                with_source(&mismatch, compiled).note(verdict::after_mismatch(self, mismatch.cycle))
            }
            flow_cosim::Error::Hang { section: Some(section), .. } => {
                let kernel = &compiled.kernels[section];
                let location = compiled.program.sources.locate(kernel.graph.span);
                Error::from(error).note(format!("that kernel is `{}`, at {location}", kernel.name))
            }
            flow_cosim::Error::Cancelled => self.watch.check().err().unwrap_or_else(|| error.into()),
            _ => error.into(),
        }
    }
}

/// Runs a call again as it went, with its traces written to the folder. Gives a line that says so.
pub fn trace_again(call: &Call, model: Option<&Model>, folder: &Path, watch: &Watch) -> Result<String> {
    let (run, _) = call.run()?;
    let run = Run { vcd: Some(folder), max_cycles: run.max_cycles.min(KEPT_CYCLES), ..run };
    let (mut lockstep, progress) = (Lockstep::new(run, model, true)?, |_| watch.flow());
    let again = || {
        call.actions
            .borrow()
            .iter()
            .try_for_each(|action| action.apply(call, &mut lockstep, &progress).map(drop))?;
        lockstep.finish(progress).map(drop)
    };
    // It may well fail as it did before.
    let extent = match progress::showing(|| "tracing the failed run".into(), again) {
        Err(error @ flow_cosim::Error::Input(_)) => return Err(error.into()),
        Err(flow_cosim::Error::Hang { .. }) => format!(", up to {}", counted(KEPT_CYCLES, "cycle")),
        _ => String::new(),
    };
    let files = if model.is_some() { "{reference,rtl}.vcd" } else { "reference.vcd" };
    Ok(format!("the last run's traces{extent}: {}", folder.join(files).display()))
}

/// The mismatch, with the source line of the operation behind it.
fn with_source(mismatch: &Mismatch, compiled: &Compiled) -> Error {
    let error = Error::new(Kind::Mismatch, mismatch);
    let span = mismatch.site.and_then(|site| {
        let kernel = compiled.kernels.iter().find(|kernel| kernel.section == site.section)?;
        let spans = kernel.schedule.spans.get(site.instruction)?;
        site.unit.map_or_else(|| spans.iter().find_map(|span| *span), |unit| spans[unit])
    });
    match span.map(|span| compiled.program.sources.locate(span)) {
        Some(location) => error.note(format!("source     {location}: {}", location.text.trim())),
        None => error,
    }
}

//! One run: evaluate beside the simulation, and compare the two.

use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use flow_data::Stream;
use flow_eval::{Cause, Fault};
use flow_lang::{Mode, Parameter};

use crate::call::{Call, Ending, Engine, timed};
use crate::report::{ExpectedFault, Report};
use crate::simulation::{self, Action, Simulation};
use crate::{Error, Kind, Result, Session, progress, verdict};

pub struct Finished {
    pub report: Report,
    /// An `out` value is a stream of one record. There are none after an expected fault.
    pub outputs: Vec<(Parameter, Stream)>,
}

impl Session {
    pub(crate) fn execute(&mut self, call: Rc<Call>) -> Result<Finished> {
        if call.plan.engine == Engine::Processor {
            let simulation = self.start(call, false)?;
            return self.finish(simulation);
        }
        self.latest = None;
        let ((evaluated, seconds), ()) = call.evaluate_beside(|_| ());
        let mut report =
            Report { evaluated: true, host: call.plan.engine == Engine::Host, ..Report::new(&call) };
        report.totals.seconds.evaluate = seconds;
        Ok(self.conclude(&call, verdict::judge(&call, Some(evaluated), None, false)?, report))
    }

    /// A simulation at power-up. One that `is_watched` shows its signals even with no RTL.
    pub(crate) fn start(&mut self, call: Rc<Call>, is_watched: bool) -> Result<Simulation> {
        let (machine, options) = (&call.prepared.machine, &call.plan.options);
        call.prepared.compiled()?;
        if let Some(port) = &options.port {
            self.board(port)?.require(machine)?;
        }
        let (model, build_seconds) = timed(|| self.models.get(machine, options));
        self.latest = Some(call.clone());
        Ok(Simulation { build_seconds, ..Simulation::new(call, model?, self.watch.clone(), is_watched)? })
    }

    pub(crate) fn finish(&mut self, simulation: Simulation) -> Result<Finished> {
        let Simulation { bench, lockstep, seconds, build_seconds } = simulation;
        let (call, model) = (&*bench.call, bench.model.as_deref());
        let (machine, compiled, options) =
            (&call.prepared.machine, call.prepared.compiled()?, &call.plan.options);
        let mut report = Report { evaluated: !call.is_poked(), simulated: true, ..Report::new(call) };

        let simulate = |stop: &AtomicBool| timed(|| bench.finish(lockstep, stop));
        let (evaluated, (finished, simulate)) = if report.evaluated {
            let ((evaluated, seconds), simulated) = call.evaluate_beside(simulate);
            report.totals.seconds.evaluate = seconds;
            verdict::require_end(call, &evaluated)?;
            (Some(evaluated), simulated)
        } else {
            (None, simulate(&AtomicBool::new(false)))
        };
        let finished = finished.map_err(|error| match (bench.explain(error), &evaluated) {
            (error, Some(Err(Fault { cause: Cause::Stopped, span }))) if error.kind == Kind::Failed => {
                let location = compiled.program.sources.locate(*span);
                error.note(format!("the evaluator had not ended either, and was at {location}"))
            }
            (error, _) => error,
        })?;
        if let (Some(folder), Some(_)) = (&options.vcd, model) {
            report.vcd_values_compared = Some(compare_traces(folder)?);
        }
        let simulated = call.ending(&bench.job, finished.outcome.fault, finished.memory())?;
        let ending = verdict::judge(call, evaluated, Some(simulated), model.is_some())?;

        if let (Some(port), Ok(results), true) = (&options.port, &ending, report.evaluated) {
            report.board = Some(self.run_on_board(port, machine, compiled, &call.bytes(), results)?);
        }
        if options.testbench {
            report.testbench = flow_cosim::testbench(call.run()?.0)?.into();
        }
        report.measure(machine, compiled, model, &finished);
        report.resets = call.actions.borrow().iter().filter(|action| matches!(action, Action::Reset)).count();
        (report.totals.seconds.rtl_build, report.totals.seconds.simulate) =
            (build_seconds, seconds + simulate);
        Ok(self.conclude(call, ending, report))
    }

    fn conclude(&mut self, call: &Call, ending: Ending, mut report: Report) -> Finished {
        let results = ending.unwrap_or_else(|fault| {
            report.fault =
                Some(ExpectedFault { code: fault.code, cause: fault.cause, location: fault.location });
            Vec::new()
        });
        let parameters = call.prepared.program.main.interface().parameters.into_iter();
        let outputs = parameters.filter(|parameter| parameter.mode == Mode::Out).zip(results);
        let outputs = outputs.map(|(parameter, bytes)| {
            let stream = Stream { ty: parameter.ty.clone(), bytes, media: call.inputs.media };
            (parameter, stream)
        });
        let outputs: Vec<_> = outputs.collect();
        report.describe(call.inputs.bound.iter().chain(&outputs));
        report.totals.seconds.compile = call.prepared.seconds.take();
        self.reports.push(report.clone());
        Finished { report, outputs }
    }

    /// Leaves the latest run's traces in the sandbox's folder, if they may explain the error.
    pub(crate) fn keep_traces(&mut self, error: Error) -> Error {
        let is_wanted = matches!(error.kind, Kind::Mismatch | Kind::Failed) && self.watch.check().is_ok();
        let call = self.latest.take().filter(|call| is_wanted && call.plan.options.vcd.is_none());
        let (Some(call), Some(folder)) = (call, &self.watch.sandbox.folder) else { return error };
        let model = self.models.get(&call.prepared.machine, &call.plan.options);
        let kept =
            model.and_then(|model| simulation::trace_again(&call, model.as_deref(), folder, &self.watch));
        error.note(kept.unwrap_or_else(|cause| format!("no traces were kept, for this {}", cause.plain())))
    }
}

/// Reads both traces back, as a check that does not rest on the lockstep's own comparison.
fn compare_traces(folder: &Path) -> Result<u64> {
    let compare = || flow_waves::compare_files(&folder.join("reference.vcd"), &folder.join("rtl.vcd"));
    let comparison = progress::showing(|| "comparing the traces".into(), compare).map_err(Error::failed)?;
    if comparison.is_equal() {
        Ok(comparison.values_compared)
    } else {
        Err(Error::new(Kind::Mismatch, comparison))
    }
}

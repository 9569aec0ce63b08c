//! One run: compile, evaluate beside the simulation, and compare the two.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use flow_compiler::{Compiled, RunFault};
use flow_data::Stream;
use flow_eval::{Cause, Fault};
use flow_lang::{Mode, Parameter, Program, Value};
use flow_machine::Machine;

use crate::argument::{self, Arguments, Data};
use crate::compare::first_difference;
use crate::processor::Processor;
use crate::report::{self, Report};
use crate::{Error, Kind, Options, Place, Result, Session, progress, source};

/// As much as the evaluator may do for each cycle that `--max-cycles` allows.
const STEPS_A_CYCLE: u64 = 4096;
/// The evaluator recurses as deep as the program's calls and expressions nest.
const EVALUATOR_STACK: usize = 256 << 20;

pub struct Call {
    pub source: Place,
    pub arguments: Arguments,
    pub options: Options,
}

impl Call {
    fn settings(&self) -> impl Iterator<Item = (String, String)> {
        self.arguments.iter().filter_map(|(name, argument)| match &argument.data {
            Data::Text(text) => Some((name.clone(), text.clone())),
            _ => None,
        })
    }
}

/// A call whose program and machine are well-formed.
pub struct Prepared {
    pub program: Program,
    machine: Machine,
    call: Call,
    seconds: f64,
}

pub struct Finished {
    pub report: Report,
    /// An `out` value is a stream of one record.
    pub outputs: Vec<(Parameter, Stream)>,
}

/// The bytes of each `out` parameter.
pub type Results = Vec<Vec<u8>>;

impl Session {
    pub(crate) fn prepare(&mut self, call: Call) -> Result<Prepared> {
        call.options.check()?;
        let machine = source::load_machine(&call.options.machine, &mut self.outputs)?;
        let settings: Vec<_> = call.settings().collect();
        let (program, seconds) =
            timed(|| source::check(&call.source, &call.options.entry, &settings, &mut self.outputs));
        Ok(Prepared { program: program?, machine, call, seconds })
    }

    pub(crate) fn execute(
        &mut self,
        Prepared { program, machine, call, seconds }: Prepared,
    ) -> Result<Finished> {
        let (options, interface) = (&call.options, program.main.interface());
        let inputs = argument::bind(&interface, &call.arguments, &mut self.outputs)?;
        let bytes: Vec<&[u8]> = inputs.bound.iter().map(|(_, stream)| &stream.bytes[..]).collect();
        let mut report = Report::new(&call, &machine);

        let (compiled, compile) = timed(|| source::compile(program, &machine, options.level));
        let compiled = compiled?;
        if let Some(port) = &options.port {
            self.board(port)?.require(&machine)?;
        }
        let (model, rtl_build) = timed(|| self.models.get(&machine, options));
        let processor = Processor { machine: &machine, options, model: model? };

        // Whichever of the two cannot finish stops the other.
        let stop = Arc::new(AtomicBool::new(false));
        let ((evaluated, evaluate), (simulated, simulate)) = beside(
            || timed(|| evaluate(&compiled.program, &bytes, options, &stop)),
            || {
                timed(|| {
                    processor
                        .run(&compiled, &bytes, &stop, &mut report)
                        .inspect_err(|_| stop.store(true, Ordering::Relaxed))
                })
            },
        );
        let sources = &compiled.program.sources;
        let simulated = match (&evaluated, simulated) {
            (Err(fault @ Fault { cause: Cause::StepLimit(_), .. }), _) => {
                Err(Error::fault(&fault.diagnostic().help("if it does end, raise --max-cycles"), sources))
            }
            (Err(Fault { cause: Cause::Stopped, span }), Err(error)) if error.kind == Kind::Failed => {
                Err(error.note(format!(
                    "the evaluator had not ended either, and was at {}",
                    sources.locate(*span)
                )))
            }
            (_, simulated) => simulated,
        };
        let results = agree(&compiled, evaluated, simulated?)?;
        if let Some(port) = &options.port {
            report.board = Some(self.run_on_board(port, &machine, &compiled, &bytes, &results)?);
        }

        let parameters = interface.parameters.into_iter().filter(|parameter| parameter.mode == Mode::Out);
        let outputs = parameters.zip(results).map(|(parameter, bytes)| {
            let stream = Stream { ty: parameter.ty.clone(), bytes, media: inputs.media };
            (parameter, stream)
        });
        let outputs: Vec<_> = outputs.collect();
        report.describe(inputs.bound.iter().chain(&outputs));
        report.totals.seconds = report::Seconds { compile: seconds + compile, evaluate, rtl_build, simulate };
        self.reports.push(report.clone());
        Ok(Finished { report, outputs })
    }
}

fn evaluate(
    program: &Program,
    inputs: &[&[u8]],
    options: &Options,
    stop: &Arc<AtomicBool>,
) -> Result<Results, Fault> {
    let usual = flow_eval::step_limit(inputs.iter().map(|input| input.len()).sum());
    let allowed = options.max_cycles.unwrap_or(0).saturating_mul(STEPS_A_CYCLE);
    let evaluated = flow_eval::run_until(program, inputs, usual.max(allowed), stop.clone());
    stop.fetch_or(matches!(evaluated, Err(Fault { cause: Cause::StepLimit(_), .. })), Ordering::Relaxed);
    evaluated
}

/// The results, if evaluator and processor have the same. Where both fault, the program is wrong.
fn agree(
    compiled: &Compiled,
    evaluated: Result<Results, Fault>,
    simulated: Result<Results, RunFault>,
) -> Result<Results> {
    let sources = &compiled.program.sources;
    let disagree = |how: String| {
        Err(Error::new(Kind::Mismatch, format!("the evaluator and the processor disagree\n  {how}")))
    };
    match (evaluated, simulated) {
        (Err(fault), Err(_)) => Err(Error::fault(&fault.diagnostic(), sources)),
        (Err(fault), Ok(_)) => {
            disagree(format!("only the evaluator faults: {}: {fault}", sources.locate(fault.span)))
        }
        (Ok(_), Err(fault)) => disagree(format!("only the processor faults: {fault}")),
        (Ok(evaluated), Ok(simulated)) => {
            let found =
                first_difference(compiled, ("the evaluator", &evaluated), ("the processor", &simulated));
            found.map_or(Ok(simulated), disagree)
        }
    }
}

impl Report {
    fn new(call: &Call, machine: &Machine) -> Report {
        let mut program = call.source.to_string();
        if call.options.entry != "main" {
            program += &format!(" ({})", call.options.entry);
        }
        Report {
            program,
            settings: call.settings().collect(),
            machine: machine.name.clone(),
            lanes: machine.lanes,
            ..Report::default()
        }
    }

    fn describe<'a>(&mut self, parameters: impl Iterator<Item = &'a (Parameter, Stream)>) {
        for (parameter, stream) in parameters {
            let name = parameter.name.clone();
            let size = || report::StreamSize { records: stream.records(), record: stream.ty.to_string() };
            match (parameter.mode, parameter.stream) {
                (Mode::Out, false) => {
                    self.totals
                        .outputs
                        .insert(name, report::to_json(&Value::new(stream.ty.clone(), &stream.bytes)));
                }
                (Mode::Out, true) => drop(self.streams_out.insert(name, size())),
                (Mode::In, _) => drop(self.streams_in.insert(name, size())),
                _ => {}
            }
        }
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// Does `evaluate` on a second thread.
fn beside<A: Send, B>(evaluate: impl FnOnce() -> A + Send, simulate: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(EVALUATOR_STACK).spawn_scoped(scope, evaluate);
        let (thread, simulated) = (thread.expect("a thread for the evaluator"), simulate());
        let evaluated = progress::showing(|| "evaluating".into(), || thread.join());
        (evaluated.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), simulated)
    })
}

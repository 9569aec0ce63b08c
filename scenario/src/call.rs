//! A program for a machine, and one call of it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use flow_compiler::{Compiled, Job, Level, Room, RunFault};
use flow_cosim::Run;
use flow_data::Outputs;
use flow_eval::{Cause, Fault};
use flow_lang::Program;
use flow_machine::Machine;
use flow_sim::{Memory, Region, Timing};
use itertools::Itertools;

use crate::argument::{self, Arguments, Inputs};
use crate::simulation::Action;
use crate::{Error, Options, Place, Result, progress, source};

/// As much as the evaluator may do for each cycle that `--max-cycles` allows.
const STEPS_A_CYCLE: u64 = 4096;
/// The evaluator recurses as deep as the program's calls and expressions nest.
const EVALUATOR_STACK: usize = 256 << 20;

/// The bytes of each `out` parameter.
pub type Results = Vec<Vec<u8>>;
/// How an engine ended.
pub type Ending = Result<Results, RunFault>;

/// A well-formed program and machine. It is compiled once, when a run first needs the image.
pub struct Prepared {
    pub name: String,
    pub program: Program,
    pub machine: Rc<Machine>,
    pub level: Level,
    compiled: OnceCell<Compiled>,
    /// The time spent on it that no report has counted yet.
    pub seconds: Cell<f64>,
}

impl Prepared {
    /// Of the arguments, it takes the compile-time ones.
    pub fn new(
        source: &Place,
        machine: Rc<Machine>,
        arguments: &Arguments,
        Options { entry, level, .. }: &Options,
        outputs: &mut Outputs,
    ) -> Result<Rc<Prepared>> {
        let settings = argument::settings(arguments).collect_vec();
        let (program, seconds) = timed(|| source::check(source, entry, &settings, outputs));
        let name = if entry == "main" { source.to_string() } else { format!("{source} ({entry})") };
        let (program, compiled, seconds) = (program?, OnceCell::new(), seconds.into());
        Ok(Rc::new(Prepared { name, program, machine, level: *level, compiled, seconds }))
    }

    pub fn compiled(&self) -> Result<&Compiled> {
        if let Some(compiled) = self.compiled.get() {
            return Ok(compiled);
        }
        let (compiled, seconds) = timed(|| source::compile(self.program.clone(), &self.machine, self.level));
        self.seconds.update(|earlier| earlier + seconds);
        compiled.map(|compiled| self.compiled.get_or_init(|| compiled))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// Simulated, with the evaluator beside it.
    Processor,
    /// The evaluator in the processor's place.
    Evaluator,
    /// The evaluator, on work that is not meant for the processor.
    Host,
}

/// How a call is run and judged.
#[derive(Clone)]
pub struct Plan {
    pub options: Options,
    pub engine: Engine,
    /// Multiplies the usual limit on steps and cycles.
    pub patience: u32,
    /// The program must fault, with a cause that holds this text.
    pub fault: Option<String>,
}

impl From<Options> for Plan {
    fn from(options: Options) -> Plan {
        Plan { options, engine: Engine::Processor, patience: 1, fault: None }
    }
}

pub struct Call {
    pub prepared: Rc<Prepared>,
    pub settings: BTreeMap<String, String>,
    pub inputs: Inputs,
    pub plan: Plan,
    /// What a scenario has done to the simulation so far.
    pub actions: RefCell<Vec<Action>>,
}

impl Call {
    pub fn new(
        prepared: Rc<Prepared>,
        arguments: &Arguments,
        plan: Plan,
        outputs: &mut Outputs,
    ) -> Result<Rc<Call>> {
        plan.options.check()?;
        let inputs = argument::bind(&prepared.program.main.interface(), arguments, outputs)?;
        let settings = argument::settings(arguments).collect();
        Ok(Rc::new(Call { prepared, settings, inputs, plan, actions: RefCell::default() }))
    }

    pub fn bytes(&self) -> Vec<&[u8]> {
        self.inputs.bound.iter().map(|(_, stream)| &stream.bytes[..]).collect()
    }

    fn usual_limit(&self) -> u64 {
        let limit = flow_eval::step_limit(self.bytes().iter().map(|input| input.len()).sum());
        limit.saturating_mul(self.plan.patience.into())
    }

    /// Whether memory has changed in a way that the evaluator cannot follow. A reset loads the job anew.
    pub fn is_poked(&self) -> bool {
        let actions = self.actions.borrow();
        let mut since_reset = actions.iter().rev().take_while(|action| !matches!(action, Action::Reset));
        since_reset.any(|action| matches!(action, Action::Poke(..)))
    }

    /// Evaluates on a second thread while `work` goes on. Each can stop the other by the flag that `work` gets.
    pub fn evaluate_beside<T>(
        &self,
        work: impl FnOnce(&AtomicBool) -> T,
    ) -> ((Result<Results, Fault>, f64), T) {
        let allowed = self.plan.options.max_cycles.unwrap_or(0).saturating_mul(STEPS_A_CYCLE);
        let (program, inputs, limit) =
            (&self.prepared.program, self.bytes(), self.usual_limit().max(allowed));
        let stop = Arc::new(AtomicBool::new(false));
        let evaluate = || {
            let evaluated = flow_eval::run_until(program, &inputs, limit, stop.clone());
            stop.fetch_or(matches!(evaluated, Err(Fault { cause: Cause::StepLimit(_), .. })), Relaxed);
            evaluated
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(EVALUATOR_STACK);
            let thread = thread.spawn_scoped(scope, || timed(evaluate)).expect("a thread for the evaluator");
            let worked = work(&stop);
            let evaluated = progress::showing(|| "evaluating".into(), || thread.join());
            (evaluated.unwrap_or_else(|panic| std::panic::resume_unwind(panic)), worked)
        })
    }

    /// Memory before the run.
    pub fn job(&self) -> Result<Job> {
        let compiled = self.prepared.compiled()?;
        compiled.manifest.job(&compiled.bytes, &self.bytes(), Room::default()).map_err(Error::bad_input)
    }

    /// A fresh run with no VCD files, and its job less the contents of the regions.
    pub fn run(&self) -> Result<(Run<'_>, Job)> {
        let Options { seed, memory_latency, stalls, max_cycles, .. } = self.plan.options;
        let mut job = self.job()?;
        let regions = job.regions.iter_mut().map(|region| Region {
            address: region.address,
            bytes: std::mem::take(&mut region.bytes),
            capacity: region.capacity,
        });
        let timing = Timing { latency: memory_latency, stalls: f64::from(stalls) / 100.0, seed };
        let run = Run {
            machine: &self.prepared.machine,
            image: &self.prepared.compiled()?.image,
            memory: Memory::new(regions, timing),
            image_address: job.image_address,
            job_address: job.job_address,
            seed,
            max_cycles: max_cycles.unwrap_or_else(|| self.usual_limit()),
            vcd: None,
        };
        Ok((run, job))
    }

    /// What a run left in its fault register and in memory.
    pub fn ending(&self, job: &Job, fault: u32, memory: &Memory) -> Result<Ending> {
        let outside = || Error::failed("the results lie outside the job's memory");
        let read = |address, length| memory.read(address, length).ok_or_else(outside);
        self.prepared.compiled()?.manifest.results(job, fault, read)
    }
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

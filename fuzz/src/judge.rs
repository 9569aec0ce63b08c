//! Takes a case through evaluator, reference and RTL.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use flow_compiler::{Compiled, Room};
use flow_cosim::{Model, Run};
use flow_eval::{Cause, Fault};
use flow_lang::Program;
use flow_machine::Machine;
use flow_sim::{Memory, Region};

use crate::case::Case;

/// A program that takes the evaluator longer is passed over.
const MOST_STEPS: u64 = 3_000_000;
/// Far more than so many steps take, even for floats on one lane with no multiplier.
const MOST_CYCLES: u64 = 2_000_000_000;

pub enum Verdict {
    /// Both engines gave the same results, or both faulted.
    Agreed {
        cycles_compared: u64,
        faulted: bool,
    },
    /// The machine is too small for it.
    Refused,
    TooLong,
    Wrong(Finding),
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// Shrinking keeps this the same.
    pub kind: &'static str,
    pub detail: String,
    /// Whether the program ought to fault.
    pub faults: bool,
}

/// Only an outside tool's failure is an error.
pub fn judge(case: &Case, machine: &Machine, model: Option<&Model>) -> Result<Verdict, flow_cosim::Error> {
    let mut faults = false;
    let judged = panic::catch_unwind(AssertUnwindSafe(|| compare(case, machine, model, &mut faults)));
    let (kind, detail) = match judged {
        Ok(Ok(verdict)) => return Ok(verdict),
        Ok(Err(Stop::Tool(error))) => return Err(error),
        Ok(Err(Stop::Wrong(kind, detail))) => (kind, detail),
        Err(payload) => {
            let text = payload.downcast_ref::<&str>().map(|&text| text.into());
            ("flow panics", text.or(payload.downcast_ref::<String>().cloned()).unwrap_or_default())
        }
    };
    Ok(Verdict::Wrong(Finding { kind, detail, faults }))
}

enum Stop {
    Wrong(&'static str, String),
    Tool(flow_cosim::Error),
}

fn wrong<E: ToString>(kind: &'static str) -> impl FnOnce(E) -> Stop {
    move |detail| Stop::Wrong(kind, detail.to_string())
}

fn compare(
    case: &Case,
    machine: &Machine,
    model: Option<&Model>,
    faults: &mut bool,
) -> Result<Verdict, Stop> {
    let program: Program = flow_front::check_text(&case.source).map_err(wrong("the program is rejected"))?;
    let k = case.k.to_le_bytes();
    let inputs: Vec<&[u8]> =
        [&k[..]].into_iter().chain(case.streams.iter().map(|(_, bytes)| &bytes[..])).collect();
    let evaluated = flow_eval::run(&program, &inputs, MOST_STEPS);
    if let Err(Fault { cause: Cause::StepLimit(_), .. }) = evaluated {
        return Ok(Verdict::TooLong);
    }
    *faults = evaluated.is_err();
    let Compiled { image, bytes, manifest, .. } = match flow_compiler::compile(program, machine, case.level) {
        Err(flow_compiler::Error::Program(_)) => return Ok(Verdict::Refused),
        compiled => compiled.map_err(wrong("the compiler fails"))?,
    };
    let job = manifest.job(&bytes, &inputs, Room::default()).map_err(wrong("the job cannot be laid out"))?;
    let regions = job.regions.iter().cloned();
    let regions = regions.map(|it| Region { address: it.address, bytes: it.bytes, capacity: it.capacity });
    let run = Run {
        machine,
        image: &image,
        memory: Memory::new(regions, case.timing()),
        image_address: job.image_address,
        job_address: job.job_address,
        seed: case.seed,
        max_cycles: MOST_CYCLES,
        vcd: None,
    };
    let finished =
        flow_cosim::run(run, model, |_| ControlFlow::Continue(())).map_err(|error| match error {
            flow_cosim::Error::Tool(_) => Stop::Tool(error),
            flow_cosim::Error::Mismatch(_) => wrong("the RTL differs from the reference")(error),
            _ => wrong("the processor does not finish")(error),
        })?;
    let read =
        |address, length| Ok::<_, Infallible>(finished.memory().read(address, length).unwrap_or_default());
    let Ok(simulated) = manifest.results(&job, finished.outcome.fault, read);
    match (evaluated, simulated) {
        (Ok(_), Err(fault)) => Err(wrong("only the processor faults")(fault)),
        (Err(fault), Ok(_)) => Err(wrong("only the evaluator faults")(fault)),
        (Ok(a), Ok(b)) if a != b => {
            Err(Stop::Wrong("the processor's results differ from the evaluator's", String::new()))
        }
        _ => Ok(Verdict::Agreed { cycles_compared: finished.cycles_compared, faulted: *faults }),
    }
}

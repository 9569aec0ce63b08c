//! Whether the engines agree, and if not, which is the odd one out.

use flow_compiler::RunFault;
use flow_cosim::Run;
use flow_eval::{Cause, Fault};

use crate::call::{Call, Ending, Results};
use crate::compare::first_difference;
use crate::simulation::Bench;
use crate::{Error, Kind, Result};

const ODD: &str = "odd one out:";
const EVALUATOR: &str = "the evaluator";
/// Alone, the RTL may take this many cycles more than twice the reference's.
const SLACK_CYCLES: u64 = 10_000;

/// The results, or else the fault that was expected, if the engines that ran agree on them.
pub fn judge(
    call: &Call,
    evaluated: Option<Result<Results, Fault>>,
    simulated: Option<Ending>,
    has_rtl: bool,
) -> Result<Ending> {
    let diagnostic = match (&evaluated, &simulated) {
        (Some(Err(fault)), _) => Some(fault.diagnostic()),
        (None, Some(Err(fault))) => Some(call.prepared.compiled()?.diagnose(fault)),
        _ => None,
    };
    let evaluated = evaluated.map(|evaluated| ending(call, evaluated)).transpose()?;
    if let (Some(evaluated), Some(simulated)) = (&evaluated, &simulated)
        && let Some(how) = difference(call, (EVALUATOR, evaluated), ("the processor", simulated))
    {
        let odd = match has_rtl {
            true => "the evaluator. The reference and the RTL agree on every cycle, so suspect the compiler",
            false => "unknown, with only two engines. A run with --rtl may tell",
        };
        let error = Error::new(Kind::Mismatch, "the evaluator and the processor disagree");
        return Err(error.note(how).note(format!("{ODD} {odd}")));
    }
    let is_expected = |text: &String| {
        [&evaluated, &simulated]
            .iter()
            .any(|ending| matches!(ending, Some(Err(fault)) if fault.cause.contains(text)))
    };
    let fault = diagnostic.map(|diagnostic| Error::fault(&diagnostic, &call.prepared.program.sources));
    match (fault, &call.plan.fault) {
        (Some(fault), None) => Err(fault),
        (Some(fault), Some(text)) if !is_expected(text) => {
            Err(fault.note(format!("the scenario expected a fault with `{text}`")))
        }
        (None, Some(text)) => {
            Err(Error::failed(format!("expected a fault with `{text}`, but the program ended well")))
        }
        _ => Ok(simulated.or(evaluated).expect("some engine ran")),
    }
}

/// Refuses an evaluation that did not end.
pub fn require_end(call: &Call, evaluated: &Result<Results, Fault>) -> Result<()> {
    match evaluated {
        Err(fault @ Fault { cause: Cause::StepLimit(_), .. }) => {
            let diagnostic = fault.diagnostic().help("if it does end, raise --max-cycles");
            Err(Error::fault(&diagnostic, &call.prepared.program.sources))
        }
        _ => Ok(()),
    }
}

fn ending(call: &Call, evaluated: Result<Results, Fault>) -> Result<Ending> {
    require_end(call, &evaluated)?;
    Ok(evaluated.map_err(|fault| {
        let location = Some(call.prepared.program.sources.locate(fault.span).to_string());
        RunFault { code: 0, cause: fault.to_string(), location }
    }))
}

/// Two faults count as the same: which of several a program meets first depends on its schedule.
fn difference(call: &Call, a: (&str, &Ending), b: (&str, &Ending)) -> Option<String> {
    match (a, b) {
        ((_, Err(_)), (_, Err(_))) => None,
        ((name, Err(fault)), _) | (_, (name, Err(fault))) => Some(format!("only {name} faults: {fault}")),
        ((a, Ok(first)), (b, Ok(second))) => {
            first_difference(&call.prepared.program.main.interface(), (a, first), (b, second))
        }
    }
}

/// The RTL left the reference at `cycle`. The evaluator has the casting vote, on the results of each alone.
pub fn after_mismatch(bench: &Bench, cycle: u64) -> String {
    let odd = match bench.call.is_poked() {
        true => "unknown, as the evaluator cannot follow a poke".into(),
        false => vote(bench, cycle).unwrap_or_else(|error| {
            let cause = error.plain();
            format!("unknown, as the vote stopped at this {}", cause.lines().next().unwrap_or_default())
        }),
    };
    format!("{ODD} {odd}")
}

fn vote(Bench { call, model, job, watch }: &Bench, cycle: u64) -> Result<String> {
    let (run, _) = call.run()?;
    let ((evaluated, _), finished) =
        call.evaluate_beside(|_| flow_cosim::run(run, None, |_| watch.flow()).ok());
    watch.check()?;
    let evaluated = ending(call, evaluated)?;
    let reference =
        finished.as_ref().map(|run| call.ending(job, run.outcome.fault, run.memory())).transpose()?;
    let how = match &reference {
        Some(reference) => difference(call, (EVALUATOR, &evaluated), ("the reference", reference)),
        None => Some("the reference does not end".into()),
    };
    let (Some(how), Some(model)) = (how, model) else {
        return Ok("the RTL. The evaluator and the reference give the same results".into());
    };
    let max_cycles = 2 * finished.map_or(cycle, |run| run.outcome.cycles) + SLACK_CYCLES;
    let rtl = Run { max_cycles, ..call.run()?.0 }.on_rtl_alone(model)?;
    let rtl = rtl.map(|(fault, memory)| call.ending(job, fault, &memory)).transpose()?;
    let rtl_gives = |other: Option<&Ending>| {
        rtl.as_ref().zip(other).is_some_and(|(rtl, other)| difference(call, ("", rtl), ("", other)).is_none())
    };
    let odd = if rtl_gives(Some(&evaluated)) {
        "the reference. Run alone, the RTL gives the evaluator's results"
    } else if rtl_gives(reference.as_ref()) {
        "the evaluator. Run alone, the RTL gives the reference's results, so suspect the compiler too"
    } else {
        "none, as all three differ. The compiled program may read what it never wrote"
    };
    Ok(format!("{odd}\n  {how}"))
}

#[cfg(test)]
mod tests;

//! How a scenario went, from how its job ended.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use flow_scenario::{Error, Kind, Status, counted};
use serde::Deserialize;

use crate::cycles::Cycles;
use crate::executor::{Ended, Exit};

pub struct Verdict {
    pub scenario: PathBuf,
    pub status: Status,
    /// There is one if the status is `Fail`.
    pub error: Option<Error>,
    pub runs: Vec<Run>,
    /// How its cycles stand to the recorded ones, unless they are the same.
    pub remark: Option<String>,
    /// What it printed.
    pub log: String,
    pub time: Duration,
}

/// The parts of `flow run --json` that matter here.
#[derive(Deserialize)]
struct Json {
    status: Status,
    error: Option<String>,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    pub program: String,
    pub settings: BTreeMap<String, String>,
    pub machine: String,
    pub optimise: u8,
    pub memory_latency: u32,
    pub stalls: u32,
    pub simulated: bool,
    pub cycles: u64,
    pub cycles_compared: u64,
}

impl Verdict {
    /// A pass takes both a whole report and status 0.
    pub(crate) fn of(
        scenario: &Path,
        Ended { exit, stdout, stderr, time }: Ended,
        cycles: &Cycles,
    ) -> Verdict {
        let mut log = anstream::adapter::strip_str(&String::from_utf8_lossy(&stderr)).to_string();
        let (runs, ended) = match (&exit, serde_json::from_slice(&stdout)) {
            (Exit::Status(0), Ok(Json { status, error: None, runs })) if status != Status::Fail => {
                let remark = cycles.check(scenario, &runs);
                (runs, remark.map(|remark| (status, remark)))
            }
            (&Exit::Status(code @ 1..=3), Ok(Json { error: Some(text), runs, .. })) => {
                log.truncate(log.rfind(&text).unwrap_or(log.len()));
                let kind = [Kind::Failed, Kind::BadInput, Kind::Tool][code as usize - 1];
                (runs, Err(Error::from_plain(kind, &text)))
            }
            _ => (Vec::new(), Err(Error::failed(format!("the scenario's process gave no verdict: {exit}")))),
        };
        let error = ended.as_ref().err().cloned();
        let (status, remark) = ended.unwrap_or((Status::Fail, None));
        Verdict { scenario: scenario.into(), status, error, runs, remark, log, time }
    }

    pub fn cycles_compared(&self) -> u64 {
        self.runs.iter().map(|run| run.cycles_compared).sum()
    }

    pub(crate) fn word(&self) -> &'static str {
        match self.status {
            Status::Pass => "pass",
            Status::ReferenceOnly => "reference-only",
            Status::Fail => "FAIL",
        }
    }
}

/// One line, with terminal colours.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let colour = match self.status {
            Status::Pass => 32,
            Status::ReferenceOnly => 33,
            Status::Fail => 91,
        };
        let (runs, cycles) =
            (counted(self.runs.len() as u64, "run"), counted(self.cycles_compared(), "cycle"));
        let (word, scenario, seconds) = (self.word(), self.scenario.display(), self.time.as_secs_f64());
        write!(f, "\x1b[1;{colour}m{word}\x1b[0m {scenario} ({runs}, {cycles} compared, {seconds:.1} s)")?;
        self.remark.iter().try_for_each(|remark| write!(f, ": {remark}"))
    }
}

/// The counts in a line, and the gravest failure if there is any.
pub fn summary(verdicts: &[Verdict]) -> (String, Option<Error>) {
    let count = |status| verdicts.iter().filter(|verdict| verdict.status == status).count();
    let unchecked = match count(Status::ReferenceOnly) {
        0 => String::new(),
        count => format!(", {count} reference-only"),
    };
    let line = format!("{} passed{unchecked}, {} failed", count(Status::Pass), count(Status::Fail));
    let failures =
        verdicts.iter().filter_map(|verdict| Some((&verdict.scenario, verdict.error.as_ref()?.kind)));
    let error = failures.clone().map(|(_, kind)| kind).min().map(|kind| {
        let error = Error::new(kind, format!("{} failed", counted(count(Status::Fail) as u64, "scenario")));
        failures.fold(error, |error, (scenario, _)| error.note(scenario.display()))
    });
    (line, error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_takes_both_a_report_and_status_0() {
        let cycles = Cycles { conditions: String::new(), is_recording: false, tolerance: None };
        let status = |exit, stdout: &str| {
            let ended = Ended { exit, stdout: stdout.into(), stderr: Vec::new(), time: Duration::ZERO };
            Verdict::of("s.rhai".as_ref(), ended, &cycles).status
        };
        let report = r#"{"status": "pass", "error": null, "runs": []}"#;
        assert_eq!(status(Exit::Status(0), report), Status::Pass);
        assert_eq!(status(Exit::Status(0), ""), Status::Fail);
        assert_eq!(status(Exit::Status(0), &report[..20]), Status::Fail);
        assert_eq!(status(Exit::Status(1), report), Status::Fail);
        assert_eq!(status(Exit::Signal(9), report), Status::Fail);
    }
}

//! The verdicts as JUnit XML.

use std::fs;
use std::path::{Path, PathBuf};

use flow_data::Outputs;
use flow_scenario::{Error, Kind, Result, Status};
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};

use crate::Verdict;

/// The place of a report.
pub struct Junit(PathBuf);

impl Junit {
    /// Says now if the file could not be written. An older report goes, lest it stand for a regression cut short.
    pub fn claim(path: &Path, scenarios: &[PathBuf]) -> Result<Junit> {
        let failed = |cause| Error::bad_input(format!("cannot write {}: {cause}", path.display()));
        path.parent().map(fs::create_dir_all).transpose().map_err(failed)?;
        let mut outputs = Outputs::default();
        scenarios.iter().for_each(|scenario| outputs.protect(scenario));
        outputs.check(path)?;
        if path.is_file() && !path.is_symlink() {
            fs::remove_file(path).map_err(failed)?;
        }
        Ok(Junit(path.into()))
    }

    pub fn write(self, verdicts: &[Verdict], seed: u64) -> Result<()> {
        let time = verdicts.iter().map(|verdict| verdict.time).sum();
        let (mut report, mut suite) = (Report::new("flow test"), TestSuite::new("scenarios"));
        suite
            .set_time(time)
            .add_property(Property::new("seed", seed.to_string()))
            .add_test_cases(verdicts.iter().map(case));
        report.set_time(time).add_test_suite(suite);
        // XML has no way to write these two.
        let xml = report.to_string().map_err(Error::failed)?.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        let mut file = Outputs::default();
        file.add(&self.0, xml)?;
        Ok(file.commit().map(drop)?)
    }
}

fn case(verdict: &Verdict) -> TestCase {
    let mut case = TestCase::new(verdict.scenario.to_string_lossy(), status(verdict));
    let folder = verdict.scenario.parent().unwrap_or(Path::new("")).to_string_lossy();
    let cycles: u64 = verdict.runs.iter().map(|run| run.cycles).sum();
    case.set_classname(if folder.is_empty() { "." } else { &folder }).set_time(verdict.time).add_properties(
        [
            Property::new("status", verdict.word().to_lowercase()),
            Property::new("cycles", cycles.to_string()),
            Property::new("cycles_compared", verdict.cycles_compared().to_string()),
        ],
    );
    if !verdict.log.is_empty() {
        case.set_system_err(&verdict.log);
    }
    case
}

fn status(verdict: &Verdict) -> TestCaseStatus {
    let Some(error) = &verdict.error else {
        if verdict.status == Status::Pass || verdict.cycles_compared() > 0 {
            return TestCaseStatus::success();
        }
        let mut skipped = TestCaseStatus::skipped();
        skipped.set_message("reference-only: the RTL was not checked");
        return skipped;
    };
    let mut status = TestCaseStatus::non_success(match error.kind {
        Kind::Mismatch | Kind::Failed => NonSuccessKind::Failure,
        Kind::BadInput | Kind::Tool => NonSuccessKind::Error,
    });
    let text = error.plain();
    status
        .set_message(text.lines().next().unwrap_or_default().trim_start_matches("error: "))
        .set_description(&text);
    status
}

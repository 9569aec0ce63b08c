//! Finds scenarios, runs them here or on a cluster, and reports.
//!
//! Each scenario is a `flow run --json` of its own, so that a crash or a limit ends only that one. The
//! [`executor`] knows nothing of scenarios: it runs any commands.

mod cycles;
pub mod executor;
mod find;
mod junit;
mod shell;
mod verdict;

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use flow_scenario::{Error, Result};
use itertools::Itertools;

pub use self::cycles::Cycles;
use self::executor::{Executor, Job};
pub use self::find::{Selection, Shard};
pub use self::junit::Junit;
pub use self::shell::command_line;
pub use self::verdict::{Verdict, summary};

pub struct Regression {
    pub scenarios: Vec<PathBuf>,
    /// The `flow` command.
    pub program: PathBuf,
    /// What every scenario is run with, the seed included.
    pub options: Vec<OsString>,
    /// More of them, which the command that repeats a failure need not give.
    pub defaults: Vec<OsString>,
    /// Holds each scenario's own folder.
    pub out_dir: PathBuf,
    /// Likewise, for the traces of `--vcd`.
    pub vcd: Option<PathBuf>,
    pub cycles: Cycles,
}

impl Regression {
    /// `hear` gets each verdict as it comes. They are given in the order of the scenarios.
    pub fn run(
        &self,
        executor: &Executor,
        mut hear: impl FnMut(&Verdict) -> Result<()>,
    ) -> Result<Vec<Verdict>> {
        let jobs: Vec<Job> = self.scenarios.iter().map(|scenario| self.job(scenario)).try_collect()?;
        let mut verdicts = Vec::new();
        executor.run(&jobs, |index, ended| {
            let mut verdict = Verdict::of(&self.scenarios[index], ended, &self.cycles);
            verdict.error = verdict.error.map(|error| error.note(self.repeat(&self.scenarios[index])));
            hear(&verdicts.push_mut((index, verdict)).1)
        })?;
        Ok(verdicts.into_iter().sorted_by_key(|&(index, _)| index).map(|(_, verdict)| verdict).collect())
    }

    /// Also clears the scenario's folder of what an earlier run left.
    fn job(&self, scenario: &Path) -> Result<Job> {
        let folder = own_folder(&self.out_dir, scenario);
        if let Err(cause) = fs::remove_dir_all(&folder)
            && cause.kind() != ErrorKind::NotFound
        {
            return Err(Error::bad_input(format!("cannot clear {}: {cause}", folder.display())));
        }
        let mut words = vec![self.program.clone().into(), "run".into(), operand(scenario)];
        words.extend(["--json".into(), "--quiet".into(), option("--out-dir", folder)]);
        words.extend(self.vcd.iter().map(|vcd| option("--vcd", own_folder(vcd, scenario))));
        words.extend(self.options.iter().chain(&self.defaults).cloned());
        Ok(Job { name: scenario.display().to_string(), words })
    }

    fn repeat(&self, scenario: &Path) -> String {
        let program = std::env::args_os().next().unwrap_or_else(|| self.program.clone().into());
        let tolerance = self.cycles.tolerance.map(|percent| option("--tolerance", percent.to_string()));
        let words = [program, "test".into(), operand(scenario)].into_iter();
        format!("to repeat it: {}", command_line(words.chain(self.options.iter().cloned()).chain(tolerance)))
    }
}

/// `--name=value`, which holds whatever the value starts with.
pub fn option(name: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([name.into(), "=".into(), value.into()])
}

/// A path that cannot be taken for an option.
fn operand(path: &Path) -> OsString {
    if path.to_string_lossy().starts_with('-') { Path::new(".").join(path).into() } else { path.into() }
}

/// As in `flow-out/scripts/reset.out`. The extension keeps it apart from any folder that is not flow's to clear.
fn own_folder(under: &Path, scenario: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let parts = scenario.strip_prefix(here).unwrap_or(scenario).components().filter_map(|part| match part {
        Component::Normal(name) => Some(name),
        Component::CurDir => None,
        Component::ParentDir => Some("_up".as_ref()),
        Component::RootDir | Component::Prefix(_) => Some("_root".as_ref()),
    });
    under.join(parts.collect::<PathBuf>()).with_extension("out")
}

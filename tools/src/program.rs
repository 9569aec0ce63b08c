//! One outside program.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::{Children, Error, interrupt};

/// The lines of a failing program's output that an error shows.
const LOG_LINES: usize = 25;
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub struct Program {
    pub title: &'static str,
    /// What it may be called on the PATH, the best first.
    pub names: &'static [&'static str],
    /// How to get it.
    pub remedy: &'static str,
}

/// When a job of several steps must have ended.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Deadline {
        Deadline { start: Instant::now(), limit }
    }

    pub fn never() -> Deadline {
        Deadline::after(Duration::MAX)
    }
}

impl Program {
    pub fn find(self) -> Result<PathBuf, Error> {
        let found = self.names.iter().find_map(|name| which::which(name).ok());
        found.ok_or_else(|| Error(format!("`{}` is not on the PATH: {}", self.names[0], self.remedy)))
    }

    /// The first line with a digit that it prints when given `flag`.
    pub fn version(self, flag: &str) -> Result<String, Error> {
        let failed =
            |cause| Error(format!("{} could not print its version: {cause}; {}", self.title, self.remedy));
        let output = Command::new(self.find()?).arg(flag).stdin(Stdio::null()).output();
        let output = output.map_err(|error| failed(error.to_string()))?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        match printed.lines().find(|line| line.contains(char::is_numeric)) {
            Some(line) if output.status.success() => Ok(line.trim_end_matches(" ()").to_owned()),
            _ => Err(failed(output.status.to_string())),
        }
    }

    /// Runs it in `folder`. `purpose` completes "it could not ...".
    pub fn run(
        self,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        purpose: &str,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let mut command = Command::new(self.find()?);
        command.current_dir(folder).args(arguments);
        // Its temporary files then go when the folder does.
        command.envs(["TMP", "TMPDIR"].map(|name| (name, folder)).into_iter().filter(|_| is_plain(folder)));
        let cause = match finish(command, deadline) {
            Ok((Some(status), _)) if status.success() => return Ok(()),
            Ok((Some(status), log)) => {
                format!("{status}\n{}If the design is not at fault, {}.", excerpt(&log), self.remedy)
            }
            Ok((None, _)) => {
                format!("it was stopped at the time limit of {} s", deadline.limit.as_secs_f64())
            }
            Err(error) => format!("{error}; {}", self.remedy),
        };
        Err(Error(format!("{} could not {purpose}: {cause}", self.title)))
    }
}

/// Whether the path is absolute, and safe in a makefile and in a shell's command.
pub(crate) fn is_plain(path: &Path) -> bool {
    let is_safe = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    path.is_absolute() && path.as_os_str().as_encoded_bytes().iter().all(is_safe)
}

/// How the command ended, unless the deadline or Ctrl-C came first, and its standard error.
fn finish(mut command: Command, deadline: Deadline) -> io::Result<(Option<ExitStatus>, String)> {
    let mut log: File = tempfile::tempfile()?;
    let children = Children::new()?;
    let mut child =
        children.spawn(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?))?;
    while child.try_wait()?.is_none() {
        if deadline.start.elapsed() > deadline.limit || interrupt::is_pending() {
            child.kill()?;
            child.wait()?;
            return Ok((None, String::new()));
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
    let mut bytes = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut bytes)?;
    Ok((Some(child.wait()?), String::from_utf8_lossy(&bytes).into_owned()))
}

/// The lines from the first error on, since warnings may fill pages before it.
fn excerpt(log: &str) -> String {
    let first = log.lines().position(|line| line.to_lowercase().contains("error")).unwrap_or(0);
    log.lines().skip(first).take(LOG_LINES).map(|line| format!("  {line}\n")).join("")
}

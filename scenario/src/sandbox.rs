//! What a command may use: a folder, some time and some memory.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Holds the scenarios' own folders, unless the command line names another.
pub const OUT_DIR: &str = "flow-out";
/// A scenario's limit on memory, unless it is given one.
pub const USUAL_MEGABYTES: u64 = 8192;
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// How long work that is over a limit has to stop by itself.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    /// For the files that a scenario saves. If there is one, a failure leaves its VCD files there too.
    pub folder: Option<PathBuf>,
    pub time: Option<Duration>,
    /// Of the whole process.
    pub megabytes: Option<u64>,
    /// Ends the process, when work is over a limit at a point where it cannot be stopped.
    pub abandon: Option<fn(Error) -> !>,
}

/// Holds work to the limits of a sandbox.
#[derive(Default)]
pub struct Watch {
    pub sandbox: Sandbox,
    overrun: OnceLock<Error>,
    line: Mutex<String>,
}

impl Watch {
    pub fn new(sandbox: Sandbox) -> Watch {
        Watch { sandbox, ..Watch::default() }
    }

    /// Fails once the work has been over a limit.
    pub fn check(&self) -> Result<()> {
        self.overrun.get().cloned().map_or(Ok(()), Err)
    }

    /// As [`Watch::check`], for a simulation.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.overrun.get().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Refuses one allocation that would be over the limit alone.
    pub fn allow(&self, bytes: u64) -> Result<()> {
        self.over_memory(bytes).map_or(Ok(()), Err)
    }

    /// Where a scenario made its latest call, as `at FILE:LINE`; or nothing.
    pub fn line(&self) -> MutexGuard<'_, String> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work`, which should call [`Watch::check`] often.
    pub fn over(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let (working, done) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            if self.sandbox.time.is_some() || self.sandbox.megabytes.is_some() {
                scope.spawn(move || self.look_until(&done));
            }
            let _working = working;
            work().and_then(|()| self.check())
        })
    }

    fn look_until(&self, done: &mpsc::Receiver<()>) {
        let (start, mut first_seen) = (Instant::now(), None);
        while done.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
            let bytes = memory_stats::memory_stats().map_or(0, |used| used.physical_mem as u64);
            let Some(error) = self.over_memory(bytes).or_else(|| self.over_time(start.elapsed())) else {
                continue;
            };
            _ = self.overrun.set(error.clone());
            let is_far_over = self.over_memory(bytes / 3 * 2).is_some();
            if let Some(abandon) = self.sandbox.abandon
                && (first_seen.get_or_insert_with(Instant::now).elapsed() > GRACE || is_far_over)
            {
                let line = self.line().clone();
                abandon(if line.is_empty() {
                    error
                } else {
                    error.note(format!("the last call was {line}"))
                });
            }
        }
    }

    fn over_memory(&self, bytes: u64) -> Option<Error> {
        let limit = self.sandbox.megabytes.filter(|&limit| bytes >> 20 >= limit)?;
        Some(Error::failed(format!("stopped at the memory limit of {limit} MB, which --memory-limit sets")))
    }

    fn over_time(&self, time: Duration) -> Option<Error> {
        let limit = self.sandbox.time.filter(|&limit| time > limit)?.as_secs_f64();
        Some(Error::failed(format!("stopped at the time limit of {limit} s, which --time-limit sets")))
    }
}

//! Runs commands side by side, on this computer or on a Slurm cluster, and tells how each ended.

mod local;
mod slurm;

use std::ffi::OsString;
use std::fmt;
use std::io::{IsTerminal, stderr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use flow_scenario::{Error, Result, showing};
use flow_tools::interrupt::{self, Delay};
use itertools::Itertools;

const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
/// The jobs that the sign of progress names.
const SHOWN: usize = 3;

/// A command, run in the working folder with this process's environment and no input.
pub struct Job {
    /// For messages.
    pub name: String,
    /// The program, then its arguments.
    pub words: Vec<OsString>,
}

pub struct Ended {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub time: Duration,
}

pub enum Exit {
    Status(i32),
    Signal(i32),
    /// The cluster ended it, or never ran it, as the text says.
    Lost(String),
}

pub enum Executor {
    /// By default it runs as many jobs at once as there are cores.
    Local { at_once: Option<NonZeroUsize> },
    /// A job that is killed is submitted once more, so it must bear running twice.
    Slurm {
        at_once: Option<NonZeroUsize>,
        /// For scripts and results. The nodes must see it, the working folder and the programs at the same paths.
        folder: PathBuf,
        /// More options for `sbatch`.
        options: Vec<String>,
    },
}

/// Jobs under way. Dropping it ends them.
trait Pool {
    /// Gives a job that has ended since, with its index. It does not wait for one.
    fn poll(&mut self) -> Result<Option<(usize, Ended)>>;
}

impl Executor {
    /// `hear` gets each job's index and end, as they come. Ctrl-C ends all jobs, then the process.
    pub fn run(&self, jobs: &[Job], hear: impl FnMut(usize, Ended) -> Result<()>) -> Result<()> {
        let _delay = Delay::begin();
        match self {
            Executor::Local { at_once } => drain(local::Local::new(jobs, *at_once), jobs, hear),
            Executor::Slurm { at_once, folder, options } => {
                drain(slurm::Slurm::new(jobs, *at_once, folder, options)?, jobs, hear)
            }
        }
    }
}

fn drain(mut pool: impl Pool, jobs: &[Job], mut hear: impl FnMut(usize, Ended) -> Result<()>) -> Result<()> {
    let mut left = (0..jobs.len()).collect_vec();
    while !left.is_empty() {
        let mut wait = || loop {
            if interrupt::is_pending() {
                return Err(Error::failed("interrupted"));
            }
            match pool.poll().transpose() {
                Some(polled) => return polled,
                None => std::thread::sleep(BETWEEN_LOOKS),
            }
        };
        let names = || left.iter().take(SHOWN).map(|&index| &jobs[index].name).join(", ");
        let doing = || format!("{} of {} left: {}", left.len(), jobs.len(), names());
        let (index, ended) = if stderr().is_terminal() { showing(doing, wait) } else { wait() }?;
        left.retain(|&other| other != index);
        hear(index, ended)?;
    }
    Ok(())
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Exit::Status(status) => write!(f, "it ended with status {status}"),
            Exit::Signal(signal) => match signal_hook::low_level::signal_name(*signal) {
                Some(name) => write!(f, "it was killed by {name}"),
                None => write!(f, "it was killed by signal {signal}"),
            },
            Exit::Lost(how) => f.write_str(how),
        }
    }
}

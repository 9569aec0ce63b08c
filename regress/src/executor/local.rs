//! Jobs as children of this process. What a job starts ends with it, and no job outlives this process.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::num::NonZeroUsize;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use flow_scenario::{Error, Kind, Result};
use flow_tools::Children;
use rustix::process::{Pid, Signal, kill_process};

use super::{BETWEEN_LOOKS, Ended, Exit, Job, Pool};

/// How long a job has to tidy up before it is killed outright.
const GRACE: Duration = Duration::from_secs(2);

pub struct Local<'a> {
    jobs: &'a [Job],
    at_once: usize,
    started: usize,
    running: Vec<(usize, Process)>,
}

struct Process {
    child: Child,
    _group: Children,
    /// Its standard output and error.
    files: [File; 2],
    start: Instant,
}

impl Local<'_> {
    pub fn new(jobs: &[Job], at_once: Option<NonZeroUsize>) -> Local<'_> {
        let at_once =
            at_once.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Local { jobs, at_once, started: 0, running: Vec::new() }
    }
}

impl Pool for Local<'_> {
    fn poll(&mut self) -> Result<Option<(usize, Ended)>> {
        let failed = |job: &Job, cause| Error::new(Kind::Tool, format!("cannot run {}: {cause}", job.name));
        while let Some(job) = self.jobs.get(self.started).filter(|_| self.running.len() < self.at_once) {
            self.running.push((self.started, Process::start(job).map_err(|cause| failed(job, cause))?));
            self.started += 1;
        }
        for (place, (index, process)) in self.running.iter_mut().enumerate() {
            if let Some(ended) = process.ended().map_err(|cause| failed(&self.jobs[*index], cause))? {
                return Ok(Some((self.running.remove(place).0, ended)));
            }
        }
        Ok(None)
    }
}

impl Drop for Local<'_> {
    fn drop(&mut self) {
        for (_, process) in &self.running {
            _ = kill_process(Pid::from_child(&process.child), Signal::TERM);
        }
        let start = Instant::now();
        while !self.running.is_empty() && start.elapsed() < GRACE {
            std::thread::sleep(BETWEEN_LOOKS);
            self.running.retain_mut(|(_, process)| matches!(process.child.try_wait(), Ok(None)));
        }
    }
}

impl Process {
    fn start(Job { words, .. }: &Job) -> io::Result<Process> {
        let (program, arguments) =
            words.split_first().ok_or_else(|| io::Error::other("it has no command"))?;
        let files = [tempfile::tempfile()?, tempfile::tempfile()?];
        let mut command = Command::new(program);
        command
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(files[0].try_clone()?)
            .stderr(files[1].try_clone()?);
        let group = Children::new()?;
        Ok(Process { child: group.spawn(&mut command)?, _group: group, files, start: Instant::now() })
    }

    fn ended(&mut self) -> io::Result<Option<Ended>> {
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        let exit = status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or(0)), Exit::Status);
        let [stdout, stderr] = self.files.each_mut().map(|file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        });
        Ok(Some(Ended { exit, stdout: stdout?, stderr: stderr?, time: self.start.elapsed() }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

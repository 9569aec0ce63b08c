//! Jobs as the tasks of Slurm job arrays. A task leaves its output in a shared folder, and last a file with its
//! exit status. One that leaves the queue with no such file is lost.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use flow_scenario::{Error, Kind, Result, counted};
use flow_tools::Program;
use signal_hook::consts::{SIGKILL, SIGTERM};
use tempfile::TempDir;

use super::{Ended, Exit, Job, Pool};
use crate::shell::quote;

const REMEDY: &str = "run this on a computer that can submit to the cluster, or leave out --executor";
const SBATCH: Program = Program { title: "sbatch", names: &["sbatch"], remedy: REMEDY };
const SQUEUE: Program = Program { title: "squeue", names: &["squeue"], remedy: REMEDY };
const SCANCEL: Program = Program { title: "scancel", names: &["scancel"], remedy: REMEDY };

/// Within Slurm's usual `MaxArraySize`.
const MAX_ARRAY: usize = 1000;
/// The states that a task does not leave.
const OVER: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];
/// The pause between looks at the queue is a tenth of the time so far, within these bounds.
const BETWEEN_LOOKS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(15)];
/// How long the controller may fail to answer, and a shared file system lag behind a node.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Slurm<'a> {
    jobs: &'a [Job],
    at_once: Option<NonZeroUsize>,
    options: &'a [String],
    /// Its name is that of the arrays too.
    folder: TempDir,
    /// The jobs that are yet to be submitted, and for each job whether it has been lost once.
    waiting: Vec<usize>,
    was_lost: Vec<bool>,
    tasks: Vec<Task>,
    ended: Vec<(usize, Ended)>,
    start: Instant,
    looked: Instant,
    answered: Instant,
}

struct Task {
    job: usize,
    /// As in `12_0`.
    id: String,
    /// When it was first seen to have completed.
    completed: Option<Instant>,
}

impl<'a> Slurm<'a> {
    pub fn new(
        jobs: &'a [Job],
        at_once: Option<NonZeroUsize>,
        under: &Path,
        options: &'a [String],
    ) -> Result<Self> {
        [SBATCH, SQUEUE, SCANCEL].iter().try_for_each(|program| program.find().map(drop))?;
        let folder = fs::create_dir_all(under)
            .and_then(|()| TempDir::with_prefix_in("flow-jobs-", std::path::absolute(under)?))
            .map_err(|cause| {
                Error::bad_input(format!("cannot make a folder in {}: {cause}", under.display()))
            })?;
        let (waiting, was_lost, now) = ((0..jobs.len()).collect(), vec![false; jobs.len()], Instant::now());
        let (tasks, ended) = (Vec::new(), Vec::new());
        Ok(Slurm {
            jobs,
            at_once,
            options,
            folder,
            waiting,
            was_lost,
            tasks,
            ended,
            start: now,
            looked: now,
            answered: now,
        })
    }

    fn name(&self) -> String {
        self.folder.path().file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn submit(&mut self, jobs: &[usize]) -> Result<()> {
        let path = self.folder.path().join("array.sh");
        self.script(jobs)
            .and_then(|script| fs::write(&path, script))
            .map_err(|cause| Error::bad_input(format!("cannot write {}: {cause}", path.display())))?;
        let throttle = self.at_once.map(|count| format!("%{count}")).unwrap_or_default();
        let own = [format!("--array=0-{}{throttle}", jobs.len() - 1), format!("--job-name={}", self.name())];
        // Of an option given twice the last counts.
        let words =
            ["--export=ALL", "--output=/dev/null"].into_iter().chain(self.options.iter().map(String::as_str));
        let words = words.chain(["--parsable", "--no-requeue"]).chain(own.iter().map(String::as_str));
        let printed = call(SBATCH, words.map(OsStr::new).chain([path.as_os_str()]))?;
        let array = printed.lines().last().and_then(|line| line.split(';').next()?.parse::<u64>().ok());
        let array =
            array.ok_or_else(|| Error::new(Kind::Tool, format!("sbatch gave no job number: {printed}")))?;
        say(format!("submitted {} to Slurm as array {array}", counted(jobs.len() as u64, "job")));
        let task = |(place, &job)| Task { job, id: format!("{array}_{place}"), completed: None };
        self.tasks.extend(jobs.iter().enumerate().map(task));
        Ok(())
    }

    fn script(&self, jobs: &[usize]) -> io::Result<Vec<u8>> {
        let mut script = b"#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n".to_vec();
        for (place, &job) in jobs.iter().enumerate() {
            let words: Vec<_> = self.jobs[job].words.iter().map(quote).collect();
            script.extend([format!("{place}) set -- ").into(), words.join(&b' '), b" ;;\n".into()].concat());
        }
        let (here, folder) = (quote(env::current_dir()?), quote(self.folder.path()));
        script.extend([&b"esac\ncd "[..], &here, b" || exit\nfiles=", &folder].concat());
        script.extend(
            br#"/${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
start=$(date +%s)
"$@" </dev/null >"$files.out" 2>"$files.err"
echo "$? $(($(date +%s) - start))" >"$files.new" && mv "$files.new" "$files.end"
"#,
        );
        Ok(script)
    }

    /// Each task's state by its id. The controller forgets a task some minutes after its end.
    fn states(&self) -> Result<HashMap<String, String>> {
        let name = format!("--name={}", self.name());
        let printed =
            call(SQUEUE, ["--noheader", "--all", "--array", "--states=all", "--format=%i %T", &name])?;
        Ok(printed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, state)| (id.into(), state.into()))
            .collect())
    }

    fn look(&mut self) -> Result<()> {
        // The queue is read first, so a task that it shows as over has left all that it will.
        let states = self.states();
        match states {
            Ok(_) => self.answered = Instant::now(),
            Err(error) if self.answered.elapsed() > PATIENCE => return Err(error),
            Err(_) => {}
        }
        for mut task in std::mem::take(&mut self.tasks) {
            let state =
                states.as_ref().ok().map(|states| states.get(&task.id).map_or("GONE", String::as_str));
            let ended = task.end(self.folder.path()).or_else(|| task.loss(state?, self.folder.path()));
            match ended {
                None => self.tasks.push(task),
                Some(Ended { exit: exit @ (Exit::Lost(_) | Exit::Signal(SIGKILL | SIGTERM)), .. })
                    if !self.was_lost[task.job] =>
                {
                    say(format!("{} will run once more: {exit}", self.jobs[task.job].name));
                    self.was_lost[task.job] = true;
                    self.waiting.push(task.job);
                }
                Some(ended) => self.ended.push((task.job, ended)),
            }
        }
        self.looked = Instant::now();
        Ok(())
    }
}

impl Pool for Slurm<'_> {
    fn poll(&mut self) -> Result<Option<(usize, Ended)>> {
        std::mem::take(&mut self.waiting).chunks(MAX_ARRAY).try_for_each(|jobs| self.submit(jobs))?;
        if self.looked.elapsed() > (self.start.elapsed() / 10).clamp(BETWEEN_LOOKS[0], BETWEEN_LOOKS[1]) {
            self.look()?;
        }
        Ok(self.ended.pop())
    }
}

/// By name, which also reaches an array whose `sbatch` was interrupted.
impl Drop for Slurm<'_> {
    fn drop(&mut self) {
        if let Err(error) = call(SCANCEL, [format!("--name={}", self.name())])
            && !self.tasks.is_empty()
        {
            say(error.note(format!("jobs named {} may still run", self.name())).to_string());
        }
    }
}

impl Task {
    fn file(&self, folder: &Path, extension: &str) -> PathBuf {
        folder.join(&self.id).with_extension(extension)
    }

    fn ended(&self, folder: &Path, exit: Exit, seconds: u64) -> Ended {
        let [stdout, stderr] =
            ["out", "err"].map(|kind| fs::read(self.file(folder, kind)).unwrap_or_default());
        Ended { exit, stdout, stderr, time: Duration::from_secs(seconds) }
    }

    fn end(&self, folder: &Path) -> Option<Ended> {
        let text = fs::read_to_string(self.file(folder, "end")).ok()?;
        let (status, seconds) = text.trim_end().split_once(' ')?;
        let exit = match status.parse().ok()? {
            status @ 129.. => Exit::Signal(status - 128),
            status => Exit::Status(status),
        };
        Some(self.ended(folder, exit, seconds.parse().unwrap_or(0)))
    }

    /// For a task that has left no status so far.
    fn loss(&mut self, state: &str, folder: &Path) -> Option<Ended> {
        let is_lost = match state {
            "COMPLETED" => self.completed.get_or_insert_with(Instant::now).elapsed() > PATIENCE,
            _ => state == "GONE" || OVER.contains(&state),
        };
        is_lost.then(|| {
            let is_unseen = ["FAILED", "COMPLETED"].contains(&state) && !self.file(folder, "err").exists();
            let hint = if is_unseen { "; do the nodes see this folder?" } else { "" };
            self.ended(folder, Exit::Lost(format!("Slurm's job {} is {state}{hint}", self.id)), 0)
        })
    }
}

/// Gives what the program prints.
fn call(program: Program, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let mut command = Command::new(program.find()?);
    // These would hide tasks from the two programs.
    let is_filter =
        |name: &OsStr| ["SQUEUE_", "SCANCEL_"].iter().any(|start| name.to_string_lossy().starts_with(start));
    for (name, _) in env::vars_os().filter(|(name, _)| is_filter(name)) {
        command.env_remove(name);
    }
    let failed = |cause: &str| Error::new(Kind::Tool, format!("{} failed: {cause}", program.title));
    match command.args(arguments).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Ok(output) => Err(failed(&format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))),
        Err(cause) => Err(failed(&cause.to_string())),
    }
}

fn say(line: String) {
    _ = writeln!(anstream::stderr(), "{line}");
}

//! Scenarios that wait to be let on, processes to watch, and JUnit reports.

use std::fs;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::workspace::{Ended, Workspace};

pub const PASSING: &str = r#"run("scale.flow", #{ gain: 2, x: [1, 2, 3] });"#;
const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match found() {
            Some(found) => return found,
            None => assert!(start.elapsed() < PATIENCE, "waited in vain for {what}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process that is killed if a test fails.
pub struct Started(pub Child);

impl Started {
    pub fn end(&mut self) -> ExitStatus {
        wait_for("a process to end", || self.0.try_wait().unwrap())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

impl Workspace {
    /// Starts a command whose output goes to the file `log`.
    pub fn start(&self, mut command: Command) -> Started {
        let log = fs::File::create(self.path("log")).unwrap();
        Started(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    /// Writes a scenario that passes once its gate is opened.
    pub fn gated(&self, name: &str) -> &Self {
        assert!(Command::new("mkfifo").arg(self.path(&format!("{name}.gate"))).status().unwrap().success());
        let script = format!(r#"save("waiting", ""); file("{name}.gate").read("u8"); {PASSING}"#);
        self.write(&format!("{name}.rhai"), script)
    }

    /// Waits until that scenario has come to its gate anew.
    pub fn await_gate(&self, name: &str) {
        let mark = self.path(&format!("flow-out/{name}.out/waiting"));
        wait_for(&format!("{name} to start"), || fs::remove_file(&mark).ok());
    }

    pub fn open_gate(&self, name: &str) {
        self.write(&format!("{name}.gate"), "");
    }

    /// The processes that run in this folder, each with its command line.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let here = self.path(".").canonicalize().unwrap();
        let process = |entry: fs::DirEntry| {
            fs::read_link(entry.path().join("cwd")).ok().filter(|folder| *folder == here)?;
            let words = fs::read_to_string(entry.path().join("cmdline")).ok()?;
            Some((entry.file_name().to_str()?.parse().ok()?, words.replace('\0', " ")))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(process).collect()
    }

    /// Each test case's name with `[outcome, text]`, as Python's XML parser reads them.
    pub fn junit(&self, name: &str) -> Value {
        const READER: &str = "
import json, sys, xml.etree.ElementTree as xml
def outcome(case):
    found = [part for part in case if part.tag in ('failure', 'error', 'skipped')]
    return [found[0].tag, found[0].text] if found else ['success', None]
report = xml.parse(sys.argv[1]).getroot()
cases = {case.get('name'): outcome(case) for case in report.iter('testcase')}
assert int(report.get('tests')) == len(cases)
print(json.dumps(cases))";
        Ended::of(Command::new("python3").args(["-c", READER]).arg(self.path(name))).exits(0).json()
    }
}

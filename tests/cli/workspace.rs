//! A scratch folder to run `flow` in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const SCALE: &str = "\
kernel scale(gain: i16, in x: i16, out y: i16) {
    y = x * gain;
}

program main(gain: i16, in x: [i16], out y: [i16]) {
    scale(gain, x, y);
}
";

pub struct Workspace(TempDir);

/// How a command ended.
pub struct Ended {
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Workspace {
    /// It holds `scale.flow` and `x.csv`, and has a space in its path.
    pub fn new() -> Workspace {
        let workspace = Workspace(TempDir::with_prefix("flow test ").unwrap());
        workspace.write("scale.flow", SCALE).write("x.csv", "1\n-2\n300\n");
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Copies a file of the project here.
    pub fn copy(&self, path: &str) -> &Self {
        self.write(path.rsplit('/').next().unwrap(), fs::read(project(path)).unwrap())
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn samples(&self, name: &str) -> Vec<i16> {
        self.bytes(name).as_chunks().0.iter().copied().map(i16::from_le_bytes).collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flow"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    pub fn flow(&self, arguments: &str) -> Ended {
        Ended::of(&mut self.command(arguments))
    }
}

impl Ended {
    pub fn of(command: &mut Command) -> Ended {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Ended { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Ended {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        assert!(status == 0 || !self.stdout.contains("pass:"), "{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Ended {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Ended {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

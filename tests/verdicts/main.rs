//! A verdict can be trusted: whatever the simulators, the cache and the disk do, and for `diff` and `mutate`.

mod cache;
mod mishaps;
mod reports;
mod simulators;
#[allow(dead_code)]
#[path = "../cli/workspace.rs"]
mod workspace;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::workspace::Workspace;

const SCALE: &str = "run scale.flow --machine tiny --set gain=3 --in x=x.csv --out y=y.csv";

/// Every program of that name on the PATH.
fn installed(name: &str) -> Vec<PathBuf> {
    let folders = env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>();
    let found: Vec<_> =
        folders.iter().map(|folder| folder.join(name)).filter(|path| path.is_file()).collect();
    assert!(!found.is_empty(), "`{name}` is not on the PATH");
    found
}

fn path_from(first: PathBuf) -> OsString {
    env::join_paths([first].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap()
}

impl Workspace {
    /// Runs `scale.flow` with a cache and programs of its own.
    fn scale(&self, options: &str) -> Command {
        let mut command = self.command(&format!("{SCALE} {options}"));
        command.env("FLOW_CACHE", self.path("cache")).env("PATH", path_from(self.path("bin")));
        command
    }

    /// Puts a shell script in a program's place. `$real` is the program.
    fn stand_in(&self, name: &str, script: &str) -> &Self {
        let (real, here) = (installed(name).remove(0), self.path(""));
        let text = format!("#!/bin/sh\nreal='{}' here='{}'\n{script}\n", real.display(), here.display());
        // Another test's child may still hold a file that this process wrote, which then cannot be run.
        self.write("script", text).write("bin/.keep", "");
        let path = self.path(&format!("bin/{name}"));
        assert!(Command::new("cp").arg(self.path("script")).arg(&path).status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

//! Child processes that cannot outlive this one.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A process group, killed when this is dropped or the process ends, even by SIGKILL.
pub struct Children {
    /// Leads the group, and kills it once its input closes.
    warden: Child,
}

impl Children {
    pub fn new() -> io::Result<Children> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r _; kill -s KILL 0"]).process_group(0);
        Ok(Children {
            warden: shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?,
        })
    }

    /// Whatever the command starts belongs to the group too.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.warden.id() as i32).spawn()
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        // Waiting closes the input.
        _ = self.warden.wait();
    }
}

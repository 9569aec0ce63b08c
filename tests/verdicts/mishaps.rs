//! Signals and a full disk leave the cache sound, the dumps readable and no child running.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::workspace::{Ended, Workspace};

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it did not come about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Sends the signal to flow alone, once `is_time`.
fn interrupt(mut flow: Command, signal: Signal, is_time: impl FnMut() -> bool) {
    let mut flow = flow.stdout(Stdio::null()).spawn().unwrap();
    wait_until(is_time);
    kill_process(Pid::from_child(&flow), signal).unwrap();
    assert_eq!(flow.wait().unwrap().signal(), Some(signal.as_raw()));
}

impl Workspace {
    /// Waits for the end of the process whose number is in the file `pid`.
    fn outlasts_child(&self) {
        let status = format!("/proc/{}/status", self.text("pid").trim());
        wait_until(|| !std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")));
    }

    fn recovers(&self) {
        let mut run = self.scale("--rtl icarus");
        Ended::of(run.env("PATH", std::env::var_os("PATH").unwrap())).exits(0);
        assert_eq!(self.names_in("cache").len(), 1);
    }
}

#[test]
fn a_signal_in_mid_build_ends_the_builders_children_too() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let here = Workspace::new();
        let script = "[ \"$1\" = -V ] && exec \"$real\" -V\n\
                      echo half >model.vvp; sleep 100 & echo $! >\"$here/pid\"; pwd >\"$here/folder\"; wait";
        here.stand_in("iverilog", script).write("folder", "");
        interrupt(here.scale("--rtl icarus"), signal, || here.text("folder").ends_with('\n'));
        here.outlasts_child();
        let folder = here.text("folder");
        match signal {
            Signal::KILL => std::fs::remove_dir_all(folder.trim()).unwrap(),
            _ => assert!(!Path::new(folder.trim()).exists() && here.names_in("cache").is_empty()),
        }
        here.recovers();
    }
}

#[test]
fn ctrl_c_in_mid_run_leaves_the_dumps_so_far() {
    let here = Workspace::new();
    here.stand_in("vvp", "echo $$ >\"$here/pid\"; exec \"$real\" \"$@\"")
        .write("x.csv", "7\n".repeat(500_000));
    let is_long = |name: &String| std::fs::metadata(here.path("waves").join(name)).unwrap().len() > 50_000;
    interrupt(here.scale("--rtl icarus --vcd waves"), Signal::INT, || {
        here.names_in("waves").iter().any(is_long)
    });
    here.outlasts_child();
    assert_eq!(here.names_in("waves"), ["reference.vcd", "rtl.vcd"]);
    here.flow("diff waves/reference.vcd waves/rtl.vcd").exits(0);
    assert!(!here.path("y.csv").exists());
}

/// Writes beyond 32 KB of a file then fail, as they do on a full disk.
fn with_little_room(flow: Command) -> Ended {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$@\"", "sh"])
        .arg(flow.get_program())
        .args(flow.get_args());
    shell.envs(flow.get_envs().map(|(name, value)| (name, value.unwrap())));
    Ended::of(shell.current_dir(flow.get_current_dir().unwrap()))
}

#[test]
fn a_full_disk_fails_the_build_or_the_dump_and_spoils_nothing() {
    let here = Workspace::new();
    with_little_room(here.scale("--rtl icarus")).exits(3);
    assert!(here.names_in("cache").is_empty());
    here.recovers();

    Ended::of(&mut here.scale("--rtl icarus --vcd waves")).exits(0);
    let earlier = here.bytes("waves/rtl.vcd");
    with_little_room(here.scale("--rtl icarus --vcd waves"))
        .exits(2)
        .complains("cannot write VCD files in waves");
    assert_eq!(here.names_in("waves"), ["reference.vcd", "rtl.vcd"]);
    assert!(here.bytes("waves/rtl.vcd") == earlier);
}

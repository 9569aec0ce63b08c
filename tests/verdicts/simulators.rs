//! Simulators that do nothing or die never pass, and every installed one works from any folder.

use std::fs;

use itertools::Itertools;

use crate::workspace::{Ended, Workspace};
use crate::{installed, path_from};

fn fails_with(name: &str, script: &str, complaint: &str) {
    let here = Workspace::new();
    let simulator = if name == "verilator" { name } else { "icarus" };
    here.stand_in(name, &format!("case $1 in -V | --version) exec \"$real\" \"$@\";; esac\n{script}"));
    Ended::of(&mut here.scale(&format!("--rtl {simulator}"))).exits(3).complains(complaint);
    assert!(!here.path("y.csv").exists());
}

#[test]
fn one_that_exits_0_having_done_nothing_fails() {
    fails_with("verilator", "exit 0", "made no model.so");
    fails_with("verilator", ": >model.so", "cannot load the RTL model");
    fails_with("iverilog", "exit 0", "made no model.vvp");
    fails_with("iverilog", ": >model.vvp", "ended before the run did");
    fails_with("vvp", "exit 0", "ended before the run did");
    fails_with("vvp", "echo flow-frame 0; cat >/dev/null", "a frame of the wrong size");
}

#[test]
fn one_that_stops_early_or_is_killed_fails() {
    fails_with("verilator", "kill -KILL $$", "SIGKILL");
    fails_with("iverilog", "\"$real\" \"$@\"; kill -KILL $$", "SIGKILL");
    let for_100_cycles = "for _ in $(seq 100); do read -r line && echo \"$line\"; done | \"$real\" \"$@\"";
    fails_with("vvp", for_100_cycles, "ended before the run did");
    fails_with("vvp", &format!("{for_100_cycles}; kill -KILL $$"), "ended before the run did");
}

/// Put several installations on the PATH to try them all.
#[test]
fn each_installed_one_works_from_folders_with_spaces_and_accents() {
    for (program, simulator) in [("verilator", "verilator"), ("iverilog", "icarus")] {
        for path in installed(program).into_iter().unique_by(|path| path.canonicalize().unwrap()) {
            let here = Workspace::new();
            let folder = here.path("déjà vu");
            fs::create_dir_all(folder.join("tmp é")).unwrap();
            for name in ["scale.flow", "x.csv"] {
                fs::rename(here.path(name), folder.join(name)).unwrap();
            }
            Ended::of(here.command("rtl --machine tiny -o").arg(folder.join("rtl ü"))).exits(0);
            let mut run = here.scale(&format!("--rtl {simulator}"));
            run.args(["--rtl-dir", "rtl ü", "--vcd", "ondes à voir"]).current_dir(&folder);
            run.env("FLOW_CACHE", folder.join("cache ñ")).env("TMPDIR", folder.join("tmp é"));
            Ended::of(run.env("PATH", path_from(path.parent().unwrap().into()))).exits(0).prints("pass:");
            assert_eq!(here.text("déjà vu/y.csv"), "3\n-6\n900\n", "{}", path.display());
        }
    }
}

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use itertools::Itertools;
use rustix::process::Signal;

use crate::support::{PASSING, signal, wait_for};
use crate::workspace::{Ended, Workspace};

#[test]
fn it_runs_what_it_finds_and_goes_on_after_a_failure() {
    let here = Workspace::new();
    here.flow("test").exits(2).complains("no .rhai scenario");
    let failing = "assert(false);";
    here.write("b.rhai", format!("print(\"hello\"); save(\"saved.rhai\", \"\"); {PASSING}"));
    here.write("full/long.rhai", failing).write("_module.rhai", failing);
    here.flow("test --machine tiny")
        .exits(0)
        .prints("seed 1")
        .prints("1 passed, 0 failed")
        .complains("hello");
    here.flow("test . b.rhai --machine tiny --rtl none").exits(0).prints("0 passed, 1 reference-only");
    let ended = here.flow("test full b.rhai --machine tiny").exits(1);
    ended.prints("FAIL full/long.rhai").prints("1 passed, 1 failed").complains("at full/long.rhai:1");
}

#[test]
fn filters_and_shards_choose() {
    let here = Workspace::new();
    for name in ["a1", "a2", "b1", "b2", "deep/a3"] {
        here.write(&format!("{name}.rhai"), "");
    }
    let list = |options: &str| {
        here.flow(&format!("test --list {options}")).exits(0).stdout.replace(".rhai", "").lines().join(" ")
    };
    assert_eq!(list("--filter a1 --filter b --skip 2"), "a1 b1");
    assert_eq!([1, 2, 3].map(|index| list(&format!("--shard {index}/3"))), ["a1 b2", "a2 deep/a3", "b1"]);
    for (options, cause) in [
        ("--filter z", "leave none of the 5 scenarios"),
        ("--shard 6/6", "is empty"),
        ("--shard 0/2", "expected I/N"),
        ("--shard 3/2", "expected I/N"),
        ("--sbatch=--time=1", "goes with --executor slurm"),
        ("--junit a1.rhai", "also an input"),
    ] {
        here.flow(&format!("test {options}")).exits(2).complains(cause);
    }
}

#[test]
fn a_failure_leaves_traces_and_a_command_that_repeats_it() {
    let here = Workspace::new();
    let script = format!("let r = {PASSING} assert(false, `${{r.cycles}} cycles, ${{random(3, 0, 999)}}`);");
    here.write("it's $é.rhai", script);
    let first = here
        .flow("test --machine tiny --seed 5 --stalls 50 --memory-latency 9 -O0 --max-cycles 99999")
        .exits(1);
    let command = first.stderr.split("to repeat it: ").nth(1).and_then(|rest| rest.lines().next()).unwrap();
    let again = Ended::of(Command::new("sh").args(["-c", command]).current_dir(here.path("."))).exits(1);
    assert_eq!(first.prints("seed 5").complains(" cycles, [").stderr, again.stderr);

    let [reference, rtl] =
        ["reference", "rtl"].map(|side| here.path(&format!("flow-out/it's $é.out/{side}.vcd")));
    assert!(flow_waves::compare_files(&reference, &rtl).unwrap().is_equal());
    here.write("it's $é.rhai", PASSING).flow("test --machine tiny").exits(0);
    assert!(!reference.exists(), "a pass leaves no traces of an earlier failure");
}

#[test]
fn junit_holds_every_outcome_and_any_text() {
    let here = Workspace::new();
    here.write("pass.rhai", PASSING).write("broken.rhai", "let x = ;");
    here.write("<&\">.rhai", r#"print("\x00]]>"); throw "]]></failure> & \x01\uffff";"#);
    here.write("unchecked.rhai", PASSING.replace("})", r#"}, #{ rtl: "none" })"#));
    here.flow("test --machine tiny --junit reports/all.xml")
        .exits(1)
        .prints("1 passed, 1 reference-only, 2 failed");
    let cases = here.junit("reports/all.xml");
    let outcomes =
        ["pass", "broken", "<&\">", "unchecked"].map(|name| cases[format!("{name}.rhai")][0].clone());
    assert_eq!(outcomes, ["success", "error", "failure", "skipped"]);
    assert!(cases["<&\">.rhai"][1].as_str().unwrap().contains("]]></failure> & "));
    here.flow("test broken.rhai").exits(2).complains("Syntax error");
}

#[test]
fn a_slowdown_fails_until_it_is_recorded() {
    let here = Workspace::new();
    let test = |records: usize, options: &str| {
        let script = format!(r#"run("scale.flow", #{{ gain: 2, x: random({records}, 0, 9) }});"#);
        here.write("s.rhai", script).flow(&format!("test --machine tiny --rtl none {options}"))
    };
    test(500, "--record").exits(0).prints("recorded in s.cycles");
    assert!(test(500, "").exits(0).stdout.contains(" s)\n"), "there is nothing to remark");
    test(400, "").exits(0).prints("the cycles of 1 run changed, by up to -");
    test(600, "").exits(1).prints("FAIL").complains("1 run slower than in s.cycles").complains("--record");
    test(600, "--tolerance 50").exits(0).prints("by up to +");
    test(600, "--stalls 9").exits(0).prints("no cycles are recorded for these options");
    test(600, "--stalls 9 --record").exits(0);
    test(600, "").exits(1);
    test(600, "--record").exits(0);
    test(600, "").exits(0);
    test(700, "--stalls 9").exits(1);

    here.write("s.rhai", PASSING.repeat(2))
        .flow("test --machine tiny --rtl none")
        .exits(1)
        .complains("run 2 was missing");
    let recorded = here.text("s.cycles");
    here.write("s.rhai", "assert(false);").flow("test --machine tiny --record").exits(1);
    assert_eq!(here.text("s.cycles"), recorded);
    here.write("s.cycles", "[--seed=1]\nmany cycles\n");
    test(1, "").exits(2).complains("s.cycles:2: expected");
}

#[test]
fn scenarios_run_side_by_side_and_a_killed_one_fails() {
    let here = Workspace::new();
    let mut test = here.gated("a").gated("b").start(here.command("test --machine tiny --jobs 2"));
    here.await_gate("a");
    here.await_gate("b");
    let (pid, _) = here.processes().into_iter().find(|(_, words)| words.contains(" run a.rhai")).unwrap();
    signal(pid, Signal::KILL);
    here.open_gate("b");
    assert_eq!(test.end().code(), Some(1));
    let log = here.text("log");
    assert!(
        ["FAIL a.rhai", "killed by SIGKILL", "1 passed, 1 failed"].iter().all(|text| log.contains(text)),
        "{log}"
    );
}

#[test]
fn limits_fail_only_the_scenario_that_is_over_them() {
    let here = Workspace::new();
    here.gated("slow").write("greedy.rhai", "let s = \"ab\"; loop { s += s; }");
    let ended = here.flow("test --time-limit 2 --memory-limit 150").exits(1).prints("0 passed, 2 failed");
    ended.complains("time limit of 2 s").complains("memory limit of 150 MB");
}

/// One scenario waits, and another is in a build that ignores every signal it can.
#[test]
fn no_process_outlives_an_interrupt() {
    for interrupt in [Signal::INT, Signal::TERM, Signal::KILL] {
        let here = Workspace::new();
        let tool = "#!/bin/sh\n[ \"$1\" = --version ] && exec echo Verilator 5.006\n\
                    trap '' INT TERM; cd \"$HERE\"; sleep 600 & touch building; wait";
        here.gated("a")
            .write("b.rhai", PASSING)
            .write("bin/verilator", tool)
            .write("report.xml", "an old pass");
        fs::set_permissions(here.path("bin/verilator"), PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = here.command("test --machine tiny --jobs 2 --junit report.xml");
        command.env("PATH", format!("{}:{}", here.path("bin").display(), std::env::var("PATH").unwrap()));
        command
            .env("HERE", here.path("."))
            .env("FLOW_CACHE", here.path("cache"))
            .env("TMPDIR", here.path("."));
        let mut test = here.start(command);
        here.await_gate("a");
        wait_for("the build", || here.path("building").exists().then_some(()));
        signal(test.0.id(), interrupt);
        assert_eq!(test.end().signal(), Some(interrupt.as_raw()));
        wait_for("the children to end", || here.processes().is_empty().then_some(()));
        assert!(!here.path("report.xml").exists());
    }
}

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use crate::cluster::Cluster;
use crate::support::{PASSING, signal, wait_for};
use crate::workspace::{Ended, Workspace};

const TEST: &str = "test --executor slurm --machine tiny --rtl icarus";

#[test]
fn on_a_real_cluster() {
    let cluster = Cluster::start();
    killed_jobs_run_again_and_one_report_has_all(&cluster);
    a_refusal_is_passed_on(&cluster);
    an_interrupt_cancels_every_job(&cluster);
}

fn killed_jobs_run_again_and_one_report_has_all(cluster: &Cluster) {
    let here = Workspace::new();
    here.gated("a_once").gated("b_twice").write("c_fails.rhai", format!("{PASSING}\nassert(false);"));
    here.write("d '$(touch spoiled)\n%j.rhai", PASSING);
    let mut command = cluster.reach(here.command(&format!("{TEST} --junit all.xml")));
    command.env("SQUEUE_PARTITION", "another");
    let mut test = here.start(command);

    here.await_gate("a_once");
    here.await_gate("b_twice");
    let array = cluster.ask("squeue", "--noheader --format=%F").lines().next().unwrap().to_owned();
    cluster.ask("scancel", &format!("{array}_0 {array}_1"));
    here.await_gate("a_once");
    here.await_gate("b_twice");
    // As the kernel would when memory runs out.
    let (pid, _) = here.processes().into_iter().find(|(_, words)| words.contains(" run b_twice")).unwrap();
    signal(pid, Signal::KILL);
    here.open_gate("a_once");

    assert_eq!(test.end().code(), Some(1), "{}", here.text("log"));
    let (log, cases) = (here.text("log"), here.junit("all.xml"));
    for text in ["submitted 4 jobs", "a_once.rhai will run once more", "2 passed, 2 failed"] {
        assert!(log.contains(text), "{log}");
    }
    assert_eq!(cases["a_once.rhai"][0], "success");
    assert!(cases["b_twice.rhai"][1].as_str().unwrap().contains("killed by SIGKILL"), "{cases}");
    assert!(cases["c_fails.rhai"][1].as_str().unwrap().contains("at c_fails.rhai:2"), "{cases}");
    assert!(here.path("flow-out/c_fails.out/rtl.vcd").exists() && !here.path("spoiled").exists());
}

fn a_refusal_is_passed_on(cluster: &Cluster) {
    let here = Workspace::new();
    let command = here.write("a.rhai", PASSING).command(&format!("{TEST} --sbatch=--partition=none"));
    Ended::of(&mut cluster.reach(command)).exits(3).complains("sbatch failed").complains("nvalid partition");
    let mut command = cluster.reach(here.command(TEST));
    Ended::of(command.env("PATH", "")).exits(3).complains("`sbatch` is not on the PATH");
}

fn an_interrupt_cancels_every_job(cluster: &Cluster) {
    let here = Workspace::new();
    let mut test = here.gated("a").gated("b").start(cluster.reach(here.command(&format!("{TEST} --jobs 1"))));
    here.await_gate("a");
    assert_eq!(cluster.ask("squeue", "--noheader --states=PENDING --format=%K"), "1");
    signal(test.0.id(), Signal::INT);
    assert_eq!(test.end().signal(), Some(Signal::INT.as_raw()));
    wait_for("the queue to empty", || cluster.ask("squeue", "--noheader").is_empty().then_some(()));
    assert_eq!(here.processes(), []);
    assert_eq!(fs::read_dir(here.path("flow-out")).unwrap().count(), 1, "only the folder of `a` is left");
}

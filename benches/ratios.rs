//! Whole `flow run` commands, beside bare Verilator on the same machine, program and data.

mod common;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use flow_cosim::{Design, Model, Tool};
use flow_machine::Machine;
use flow_sim::Trace;
use serde_json::Value;

use self::common::Job;

/// Each time is the best of this many, taken in turn with those that it is compared with.
const ROUNDS: usize = 5;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let machine = Machine::load("default").unwrap();
    let model =
        Model::build(&Design::processor(&machine, flow_rtlgen::processor(&machine)), Tool::Verilator, || {
            eprintln!("building the RTL model")
        })
        .unwrap();

    println!("Cycles of hevc_dct on random blocks\n");
    println!(
        "| Machine | Size | Blocks | ii | ii_bound | Kernel cycles a block | End to end |\n|---|---|---|---|---|---|---|"
    );
    for (name, size) in [4, 8, 16, 32]
        .map(|size| ("default", size))
        .into_iter()
        .chain(["tiny", "imagine", "imagine-central"].map(|name| (name, 8)))
    {
        let blocks = 640_000 / (size * size);
        let report = run(folder, &Job::dct(size, blocks), &["--machine", name, "--rtl", "none"]);
        let (kernel, each) =
            (&report["kernels"][0], |cycles: &Value| cycles.as_f64().unwrap() / blocks as f64);
        let (ii, bound) = (&kernel["ii"], &kernel["ii_bound"]);
        println!(
            "| `{name}` | {size} | {blocks} | {ii} | {bound} | {:.2} | {:.2} |",
            each(&kernel["cycles"]),
            each(&report["cycles"])
        );
    }

    println!("\nSimulation on `default`, beside bare {}\n", model.version);
    println!(
        "| Job | Cycles | Bare, cycles/s | Reference | Lockstep | Evaluator's time over lockstep's |\n|---|---|---|---|---|---|"
    );
    for (name, job) in [
        ("8x8 DCT, 10,000 blocks", Job::dct(8, 10_000)),
        ("8x8 DCT, 100,000 blocks", Job::dct(8, 100_000)),
        ("32x32 DCT, 1,000 blocks", Job::dct(32, 1_000)),
        ("`satd`, 100,000 blocks", satd(100_000)),
    ] {
        compare_speeds(folder, &machine, &model, name, &job);
    }

    println!("\n`flow run hevc_dct`\n\n| RTL model | Seconds | MB |\n|---|---|---|");
    for state in ["not yet built", "cached"] {
        let (seconds, megabytes) = whole_command(folder);
        println!("| {state} | {seconds:.2} | {megabytes:.0} |");
    }
}

fn satd(blocks: usize) -> Job {
    let mut rng = fastrand::Rng::with_seed(2);
    let inputs = ["a", "b"].map(|name| (name, (0..16 * blocks).map(|_| rng.u8(..)).collect()));
    Job {
        source: concat!(env!("CARGO_MANIFEST_DIR"), "/examples/satd.flow").into(),
        settings: Vec::new(),
        inputs: inputs.into(),
    }
}

fn run(folder: &Path, job: &Job, options: &[&str]) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flow"));
    command.current_dir(folder).args(["run", "--json"]).arg(&job.source).args(options);
    for (name, value) in &job.settings {
        command.args(["--set", &format!("{name}={value}")]);
    }
    for (name, bytes) in &job.inputs {
        std::fs::write(folder.join(name), bytes).unwrap();
        command.args(["--in", &format!("{name}={name}")]);
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn compare_speeds(folder: &Path, machine: &Machine, model: &Model, name: &str, job: &Job) {
    let (mut simulator, mut trace) =
        (job.simulator(machine, &job.compile(machine)), Trace::new(machine, 1024));
    let mut stimuli = Vec::new();
    while {
        let outcome = simulator.trace(&mut trace).unwrap();
        stimuli.extend_from_slice(trace.stimuli());
        outcome.is_none()
    } {}

    let mut best = [f64::INFINITY; 4];
    for _ in 0..ROUNDS {
        let (mut device, start) = (model.open(1).unwrap(), Instant::now());
        device.run_bare(&stimuli).unwrap();
        let bare = start.elapsed().as_secs_f64();
        let [alone, both] = ["none", "verilator"].map(|rtl| run(folder, job, &["--rtl", rtl]));
        let seconds = |report: &Value, step: &str| report["seconds"][step].as_f64().unwrap();
        let times =
            [bare, seconds(&alone, "simulate"), seconds(&both, "simulate"), seconds(&both, "evaluate")];
        best = std::array::from_fn(|index| best[index].min(times[index]));
    }
    let ([bare, reference, lockstep, evaluate], cycles) = (best, simulator.cycle());
    let (rate, share) = (cycles as f64 / bare, 100.0 * bare / lockstep);
    println!(
        "| {name} | {cycles} | {rate:.0} | {:.1}x | {share:.0}% | {:.2} |",
        bare / reference,
        evaluate / lockstep
    );
}

/// The seconds and peak memory of the default run, with a cache of its own.
fn whole_command(folder: &Path) -> (f64, f64) {
    let mut command = Command::new("time");
    command.args(["-f", "%e %M", "-o", "used", env!("CARGO_BIN_EXE_flow"), "run", "hevc_dct"]);
    assert!(command.current_dir(folder).env("FLOW_CACHE", "cache").output().unwrap().status.success());
    let used = std::fs::read_to_string(folder.join("used")).unwrap();
    let used: Vec<f64> = used.split_whitespace().map(|number| number.parse().unwrap()).collect();
    (used[0], used[1] / 1024.0)
}

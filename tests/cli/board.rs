//! The host against a board's Verilog behind a pseudo-terminal.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::workspace::{Workspace, project};

const SMALL_BOARD: &str = "--machine tiny --board ulx3s-25f";

/// `flow board serve`, until it is dropped.
struct Served {
    child: Child,
    port: String,
}

impl Served {
    fn start(here: &Workspace, options: &str) -> Served {
        let mut command = here.command(&format!("board serve {options}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Served { child, port: format!("--port {port}") }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Runs x265's 8x8 pair, which is four times the board's memory.
fn transforms_in_batches(here: &Workspace, options: &str) -> serde_json::Value {
    here.copy("scripts/golden/dct8.in.i16");
    let report = here
        .flow(&format!("run hevc_dct {options} --in residual=dct8.in.i16 --out coeffs=c.i16 --json"))
        .exits(0)
        .json();
    assert!(here.bytes("c.i16") == std::fs::read(project("scripts/golden/dct8.out.i16")).unwrap());
    assert_eq!(report["status"], "pass");
    report["runs"][0]["board"].clone()
}

#[test]
fn identifies_tests_and_runs() {
    let here = Workspace::new();
    let Served { port, child } = &mut Served::start(&here, SMALL_BOARD);
    here.flow(&format!("board identify {port}"))
        .exits(0)
        .prints("machine  tiny")
        .prints("32 KB")
        .prints("75 MHz");
    here.flow(&format!("board test {port}")).exits(0).prints("ok    unit mul").prints("pass: 9 steps");
    writeln!(child.stdin.as_ref().unwrap()).unwrap();

    let board = transforms_in_batches(&here, &format!("--machine tiny {port}"));
    assert!(board["batches"].as_u64() > Some(4) && board["retries"] == 0, "{board}");
    here.copy("data/tests/y4m/odd_35x17.y4m");
    here.flow(&format!("run hevc_dct --machine tiny --set size=4 --in video=odd_35x17.y4m {port}"))
        .exits(0)
        .prints("= reference = board");
}

#[test]
fn refuses_another_machine_and_a_job_that_cannot_fit() {
    let here = Workspace::new();
    let Served { port, .. } = &Served::start(&here, SMALL_BOARD);
    here.flow(&format!("run hevc_dct {port}"))
        .exits(2)
        .complains("whose hash is")
        .complains("--machine `tiny`");
    here.write("scale.flow", here.text("scale.flow").replace("gain, x, y", "gain, x[1..], y"))
        .write("x.i16", [1; 40_000]);
    let run = here.flow(&format!("run scale.flow --machine tiny --set gain=2 --in x=x.i16 {port}"));
    run.exits(2).complains("the job needs 8").complains("the board has 32768");
}

#[test]
fn a_noisy_line_costs_retries_and_no_results() {
    let here = Workspace::new();
    let Served { port, .. } = &Served::start(&here, &format!("{SMALL_BOARD} --noise 0.2"));
    let board = transforms_in_batches(&here, &format!("--machine tiny {port}"));
    assert!(board["retries"].as_u64() > Some(50), "{board}");
}

#[test]
fn a_dead_line_and_a_missing_port_are_named() {
    let here = Workspace::new();
    let Served { port, .. } = &Served::start(&here, &format!("{SMALL_BOARD} --noise 100"));
    here.flow(&format!("board identify {port}")).exits(3).complains("--baud");
    here.flow("board identify --port nowhere").exits(2).complains("cannot open the serial port nowhere");
}

#[test]
fn the_self_test_names_a_broken_unit_and_a_run_fails() {
    let here = Workspace::new();
    here.flow("rtl --machine tiny -o rtl").exits(0);
    let path = "rtl/cluster/flow_multiplier.v";
    here.write(path, here.text(path).replace("first_q + second_q", "first_q - second_q"));
    let Served { port, .. } = &Served::start(&here, &format!("{SMALL_BOARD} --memory-kb 16 --rtl-dir rtl"));
    here.flow(&format!("board test {port}"))
        .exits(1)
        .prints("ok    unit alu")
        .prints("FAIL  unit mul")
        .complains("`mul`");
    here.write("wide.flow", here.text("scale.flow").replace("i16", "i32"));
    let run = here
        .flow(&format!("run wide.flow --machine tiny --set gain=70000 --in x=x.csv --out y=y.csv {port}"));
    run.exits(1).complains("the board and the reference simulator disagree");
    assert!(!here.path("y.csv").exists());
}

#[test]
#[ignore = "takes minutes"]
fn the_default_machine_passes_its_test_and_transforms_the_clip() {
    let here = Workspace::new();
    let Served { port, .. } = &Served::start(&here, "");
    here.flow(&format!("board test {port}")).exits(0).prints("ok    unit dot1");
    here.flow(&format!("run hevc_dct {port}")).exits(0).prints("batches").prints("= board");
}

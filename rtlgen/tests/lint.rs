//! Every machine's Verilog passes Verilator's lint, Icarus and Yosys with no warning.

use std::path::Path;
use std::process::Command;

use flow_machine::{Machine, PRESETS};
use flow_rtlgen::board::{Board, Overrides};
use flow_rtlgen::{FILE_LIST, File};

/// The ends of each parameter's range, and names that are keywords.
const EXTREMES: [&str; 4] = [
    "base = 'tiny'\nlanes = 1\nsrf_lane_kb = 1\ncontroller_kb = 2\nmicrocode_words = 64\nscalars = 8\nunits.pad.count = 0",
    "base = 'tiny'\nlanes = 32\nbus_bits = 512\nsrf_lane_kb = 1024\nscalars = 128\nmicrocode_words = 16384",
    "base = 'imagine'\nlanes = 3\nunits.mul.count = 0\nunits.alu = { latency = 16, registers = 4, scalars = ['a', 'b', 'c'] }",
    "base = 'tiny'\nunits.reg = { kind = 'alu', ops = ['add'], registers = 256 }\nunits.flag.ops = ['test']\nunits.srf.ops = ['ld', 'st']",
];

fn is_silent(folder: &Path, program: &str, arguments: &[&str]) {
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && printed.is_empty(), "{program}, in {}:\n{printed}", folder.display());
}

fn check(machine: &Machine, with_yosys: bool) {
    let folder = tempfile::Builder::new().prefix(&machine.name).tempdir().unwrap();
    let files = flow_rtlgen::processor(machine);
    let around = Board::load("ulx3s", Overrides::default()).unwrap().verilog(machine);
    // The top of a board has the FPGA's own cells.
    let system = [&files[..], &around[..around.len() - 1]].concat();
    for file in system.iter().chain(&[File::listing(FILE_LIST, &files), File::listing("system.f", &system)]) {
        let path = folder.path().join(&file.path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, &file.text).unwrap();
    }
    for list in [FILE_LIST, "system.f"] {
        is_silent(
            folder.path(),
            "verilator",
            &["--lint-only", "-Wall", "--default-language", "1364-2005", "-f", list],
        );
        is_silent(folder.path(), "iverilog", &["-g2005", "-Wall", "-t", "null", "-c", list]);
    }
    if with_yosys {
        let sources = system.iter().map(|file| file.path.as_str());
        let script = ["-q", "-p", "hierarchy -check -top flow_system; proc; check -assert"];
        is_silent(folder.path(), "yosys", &script.into_iter().chain(sources).collect::<Vec<_>>());
    }
}

#[test]
fn presets() {
    PRESETS.iter().for_each(|(name, _)| check(&Machine::load(name).unwrap(), true));
}

#[test]
fn extreme_machines() {
    for (number, text) in EXTREMES.iter().enumerate() {
        check(&Machine::parse(&format!("extreme{number}"), text).unwrap(), false);
    }
}

//! Board files, synthesis, the netlist and the stand-alone testbench.

use std::process::Command;

use crate::workspace::{Ended, Workspace, project};

impl Workspace {
    fn run(&self, folder: &str, line: &str) -> Ended {
        Ended::of(
            Command::new("sh")
                .args(["-c", line])
                .current_dir(self.path(folder))
                .env("FLOW", env!("CARGO_BIN_EXE_flow")),
        )
    }
}

#[test]
fn a_board_gets_its_pins_clock_and_scripts() {
    let here = Workspace::new();
    here.flow("rtl --board ulx3s --baud 115200 -o u").exits(0);
    let pins = here.text("u/board/flow_board.lpf");
    for wanted in [
        "\"clock_i\" SITE \"G2\"",
        "\"transmit_o\" SITE \"L4\"",
        "\"receive_i\" SITE \"M1\"",
        "\"clock_i\" 25.500 MHZ",
    ] {
        assert!(pins.contains(wanted), "{pins}");
    }
    assert!(here.text("u/board/flow_board.v").contains("(115200)"));
    here.run("u", "shellcheck build.sh").exits(0);

    here.flow("rtl --board arty-a7 -o a").exits(0);
    assert!(here.text("a/build.tcl").contains("-part xc7a100tcsg324-1"));
    assert!(here.text("a/board/flow_board.xdc").contains("create_clock -period 10.000 [get_ports clock_i]"));
}

#[test]
fn a_wrong_board_file_names_place_and_cause() {
    let (here, right) =
        (Workspace::new(), std::fs::read_to_string(project("rtlgen/boards/ulx3s.toml")).unwrap());
    for (from, to, complaint) in [
        ("LFE5U-85F", "iCE40", "b.toml:2:1: `device`: flow knows ECP5"),
        ("mhz = 75", "mhz = 900", "b.toml:4:1: `mhz`: the PLL cannot make 900 MHz"),
        ("mhz = 75", "mhz = nan", "the PLL cannot make NaN MHz"),
        ("= 64", "= 100", "100 is not a power of two"),
        ("3_000_000", "12_000_000", "cannot make 12000000 baud; the nearest is 12500000"),
        ("3_000_000", "0", "cannot make 0 baud"),
        ("\"L4\"", "\"m1\"", "b.toml:11:1: `pins.transmit`: pin m1 is used twice"),
        ("\"G2\"", "'G2\"; exec'", "is not made of letters and digits"),
        ("led =", "lamp =", "unknown key `lamp`"),
    ] {
        here.write("b.toml", right.replace(from, to))
            .flow("rtl --board b.toml -o out")
            .exits(2)
            .complains(complaint);
    }
    here.flow("rtl --board ulx3 -o out").exits(2).complains("did you mean `ulx3s`?");
    assert!(!here.path("out").exists());
    here.write("b.toml", format!("\u{feff}{}", right.to_lowercase().replace('\n', "\r\n")))
        .flow("rtl --board b.toml -o out")
        .exits(0);
    assert!(here.text("out/board/flow_board.lpf").contains("\"G2\""));
}

#[test]
fn synthesis_reports_area_and_refuses_what_does_not_fit() {
    let here = Workspace::new();
    let report = here.flow("synth --machine tiny --area-only --json").exits(0).json();
    assert_eq!((&report["status"], &report["mhz"]), (&"area-only".into(), &serde_json::Value::Null));
    let modules = report["modules"].as_array().unwrap();
    assert!(
        modules.iter().any(|part| part["module"] == "flow_cluster" && part["instances"] == 2),
        "{report}"
    );
    // The controller's 16 KB take 8 block RAMs, and each lane's 8 KB take 4.
    assert!(modules.iter().any(|part| part["module"] == "flow_bank" && part["bram"] == 16), "{report}");

    let too_large = here.flow("synth --machine tiny --board ulx3s-25f --memory-kb 64");
    too_large.exits(1).complains("block RAMs, and the chip has 56");
    here.flow("synth --machine tiny --top flow_alu --time-limit 0.0001").exits(3).complains("time limit");
    here.flow("synth --top flow_nothing").exits(2).complains("no module `flow_nothing`");
    Ended::of(here.command("synth --area-only").env("PATH", "")).exits(3).complains("install Yosys");
}

#[test]
fn the_arty_goes_through_yosys() {
    let report = Workspace::new().flow("synth --machine tiny --board arty-a7 --json").exits(0).json();
    assert!(
        report["status"] == "area-only"
            && report["lut4"].as_u64() > Some(1000)
            && report["bram"].as_u64() > Some(64),
        "{report}"
    );
}

#[test]
fn missed_timing_fails_with_both_rates() {
    let here = Workspace::new();
    let report = here.flow("synth --machine tiny --top flow_scoreboard --json").exits(0).json();
    let (mhz, path) = (report["mhz"].as_f64().unwrap(), &report["critical_path"]);
    let ns = path["logic_ns"].as_f64().unwrap() + path["routing_ns"].as_f64().unwrap();
    assert!(mhz > 75.0 && (ns * mhz / 1000.0 - 1.0).abs() < 0.02, "{report}");
    let missed = here.flow("synth --machine tiny --top flow_flags --mhz 900").exits(1);
    missed.prints("critical path").complains("the design reaches").complains("and needs 900 MHz");
}

#[test]
#[ignore = "takes minutes"]
fn the_build_script_packs_a_bitstream() {
    let here = Workspace::new();
    here.flow("rtl --machine tiny --board ulx3s-25f -o rtl").exits(0);
    here.run(".", "sh rtl/build.sh").exits(0);
    assert!(here.bytes("rtl/flow_board.bit").windows(9).any(|bytes| bytes == b"LFE5U-25F"));
}

#[test]
fn the_netlist_runs_in_lockstep() {
    let here = Workspace::new();
    here.copy("data/tests/y4m/odd_35x17.y4m");
    let run = here
        .flow("run hevc_dct --machine tiny --rtl netlist --in video=odd_35x17.y4m --stalls 20 --vcd waves");
    run.exits(0).prints("reference.vcd = rtl.vcd").prints("pass: evaluator = reference = netlist");
}

#[test]
#[ignore = "takes minutes"]
fn a_fault_that_only_synthesis_sees_fails_on_the_netlist() {
    let here = Workspace::new();
    here.flow("rtl --machine tiny -o rtl").exits(0);
    let (path, right) = ("rtl/cluster/flow_multiplier.v", "first_q + second_q");
    let wrong = format!("\n`ifdef SYNTHESIS\n ~first_q\n`else\n {right}\n`endif\n");
    here.write(path, here.text(path).replace(right, &wrong));
    let run = |rtl| {
        here.flow(&format!(
            "run scale.flow --set gain=3 --in x=x.csv --machine tiny --rtl-dir rtl --rtl {rtl}"
        ))
    };
    run("icarus").exits(0);
    run("netlist").exits(1).complains("m_axi.wdata");
}

#[test]
fn the_testbench_checks_itself_and_its_trace_compares() {
    let here = Workspace::new();
    let run = "scale.flow --machine tiny --set gain=3 --in x=x.csv --stalls 30";
    here.flow(&format!("rtl -o rtl --testbench {run}")).exits(0);
    let simulate = || {
        here.run(
            "rtl",
            "iverilog -g2005 -o bench testbench/flow_testbench.v -c files.f && vvp bench +vcd=rtl.vcd",
        )
    };
    simulate().exits(0).prints("PASS: ");
    here.flow("diff rtl/testbench/reference.vcd rtl/rtl.vcd").exits(0);
    here.flow(&format!("run {run} --rtl none --vcd waves")).exits(0);
    here.flow("diff --common waves/reference.vcd rtl/rtl.vcd").exits(0);

    let (path, vectors) = ("rtl/testbench/vectors.hex", here.text("rtl/testbench/vectors.hex"));
    here.write(path, &vectors[..vectors.len() / 2]);
    simulate().exits(1).prints("vector number");
    let module = "rtl/cluster/flow_multiplier.v";
    here.write(path, vectors).write(module, here.text(module).replace("first_q + second_q", "~first_q"));
    simulate().exits(1).prints("m_axi.wdata is");
    here.flow("diff rtl/testbench/reference.vcd rtl/rtl.vcd").exits(1).prints("m_axi.wdata");
}

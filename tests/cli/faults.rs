//! A one-token fault in the Verilog fails the run, at the first cycle in which it shows.

use crate::workspace::{Ended, Workspace};

const BLEND: &str = "\
kernel blend(in x: i32, out y: i32) {
    let square = x * x;
    let mixed = square ^ x;
    y = mixed;
}

program main(in x: [i32], out y: [i32]) {
    blend(x, y);
}
";

/// Runs `blend` on `tiny` with one piece of a module replaced.
fn run_with(simulator: &str, module: &str, right: &str, wrong: &str) -> (Workspace, Ended) {
    let here = Workspace::new();
    let numbers: String =
        (1..=200).map(|number: i32| format!("{}\n", number.wrapping_mul(0x3779_b1a7))).collect();
    here.write("blend.flow", BLEND).write("x.csv", numbers).flow("rtl --machine tiny -o rtl").exits(0);
    let path = format!("rtl/{module}.v");
    assert_eq!(here.text(&path).matches(right).count(), 1, "`{right}` in {module}");
    here.write(&path, here.text(&path).replace(right, wrong));
    let options = format!("--machine tiny --rtl {simulator} --rtl-dir rtl --vcd waves");
    let ended = here.flow(&format!("run blend.flow --in x=x.csv --out y=y.csv {options}"));
    (here, ended)
}

/// The report's cycle is the one in which the whole traces first differ, and nothing is written.
fn caught(simulator: &str, module: &str, right: &str, wrong: &str) -> Ended {
    let (here, ended) = run_with(simulator, module, right, wrong);
    let ended = ended.exits(1).complains("the RTL differs from the reference at cycle ");
    let cycle =
        ended.stderr.split("at cycle ").nth(1).and_then(|rest| rest.lines().next()?.parse::<u64>().ok());
    for prefix in ["", "mismatch-"] {
        let [reference, rtl] =
            ["reference", "rtl"].map(|side| here.path(&format!("waves/{prefix}{side}.vcd")));
        let first = flow_waves::compare_files(&reference, &rtl).unwrap().differences[0].time;
        assert_eq!(first.to_string(), format!("{} ns", cycle.unwrap() * flow_waves::CLOCK_PERIOD_NS));
    }
    assert!(!here.path("y.csv").exists());
    ended
}

#[test]
fn a_harmless_edit_passes() {
    run_with("icarus", "cluster/flow_alu", "a_q ^ b_q", "b_q ^ a_q").1.exits(0).prints("pass:");
}

#[test]
fn in_an_alu() {
    for simulator in ["icarus", "verilator"] {
        let ended = caught(simulator, "cluster/flow_alu", "a_q ^ b_q", "a_q | b_q");
        ended.complains("`xor` on unit alu").complains("lane       0").complains("blend.flow:3:");
    }
}

#[test]
fn in_a_multiplier() {
    let ended =
        caught("icarus", "cluster/flow_multiplier", "product2_q + product3_q", "product2_q - product3_q");
    ended.complains("`mul` on unit mul").complains("blend.flow:2:");
}

#[test]
fn in_the_srf() {
    let ended = caught("icarus", "cluster/flow_srf_port", "{32'd0, bank_data_i}", "{32'd0, ~bank_data_i}");
    ended.complains("`ld` on unit srf").complains("blend.flow:");
    caught("icarus", "memory/flow_bank", "stored_q ? read_q", "stored_q ? ~read_q").complains("m_axi.wdata");
}

#[test]
fn in_the_sequencer() {
    let ended = caught("icarus", "control/flow_sequencer", "iterations_q - 1'b1", "iterations_q + 1'b1");
    ended.complains("sequencer.stages");
}

#[test]
fn in_the_address_generator() {
    let ended =
        caught("icarus", "memory/flow_address_generator", "record_address_q + (", "record_address_q - (");
    ended.complains("m_axi.araddr");
}

/// A simulator that started from zeros would pass this one.
#[test]
fn a_missing_reset_shows_as_random_state_and_as_x() {
    let hold = |simulator| {
        caught(simulator, "control/flow_host", "fault_q         <= 16'd0;", "fault_q <= fault_q;")
    };
    hold("verilator").complains("s_axil.rdata");
    hold("icarus").complains("RTL        0x0000xxxx");
}

#[test]
fn verilog_that_does_not_run_never_passes() {
    for simulator in ["icarus", "verilator"] {
        run_with(simulator, "cluster/flow_alu", "a_q ^ b_q", "a_q ^").1.exits(3).complains("flow_alu.v");
        let early_end = "always @(posedge clk_i) if (run_o && cycles_q == 99) $finish;\nendmodule";
        run_with(simulator, "control/flow_host", "endmodule", early_end).1.exits(3).complains("ended");
    }
}

//! What `diff`, `mutate` and a mismatch tell the user.

use crate::workspace::{Ended, Workspace};

#[test]
fn diff_takes_its_rules_from_the_command_line() {
    let trace = |scope: &str, data: &str, changes: &str| {
        format!(
            "$scope module {scope} $end $var wire 1 c clk $end $var wire 2 d {data} $end $var wire 1 n noise $end\n\
             $upscope $end $enddefinitions $end\n{changes}\n"
        )
    };
    let here = Workspace::new();
    here.write("a.vcd", trace("tb", "data", "0c bx1 d 0n #5 1c #6 b10 d #10 0c #15 1c"));
    here.write("b.vcd", trace("core", "data_o", "0c b11 d 1n #50 1c b10 d #100 0c #150 1c"));
    here.flow("diff a.vcd b.vcd").exits(1).prints("no signal in common");
    let diff = "diff a.vcd b.vcd --scope tb=core --map tb.data=core.data_o --clock tb.clk";
    here.flow(&format!("{diff} --x a --ignore *.noise")).exits(0).prints("at 2 clock edges");
    here.flow(&format!("{diff} --x a --only *.n* --edge both"))
        .exits(1)
        .prints("tb.noise is 0 in a.vcd but 1");
    here.flow(&format!("{diff} --max 1")).exits(1).prints("2'bx1 != 2'h3").prints("and 1 more");
    here.flow("diff a.vcd b.vcd --scope tb").exits(2).complains("b.vcd: it has no scope or signal `tb`");
    here.flow("diff a.vcd x.csv").exits(2).complains("x.csv:1: neither VCD nor FST");
}

#[test]
fn a_mismatch_leaves_views_of_the_signals_concerned() {
    let here = Workspace::new();
    here.flow("rtl --machine tiny -o rtl").exits(0);
    let module = "rtl/cluster/flow_multiplier.v";
    here.write(module, here.text(module).replace("first_q + second_q", "~first_q"));
    let ended = Ended::of(here.scale("--rtl icarus --rtl-dir rtl --vcd").arg("the waves")).exits(1);
    let after = |label| ended.stderr.split(label).nth(1).unwrap().split_whitespace().next().unwrap();
    let (signal, time) = (after("  signal "), after("at cycle ").to_owned() + "0");

    let (save_file, commands) = (here.text("the waves/mismatch.gtkw"), here.text("the waves/mismatch.sucl"));
    assert!(
        ["reference", "rtl"].iter().all(|side| save_file.contains(&format!(" flow.{side}.{signal}[31:0]\n")))
    );
    assert!(save_file.contains(&format!("\n*-5.0 {time}\n")) && save_file.contains("flow.rtl.sequencer."));
    assert!(commands.contains(&format!("variable_add flow.rtl.{signal}\n")));
    assert!(commands.ends_with(&format!("cursor_set {time}\n")));
    let both = "the waves/mismatch.vcd";
    let sides = Ended::of(here.command("diff --scope flow.reference=flow.rtl").args([both, both]));
    sides.exits(1).prints(&format!("at {time} ns, flow.reference.{signal} is"));
    ended.complains("gtkwave 'the waves/mismatch.gtkw'");
}

/// The same faults meet a weak regression and a strong one.
#[test]
fn better_tests_catch_more_faults_and_cover_more_lines() {
    let here = Workspace::new();
    here.write("weak.rhai", "run(\"scale.flow\", #{ gain: 3, x: [1, 2] });");
    let mutate = "mutate weak.rhai --machine tiny --mutants 60";
    let weak = here.flow(&format!("{mutate} --images 0 --require 90")).exits(1);
    weak.prints("survived  cluster/flow_alu.v:")
        .prints("not run ")
        .prints("tiny: 1 runs")
        .complains("90% are required");

    let strong = here.flow(&format!("{mutate} --images 60 --require 90 --json")).exits(0).json();
    let faults = strong["faults"].as_array().unwrap();
    here.flow("rtl --machine tiny -o rtl").exits(0);
    for module in here.text("rtl/files.f").lines() {
        assert!(faults.iter().any(|fault| fault["file"] == module), "{module}");
    }
    for fault in faults {
        let text = here.text(&format!("rtl/{}", fault["file"].as_str().unwrap()));
        let line = text.lines().nth(fault["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(line.split_whitespace().eq(fault["source"].as_str().unwrap().split(' ')), "{fault}");
    }
    assert!(faults.len() == 60 && strong["toggles"]["reached"].as_u64() > Some(5000), "{strong}");
}

#[test]
fn mutate_needs_tests_that_run_and_pass() {
    let here = Workspace::new();
    here.flow("mutate --machine tiny --images 0").exits(2).complains("no test runs the Verilog of tiny");
    here.write("wrong.rhai", "assert(false);");
    here.flow("mutate wrong.rhai --machine tiny --images 0").exits(1).complains("must pass before");
}

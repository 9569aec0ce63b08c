//! A run as a self-checking testbench in plain Verilog, with its vectors and the reference's trace.

use flow_machine::Machine;
use flow_machine::probe::Probe;
use flow_rtlgen::File;
use flow_rtlgen::probe::{self, Reach, Signal};
use flow_sim::{Simulator, Trace};
use flow_testbenches::{BENCH, STAND_ALONE};
use flow_waves::Writer;
use itertools::Itertools;

use crate::{Error, Run, dump, lockstep};

/// A simulator holds all the vectors at once.
const MAX_CYCLES: u64 = 1_000_000;
const BATCH_CYCLES: usize = 256;

/// The testbench is the first of the files. It sees only pins, so it also takes a netlist.
pub fn testbench(run: Run) -> Result<Vec<File>, Error> {
    let Run { machine, memory, image_address, job_address, .. } = run;
    let (probe, outputs) = (Probe::of(machine), probe::signals(machine, Reach::Pins));
    let mask = lockstep::mask(machine, &outputs);
    let pin_words = mask.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1);
    let signals = dump::signals(machine, &outputs, pin_words);

    const IN_MEMORY: &str = "writing to memory cannot fail";
    let mut waves = Writer::new(Vec::new(), "flow", &signals).expect(IN_MEMORY);
    let mut simulator = Simulator::new(machine, memory, image_address, job_address);
    let (mut trace, mut vectors, mut has_ended) = (Trace::new(machine, BATCH_CYCLES), String::new(), false);
    while !has_ended {
        if simulator.cycle() > MAX_CYCLES {
            return Err(Error::Input(format!(
                "a testbench holds up to {MAX_CYCLES} cycles: give the run less data"
            )));
        }
        has_ended = simulator.trace(&mut trace)?.is_some();
        trace.keep_only(&mask);
        let rows = trace.frames().chunks(probe.frame_words).zip(trace.stimuli().chunks(probe.stimulus_words));
        for (cycle, (frame, stimulus)) in (trace.first_cycle()..).zip(rows) {
            let row = [&frame[..pin_words], stimulus, &[cycle as u32 + 1]].concat();
            waves.frame(cycle, &row, None).expect(IN_MEMORY);
            vectors += &format!("{:08x}\n", row.iter().rev().format(""));
        }
    }
    let waves = String::from_utf8(waves.finish().expect(IN_MEMORY)).expect("a trace is text");
    let sizes = format!("`define FLOW_PIN_WORDS {pin_words}\n`define FLOW_CYCLES {}\n", simulator.cycle());
    let verilog = verilog(machine, sizes, named_signals(&outputs, &signals));
    Ok([("flow_testbench.v", verilog), ("vectors.hex", vectors), ("reference.vcd", waves)]
        .map(File::new)
        .into())
}

/// One file, so that no simulator needs an include path.
fn verilog(machine: &Machine, sizes: String, signals: String) -> String {
    let [places, probe] = probe::includes(machine, Reach::Pins);
    let fill = |text: &str, path: &str, contents: &str| {
        text.replace(&format!("`include \"{path}\""), contents.trim_end())
    };
    let top = fill(
        &fill(STAND_ALONE.1, &places.path, &(places.text.clone() + &sizes)),
        "flow_signals.vh",
        &signals,
    );
    format!("{top}\n{}", fill(&fill(BENCH.1, &places.path, ""), &probe.path, ""))
}

/// Declares the signals as the reference's trace names them, and the task that checks the outputs among them.
fn named_signals(outputs: &[Signal], all: &[flow_waves::Signal]) -> String {
    let recorded = |signal: &flow_waves::Signal| {
        format!("now[{}+:{}]", 32 * signal.word as u32 + signal.bit, signal.width)
    };
    let wires = all.iter().enumerate().map(|(index, signal)| {
        let (scope, name) = signal.path.split_once('.').expect("every signal has a scope");
        let value =
            outputs.get(index).map_or(recorded(signal), |Signal { condition, expression, .. }| {
                format!("running && {condition} ? {expression} : 0").replace("dut.", "bench.dut.")
            });
        (scope, format!("      wire [{}:0] {name} = {value};\n", signal.width - 1))
    });
    let scopes = wires.into_group_map().into_iter().sorted();
    let scopes =
        scopes.map(|(scope, wires)| format!("    if (1) begin : {scope}\n{}    end\n", wires.concat()));
    let checks = all[..outputs.len()]
        .iter()
        .map(|signal| format!("      check(\"{0}\", {0}, {1});\n", signal.path, recorded(signal)));
    format!(
        "// An output counts only while it is valid.\n  generate\n{}  endgenerate\n\n  \
         task check_outputs;\n    begin\n{}    end\n  endtask",
        scopes.format(""),
        checks.format("")
    )
}

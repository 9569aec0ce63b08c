//! Rhai scenarios.

use std::fs;
use std::process::Command;

use crate::workspace::{Ended, Workspace, project};

const FIRST_LINE: &str = r#"let r = run("scale.flow", #{ gain: 2, x: [1, 2, 3] });"#;

/// Runs a scenario whose second line is `line`.
fn scenario(here: &Workspace, line: &str, arguments: &str) -> Ended {
    here.write("s.rhai", format!("{FIRST_LINE}\n{line}"))
        .flow(&format!("run s.rhai --machine tiny {arguments}"))
}

#[test]
fn a_scenario_chains_runs_and_keeps_standard_output_for_json() {
    let here = Workspace::new();
    here.write(
        "s.rhai",
        r#"
        let y = output("y");
        let first = run("scale.flow", #{ gain: setting("gain", 1), x: input("x") });
        let second = run("scale.flow", #{ gain: -1, x: first.outputs.y }, #{ rtl: "icarus", stalls: 10 });
        assert_eq(second.outputs.y, [-2, 4, -600]);
        assert_eq([second.outputs.y.len, second.outputs.y[1], second.kernels[0].records], [3, 4, 3]);
        print(`took ${second.cycles}`);
        y.write(second.outputs.y);"#,
    );
    let ended = here.flow("run s.rhai --machine tiny --set gain=2 --in x=x.csv --out y=y.i16 --json");
    let report = ended.exits(0).complains("took").json();
    let cycles = |report: &serde_json::Value| report["cycles"].as_u64().unwrap();
    assert_eq!(cycles(&report), cycles(&report["runs"][0]) + cycles(&report["runs"][1]));
    assert_eq!(here.samples("y.i16"), [-2, 4, -600]);
}

#[test]
fn failures_name_the_line() {
    let here = Workspace::new();
    for (line, status, cause) in [
        (
            "assert_eq(r.outputs.y, [2, 5, 7]);",
            1,
            "record 1: `y` has 4 but the expected stream has 5 (2 of 3 differ)",
        ),
        ("assert_eq(r.outputs.y, [2, 4]);", 1, "has 3 records but the expected stream has 2"),
        ("assert_eq(r.outputs.y, file(\"x.csv\"));", 1, "x.csv has 1"),
        ("assert_eq(0.1 + 0.2, 0.3);", 1, "expected 0.3"),
        ("assert(r.cycles < 5, \"too slow\");", 1, "too slow"),
        ("throw \"given up\";", 1, "given up"),
        ("loop {}", 1, "still running"),
        ("r.cylces", 2, "cylces"),
        ("let x = ;", 2, "Syntax error"),
        ("exit(0);", 2, "exit"),
        ("fn f() { f() } f()", 2, "overflow"),
        ("run(\"scale.flow\", #{}, #{ sead: 1 })", 2, "did you mean `seed`?"),
        ("run(\"scale.flow\", #{ gain: 1, x: [40000] })", 2, "cannot hold 40000"),
        ("assert_near(r.outputs.y, [2.1, 4.3, 6], 0.2);", 1, "number 1 is 4, not within 0.2 of 4.3"),
        ("assert_near(0.0 / 0.0, 1, 0.2);", 1, "is NaN"),
        ("try { assert(false) } catch {}", 1, "assertion"),
        ("random(3, 1, 2.0)", 2, "two integers or two floats"),
        ("stream(\"u8\", [256])", 2, "cannot hold 256"),
        ("machine(#{ base: \"tiny\", lanes: 99 })", 2, "the machine: `lanes`: 99"),
        ("machine(\"base = 'tiny'\\nlane = 2\")", 2, "the machine:2:1: unknown key `lane`"),
        ("sweep(#{ stalls: [] })", 2, "`stalls` gives the sweep 0 points"),
        ("run(\"scale.flow\", #{}, #{ engine: \"icarsu\" })", 2, "did you mean `icarus`?"),
        ("compile(\"scale.flow\").run(#{ gian: 1 })", 2, "did you mean `gain`?"),
        ("compile(\"scale.flow\").run(#{}, #{ optimise: 0 })", 2, "give `optimise` to `compile`"),
        ("run(\"scale.flow\", #{ gain: 1, x: [] }, #{ fault: \"\" })", 1, "but the program ended well"),
        ("[].pad(1 << 60, 0)", 1, "memory limit"),
        ("blob(1 << 50)", 1, "memory limit"),
    ] {
        scenario(&here, line, "--rtl none").exits(status).complains(cause).complains("at s.rhai:2");
    }
}

#[test]
fn a_failure_cannot_be_caught_and_writes_nothing() {
    let here = Workspace::new();
    here.write(
        "s.rhai",
        format!(
            "let y = output(\"y\"); {FIRST_LINE} y.write(r.outputs.y); try {{ assert(false) }} catch {{}}"
        ),
    );
    here.flow("run s.rhai --machine tiny --out y=y.csv").exits(1).complains("assertion");
    assert!(!here.path("y.csv").exists());
    here.write("s.rhai", "let idle = 1;").flow("run s.rhai").exits(1).complains("ran no program");
}

#[test]
fn imports_are_confined_and_traced() {
    let here = Workspace::new();
    here.write("lib/m.rhai", "fn check() {\n\n    assert(false);\n}")
        .write("loop.rhai", "import \"loop\" as again;");
    let ended = scenario(&here, "import \"lib/m\" as m; m::check();", "--rtl none");
    ended.exits(1).complains("at lib/m.rhai:3\n  at s.rhai:2");
    here.flow("run loop.rhai").exits(2).complains("cycle");
    here.write("inner/s.rhai", "import \"../lib/m\" as m;");
    Ended::of(here.command("run s.rhai").current_dir(here.path("inner"))).exits(2).complains("outside");
}

#[test]
fn misuse_of_a_simulation_names_the_line() {
    let here = Workspace::new();
    for (line, status, cause) in [
        ("", 1, "never checked: call its `finish`"),
        ("sim.finish(); sim.step();", 2, "has been finished"),
        ("sim.step(-1);", 2, "`cycles` cannot be -1"),
        ("sim.peek(\"sequencer.isue\");", 2, "did you mean `sequencer.issue`?"),
        ("sim.peek(\"staus\");", 2, "did you mean `status`?"),
        ("sim.poke(sim.address(\"x\") + 62, 1);", 2, "not within one of the job's buffers"),
        ("sim.peek(-4);", 2, "not within"),
        ("sim.poke(\"control\", 1 << 32);", 2, "32 bits"),
        ("sim.step_until(\"m_axi.berror\", 1);", 1, "before `m_axi.berror` was 1"),
        ("sim.step(1 << 60); sim.poke(\"control\", 1);", 2, "the run is over"),
        ("sim.poke(\"interrupt_enable\", 0); sim.finish();", 1, "an interrupt that is disabled"),
        ("sim.poke(sim.image_address, 0); sim.finish();", 1, "there is no image"),
    ] {
        let line = format!("let sim = start(\"scale.flow\", #{{ gain: 2, x: [1] }}); {line}");
        scenario(&here, &line, "--rtl none").exits(status).complains(cause).complains("at s.rhai:2");
    }
}

#[test]
fn the_report_says_which_engines_ran() {
    let here = Workspace::new();
    let runs = r#"
        let program = compile("scale.flow", #{ gain: 2, x: [1, 2, 3] });
        for engine in ["evaluator", "reference", "verilator", "icarus"] {
            assert_eq(program.run(#{}, #{ engine: engine }).outputs.y, [2, 4, 6]);
        }
        let sim = program.start();
        sim.poke(sim.address("x"), stream("i16", [50]));
        assert_eq(sim.finish().outputs.y, [100, 4, 6]);"#;
    let report = scenario(&here, runs, "--json").exits(0).json();
    assert_eq!(report["status"], "reference-only");
    let runs = &report["runs"].as_array().unwrap()[1..];
    let engines = runs.iter().map(|run| {
        let simulator = run["simulator"].as_str().and_then(|banner| banner.split(' ').next());
        (run["evaluated"] == true, run["simulated"] == true, simulator)
    });
    let (verilator, icarus) = (Some("Verilator"), Some("Icarus"));
    let wanted = [
        (true, false, None),
        (true, true, None),
        (true, true, verilator),
        (true, true, icarus),
        (false, true, verilator),
    ];
    assert_eq!(engines.collect::<Vec<_>>(), wanted);
    assert!(runs[0]["seconds"]["compile"].as_f64() > Some(0.0) && runs[1]["seconds"]["compile"] == 0.0);

    let alone = r#"run("scale.flow", #{ gain: 2, x: [1] }, #{ engine: "evaluator" })"#;
    here.write("s.rhai", alone)
        .flow("run s.rhai")
        .exits(0)
        .prints("the evaluator ran alone")
        .prints("reference-only");
}

#[test]
fn the_hosts_runs_neither_spoil_a_pass_nor_make_one() {
    let here = Workspace::new();
    let host = r#"run("scale.flow", #{ gain: 2, x: [1] }, #{ engine: "host" });"#;
    scenario(&here, host, "").exits(0).prints("on the host").prints("evaluator = reference = RTL");
    assert_eq!(scenario(&here, host, "--json").json()["status"], "pass");
    assert_eq!(here.write("s.rhai", host).flow("run s.rhai --json").json()["status"], "reference-only");
}

#[test]
fn streams_are_cut_and_joined_and_pictures_described() {
    let here = Workspace::new();
    let script = r#"
        let y = r.outputs.y;
        assert_eq(y.slice(1..3) + y.slice(0..1) + y.slice(3..3), [4, 6, 2]);
        let picture = save("p.png", (y + y).chunks(3), #{ width: 1, height: 2 });
        assert_eq(picture.describe(), #{ width: 1, height: 2, frames: 1, channels: 3, bits: 8 });
        assert_eq(save("t.txt", "some text").text(), "some text");
        let video = save("v.y4m", #{ y: y, cb: y.slice(0..2), cr: y.slice(1..3) }, #{ width: 3, height: 1, frame_rate: [30, 7] });
        save("again.y4m", video.planes());"#;
    scenario(&here, script, "--rtl none").exits(0);
    assert_eq!(
        here.bytes("flow-out/s/again.y4m"),
        b"YUV4MPEG2 W3 H1 F30:7 Ip A1:1 C420jpeg\nFRAME\n\x02\x04\x06\x02\x04\x04\x06"
    );
    for (line, status, cause) in [
        ("r.outputs.y.slice(2..4)", 1, "no records 2..4"),
        ("r.outputs.y.chunks(2)", 2, "not whole chunks"),
        (r#"r.outputs.y + stream("u8", [])"#, 2, "cannot join"),
        (r#"save("v.y4m", r.outputs.y, #{ width: 3, height: 1 }).planes()"#, 2, "`Cmono`, but 4:2:0"),
        (
            r#"let y = r.outputs.y; save("v.y4m", #{ y: y, cb: y, cr: y }, #{ width: 3, height: 1 })"#,
            2,
            "needs 2",
        ),
        (r#"file("x.csv").describe()"#, 2, "must be a .png"),
    ] {
        scenario(&here, line, "--rtl none").exits(status).complains(cause);
    }
}

#[test]
fn a_fault_must_be_the_one_expected() {
    let here = Workspace::new();
    let line = |cause| {
        format!(r#"run("faults.flow", #{{ indices: [7] }}, #{{ entry: "in_kernel", fault: "{cause}" }});"#)
    };
    here.copy("scripts/programs/faults.flow");
    scenario(&here, &line("index 7"), "").exits(0).prints("as expected").prints("pass:");
    scenario(&here, &line("unequal"), "")
        .exits(1)
        .complains("index 7")
        .complains("expected a fault with `unequal`");
}

#[test]
fn two_simulations_may_be_open_and_steps_change_nothing() {
    let steps = r#"
        let sims = [1, 2].map(|seed| start("scale.flow", #{ gain: 2, x: [1, 2, 3] }, #{ seed: seed }));
        while !sims[0].done {
            sims[0].step();
            sims[1].step(37);
        }
        for sim in sims {
            let result = sim.finish();
            assert_eq([result.cycles, result.cycles_compared], [r.cycles, r.cycles_compared]);
        }"#;
    scenario(&Workspace::new(), steps, "").exits(0).prints("pass:");
}

#[test]
fn the_seed_decides_the_data() {
    let here = Workspace::new();
    let line = "print(`${seed()} ${random(4, 0, 999)} ${random(1, 0.0, 1.0)}`); assert(random(4, 0, 999) != random(4, 0, 999));";
    let printed = |seed| scenario(&here, line, &format!("--quiet --rtl none --seed {seed}")).exits(0).stderr;
    assert!(printed(7).starts_with("7 ["));
    assert_eq!(printed(7), printed(7));
    assert_ne!(printed(7)[1..], printed(8)[1..]);
}

/// The edit shows in no run from power-up, such as the first line's.
#[test]
fn a_reset_in_mid_run_finds_state_that_outlives_it() {
    let here = Workspace::new();
    let path = "rtl/control/flow_host.v";
    here.flow("rtl --machine tiny -o rtl").exits(0);
    here.write(path, here.text(path).replace("{rst_ni, 2'b00};", "{rst_ni || run_o === 1'b1, 2'b00};"));
    let line =
        r#"let sim = start("scale.flow", #{ gain: 2, x: [1] }); sim.step(200); sim.reset(); sim.finish();"#;
    let ended = scenario(&here, line, "--rtl icarus --rtl-dir rtl --out-dir out").exits(1);
    ended
        .prints("scale.flow")
        .complains("at cycle 216")
        .complains("odd one out: the RTL")
        .complains("at s.rhai:2");
    let traces =
        flow_waves::compare_files(&here.path("out/reference.vcd"), &here.path("out/rtl.vcd")).unwrap();
    assert!(!traces.is_equal() && here.path("out/mismatch-rtl.vcd").exists());
}

#[test]
fn a_scenario_saves_only_under_its_folder() {
    let here = Workspace::new();
    let saving = r#"assert_eq(r.outputs.y, save("a/y.csv", r.outputs.y)); save("note.txt", "hello");"#;
    scenario(&here, saving, "--rtl none").exits(0);
    assert_eq!([here.text("flow-out/s/a/y.csv"), here.text("flow-out/s/note.txt")], ["2\n4\n6\n", "hello"]);

    std::os::unix::fs::symlink(here.path("."), here.path("flow-out/s/link")).unwrap();
    for name in ["../escaped", "a/../../escaped", "link/escaped", "", &here.path("escaped").to_string_lossy()]
    {
        let ended = scenario(&here, &format!("save({name:?}, \"text\");"), "--rtl none");
        ended.exits(2).complains("not a file under the scenario's folder").complains("at s.rhai:2");
    }
    assert!(!here.path("escaped").exists() && !here.path("flow-out/escaped").exists());
    scenario(&here, r#"save("scale.flow", "");"#, "--rtl none --out-dir .")
        .exits(2)
        .complains("also an input");
}

#[test]
fn limits_stop_a_scenario() {
    let here = Workspace::new();
    // Reading a pipe that nobody writes is work that cannot be stopped.
    assert!(Command::new("mkfifo").arg(here.path("pipe")).status().unwrap().success());
    here.write("spin.flow", "program main(out n: i32) { n = 1; while n != 0 { n |= 1; } }");
    for (script, limit, cause) in [
        ("let a = []; loop { a.push(random(9999, 0, 1)); }", "--memory-limit 200", "memory limit of 200 MB"),
        ("let s = \"ab\"; loop { s += s; }", "--memory-limit 200", "memory limit of 200 MB"),
        ("loop { random(9999, 0, 1); }", "--time-limit 1", "time limit of 1 s"),
        ("run(\"spin.flow\", #{}, #{ max_cycles: 1 << 50 });", "--time-limit 1", "time limit of 1 s"),
        ("file(\"pipe\").read(\"u8\");", "--time-limit 0.5", "time limit of 0.5 s"),
    ] {
        here.write("s.rhai", format!("seed();\nseed(); {script}"));
        let ended = here.flow(&format!("run s.rhai --machine tiny --rtl none --json {limit}"));
        assert_eq!(ended.exits(1).complains(cause).complains("at s.rhai:2").json()["status"], "fail");
    }
}

#[test]
fn the_manuals_examples_pass() {
    let here = Workspace::new();
    here.copy("examples/brighten.flow").copy("examples/saxpy.flow").copy("scripts/programs/faults.flow");
    let manual = fs::read_to_string(project("docs/scenarios.md")).unwrap();
    let examples: Vec<_> = manual.split("```").filter_map(|block| block.strip_prefix("rhai")).collect();
    here.write("s.rhai", examples[0]).flow("run s.rhai --out light=light.csv").exits(0);
    assert_eq!(here.text("light.csv"), "r,g,b,a\n20,40,255,7\n");
    for example in &examples[1..] {
        here.write("s.rhai", example).flow("run s.rhai --machine tiny").exits(0);
    }
}

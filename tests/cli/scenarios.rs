//! Rhai scenarios, and `flow test`.

use crate::workspace::{Ended, Workspace};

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
fn test_runs_what_it_finds_and_goes_on_after_a_failure() {
    let here = Workspace::new();
    here.flow("test").exits(2).complains("no .rhai scenario");
    let failing = "assert(false);";
    here.write("b.rhai", FIRST_LINE).write("full/long.rhai", failing).write("_module.rhai", failing);
    here.flow("test --machine tiny").exits(0).prints("1 passed, 0 failed");
    here.flow("test --machine tiny --rtl none").exits(0).prints("0 passed, 1 reference-only");
    here.flow("test full b.rhai --machine tiny")
        .exits(1)
        .prints("FAIL full/long.rhai")
        .prints("1 passed, 1 failed");
}

#[test]
fn the_manuals_example_passes() {
    let here = Workspace::new();
    let manual = here.copy("examples/brighten.flow").copy("docs/scenarios.md").text("scenarios.md");
    here.write("s.rhai", manual.split("```").nth(1).unwrap().trim_start_matches("rhai"));
    here.flow("run s.rhai --out light=light.csv").exits(0);
    assert_eq!(here.text("light.csv"), "r,g,b,a\n20,40,255,7\n");
}

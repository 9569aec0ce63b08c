//! `flow run` on a user's program.

use crate::workspace::{Ended, SCALE, Workspace};

const RUN: &str = "run scale.flow --machine tiny --set gain=3 --in x=x.csv";

#[test]
fn each_simulator_and_level_gives_the_same_values() {
    let here = Workspace::new();
    let runs = ["--rtl verilator", "--rtl icarus", "-O0", "--stalls 50 --seed 9", "--memory-latency 200"];
    let cycles = runs.map(|options| {
        let report =
            here.write("y.csv", "").flow(&format!("{RUN} {options} --out y=y.csv --json")).exits(0).json();
        assert_eq!((&report["status"], here.text("y.csv")), (&"pass".into(), "3\n-6\n900\n".into()));
        report["cycles"].as_u64().unwrap()
    });
    assert_eq!(cycles[0], cycles[1]);
    assert!(cycles[3] > cycles[0] && cycles[4] > cycles[0], "{cycles:?}");
}

#[test]
fn a_run_without_rtl_is_never_a_pass() {
    let here = Workspace::new();
    let report = here.flow(&format!("{RUN} --rtl none --json")).exits(0).json();
    assert_eq!((&report["status"], &report["cycles_compared"]), (&"reference-only".into(), &0.into()));
    assert!(
        !here.flow(&format!("{RUN} --rtl none")).exits(0).prints("reference-only").stdout.contains("pass")
    );
}

#[test]
fn an_empty_stream_gives_an_empty_file() {
    let here = Workspace::new();
    here.write("x.csv", "").flow(&format!("{RUN} --out y=y.bin")).exits(0);
    assert_eq!(here.bytes("y.bin"), [0; 0]);
}

#[test]
fn a_source_as_windows_saves_it_runs() {
    let here = Workspace::new();
    here.write("scale.flow", format!("\u{feff}{}", SCALE.replace('\n', "\r\n")));
    here.flow(&format!("{RUN} --out y=y.i16")).exits(0);
    assert_eq!(here.samples("y.i16"), [3, -6, 900]);
}

#[test]
fn a_picture_keeps_its_size_and_values_are_reported() {
    let source = "\
        kernel invert(in x: u8, out y: u8) { y = 255 - x; }
        program main(width: i32, in x: [u8], out y: [u8], out twice: i32) { invert(x, y); twice = 2 * width; }";
    let here = Workspace::new();
    here.write("invert.flow", source).write("a.y4m", b"YUV4MPEG2 W3 H1 Cmono\nFRAME\n\x00\x01\xf0");
    let report =
        here.flow("run invert.flow --machine tiny --in x=a.y4m --out y=b.png --json").exits(0).json();
    assert_eq!(report["outputs"], serde_json::json!({ "twice": 6 }));
    here.flow("run invert.flow --machine tiny --in x=b.png --out y=c.y4m").exits(0).prints("twice = 6");
    assert_eq!(here.bytes("c.y4m"), b"YUV4MPEG2 W3 H1 F25:1 Ip A1:1 Cmono\nFRAME\n\x00\x01\xf0");
}

#[test]
fn a_fault_names_its_line_and_keeps_the_old_output() {
    let source = "\
        kernel add(in a: i16, in b: i16, out c: i16) { c = a + b; }
        program main(in a: [i16], in b: [i16], out c: [i16]) {
            add(a, b, c);
        }";
    let here = Workspace::new();
    here.write("add.flow", source).write("b.csv", "1").write("c.csv", "old");
    let ended = here.flow("run add.flow --machine tiny --in a=x.csv --in b=b.csv --out c=c.csv --json");
    assert_eq!(ended.exits(1).complains("add.flow:3:").complains("unequal length").json()["status"], "fail");
    assert_eq!(here.text("c.csv"), "old");
}

#[test]
fn a_long_run_ends_by_itself() {
    let here = Workspace::new();
    here.flow(&format!("{RUN} --max-cycles 100")).exits(1).complains("100 cycles");
    here.write("endless.flow", "program main(out n: i32) {\n    while n >= 0 { n &= 1; }\n}");
    here.flow("run endless.flow --machine tiny").exits(1).complains("endless.flow:2:");
    let kernel = "kernel spin(in x: i32, out y: i32) { while y >= 0 { y &= x; } }";
    here.write("spin.flow", format!("{kernel}\nprogram main(out y: [i32]) {{ spin(range(9), y); }}"));
    here.flow("run spin.flow --machine tiny --max-cycles 100000 --rtl none")
        .exits(1)
        .complains("that kernel is `spin`, at spin.flow:1:8")
        .complains("the evaluator had not ended either, and was at spin.flow:1:44");
}

#[test]
fn traces_are_written_and_can_be_compared() {
    let here = Workspace::new();
    here.flow(&format!("{RUN} --vcd waves")).exits(0);
    here.flow("diff waves/reference.vcd waves/rtl.vcd").exits(0).prints("equal: compared");
    here.flow(&format!("{RUN} --vcd slow --memory-latency 31")).exits(0);
    here.flow("diff waves/rtl.vcd slow/rtl.vcd").exits(1).prints("in slow/rtl.vcd");
}

#[test]
fn a_missing_simulator_exits_3_with_the_remedy() {
    let here = Workspace::new();
    for arguments in ["doctor".into(), format!("{RUN} --out y=y.csv"), format!("{RUN} --rtl icarus")] {
        Ended::of(here.command(&arguments).env("PATH", "")).exits(3).complains("install");
    }
    assert!(!here.path("y.csv").exists());
}

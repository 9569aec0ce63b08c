//! Each kind of bad input exits 2, says where and why, and writes nothing.

use crate::workspace::{SCALE, Workspace};

#[track_caller]
fn refused(here: &Workspace, arguments: &str, cause: &str) {
    let report = here.flow(&format!("run {arguments} --json")).exits(2).complains(cause).json();
    assert_eq!(report["status"], "fail");
    assert!(report["error"].as_str().unwrap().contains(cause));
    assert!(!here.path("out.bin").exists());
}

#[test]
fn wrong_names_get_suggestions() {
    let here = Workspace::new();
    for (arguments, cause) in [
        ("hevc_dtc", "did you mean `hevc_dct`?"),
        ("hevc_dct --set sise=4", "there is no setting `sise`; did you mean `size`?"),
        ("hevc_dct --in vidoe=x.csv", "did you mean `video`?"),
        ("hevc_dct --out residual=out.bin", "`residual` goes with --in"),
        ("hevc_dct --machine tiy", "did you mean `tiny`?"),
        ("scale.flow --set gian=3 --in x=x.csv", "did you mean `gain`?"),
        ("scale.flow --set gain=3 --in z=x.csv", "there is no input `z`"),
        ("scale.flow --set gain=3 --in x=x.csv --out z=out.bin", "there is no output `z`"),
        ("scale.flow --set gain=3", "--in x=FILE"),
        ("scale.flow --in x=x.csv", "--set gain=VALUE"),
        ("scale.flow --set gain=3 --set gain=4", "--set gain is given twice"),
        ("hevc_dct --rtl verilog", "verilator"),
        ("x.csv", "neither a .flow program nor a .rhai scenario"),
    ] {
        refused(&here, arguments, cause);
    }
}

#[test]
fn wrong_values_and_data_are_named() {
    let here = Workspace::new();
    here.write("odd.bin", [0; 5]).write("wide.csv", "1\n40000").copy("data/tests/y4m/bad_truncated.y4m");
    here.write("loud.i16", 256i16.to_le_bytes().repeat(64)).write("short.i16", [0; 130]);
    for (arguments, cause) in [
        ("scale.flow --set gain=70000 --in x=x.csv --out y=out.bin", "--set gain=70000"),
        ("scale.flow --set gain=3 --in x=odd.bin --out y=out.bin", "odd.bin: 5 bytes"),
        ("scale.flow --set gain=3 --in x=wide.csv --out y=out.bin", "wide.csv: line 2"),
        ("scale.flow --set gain=3 --in x=none.bin --out y=out.bin", "none.bin: cannot be read"),
        ("scale.flow --set gain=3 --in x=x.csv --stalls 101", "stalls"),
        ("scale.flow --set gain=3 --in x=x.csv --memory-latency 0", "latency"),
        ("scale.flow --set gain=3 --in x=x.csv --rtl none --rtl-dir .", "no simulator runs"),
        ("scale.flow --set gain=3 --in x=x.csv --rtl-dir nowhere", "nowhere"),
        ("hevc_dct --set size=5", "4, 8, 16 or 32"),
        ("hevc_dct --set size=eight", "expected an integer"),
        ("hevc_dct --set size=8 --set dst=true", "size 4 only"),
        ("hevc_dct --in video=bad_truncated.y4m --out coeffs=out.bin", "frame 2 is truncated"),
        ("hevc_dct --in residual=loud.i16 --out coeffs=out.bin", "loud.i16: value 0 is 256"),
        ("hevc_dct --in residual=short.i16 --out coeffs=out.bin", "short.i16: 65 values are not whole"),
    ] {
        refused(&here, arguments, cause);
    }
}

#[test]
fn wrong_programs_and_machines_are_shown_at_their_line() {
    let here = Workspace::new();
    here.write("typo.flow", SCALE.replace("x * gain", "x * gian")).write("binary.flow", [0xff, 0xfe, 0]);
    here.write("wide.toml", "base = \"tiny\"\nlanes = 33\n");
    refused(&here, "typo.flow", "typo.flow:2:13");
    refused(&here, "binary.flow", "not UTF-8");
    refused(&here, "none.flow", "none.flow: cannot be read");
    refused(&here, "scale.flow --machine wide.toml", "wide.toml:2");
}

#[test]
fn an_output_never_replaces_an_input() {
    let here = Workspace::new();
    for (output, cause) in
        [("./x.csv", "also an input"), ("scale.flow", "also an input"), ("no/y.csv", "cannot write")]
    {
        refused(&here, &format!("scale.flow --rtl none --set gain=3 --in x=x.csv --out y={output}"), cause);
    }
    assert_eq!((here.text("x.csv"), here.text("scale.flow")), ("1\n-2\n300\n".into(), SCALE.into()));
}

#[test]
fn wrong_images_and_traces_are_refused() {
    let here = Workspace::new();
    here.flow("build scale.flow --machine tiny -o .").exits(0);
    here.flow("disasm scale.img --machine default").exits(2).complains("built for");
    let mut image = here.bytes("scale.img");
    image[100] ^= 1;
    here.write("scale.img", image).flow("disasm scale.img -o out.s").exits(2).complains("checksum");
    here.flow("asm x.csv -o out.img").exits(2).complains("x.csv:1");
    here.flow("diff x.csv x.csv").exits(2).complains("x.csv:1");
    assert!(!here.path("out.s").exists() && !here.path("out.img").exists());
}

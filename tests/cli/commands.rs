//! The commands other than `run` and `test`.

use crate::workspace::{Ended, Workspace};

#[test]
fn a_build_writes_one_image_in_every_form() {
    let here = Workspace::new();
    here.flow("build scale.flow --machine tiny -o out").exits(0);
    let image = here.bytes("out/scale.img");
    let hex = here.text("out/scale.hex");
    let words = hex.lines().flat_map(|line| u32::from_str_radix(line, 16).unwrap().to_le_bytes());
    assert_eq!(words.collect::<Vec<_>>(), image);
    assert!(here.text("out/scale.h").contains(&format!("0x{}", &hex[..8])));
    assert!(here.text("out/scale.lst").contains("y = x * gain;"));
    assert!((1..image.len()).contains(&here.bytes("out/scale.bin").len()));
    let report: serde_json::Value = serde_json::from_str(&here.text("out/scale.json")).unwrap();
    assert_eq!(
        (&report["image_bytes"], &report["kernels"][0]["name"]),
        (&image.len().into(), &"scale".into())
    );
}

#[test]
fn disassembly_and_listing_assemble_to_the_same_bits() {
    let here = Workspace::new();
    for machine in ["tiny", "default"] {
        here.flow(&format!("build hevc_dct --set size=4 --machine {machine} -o .")).exits(0);
        here.write("again.s", here.flow("disasm hevc_dct.img").exits(0).stdout);
        for text in ["again.s", "hevc_dct.lst"] {
            here.write("again.img", "").flow(&format!("asm {text} -o again.img")).exits(0);
            assert!(here.bytes("again.img") == here.bytes("hevc_dct.img"), "{text} on {machine}");
        }
    }
}

#[test]
fn the_written_verilog_is_complete_and_runs() {
    let here = Workspace::new();
    here.flow("rtl --machine tiny -o rtl").exits(0);
    let mut icarus = std::process::Command::new("iverilog");
    icarus.args(["-g2005", "-s", "flow_top", "-t", "null", "-f", "files.f"]).current_dir(here.path("rtl"));
    Ended::of(&mut icarus).exits(0);
    here.flow("run scale.flow --machine tiny --rtl-dir rtl --set gain=2 --in x=x.csv --out y=y.csv").exits(0);
    assert_eq!(here.text("y.csv"), "2\n-4\n600\n");
}

#[test]
fn list_and_doctor_say_what_there_is() {
    let here = Workspace::new();
    here.flow("list").exits(0).prints("hevc_idct").prints("--set size=").prints("imagine-central");
    here.flow("doctor").exits(0).prints("Verilator").prints("Icarus");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ended::of(Workspace::new().command("list").stdout(writer)).exits(0).stderr, "");
}

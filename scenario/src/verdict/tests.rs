//! Each engine in turn is made to compute something else than the other two.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use flow_compiler::Level;
use flow_machine::Machine;

use crate::argument::{Argument, Arguments, Data};
use crate::call::{Call, Prepared};
use crate::{Kind, Options, Place, Rtl, Session};

fn program(operator: &str) -> String {
    format!(
        "kernel k(in x: i32, out y: i32) {{ y = x {operator} (x + 7); }}
         program main(in x: [i32], out y: [i32]) {{ k(x, y); }}"
    )
}

/// The image holds `^`. The evaluator gets a source with `source` for it, and the ALU does `alu` for it.
fn report(folder: &Path, source: &str, alu: &str, rtl: Rtl) -> String {
    let (machine, mut session) = (Rc::new(Machine::load("tiny").unwrap()), Session::default());
    let files = flow_rtlgen::processor(&machine);
    for file in files.iter().chain([&flow_rtlgen::File::listing("files.f", &files)]) {
        fs::create_dir_all(folder.join(&file.path).parent().unwrap()).unwrap();
        fs::write(folder.join(&file.path), file.text.replace("a_q ^ b_q", &format!("a_q {alu} b_q")))
            .unwrap();
    }
    let options = Options {
        entry: "main".into(),
        machine: "tiny".into(),
        level: Level::Overlapped,
        rtl: Some(rtl),
        rtl_dir: (rtl != Rtl::None).then(|| folder.into()),
        vcd: Some(folder.into()),
        seed: 1,
        memory_latency: 3,
        stalls: 30,
        max_cycles: None,
        port: None,
        testbench: false,
    };
    let data = Data::Numbers((1..20).map(flow_data::Number::Integer).collect());
    let arguments = Arguments::from([("x".into(), Argument { name: "x".into(), data })]);
    let path = folder.join("p.flow");
    fs::write(&path, program("^")).unwrap();
    let prepared = Prepared::new(&Place::Disk(path), machine, &arguments, &options, &mut session.outputs);
    let mut prepared = prepared.unwrap();
    prepared.compiled().unwrap();
    Rc::get_mut(&mut prepared).unwrap().program = flow_front::check_text(&program(source)).unwrap();
    let call = Call::new(prepared, &arguments, options.into(), &mut session.outputs).unwrap();
    let error = session.execute(call).err().expect("a disagreement");
    assert_eq!(error.kind, Kind::Mismatch, "{error}");
    error.plain()
}

#[test]
fn the_odd_one_out_is_named() {
    for (source, alu, rtl, odd) in [
        ("^", "|", Rtl::Icarus, "the RTL."),
        ("|", "|", Rtl::Icarus, "the reference."),
        ("|", "^", Rtl::Icarus, "the evaluator."),
        ("&", "|", Rtl::Icarus, "none, as all three differ"),
        ("|", "^", Rtl::None, "unknown, with only two engines"),
    ] {
        let report = report(tempfile::tempdir().unwrap().path(), source, alu, rtl);
        assert!(report.contains(&format!("odd one out: {odd}")), "{report}");
    }
}

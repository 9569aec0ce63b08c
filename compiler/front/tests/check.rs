//! What the front end accepts and refuses. Each file in `errors/` has its messages in a snapshot beside it.

use std::{fs, path::Path};

use flow_front::{Disk, check, check_text, parse_value};
use flow_lang::{Mode, Program};

#[test]
fn messages() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/errors")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "flow") {
            let (name, text) =
                (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
            let errors = |text: &str| {
                check(&format!("{name}.flow"), text, &Disk, "main", &[]).unwrap_err().to_string()
            };
            assert_eq!(errors(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), errors(&text));
            insta::with_settings!({ snapshot_path => "errors", prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(name, errors(&text));
            });
        }
    }
}

fn with_settings(entry: &str, settings: &[(&str, &str)]) -> Result<Program, String> {
    let text =
        "program main<const size: i32 = 8, const twice: i32 = 2 * size>(gain: u8, out y: [[u8; twice]]) {}
                program other<N>(out y: [u8; N]) {}";
    let settings: Vec<_> = settings.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
    check("a.flow", text, &Disk, entry, &settings).map_err(|refusal| refusal.to_string())
}

#[test]
fn settings_fill_size_parameters() {
    let last =
        |entry, settings| with_settings(entry, settings).unwrap().main.interface().parameters.pop().unwrap();
    let summary = |entry, settings| {
        let parameter = last(entry, settings);
        (parameter.mode, parameter.stream, parameter.ty.to_string())
    };
    assert_eq!(summary("main", &[]), (Mode::Out, true, "[u8; 16]".into()));
    assert_eq!(summary("main", &[("size", "3"), ("gain", "1")]), (Mode::Out, true, "[u8; 6]".into()));
    assert_eq!(summary("other", &[("N", "0x10")]), (Mode::Out, false, "[u8; 16]".into()));
    for (entry, settings, wanted) in [
        ("main", &[("sise", "4")][..], "did you mean `size`?"),
        ("main", &[("size", "1.5")], "cannot set `size` to `1.5`: expected `i32`, found `f32`"),
        ("main", &[("size", "0")], "an array's length must be from 1"),
        ("other", &[], "pass `--set N=...`"),
        ("absent", &[], "its programs are `main`, `other`"),
    ] {
        let error = with_settings(entry, settings).unwrap_err();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn values_are_read_as_they_are_printed() {
    let program =
        check_text("record P { x: i8, y: [f64; 2] } program main(a: u8, b: f32, c: bool, d: P) {}").unwrap();
    let interface = program.main.interface();
    let read =
        |name, text| parse_value(text, &interface.parameter(name).unwrap().ty).map(|value| value.to_string());
    for (name, text) in
        [("a", "255"), ("b", "-1.5"), ("b", "-inf"), ("c", "true"), ("d", "P { x: -128, y: [0.1, NaN] }")]
    {
        assert_eq!(read(name, text).as_deref(), Ok(text));
    }
    assert_eq!(read("b", "2").as_deref(), Ok("2.0"));
    assert_eq!(read("a", "256").unwrap_err(), "256 is out of range for `u8`: must be from 0 to 255");
    assert_eq!(read("a", "").unwrap_err(), "expected an expression, found the end of the text");
    assert_eq!(read("a", "1 2").unwrap_err(), "expected nothing more, found `2`");
    assert_eq!(read("c", "yes").unwrap_err(), "cannot find value `yes`; expected `bool`");
}

#[test]
fn files_use_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let root = "use lib; const A: i32 = 2; const HIDDEN: i32 = 1; program main(out y: [u8; B + HIDDEN]) {}";
    let path = folder.path().join("root.flow");
    fs::write(&path, root).unwrap();
    let load = || check(path.to_str().unwrap(), root, &Disk, "main", &[]);
    assert_eq!(load().unwrap_err().errors[0].code, "missing-file");
    fs::write(folder.path().join("lib.flow"), "use root; const HIDDEN: i32 = 10; const B: i32 = A * HIDDEN;")
        .unwrap();
    assert_eq!(load().unwrap().main.interface().parameters[0].ty.to_string(), "[u8; 21]");
}

#[test]
fn limits_end_in_one_error() {
    let main = |value: String| format!("program main(x: i32, out y: i32) {{ y = {value}; }}");
    let chain =
        |link: fn(usize) -> String| (1..2000).map(link).collect::<String>() + "fn f0(x: i32) -> i32 { x }";
    assert!(check_text(&main("x + ".repeat(200) + "x")).is_ok());
    for text in [
        main("(".repeat(100_000)),
        main("-".repeat(100_000)),
        main("{".repeat(100_000)),
        main("x + ".repeat(100_000) + "x"),
        main("x".to_owned() + &"[0]".repeat(100_000)),
        main("if true { 1 } else ".repeat(100_000)),
        main("(".repeat(100) + "x" + &("+x".repeat(100) + ")").repeat(100)),
        main("f::<1>()".into()) + "fn f<N>() -> i32 { f::<N + 1>() + f::<N + 2>() }",
        main("f::<0, 0>()".into())
            + "fn f<D, N>() -> i32 { if D == 30 { N } else { f::<D + 1, 2 * N>() + f::<D + 1, 2 * N + 1>() } }",
        main("f1999(x)".into()) + &chain(|n| format!("fn f{n}(x: i32) -> i32 {{ f{}(x) }}", n - 1)),
        main("x".into()) + &chain(|n| format!("fn f{n}(x: i32) -> i32 {{ f{}(x) }}", n - 1)),
        main("C".into()) + "const C: i32 = f(); fn f() -> i32 { let mut a = [0; 1000]; loop { a += 1; } }",
    ] {
        let errors = check_text(&text).unwrap_err().errors;
        assert!(
            matches!(&errors[..], [error] if ["limit", "constant"].contains(&error.code)),
            "{:.80}: {errors:?}",
            text
        );
    }
}

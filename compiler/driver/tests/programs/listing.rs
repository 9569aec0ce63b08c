//! The listing of a compiled program, and kernels written in its language.

use flow_compiler::Level;
use flow_front::{Loader, Source};
use flow_machine::{Machine, PRESETS};

use crate::support::{Subject, machine, noise};

const PROGRAM: &str = "kernel square(in x: i32, out y: i32) {
    y = x * x; // `odd` \"text\" \r } halt
}
program main(in x: [i32], out y: [i32]) {
    square(x, y);
}";

#[test]
fn a_listing_gives_sources_and_rates_and_assembles_to_the_image() {
    for machine in PRESETS.map(|(name, _)| Machine::load(name).unwrap()) {
        let program = flow_front::check_text(PROGRAM).unwrap();
        let compiled = flow_compiler::compile(program, &machine, Level::Overlapped).unwrap();
        let listing = compiled.listing(&machine);
        let has_line =
            |code: &str, note: &str| listing.lines().any(|line| line.contains(code) && line.contains(note));
        assert!(
            has_line(": mul r", ":2: y = x * x;") && has_line("    // ", ":5: square(x, y);"),
            "{listing}"
        );
        let main = compiled.kernels[0].main_loop.as_ref().unwrap();
        assert!(has_line(&format!("// ii {}, bound {} ", main.ii, main.ii_bound), &main.limit), "{listing}");
        let image = flow_asm::assemble("listing", &listing, &machine).unwrap();
        assert!(image.to_bytes(&machine).unwrap() == compiled.bytes, "{listing}");
    }
}

/// Gives this text for any file.
struct Holding<'a>(&'a str);

impl Loader for Holding<'_> {
    fn load(&self, _: &str, name: &str) -> std::io::Result<Source> {
        Ok(Source { name: name.into(), text: self.0.into() })
    }
}

fn using(source: &str, other: &str) -> flow_lang::Program {
    flow_front::check("main.flow", source, &Holding(other), "main", &[]).unwrap()
}

#[test]
fn a_listing_names_the_library_call_behind_each_operation() {
    let library = "fn mix(x: i32) -> i32 { twist(x) | 5 } fn twist(x: i32) -> i32 { x ^ 77 } fn cube(x: i32) -> i32 { x * x * x }";
    let source = format!("use library; {}", PROGRAM.replace("x * x", "mix(x) - cube(x)"));
    let Subject { compiled, machine } =
        Subject::of(using(&source, library), &machine("tiny", ""), Level::Overlapped);
    let listing = compiled.listing(&machine);
    for (code, note) in [
        (": xor ", ":2 in mix: y"),
        (": or ", ":2 in mix: y"),
        (": mul ", ":2 in cube: y"),
        (": sub ", ":2: y"),
    ] {
        assert!(listing.lines().any(|line| line.contains(code) && line.contains(note)), "{code}\n{listing}");
    }
}

#[test]
fn assembly_takes_a_kernels_place_if_the_checker_passes_it() {
    let (source, assembly) =
        (include_str!("../../../../examples/double.flow"), include_str!("../../../../examples/double.s"));
    for (preset, name) in [("tiny", "double (assembly)"), ("default", "double")] {
        let subject =
            Subject::of(using(source, assembly), &Machine::load(preset).unwrap(), Level::Overlapped);
        assert_eq!(subject.compiled.kernels[0].name, name);
        subject.check(&[&noise(4 * 1001)]);
    }
    let mistakes = [
        ("shl r0, 1", "shl r0, 2", "does not do what the kernel says"),
        ("s3 = s3 + 4", "s3 = s3 + 8", "does not do what the kernel says"),
        ("0, r0 @1", "0, r0", "does not do what the kernel says"),
        ("\"double\"", "\"triple\"", "the name of no kernel"),
        ("shl", "shift", "double.s:"),
    ];
    for (right, wrong, cause) in mistakes {
        let program = using(source, &assembly.replace(right, wrong));
        let error =
            flow_compiler::compile(program, &Machine::load("tiny").unwrap(), Level::Overlapped).unwrap_err();
        assert!(error.to_string().contains(cause), "{wrong}: {error}");
    }
}

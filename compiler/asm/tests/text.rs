//! What people read: the language, its errors, its manual and the exported forms.

use flow_asm::{assemble, disassemble};
use flow_lang::Interface;
use flow_machine::controller::Opcode;
use flow_machine::microcode::{Control, Layout};
use flow_machine::{Machine, Op};
use flow_streams::host::{Manifest, SiteEntry};
use itertools::Itertools;

const MANUAL: &str = include_str!("../../../docs/assembly.md");

fn small() -> Machine {
    Machine::parse("small.toml", include_str!("../../../machine/tests/small.toml")).unwrap()
}

#[test]
fn the_sample_is_printed_as_it_is_written() {
    let (machine, text) = (small(), include_str!("sample.s"));
    let image = assemble("sample.s", text, &machine).unwrap();
    assert_eq!(image.controller, [0x1704, 0x1519, 0x0103, 0x011d, 0x1018, 0xfedc_bb01, 0, 0, 0x101]);
    assert_eq!(disassemble(&image, &machine), text);
    let binary = flow_asm::binary(&image, &machine).unwrap();
    assert_eq!((&binary[..4], binary.len()), (&[4, 0x17, 0, 0][..], 36 + 3 * Layout::of(&machine).bytes()));
}

/// Each paragraph of `errors.txt` is a text, less any right `machine` line, and then its error.
#[test]
fn errors_name_place_and_cause() {
    let error = |text: &str| {
        let start = if text.starts_with("mach") { "" } else { "machine \"small\"\n" };
        let failure = assemble("a.s", &format!("{start}{text}\n"), &small()).expect_err(text);
        let error = &failure.errors[0];
        let place = format!("{}: {}", failure.sources.locate(error.labels[0].span), error.message);
        [&place].into_iter().chain(&error.notes).chain(&error.helps).join("\n   ")
    };
    let cases = include_str!("errors.txt").split("\n\n").map(|case| case.trim().split_once("\n=> ").unwrap());
    let wrong = cases.filter(|&(text, message)| error(text) != message);
    let wrong = wrong.map(|(text, _)| format!("{text}\n=> {}", error(text))).join("\n\n");
    assert!(wrong.is_empty(), "\n{wrong}");
}

#[test]
fn a_full_store_is_refused() {
    let text = |count| format!("machine \"small\"\nmicrocode \"k\"\n{}", "{}\n".repeat(count));
    assert!(assemble("a.s", &text(64), &small()).is_ok());
    assert!(assemble("a.s", &text(65), &small()).unwrap_err().to_string().contains("a.s:67:1"));
}

#[test]
fn exports_hold_little_endian_words_and_tame_names() {
    let bytes = *b"FLOW\x01\0\0\0";
    assert_eq!(flow_asm::readmemh(&bytes), "574f4c46\n00000001\n");
    let site = SiteEntry { code: 16, location: "a*/\nb/*.flow:1:1".into(), cause: "why".into() };
    let interface = Interface { name: "main".into(), parameters: Vec::new() };
    let header = flow_asm::c_header(
        "1*/\n#é",
        &bytes,
        &Manifest { interface, kernels: Vec::new(), sites: vec![site] },
    );
    assert!(header.contains("\n/* Fault 16: a* / b/ * .flow:1:1: why */\n"), "{header}");
    assert!(
        header.ends_with("const uint32_t flow_image_1_____[2] = {\n    0x574f4c46, 0x00000001,\n};\n"),
        "{header}"
    );
}

#[test]
fn the_manual_has_the_machines_tables() {
    let operations = Op::ALL.iter().map(|op| {
        let inputs = op.kind().input_names()[..op.operands()].join(", ");
        format!("| {} | `{op} {inputs}` | {} |\n", op.kind().name(), op.meaning())
    });
    let opcodes = Opcode::ALL.iter().map(|&opcode| {
        let immediate = if opcode.has_immediate() { " N" } else { "" };
        format!("| {} | `{}{immediate}` | {} |\n", opcode as u32, opcode.name(), opcode.meaning())
    });
    for rows in [operations.collect::<String>(), opcodes.collect()] {
        assert!(MANUAL.contains(&format!("---|\n{rows}\n")), "docs/assembly.md should have:\n{rows}");
    }
    for control in &Control::NAMES[1..] {
        assert!(MANUAL.contains(&format!("| `{control}")), "{control}");
    }
    assert!(MANUAL.contains(&format!("version, {} |", flow_machine::image::VERSION)));
}

#[test]
fn the_manuals_example_assembles() {
    let image =
        assemble("manual", MANUAL.split("```").nth(1).unwrap(), &Machine::load("tiny").unwrap()).unwrap();
    assert_eq!(image.sections.len(), 2);
}

//! Machine files: what they build, and what a wrong one is told.

use flow_machine::*;
use itertools::Itertools;

const SMALL: &str = include_str!("small.toml");

fn parse(text: &str) -> Machine {
    Machine::parse("m.toml", text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn error(text: &str) -> String {
    Machine::parse("m.toml", text).map(|machine| machine.name).expect_err(text).to_string()
}

fn heard(machine: &Machine, port: &str) -> String {
    let port = machine.ports.iter().find(|each| each.name == port).unwrap();
    port.buses.iter().map(|&bus| &machine.buses[bus].name).join(" ")
}

#[test]
fn a_file_is_spelled_out() {
    let machine = parse(SMALL);
    assert_eq!((&*machine.name, machine.bus_bytes, machine.bank_bytes), ("m", 8, 4096));
    assert_eq!(machine.units.iter().map(|unit| &unit.name).join(" "), "alu0 alu1 flag mul pad srf");
    assert_eq!(
        machine.results.iter().map(|result| &result.name).join(" "),
        "alu0 alu1 mul pad srf.lo srf.hi"
    );
    assert_eq!(heard(&machine, "alu0.a"), "shared alu0_out pad_out srf_lo srf_hi");
    assert_eq!(heard(&machine, "mul.acc"), "shared short alu0_out pad_out srf_lo srf_hi");
    let inputs = |unit: usize| machine.units.raw[unit].inputs.iter();
    let shapes =
        |unit| inputs(unit).map(|input| (input.file.is_some(), input.immediate, input.bits)).collect_vec();
    assert_eq!(
        shapes(0),
        [(true, Immediate::None, 32), (true, Immediate::Scalar, 32), (true, Immediate::None, 16)]
    );
    assert_eq!(
        shapes(4),
        [(false, Immediate::Literal, 4), (false, Immediate::None, 4), (true, Immediate::None, 32)]
    );
}

#[test]
fn a_central_file_has_a_port_for_each_result() {
    let machine = parse(&format!("central_registers = 64\n{SMALL}"));
    assert_eq!((machine.files.len(), machine.ports.len()), (1, machine.results.len()));
}

#[test]
fn a_file_lies_over_its_base() {
    for (name, _) in PRESETS {
        let preset = Machine { name: "m".into(), ..Machine::load(name).unwrap() };
        assert_eq!(parse(&format!("base = '{name}'")), preset);
        assert_eq!(parse(&format!("base = '{name}'\nlanes = 3")), Machine { lanes: 3, ..preset.clone() });
        let slower = parse(&format!("base = '{name}'\nunits.alu.latency = 9"));
        assert_eq!(slower.units.raw[0], Unit { latency: 9, ..preset.units.raw[0].clone() });
        let open = parse(&format!("base = '{name}'\n[buses]"));
        assert_eq!(open.buses.len(), open.results.len());
    }
}

#[test]
fn the_buses_of_a_base_adapt_to_changed_units() {
    let changes = [
        "bus_bits = 32",
        "units.alu.count = 1",
        "units.alu.count = 5",
        "units.mul.count = 0",
        "units.mul.count = 1",
        "units.mul.ops = ['mul']",
        "units.pad.count = 0",
        "units.more = { kind = 'alu' }",
    ];
    for ((name, _), change) in PRESETS.into_iter().cartesian_product(changes) {
        let machine = parse(&format!("base = '{name}'\n{change}"));
        assert!(machine.buses.iter().all(|bus| !bus.drivers.is_empty()), "{name} {change}");
        assert!(machine.ports.iter().all(|port| !port.buses.is_empty()), "{name} {change}");
    }
}

#[test]
fn bom_and_crlf_change_nothing() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(parse(&saved(SMALL)), parse(SMALL));
    for wrong in ["lanes = 0", "base = 'tiny'\n\n  lanes = 'x'\n"] {
        assert_eq!(error(&saved(wrong)), error(wrong));
    }
}

#[test]
fn the_hash_is_stable_and_follows_the_hardware() {
    let hash = |text: &str| parse(text).hash();
    assert_eq!(hash(SMALL), 0x4ca9_37a1, "stored images hold this number");
    assert_eq!(Machine::parse("other.toml", &SMALL.replace("short", "stub")).unwrap().hash(), hash(SMALL));
    let changes = [
        ("lanes = 2", "lanes = 3"),
        ("bits = 64", "bits = 128"),
        ("kb = 4", "kb = 8"),
        ("words = 16", "words = 32"),
        ("words = 64", "words = 128"),
        ("kb = 2", "kb = 4"),
        ("scalars = 8", "scalars = 16"),
        ("count = 2", "count = 3"),
        ("\"ltu\"", "\"lt\""),
        ("registers = 8", "registers = 16"),
        ("registers = 8", "registers = 8\nlatency = 4"),
        ("scalars = [\"b\"]", ""),
        ("files = [\"data\"]", ""),
        ("[\"alu1\"", "[\"alu0\""),
        ("mul.acc", "mul.a"),
    ];
    assert!(
        changes.iter().map(|(from, to)| hash(&SMALL.replace(from, to))).chain([hash(SMALL)]).all_unique()
    );
}

/// Each paragraph of `errors.txt` is a file, and then its error.
#[test]
fn errors_name_place_and_cause() {
    let cases = include_str!("errors.txt").split("\n\n").map(|case| case.trim().split_once("\n=> ").unwrap());
    let wrong = cases.filter(|&(text, message)| error(text) != message);
    let wrong = wrong.map(|(text, _)| format!("{text}\n=> {}", error(text))).join("\n\n");
    assert!(wrong.is_empty(), "\n{wrong}");
}

#[test]
fn loading_reports_what_it_cannot_read() {
    let folder = tempfile::tempdir().unwrap();
    let load = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        Machine::load(path.to_str().unwrap()).map(|machine| machine.name).map_err(|error| error.to_string())
    };
    assert_eq!(load("mine.toml", SMALL.as_bytes()).unwrap(), "mine");
    assert!(
        load("wide.toml", b"\xff\xfel\0")
            .unwrap_err()
            .contains("wide.toml: stream did not contain valid UTF-8")
    );
    assert!(load("long.toml", &vec![b'#'; 2 << 20]).unwrap_err().ends_with("has at most 1 MiB"));
    let message = |name| Machine::load(name).unwrap_err().to_string();
    assert_eq!(message("defualt"), "there is no machine `defualt`; did you mean `default`?");
    assert!(message("absent.toml").starts_with("cannot read the machine file absent.toml: "));
}

#[test]
fn sheer_size_is_refused() {
    let names = std::iter::repeat_n('a'..='z', 3).multi_cartesian_product().map(String::from_iter).take(3000);
    let units = names.map(|name| format!("units.{name} = {{ kind = 'alu', count = 24 }}\n")).join("");
    assert!(error(&format!("base = 'tiny'\n{units}")).ends_with("more units than the limit of 24"));
    let buses = (0..65).map(|bus| format!("buses.b{bus} = {{ from = ['alu'], to = ['alu'] }}\n")).join("");
    assert!(error(&format!("base = 'tiny'\n{buses}")).ends_with("more buses than the limit of 64"));
    assert!(error(&format!("lanes = {}", "[".repeat(100_000))).starts_with("m.toml:1:"));
}

#[test]
fn no_value_panics() {
    let odd = [
        "0",
        "1",
        "3",
        "-1",
        "16",
        "256",
        "4294967295",
        "4294967296",
        "1.5",
        "nan",
        "true",
        "''",
        "'é'",
        "[]",
        "['']",
        "[1]",
        "{}",
        "1979-05-27",
        "'alu'",
        "'flag'",
        "'srf'",
        "['a']",
        "['mov']",
        "['trap']",
        "['st']",
        "['data']",
        "['index']",
        "['padst']",
        "",
    ];
    let lines = SMALL.lines().collect_vec();
    let (mut random, mut built) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut text = lines.iter().map(|line| line.to_string()).collect_vec();
        let (line, value) = (random.usize(..lines.len()), random.choice(odd).unwrap());
        let new_key = random.choice(["ops", "count", "latency", "files", "immediates", "scalars"]).unwrap();
        text[line] = format!("{}= {value}", lines[line].split_once('=').map_or(new_key, |(key, _)| key));
        match Machine::parse("m.toml", &text.join("\n")) {
            Ok(machine) => {
                let (layout, nop) = (microcode::Layout::of(&machine), microcode::Instruction::nop(&machine));
                assert_eq!(layout.decode(&machine, &layout.encode(&machine, &nop).unwrap()).unwrap(), nop);
                built += 1;
            }
            Err(error) => assert!(error.to_string().starts_with("m.toml"), "{error}"),
        }
    }
    assert!(built > 50, "only {built} files were machines");
}

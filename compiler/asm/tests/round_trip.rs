//! Any image comes back from its text, and damaged text gets an error.

use fastrand::Rng;
use flow_asm::{assemble, disassemble};
use flow_machine::controller::Opcode;
use flow_machine::image::{Contents, Section};
use flow_machine::microcode::*;
use flow_machine::{Image, Immediate, Input, Machine, PRESETS};

/// Its parts are named like the language's own words.
const AWKWARD: &str = "base = 'tiny'
    units.s = { kind = 'alu', count = 2 }
    units.halt = { kind = 'alu' }
    units.via = { kind = 'multiplier' }
    units.data = { kind = 'alu' }
    buses.via = { from = ['via', 's'], to = ['alu', 'halt', 's', 'via', 'data'] }
    buses.r0 = { from = ['via', 's'], to = ['alu'] }";

fn machines() -> impl Iterator<Item = Machine> {
    let presets = PRESETS.map(|(name, _)| Machine::load(name).unwrap());
    presets.into_iter().chain([Machine::parse("odd \"name\"\n.toml", AWKWARD).unwrap()])
}

fn word(random: &mut Rng) -> u32 {
    let choices = [0, 1 << 31, random.u32(..), random.i32(-5000..5000) as u32, 1 << random.u32(..32)];
    random.choice(choices).unwrap()
}

fn text(random: &mut Rng) -> String {
    let pieces = ["a", " ", "\"", "\\", "`", "\n", "\r\n", "é", "//", ";", "\u{feff}", "\0", "manifest", "{"];
    let pieces = &pieces[..random.usize(1..=pieces.len())];
    (0..random.usize(..120)).map(|_| *random.choice(pieces).unwrap()).collect()
}

fn operand(random: &mut Rng, machine: &Machine, input: &Input) -> Operand {
    let scalar = Scalar(random.u32(..machine.scalars) as u8);
    match (input.file.filter(|_| random.bool()), input.immediate) {
        (Some(file), _) => Operand::Register(random.u32(..machine.files[file].registers) as u16),
        (_, Immediate::None) => Operand::ZERO,
        (_, Immediate::Scalar) if random.bool() => Operand::Immediate { scalar, literal: word(random) },
        _ => Operand::literal(word(random)),
    }
}

fn instruction(random: &mut Rng, machine: &Machine) -> Instruction {
    let stage = |random: &mut Rng| random.bool().then(|| random.u8(..MAX_STAGES as u8));
    let [from, to] = [0, 1].map(|least| Scalar(random.u32(least..machine.scalars) as u8));
    let reach = random.choice([4, machine.microcode_words as i32 - 1]).unwrap();
    let (jump, busy) = (random.i32(-reach..=reach), random.f32());
    let mut it = Instruction::nop(machine);
    use Control::*;
    let controls =
        [Next, Jump(jump), IfPositive(from, jump), IfAny(jump), Start(to), Call(jump), Return(to), Halt];
    it.control = random.choice(controls).unwrap();
    it.advance = random.bool();
    it.scalar = random.bool().then(|| ScalarOp { to, from, literal: word(random) });
    for (issue, unit) in it.issues.iter_mut().zip(&machine.units) {
        let op = *random.choice(&unit.ops).unwrap();
        let operands =
            unit.inputs[..op.operands()].iter().map(|input| operand(random, machine, input)).collect();
        let stage = stage(random).filter(|_| op.has_effect());
        *issue = (random.f32() < busy).then_some(Issue { op, operands, stage });
    }
    let carried = machine.buses.iter().map(|bus| (*random.choice(&bus.drivers).unwrap(), stage(random)));
    let carried: Vec<_> = carried.collect();
    for (write, port) in it.writes.iter_mut().zip(&machine.ports) {
        let bus = *random.choice(&port.buses).unwrap();
        let (result, stage) = carried[bus.index()];
        let register = random.u32(..machine.files[port.file].registers) as u16;
        *write = (random.f32() < busy).then_some(Write { result, bus, register, stage });
    }
    it
}

fn image(random: &mut Rng, machine: &Machine) -> Image {
    let controller = (0..random.usize(..60)).map(|_| match random.choice(Opcode::ALL).unwrap() {
        _ if random.u8(..4) == 0 => word(random),
        opcode if opcode.has_immediate() => opcode.with(random.i32(-2..80) >> random.u32(..8)).encode(),
        opcode => opcode.bare().encode(),
    });
    let controller = controller.collect();
    let sections = (0..random.usize(..4)).map(|_| {
        let sparseness = random.u8(1..100);
        let contents = if random.bool() {
            Contents::Microcode((0..random.usize(..12)).map(|_| instruction(random, machine)).collect())
        } else {
            Contents::Data(
                (0..random.usize(..200))
                    .map(|_| random.u8(..) * u8::from(random.u8(..sparseness) == 0))
                    .collect(),
            )
        };
        Section { name: text(random), contents }
    });
    Image { controller, sections: sections.collect(), manifest: text(random) }
}

#[test]
fn random_images_come_back_to_the_bit() {
    let random = &mut Rng::with_seed(1);
    for machine in machines() {
        for _ in 0..100 {
            let image = image(random, &machine);
            let stored = Image::from_bytes(&machine, &image.to_bytes(&machine).unwrap()).unwrap();
            let text = disassemble(&image, &machine);
            assert_eq!(disassemble(&stored, &machine), text);
            assert_eq!(flow_asm::named_machine(&text).unwrap(), machine.name);
            for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
                assert_eq!(assemble("a.s", &text, &machine).unwrap(), stored, "{text}");
            }
        }
    }
}

#[test]
fn damaged_text_gives_an_error_in_its_place_or_an_image_that_encodes() {
    let random = &mut Rng::with_seed(2);
    let pieces = [
        "",
        "",
        "9",
        "99999999999999999999",
        "-",
        "{",
        "}",
        "\n",
        "\"",
        "`",
        "é",
        ":",
        " @1",
        "\0",
        "\r",
        ",",
    ];
    let (mut refused, mut accepted) = (0, 0);
    for machine in machines() {
        for _ in 0..400 {
            let mut text = disassemble(&image(random, &machine), &machine);
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.choice([0, 1, 3, 1 << 20]).unwrap());
            text.replace_range(start..end, random.choice(pieces).unwrap());
            match assemble("a.s", &text, &machine) {
                Ok(image) => accepted += image.to_bytes(&machine).map(|_| 1).unwrap(),
                Err(error) => {
                    assert!(error.to_string().contains("--> a.s:"), "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 500 && accepted > 200, "{refused} refused, {accepted} accepted");
}

#[test]
fn long_tokens_are_read() {
    let long = "a".repeat(1 << 20);
    let text =
        format!("machine \"tiny\" //{long}\ncontroller\n{long}: jump {long}\nmanifest \"{long}\" `{long}`");
    let image = assemble("a.s", &text, &Machine::load("tiny").unwrap()).unwrap();
    assert_eq!((image.controller, image.manifest.len()), (vec![Opcode::Jump.with(16).encode()], 2 << 20));
}

//! Instructions and images, to bits and back.

use flow_machine::controller::{self, Opcode};
use flow_machine::image::{Contents, Header, ImageError, Section, header_word, section_offsets};
use flow_machine::microcode::*;
use flow_machine::*;

fn small() -> Machine {
    Machine::parse("small.toml", include_str!("small.toml")).unwrap()
}

fn sample(machine: &Machine) -> Instruction {
    let mut instruction = Instruction::nop(machine);
    instruction.control = Control::IfPositive(Scalar(5), -2);
    instruction.advance = true;
    instruction.scalar = Some(ScalarOp { to: Scalar(3), from: Scalar(1), literal: 0x8000_0001 });
    let operands = vec![Operand::Register(6), Operand::Immediate { scalar: Scalar(2), literal: 0xff }];
    instruction.issues.raw[0] = Some(Issue { op: Op::Add, operands, stage: None });
    instruction.writes.raw[0] =
        Some(Write { result: ResultId::new(2), bus: BusId::new(0), register: 7, stage: Some(30) });
    instruction
}

#[test]
fn fields_lie_where_worked_out_by_hand() {
    let machine = small();
    let bytes = Layout::of(&machine).encode(&machine, &sample(&machine)).unwrap();
    let sequencer = [(2, 3), (5, 3), (0x7e, 7), (1, 1), (3, 3), (1, 3), (0x8000_0001, 32)];
    let first_alu = [(2, 3), (1, 1), (6, 3), (0, 1), (0xff, 32), (2, 3)];
    let fields = sequencer.into_iter().chain(first_alu).rev();
    let expected = fields.fold(0u128, |bits, (value, width)| bits << width | value);
    assert_eq!(bytes[..16], expected.to_le_bytes());
    assert_eq!(Opcode::Push.with(-2).encode(), 0xffff_fe01);
}

/// Flips bits one at a time and keeps those that decode, so it wanders over all that a machine can say.
#[test]
fn whatever_decodes_encodes_to_the_same_bits() {
    let mut random = fastrand::Rng::with_seed(2);
    for machine in PRESETS.map(|(name, _)| Machine::load(name).unwrap()) {
        let layout = Layout::of(&machine);
        let (mut bytes, mut last, mut kept) = (vec![0; layout.bytes()], Instruction::nop(&machine), 0);
        for _ in 0..4000 {
            let (mut changed, bit) = (bytes.clone(), random.usize(..8 * bytes.len()));
            changed[bit / 8] ^= 1 << (bit % 8);
            let Ok(instruction) = layout.decode(&machine, &changed) else { continue };
            assert_ne!(instruction, last, "bit {bit} of {} means nothing", machine.name);
            assert_eq!(layout.encode(&machine, &instruction).unwrap(), changed);
            (bytes, last, kept) = (changed, instruction, kept + 1);
        }
        assert!((400..3600).contains(&kept), "{kept} flips decoded on {}", machine.name);
        assert!(layout.decode(&machine, &bytes[1..]).is_err());
    }
}

#[test]
fn what_the_machine_cannot_do_is_refused() {
    fn issue(instruction: &mut Instruction) -> &mut Issue {
        instruction.issues.raw[0].as_mut().unwrap()
    }
    fn write(instruction: &mut Instruction) -> &mut Write {
        instruction.writes.raw[0].as_mut().unwrap()
    }
    let machine = small();
    let refused = |change: fn(&mut Instruction), message: &str| {
        let mut instruction = sample(&machine);
        change(&mut instruction);
        assert_eq!(Layout::of(&machine).encode(&machine, &instruction).unwrap_err().to_string(), message);
    };
    refused(|it| it.control = Control::Jump(-64), "a jump of -64 leaves the store");
    refused(|it| it.control = Control::Start(Scalar(8)), "the scalar is 8, but can be 7 at most");
    refused(|it| it.scalar.as_mut().unwrap().to = Scalar::ZERO, "scalar 0 cannot be written");
    refused(|it| issue(it).op = Op::Xor, "alu0 has no `xor`");
    refused(|it| issue(it).op = Op::Select, "`select` takes 3 operands");
    refused(|it| issue(it).stage = Some(0), "`add` has no effect, so takes no stage");
    refused(|it| issue(it).operands[0] = Operand::literal(1), "alu0.a: it takes no immediate but zero");
    refused(
        |it| issue(it).operands[1] = Operand::Register(8),
        "alu0.b: the register is 8, but can be 7 at most",
    );
    refused(|it| write(it).stage = Some(255), "stages are below 31");
    refused(|it| write(it).register = 8, "the register written is 8, but can be 7 at most");
    refused(|it| write(it).result = ResultId::new(0), "alu0 does not drive bus shared");
    refused(|it| write(it).bus = BusId::new(1), "bus short does not reach alu0.a");
    refused(
        |it| it.writes.raw[1] = Some(Write { stage: None, ..*write(it) }),
        "bus shared carries two values at once",
    );
    refused(|it| write(it).bus = BusId::new(99), "it is an instruction of another machine");
    refused(|it| _ = it.issues.push(None), "it is an instruction of another machine");
}

#[test]
fn controller_words_decode_only_as_they_encode() {
    for &opcode in Opcode::ALL {
        assert_eq!(controller::Instruction::decode(opcode.bare().encode()), Some(opcode.bare()));
        let wide = opcode.has_immediate() && opcode != Opcode::Host && !opcode.names_a_queue();
        for instruction in [3, -1, (1 << 23) - 1, -(1 << 23)].map(|immediate| opcode.with(immediate)) {
            assert_eq!(controller::Instruction::decode(instruction.encode()), wide.then_some(instruction));
        }
    }
    assert_eq!(controller::Instruction::decode(Opcode::ALL.len() as u32), None);
}

fn image(machine: &Machine) -> Image {
    let section = |name: &str, contents| Section { name: name.into(), contents };
    let sections = vec![
        section("tâble \"1\"", Contents::Data(vec![1, 2, 3])),
        section("", Contents::Microcode(vec![])),
        section(
            "kernel",
            Contents::Microcode(vec![sample(machine), Instruction::nop(machine), sample(machine)]),
        ),
    ];
    Image { controller: vec![1, 0, 0xdead_beef], sections, manifest: "{\"a\": 1}\n".into() }
}

#[test]
fn an_image_is_laid_out_as_documented() {
    let machine = small();
    let (image, layout) = (image(&machine), Layout::of(&machine));
    let bytes = image.to_bytes(&machine).unwrap();
    assert_eq!(Image::from_bytes(&machine, &bytes).unwrap(), image);
    assert_eq!((&bytes[..4], bytes.len() % 64), (&b"FLOW"[..], 0));
    let words = [Header::MachineHash, Header::ImageBytes, Header::ControllerBytes, Header::Sections];
    assert_eq!(
        words.map(|word| header_word(&bytes, word).unwrap()),
        [machine.hash(), bytes.len() as u32, 76, 128]
    );
    assert_eq!(section_offsets(&image.sections, &layout), [0, 64, 64]);
    assert_eq!(bytes[128..132], [1, 2, 3, 0]);
    let row = layout.encode(&machine, &sample(&machine)).unwrap();
    assert_eq!(bytes[192..][..32], [&row[..8], &[0; 8], &row[..8], &row[8..16]].concat());
}

#[test]
fn every_flipped_byte_and_every_cut_is_refused() {
    let machine = small();
    let bytes = image(&machine).to_bytes(&machine).unwrap();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(Image::from_bytes(&machine, &damaged).is_err(), "byte {at}");
        assert!(Image::from_bytes(&machine, &bytes[..at]).is_err(), "cut at {at}");
    }
}

#[test]
fn damage_under_a_fresh_checksum_is_refused_or_is_another_image() {
    let (machine, mut random, mut refused) = (small(), fastrand::Rng::with_seed(3), 0);
    let bytes = image(&machine).to_bytes(&machine).unwrap();
    for _ in 0..5000 {
        let mut damaged = bytes.clone();
        let end = random.choice([32, bytes.len()]).unwrap();
        damaged[random.usize(16..end)] = if random.bool() { random.u8(..) } else { random.u8(b'0'..=b'9') };
        damaged[12..16].fill(0);
        let checksum = crc32fast::hash(&damaged);
        damaged[12..16].copy_from_slice(&checksum.to_le_bytes());
        match Image::from_bytes(&machine, &damaged) {
            Ok(other) => assert_eq!(other.to_bytes(&machine).unwrap(), damaged),
            Err(error) => refused += usize::from(!matches!(error, ImageError::Checksum)),
        }
    }
    assert!(refused > 3000, "{refused}");
}

#[test]
fn an_image_that_does_not_belong_says_why() {
    let machine = small();
    let bytes = image(&machine).to_bytes(&machine).unwrap();
    let read = |machine: &Machine, bytes: &[u8]| Image::from_bytes(machine, bytes).unwrap_err().to_string();
    assert_eq!(read(&machine, b""), "it is not a flow image: it does not start with `FLOW`");
    assert_eq!(read(&machine, b"FLOW\x09\0\0\0"), "it has format version 9, and this flow reads version 1");
    assert_eq!(
        read(&machine, &bytes[..100]),
        format!("it has 100 bytes, where {} are expected", bytes.len())
    );
    assert!(
        read(&Machine { lanes: 1, ..small() }, &bytes).starts_with("it was built for the machine with hash")
    );

    let write = |image: Image| image.to_bytes(&machine).unwrap_err().to_string();
    let long = Image { controller: vec![0; 497], ..Image::default() };
    assert_eq!(write(long), "its controller code needs 2052 bytes, and the machine has 2048");
    let contents = Contents::Microcode(vec![Instruction::nop(&machine); 65]);
    let long = Image { sections: vec![Section { name: "k".into(), contents }], ..Image::default() };
    assert_eq!(write(long), "instruction 64 of `k`: it lies past the end of the microcode store");
}

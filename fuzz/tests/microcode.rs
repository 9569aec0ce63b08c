//! Random legal images, which no compiler would make, through the reference and the RTL.

use flow_cosim::{Design, Error, Model, Tool};
use flow_fuzz::microcode::{Case, Program};
use flow_machine::controller::{Opcode, Queue};
use flow_machine::host::Fault;
use flow_machine::{Image, Machine};

/// Nothing like a preset: every width, latency and size is another.
const ODD: &str = r#"
    base = "imagine"
    lanes = 3
    bus_bits = 256
    srf_lane_kb = 4
    scratchpad_words = 16
    microcode_words = 512
    controller_kb = 32
    scalars = 8
    central_registers = 32
    units.alu = { count = 1, latency = 4, floats = false }
    units.mul = { count = 1, latency = 7, ops = ["mov", "mul", "mac", "mul16", "dot2", "dot2a", "dot4a"] }
    units.srf.latency = 8
"#;

fn model(machine: &Machine, tool: Tool) -> Model {
    Model::build(&Design::processor(machine, flow_rtlgen::processor(machine)), tool, || {})
        .unwrap_or_else(|error| panic!("{error}"))
}

fn check_random_images(machine: &Machine, tool: Tool, seeds: u64) {
    let model = model(machine, tool);
    for seed in 0..seeds {
        let compared = Case::random(machine, seed).check(Some(&model));
        assert!(compared.unwrap_or_else(|error| panic!("seed {seed}: {error}")) > 1000);
    }
}

#[test]
fn default_under_verilator() {
    check_random_images(&Machine::load("default").unwrap(), Tool::Verilator, 60);
}

#[test]
fn tiny_under_verilator() {
    check_random_images(&Machine::load("tiny").unwrap(), Tool::Verilator, 60);
}

#[test]
fn an_odd_machine_under_verilator() {
    check_random_images(&Machine::parse("odd", ODD).unwrap(), Tool::Verilator, 60);
}

#[test]
fn tiny_under_icarus() {
    check_random_images(&Machine::load("tiny").unwrap(), Tool::Icarus, 1);
}

#[test]
fn an_odd_machine_under_icarus() {
    check_random_images(&Machine::parse("odd", ODD).unwrap(), Tool::Icarus, 1);
}

#[test]
fn the_processor_raises_its_own_faults() {
    let machine = Machine::load("tiny").unwrap();
    let model = model(&machine, Tool::Verilator);
    let fault_of = |image: &Image, bytes| {
        Case::of(&machine, image.clone()).with_bytes(bytes).run(Some(&model)).unwrap().outcome.fault
    };
    let (image, _) = Program::new(&machine, Vec::new()).finish();
    assert_eq!(fault_of(&image, vec![0; 64]), Fault::NotAnImage as u32);
    let other = Machine::load("default").unwrap();
    assert_eq!(fault_of(&image, image.to_bytes(&other).unwrap()), Fault::WrongMachine as u32);
    for (queue, fault) in [(Queue::Load, Fault::ReadError), (Queue::Store, Fault::WriteError)] {
        let mut program = Program::new(&machine, Vec::new());
        program.reach_nowhere(queue);
        let (image, _) = program.finish();
        assert_eq!(fault_of(&image, image.to_bytes(&machine).unwrap()), fault as u32);
    }
}

#[test]
fn a_hang_ends_by_itself_and_says_who_waits() {
    let machine = Machine::load("tiny").unwrap();
    let model = model(&machine, Tool::Verilator);
    let hang = |code: &[flow_machine::controller::Instruction]| {
        let image = Image {
            controller: code.iter().map(|instruction| instruction.encode()).collect(),
            ..Image::default()
        };
        match Case::of(&machine, image).run(Some(&model)) {
            Err(Error::Hang { report, .. }) => report,
            _ => panic!("it did not hang"),
        }
    };
    let deadlock =
        hang(&[Opcode::Push.with(3), Opcode::Issue.with(2), Opcode::Push.with(8), Opcode::Wait.bare()]);
    assert!(deadlock.contains("the controller, at 19, waits for slot 3"), "{deadlock}");
    assert!(deadlock.contains("the store engine waits for word 1 of 11"), "{deadlock}");
    let endless = hang(&[Opcode::Jump.with(16)]);
    assert!(
        endless.contains("after 300000 cycles") && endless.contains("the controller, at 16, is running"),
        "{endless}"
    );
}

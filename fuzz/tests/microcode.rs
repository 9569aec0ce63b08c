//! Random legal images, which no compiler would make, through the reference and the RTL.

use std::ops::ControlFlow;

use flow_cosim::{Design, Error, Finished, Model, Run, Tool};
use flow_fuzz::microcode::Case;
use flow_machine::controller::{Instruction, Opcode, Queue, Transfer, banks};
use flow_machine::host::Fault;
use flow_machine::image::Header;
use flow_machine::{Image, Machine};
use flow_sim::{Memory, Region, Timing};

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
        assert!(compared.unwrap_or_else(|error| panic!("seed {seed}: {error}")) > 100);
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

/// Runs controller code on `tiny`, with the image as `edit` leaves its bytes.
fn run_code(code: &[Instruction], edit: impl FnOnce(&mut [u8])) -> Result<Finished, Error> {
    let machine = Machine::load("tiny").unwrap();
    let image = Image {
        controller: code.iter().map(|instruction| instruction.encode()).collect(),
        ..Image::default()
    };
    let mut bytes = image.to_bytes(&machine).unwrap();
    edit(&mut bytes);
    let memory = Memory::new([Region { address: 0x1000, bytes, capacity: 0 }], Timing::default());
    let (image_address, job_address, max_cycles) = (0x1000, 0, 300_000);
    let run = Run {
        machine: &machine,
        image: &image,
        memory,
        image_address,
        job_address,
        seed: 1,
        max_cycles,
        vcd: None,
    };
    flow_cosim::run(run, Some(&model(&machine, Tool::Verilator)), |_| ControlFlow::Continue(()))
}

#[test]
fn the_processor_raises_its_own_faults() {
    let halt = [Opcode::Push.with(1), Opcode::Wait.bare(), Opcode::Push.with(0), Opcode::Halt.bare()];
    for (word, fault) in [(Header::Magic, Fault::NotAnImage), (Header::MachineHash, Fault::WrongMachine)] {
        assert_eq!(
            run_code(&halt, |bytes| bytes[4 * word as usize] ^= 1).unwrap().outcome.fault,
            fault as u32
        );
    }
    for (queue, bank, fault) in [(Queue::Load, 0, Fault::ReadError), (Queue::Store, 2, Fault::WriteError)] {
        let words = Transfer::sequential(0x9000, 64, 0, banks(bank, 1)).into_words();
        let mut code = vec![Opcode::Push.with(0), Opcode::Issue.with(queue as i32)];
        code.extend(
            words
                .into_iter()
                .flat_map(|word: u32| [Opcode::Push.with(word as i32), Opcode::Send.with(queue as i32)]),
        );
        code.extend(halt);
        assert_eq!(run_code(&code, |_| ()).unwrap().outcome.fault, fault as u32);
    }
}

#[test]
fn a_hang_ends_by_itself_and_says_who_waits() {
    let hang = |code: &[Instruction]| match run_code(code, |_| ()) {
        Err(Error::Hang { report, .. }) => report,
        _ => panic!("it did not hang"),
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

/// Many more than the RTL has time for: each is legal, ends, and leaves memory as its transfers should.
#[test]
fn the_reference_alone() {
    for machine in [Machine::load("imagine").unwrap(), Machine::parse("odd", ODD).unwrap()] {
        for seed in 1000..1300 {
            Case::random(&machine, seed).check(None).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
    }
}

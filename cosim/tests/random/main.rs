//! Random legal images, which no compiler would make, through the reference and the RTL.

mod kernels;
mod program;

use std::ops::ControlFlow;

use fastrand::Rng;
use flow_cosim::{Design, Error, Finished, Model, Run, Tool};
use flow_machine::controller::{Opcode, Queue};
use flow_machine::host::Fault;
use flow_machine::{Image, Machine};
use flow_sim::{Memory, Region, Timing};

use self::program::{DATA_ADDRESS, DATA_BYTES, Program};

const IMAGE_ADDRESS: u32 = 0x1000;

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

fn run(
    machine: &Machine,
    model: &Model,
    image: &Image,
    data: Vec<u8>,
    timing: Timing,
) -> Result<Finished, Error> {
    run_bytes(machine, model, image, image.to_bytes(machine).unwrap(), data, timing)
}

fn run_bytes(
    machine: &Machine,
    model: &Model,
    image: &Image,
    bytes: Vec<u8>,
    data: Vec<u8>,
    timing: Timing,
) -> Result<Finished, Error> {
    let regions = [(IMAGE_ADDRESS, bytes), (DATA_ADDRESS, data)].map(|(address, bytes)| Region {
        address,
        bytes,
        capacity: 0,
    });
    let memory = Memory::new(regions, timing);
    let run = Run {
        machine,
        image,
        memory,
        image_address: IMAGE_ADDRESS,
        job_address: 0x1234_5678,
        seed: timing.seed,
        max_cycles: 300_000,
        vcd: None,
    };
    flow_cosim::run(run, Some(model), |_| ControlFlow::Continue(()))
}

fn model(machine: &Machine, tool: Tool) -> Model {
    Model::build(&Design::processor(machine, flow_rtlgen::processor(machine)), tool, || {})
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Each image moves data at random, which memory must end up showing, and runs a random kernel.
fn check_random_images(machine: &Machine, tool: Tool, seeds: u64) {
    let model = model(machine, tool);
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let timing =
            Timing { latency: [30, 1, 90][seed as usize % 3], stalls: [0.0, 0.4][seed as usize % 2], seed };
        let data: Vec<u8> = (0..DATA_BYTES).map(|_| rng.u8(..)).collect();
        let mut program = Program::new(machine, data.clone());
        program.fill_banks(&mut rng);
        program.random_arithmetic(&mut rng);
        program.random_transfers(&mut rng);
        let kernel = kernels::random(machine, &mut rng);
        program.call_twice(&mut rng, kernel);
        let (image, expected) = program.finish();

        let finished =
            run(machine, &model, &image, data, timing).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert!([0, kernels::SITE].contains(&finished.outcome.fault), "seed {seed}: {:?}", finished.outcome);
        assert!(
            finished.cycles_compared > finished.outcome.cycles
                && finished.outcome.kernels[&finished.sections[0]].calls > 0
        );
        assert!(
            finished.memory().read(DATA_ADDRESS, DATA_BYTES as usize) == Some(expected),
            "seed {seed}: wrong memory"
        );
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
        run_bytes(&machine, &model, image, bytes, Vec::new(), Timing::default()).unwrap().outcome.fault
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
        match run(&machine, &model, &image, Vec::new(), Timing::default()) {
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

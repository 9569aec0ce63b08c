//! Real schedules with one field changed: whatever the checker lets through must still give the right results
//! in the reference simulator.

use fastrand::Rng;
use flow_compiler::{Compiled, Level, Room};
use flow_machine::image::Contents;
use flow_machine::microcode::{Control, Instruction, Layout, Operand, Stage};
use flow_machine::{Image, Machine, PRESETS};
use flow_sim::{Memory, Region, Simulator, Timing};

const RECORD_WORDS: usize = 8;
/// The bodies of kernels from `x` to `y`.
const BODIES: [&str; 5] = [
    "y[0] = x[0] * x[1] + 7; y[1] = min(x[2], x[3]) ^ (x[4] >> 3); y[5] = if x[5] < x[6] { x[7] } else { 9 };",
    "let mut a = x[0] & 0xffff; while a > 0 { y[0] += a * x[1]; a >>= 2; }",
    "let mut a = x[0]; for i in 0..300 { a = a * 5 + (x[1] ^ i); } y[3] = a;",
    "y = x; for i in 0..40 { y[x[i & 7] & 7] += y[(i + 3) & 7] + i; }",
    "for i in 0..8 { y[i] = dot(x, x ^ x[i]) - x[7 - i] * y[0]; }",
];
const MUTANTS: usize = 100;

fn compile(body: &str, machine: &Machine) -> Compiled {
    let record = format!("[i32; {RECORD_WORDS}]");
    let text = format!(
        "kernel k(in x: {record}, out y: {record}) {{ {body} }}
        program main(in x: [{record}], out y: [{record}]) {{ k(x, y); }}"
    );
    flow_compiler::compile(flow_front::check_text(&text).unwrap(), machine, Level::Overlapped).unwrap()
}

/// The outputs, if the run ends well.
fn simulate(compiled: &Compiled, image: &Image, machine: &Machine, input: &[u8]) -> Option<Vec<Vec<u8>>> {
    let job = compiled.manifest.job(&image.to_bytes(machine).unwrap(), &[input], Room::default()).unwrap();
    let regions = job.regions.iter().cloned();
    let regions = regions.map(|it| Region { address: it.address, bytes: it.bytes, capacity: it.capacity });
    let memory = Memory::new(regions, Timing::default());
    let mut simulator = Simulator::new(machine, memory, job.image_address, job.job_address);
    let fault = simulator.run(1_000_000).ok()??.fault;
    compiled
        .manifest
        .results(&job, fault, |address, bytes| simulator.memory().read(address, bytes).ok_or(()))
        .unwrap()
        .ok()
}

fn nudge(random: &mut Rng) -> i32 {
    random.choice([1, -1, 2, 4, -4, 1 << 16]).unwrap()
}

fn restage(stage: &mut Stage, random: &mut Rng) {
    *stage = stage.unwrap_or(0).checked_add_signed(random.i8(-1..=1)).filter(|_| random.u8(..4) > 0);
}

/// Changes one field, or moves one part on a cycle. It may find nothing to change.
fn mutate(code: &mut [Instruction], machine: &Machine, random: &mut Rng) -> Option<()> {
    let at = random.usize(..code.len());
    let (unit, port) = (random.usize(..machine.units.len()), random.usize(..machine.ports.len()));
    let (it, later) = code[at..].split_first_mut()?;
    match random.u8(..17) {
        0 => it.advance ^= true,
        1 => it.control = Control::Next,
        2 => match &mut it.control {
            Control::Jump(to) | Control::IfPositive(_, to) | Control::IfAny(to) => *to += nudge(random),
            _ => return None,
        },
        3 => it.scalar.as_mut()?.literal ^= 1 << random.u32(..6),
        4 => it.scalar.as_mut()?.from.0 ^= 1,
        5 => std::mem::swap(&mut it.scalar, &mut later.first_mut()?.scalar),
        6 => it.issues.raw[unit] = None,
        7 => it.issues.raw[unit].as_mut()?.op = *random.choice(&machine.units.raw[unit].ops)?,
        8 => restage(&mut it.issues.raw[unit].as_mut()?.stage, random),
        9 => it.issues.raw[unit].as_mut()?.operands.get_mut(..2)?.reverse(),
        10 => match random.choice(&mut it.issues.raw[unit].as_mut()?.operands)? {
            Operand::Register(register) => *register ^= 1 << random.u32(..2),
            Operand::Immediate { scalar, .. } if random.bool() => scalar.0 ^= 1,
            Operand::Immediate { literal, .. } => *literal = literal.wrapping_add_signed(nudge(random)),
        },
        11 => std::mem::swap(&mut it.issues.raw[unit], &mut later.first_mut()?.issues.raw[unit]),
        12 => it.writes.raw[port] = None,
        13 => it.writes.raw[port].as_mut()?.register ^= 1 << random.u32(..2),
        14 => restage(&mut it.writes.raw[port].as_mut()?.stage, random),
        15 => {
            let write = it.writes.raw[port].as_mut()?;
            write.result = *random.choice(&machine.buses[write.bus].drivers)?;
        }
        _ => it.writes.raw[port] = Some(later.first()?.writes.raw[port]?),
    }
    Some(())
}

#[test]
fn a_mutant_that_passes_the_check_gives_the_right_results() {
    let random = &mut Rng::with_seed(1);
    let (mut refused, mut passed) = (0, 0);
    for machine in PRESETS.map(|(name, _)| Machine::load(name).unwrap()) {
        let layout = Layout::of(&machine);
        for body in BODIES {
            let compiled = compile(body, &machine);
            let kernel = &compiled.kernels[0];
            let inputs = [1, 2, 11].map(|each| {
                let input = (0..each * machine.lanes as usize * 4 * RECORD_WORDS).map(|_| random.u8(..));
                let input: Vec<_> = input.collect();
                let outputs = flow_eval::run(&compiled.program, &[&input], u64::MAX).unwrap();
                (input, Some(outputs))
            });
            let is_right = |image: &Image| {
                inputs.iter().all(|(input, outputs)| simulate(&compiled, image, &machine, input) == *outputs)
            };
            assert!(is_right(&compiled.image), "{body} on {}", machine.name);
            let original = &kernel.schedule.microcode;
            let mutants = std::iter::repeat_with(|| {
                let mut code = original.clone();
                while mutate(&mut code, &machine, random).is_none() || code == *original {}
                code
            });
            let encodes = |code: &Vec<_>| code.iter().all(|each| layout.encode(&machine, each).is_ok());
            for code in mutants.filter(encodes).take(MUTANTS) {
                if flow_verify::check(&kernel.graph, &code, &machine).is_err() {
                    refused += 1;
                    continue;
                }
                let mut image = compiled.image.clone();
                image.sections[kernel.section].contents = Contents::Microcode(code);
                assert!(is_right(&image), "{body}\n{}", flow_asm::disassemble(&image, &machine));
                passed += 1;
            }
        }
    }
    println!("{refused} mutants refused, {passed} passed");
    assert!(refused > passed && passed > 100);
}

//! Compares a lowered kernel with the evaluator.

use std::sync::LazyLock;

use fastrand::Rng;
use flow_lang::{KernelId, Mode, Program, Scalar, Type};
use flow_lower::{Lowered, Style, Word, lower};
use flow_machine::Machine;
use itertools::Itertools;

use crate::interpreter::{Interpreter, LANES};

pub const KERNEL: KernelId = KernelId::from_raw_unchecked(0);
pub const FULL_BUDGET: usize = Style::FASTEST.budget;
const RECORDS_PER_LANE: usize = 2;
pub const FIRST_FAULT: u32 = 40;

/// Hardly more than logic and an adder.
const SPARSE: &str = r#"
base = "tiny"
units.alu.ops = ["mov", "add", "sub", "and", "or", "xor", "shl", "shr", "sra", "geu"]
units.mul.ops = ["mov"]
units.srf.ops = ["ld", "ld8", "ld16", "st", "st8", "st16"]
"#;

/// The presets that differ in their operations, and a machine that lacks most.
pub static MACHINES: LazyLock<Vec<Machine>> = LazyLock::new(|| {
    let presets = ["default", "imagine", "tiny"].map(|name| Machine::load(name).unwrap());
    presets.into_iter().chain([Machine::parse("sparse", SPARSE).unwrap()]).collect()
});

/// A program that only calls the kernel `name` of `source`.
pub fn program(source: &str, name: &str) -> Program {
    let header = source.split_once(&format!("kernel {name}(")).unwrap().1.split_once(')').unwrap().0;
    let (params, names): (Vec<_>, Vec<_>) = header
        .split(", ")
        .map(|param| {
            let (head, ty) = param.split_once(": ").unwrap();
            let stream = head.split_once(' ').map(|(_, name)| (format!("{head}: [{ty}]"), name));
            stream.unwrap_or((param.to_owned(), head))
        })
        .unzip();
    let text = format!("{source}\nprogram main({}) {{ {name}({}); }}", params.join(", "), names.join(", "));
    flow_front::check_text(&text).unwrap_or_else(|errors| panic!("{errors}"))
}

pub fn lowered(program: &Program, machine: &Machine, budget: usize) -> Lowered {
    let lowered =
        lower(program, &program.kernels[KERNEL], machine, FIRST_FAULT, Style { budget, calls: false });
    lowered.unwrap_or_else(|error| panic!("{}", error.render(&program.sources, false)))
}

/// Checks a kernel on every machine, unrolled fully, partly and not at all.
pub fn check(program: &Program, seed: u64) -> usize {
    check_on(program, MACHINES.iter().cartesian_product([FULL_BUDGET, 96, 0]), seed)
}

/// Checks a program whose `main` passes its parameters straight to a kernel, with these machines and budgets.
/// Gives the number of data sets, out of four, on which it does not fault.
pub fn check_on<'a>(
    program: &Program,
    targets: impl IntoIterator<Item = (&'a Machine, usize)>,
    seed: u64,
) -> usize {
    let mut rng = Rng::with_seed(seed);
    let runs = [None, Some(4), Some(300), None].map(|limit| {
        let inputs = inputs(program, limit, &mut rng);
        let outputs = flow_eval::run(program, &inputs.iter().map(Vec::as_slice).collect_vec(), 1 << 24);
        (inputs, outputs)
    });
    for (machine, budget) in targets {
        let lowered = lowered(program, machine, budget);
        for (inputs, expected) in &runs {
            let found = std::panic::catch_unwind(|| run(program, &lowered, machine, inputs));
            let agree = match (&found, expected) {
                (Ok(Ok(found)), Ok(expected)) => found == expected,
                (Ok(Err(code)), Err(_)) => lowered.faults.get((code - FIRST_FAULT) as usize).is_some(),
                _ => false,
            };
            let kernel = &program.kernels[KERNEL];
            assert!(
                agree,
                "{}\nseed {seed}, `{}`, budget {budget}\n{}\ninputs {inputs:?}\nfound    {found:?}\nexpected {expected:?}",
                lowered.graph,
                machine.name,
                program.sources.text(kernel.span.file),
            );
        }
    }
    runs.iter().filter(|(_, outputs)| outputs.is_ok()).count()
}

/// Numbers below the limit; without one, any numbers and many at the ends of their types.
fn inputs(program: &Program, limit: Option<u64>, rng: &mut Rng) -> Vec<Vec<u8>> {
    let mut value = |ty: &Type| {
        let mut bytes = vec![0; ty.size()];
        for (offset, scalar) in ty.scalars() {
            let sign = 1 << (scalar.bits() - 1);
            let bits = match limit {
                _ if scalar == Scalar::Bool => rng.u64(..2),
                Some(limit) => rng.u64(..limit),
                None => [0, 1, sign, sign - 1, u64::MAX]
                    .get(rng.usize(..12))
                    .copied()
                    .unwrap_or(rng.u64(..) >> (rng.u32(..2) * rng.u32(..64))),
            };
            bytes[offset..][..scalar.size()].copy_from_slice(&bits.to_le_bytes()[..scalar.size()]);
        }
        bytes
    };
    let parameters =
        program.main.interface().parameters.into_iter().filter(|parameter| parameter.mode != Mode::Out);
    let count = |stream: bool| if stream { LANES * RECORDS_PER_LANE } else { 1 };
    parameters
        .map(|parameter| (0..count(parameter.stream)).flat_map(|_| value(&parameter.ty)).collect())
        .collect()
}

/// The outputs, or the code of the fault.
pub fn run(
    program: &Program,
    lowered: &Lowered,
    machine: &Machine,
    inputs: &[Vec<u8>],
) -> Result<Vec<Vec<u8>>, u32> {
    let kernel = &program.kernels[KERNEL];
    let is_out = |param: usize| kernel.params[param].mode == Mode::Out;
    let input = |param: usize| &inputs[(0..param).filter(|&earlier| !is_out(earlier)).count()];
    let run_bytes = |param: usize| kernel.vars[kernel.params[param].var].ty.size() * RECORDS_PER_LANE;
    let plain = |param: usize, word: usize| {
        u32::from_le_bytes(std::array::from_fn(|byte| *input(param).get(4 * word + byte).unwrap_or(&0xa5)))
    };
    let written = |bytes: &[u8]| bytes.iter().copied().map(Some).collect_vec();
    let mut interpreter = Interpreter::new(machine);
    for (number, &word) in lowered.convention.arguments.iter().enumerate() {
        let contents = |lane: usize| match word {
            Word::Stream { param } if is_out(param) => vec![None; run_bytes(param)],
            Word::Stream { param } => written(&input(param)[lane * run_bytes(param)..][..run_bytes(param)]),
            Word::PlainCopy { param } => written(input(param)),
            Word::Tables => written(&lowered.convention.tables),
            _ => vec![None; lowered.convention.workspace_bytes as usize],
        };
        let argument = match word {
            Word::Records => RECORDS_PER_LANE as u32,
            Word::Plain { param, word } => plain(param, word),
            Word::Reciprocal { param, word, signed } => {
                let divisor = plain(param, word);
                u32::MAX / if signed { (divisor as i32).unsigned_abs() } else { divisor }.max(1)
            }
            _ => {
                let start = interpreter.banks[0].bytes.len().next_multiple_of(8) + 8;
                for (lane, bank) in interpreter.banks.iter_mut().enumerate() {
                    bank.bytes.resize(start, None);
                    bank.bytes.extend(contents(lane));
                }
                let writable =
                    word == Word::Workspace || matches!(word, Word::Stream { param } if is_out(param));
                interpreter.areas.insert(number, (contents(0).len() as u32, writable));
                start as u32
            }
        };
        interpreter.arguments.push(argument);
    }
    interpreter.run(&lowered.graph)?;
    let output = |param: usize| {
        let argument = lowered.convention.arguments.position(|&word| word == Word::Stream { param }).unwrap();
        let start = interpreter.arguments[argument.index()] as usize;
        let bytes = interpreter.banks.iter().flat_map(|bank| &bank.bytes[start..][..run_bytes(param)]);
        bytes.map(|byte| byte.expect("every byte of an output is written")).collect()
    };
    Ok((0..kernel.params.len()).filter(|&param| is_out(param)).map(output).collect())
}

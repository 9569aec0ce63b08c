//! Random graphs on random machines.

use fastrand::Rng;
use flow_ir::{Argument, Kernel, LoopId, Operand, Trips, Uniform};
use flow_machine::{Machine, Op, PRESETS};
use flow_schedule::ScheduleError;
use itertools::Itertools;

use crate::draft::{Draft, constant, uniform};
use crate::{checked, preset};

const ARGUMENTS: usize = 5;

struct Generator<'m> {
    machine: &'m Machine,
    rng: Rng,
    /// The values in scope, and the counted loops around.
    values: Vec<Operand>,
    loops: Vec<LoopId>,
}

impl Generator<'_> {
    fn operand(&mut self) -> Operand {
        let count = self.values.len();
        match self.rng.u32(0..16) {
            0 => constant(0),
            1..=2 => constant(self.rng.u32(1..6) * 0x0101_0103),
            4..=10 if count > 0 => self.values[self.rng.usize(count.saturating_sub(4)..count)].clone(),
            11.. if count > 0 => self.values[self.rng.usize(..count)].clone(),
            _ => {
                let steps = self.loops.iter().filter(|_| self.rng.bool()).map(|&id| (id, 3)).collect();
                let argument = self.rng.bool().then(|| Argument::new(self.rng.usize(..ARGUMENTS)));
                Operand::Uniform(Uniform { argument, steps, offset: self.rng.u32(..3) })
            }
        }
    }

    fn operands(&mut self, count: usize) -> Vec<Operand> {
        (0..count).map(|_| self.operand()).collect()
    }

    fn op(&mut self, wanted: impl Fn(Op) -> bool) -> Op {
        let ops = Op::ALL.iter().copied().filter(|&op| wanted(op) && self.machine.has(op)).collect_vec();
        ops[self.rng.usize(..ops.len())]
    }

    fn access(&mut self, draft: &mut Draft, stores: bool) -> Vec<Operand> {
        let op = self.op(|op| op.access_bytes().is_some() && op.has_effect() == stores);
        let argument = self.rng.usize(1 + usize::from(stores)..ARGUMENTS - usize::from(!stores));
        let step = if self.rng.u32(..8) == 0 { -8 } else { [0, 8, 64, 8, 32][argument] };
        let steps = self.loops.iter().map(|&id| (id, step)).collect_vec();
        let (index, extent) = match self.values.last() {
            Some(index) if self.rng.u32(..8) == 0 => (index.clone(), 32),
            _ => (constant(0), op.access_bytes().unwrap()),
        };
        let address = vec![uniform(argument, &steps, 8 * self.rng.u32(..8)), index];
        draft.issue(op, [address, self.operands(op.operands() - 2)].concat(), extent)
    }

    fn body(&mut self, draft: &mut Draft, depth: usize) {
        let most = [3, 12, 40][self.rng.usize(..3)];
        for _ in 0..self.rng.usize(..=most) {
            let results = match self.rng.usize(..40) {
                0..=7 => self.access(draft, false),
                8..=12 => self.access(draft, true),
                13 => draft.issue(Op::Trap, vec![self.operand(), constant(self.rng.u32(1..9))], 0),
                14 if depth < 3 => self.repeat(draft, depth),
                kind => {
                    let op = self.op(|op| op.is_pure() && (kind < 32) == (op.kind() == Op::Add.kind()));
                    draft.issue(op, self.operands(op.operands()), 0)
                }
            };
            self.values.extend(results);
        }
    }

    fn repeat(&mut self, draft: &mut Draft, depth: usize) -> Vec<Operand> {
        let count = [0, 1, 2, 4, 9][self.rng.usize(..5)];
        let outside = (self.values.len(), self.loops.len());
        let results = draft.repeat(&self.operands(count), |draft, id, carried| {
            let counted = match self.rng.u32(..6) {
                0 => None,
                2.. if depth == 0 => Some(Trips::Records),
                _ => Some(Trips::Fixed(self.rng.u32(1..if depth < 2 { 12 } else { 4 }))),
            };
            self.loops.extend(counted.map(|_| id));
            self.values.extend_from_slice(carried);
            self.body(draft, depth + 1);
            let trips = counted.unwrap_or_else(|| match draft.load(uniform(3, &[], 0)) {
                Operand::Value(condition) => Trips::While(condition),
                Operand::Uniform(_) => unreachable!(),
            });
            let next = |_| {
                if self.rng.u32(..3) == 0 { carried[self.rng.usize(..count)].clone() } else { self.operand() }
            };
            (trips, (0..count).map(next).collect())
        });
        self.values.truncate(outside.0);
        self.loops.truncate(outside.1);
        results
    }
}

fn random_kernel(machine: &Machine, rng: Rng) -> Kernel {
    let mut generator = Generator { machine, rng, values: Vec::new(), loops: Vec::new() };
    Draft::kernel(ARGUMENTS, |draft| {
        generator.body(draft, 2);
        let results = generator.repeat(draft, 0);
        for (word, result) in (0..).zip(&results).filter(|_| generator.rng.u32(..4) > 0) {
            draft.store(uniform(4, &[], 1024 + 4 * word), result);
        }
        generator.values.extend(results);
        generator.body(draft, 2);
    })
}

/// Some of the machines described are refused for their buses; then another is drawn.
fn random_machine(rng: &mut Rng, with_pad: bool) -> Machine {
    loop {
        let mut text = format!(
            "base = 'imagine'\nmicrocode_words = 8192\nscalars = 64\nbus_bits = {}\n",
            32 << rng.u32(..2)
        );
        if rng.u32(..8) == 0 {
            text += &format!("central_registers = {}\n", 8 << rng.u32(..4));
        }
        let (alus, multipliers) = (rng.usize(1..=3), rng.usize(1..=2));
        text += &format!(
            "[units]\nalu.count = {alus}\nmul.count = {multipliers}\nmul.ops = ['mov', 'mul', 'mac', 'dot4a']\n"
        );
        text += if with_pad { "" } else { "pad.count = 0\n" };
        for (unit, least) in [("alu", 3), ("mul", 5), ("srf", 6), ("pad", 4)] {
            let (latency, registers) =
                (least + rng.u32(..3).pow(2), 4 << rng.u32(if with_pad { 0..3 } else { 2..4 }));
            text += &format!("{unit}.latency = {latency}\n{unit}.registers = {registers}\n");
        }
        let optional: [(_, &[_]); 5] = [
            ("alu", &["a", "b", "c"]),
            ("mul", &["a", "b", "acc", "d"]),
            ("srf", &["index", "lo"]),
            ("pad", &["data"]),
            ("flag", &["a"]),
        ];
        for (unit, inputs) in optional {
            text +=
                &format!("{unit}.immediates = {:?}\n", inputs.iter().filter(|_| rng.bool()).collect_vec());
        }
        text += &format!("alu.scalars = ['{}']\n", if rng.bool() { "a" } else { "b" });
        let numbered =
            |family: &'static str, count| (0..count).map(move |number| format!("{family}{number}"));
        let units = numbered("alu", alus).chain(numbered("mul", multipliers)).collect_vec();
        let others = ["srf", "pad"].into_iter().take(1 + usize::from(with_pad)).map(String::from);
        let results = units.iter().cloned().chain(others).collect_vec();
        let inputs = units.iter().flat_map(|unit| ["a", "b", "c"].map(|input| format!("{unit}.{input}")));
        let files = inputs.chain(["srf.lo".into(), "mul.acc".into()]).collect_vec();
        text += "[buses]\n";
        for bus in 0..rng.usize(..6) {
            let mut some = |names: &[String]| names.iter().filter(|_| rng.bool()).cloned().collect_vec();
            text += &format!("bus{bus} = {{ from = {:?}, to = {:?} }}\n", some(&results), some(&files));
        }
        if let Ok(machine) = Machine::parse("random.toml", &text) {
            return Machine { name: text, ..machine };
        }
    }
}

/// Prints each, so that a failure names its seed.
fn seeds(count: u64) -> impl Iterator<Item = u64> {
    (0..count).inspect(|seed| println!("seed {seed}"))
}

#[test]
fn any_graph_fits_the_presets() {
    let machines = PRESETS.map(|(name, _)| Machine { microcode_words: 8192, scalars: 64, ..preset(name) });
    for seed in seeds(60) {
        let machine = &machines[seed as usize % machines.len()];
        checked(&random_kernel(machine, Rng::with_seed(seed)), machine)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn any_graph_fits_a_machine_with_a_scratchpad() {
    // With the last, a full file holds a value whose home is yet to be overwritten.
    for seed in seeds(60).chain([5053]) {
        let mut rng = Rng::with_seed(seed);
        let machine = random_machine(&mut rng, true);
        checked(&random_kernel(&machine, rng), &machine)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", machine.name));
    }
}

#[test]
fn most_graphs_fit_a_machine_without_one() {
    let mut refused = 0;
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let machine = random_machine(&mut rng, false);
        match checked(&random_kernel(&machine, rng), &machine) {
            Ok(_) => {}
            Err(ScheduleError::Registers { .. }) => refused += 1,
            Err(error) => panic!("seed {seed}: {error}"),
        }
    }
    assert!(refused <= 4, "{refused} were refused");
}

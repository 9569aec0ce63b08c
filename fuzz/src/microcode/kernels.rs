//! Random microcode that never reads what was not written.

use fastrand::Rng;
use flow_machine::microcode::{
    Control, Instruction, Issue, MAX_STAGES, Operand, Scalar, ScalarOp, Stage, Write,
};
use flow_machine::{FileId, Immediate, Input, Machine, Op, ResultId, UnitId, UnitKind};

use super::words::{beyond, corner_float, corner_word, one_in, pick};

/// The bytes at the start of a bank that differ from lane to lane.
pub const OWN_BYTES: u32 = 1024;

/// What a kernel and its data are mostly about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Integers,
    Floats,
}

impl Flavour {
    pub fn word(self) -> fn(&mut Rng) -> u32 {
        if self == Flavour::Floats { corner_float } else { corner_word }
    }
}

struct Builder<'a> {
    machine: &'a Machine,
    rng: &'a mut Rng,
    flavour: Flavour,
    code: Vec<Instruction>,
    written: Vec<(FileId, u16)>,
    written_pad_words: Vec<u32>,
    written_scalars: Vec<Scalar>,
    /// Counts a loop's turns, or holds a return address. No other operation writes it.
    kept: Scalar,
    /// In code that may be skipped or disabled, which makes nothing safe to read.
    staged: bool,
    /// Where the present run of straight code starts.
    first: usize,
}

/// Straight code, a pipelined loop, parts that jumps may skip, and a subroutine. It may trap with the code `site`.
pub fn random(
    machine: &Machine,
    rng: &mut Rng,
    flavour: Flavour,
    arguments: u32,
    site: u32,
) -> Vec<Instruction> {
    let mut kernel = Builder {
        machine,
        kept: Scalar(rng.u32(1..machine.scalars) as u8),
        rng,
        flavour,
        code: Vec::new(),
        written: Vec::new(),
        written_pad_words: Vec::new(),
        written_scalars: (0..=arguments as u8).map(Scalar).collect(),
        staged: false,
        first: 0,
    };
    kernel.block(90);
    kernel.staged = true;
    kernel.pipelined_loop();
    kernel.skips();
    kernel.subroutine();
    kernel.ending(site);
    kernel.code
}

impl Builder<'_> {
    /// How often it turns has nothing to do with its iterations, which may be none, or more than it gets through.
    fn pipelined_loop(&mut self) {
        let (counter, few) = (self.kept, self.rng.u32(..40));
        let iterations = [few, few, few % 3, beyond(self.rng, few % 4, 32)];
        let (iterations, turns) = (pick(self.rng, &iterations), self.rng.u32(1..24));
        self.control(Control::Next).scalar =
            Some(ScalarOp { to: counter, from: Scalar::ZERO, literal: iterations });
        let advance = self.rng.bool();
        let start = self.control(Control::Start(counter));
        (start.advance, start.scalar) =
            (advance, Some(ScalarOp { to: counter, from: Scalar::ZERO, literal: turns }));
        let top = self.block(40);
        self.code[top + 39].advance = true;
        self.code[top + 20].scalar = Some(ScalarOp { to: counter, from: counter, literal: !0 });
        self.code[top + 37].control = Control::IfPositive(counter, -37);
    }

    fn skips(&mut self) {
        for _ in 0..3 {
            let flag = self.flag_unit();
            let test = self.issue(flag, Op::Test, &[]);
            let (to, literal) = (self.kept, corner_word(self.rng));
            let before = self.control(Control::Next);
            before.issues[flag] = Some(Issue { stage: None, ..test });
            before.scalar = Some(ScalarOp { to, from: Scalar::ZERO, literal });
            let jump = self.machine.units[flag].latency as usize - 1 + self.rng.usize(..3);
            let skipped = self.block(jump + 7);
            self.code[skipped + jump].control =
                pick(self.rng, &[Control::IfAny(7), Control::IfPositive(to, 7)]);
        }
    }

    fn subroutine(&mut self) {
        self.control(Control::Call(6)).scalar =
            Some(ScalarOp { to: self.kept, from: Scalar::ZERO, literal: 77 });
        for control in [Control::Next, Control::Next, Control::Jump(19), Control::Next, Control::Next] {
            self.control(control);
        }
        let start = self.block(16);
        self.code[start + 13].control = Control::Return(self.kept);
    }

    fn ending(&mut self, site: u32) {
        self.staged = false;
        let (last, flag) = (self.block(20), self.flag_unit());
        self.staged = true;
        for _ in 0..pick(self.rng, &[0, 0, 1, 2]) {
            let mut trap = self.issue(flag, Op::Trap, &[]);
            trap.operands[1] = Operand::literal(site);
            self.code[last + self.rng.usize(10..20)].issues[flag] = Some(trap);
        }
        self.code[last + 19].control = Control::Halt;
    }

    fn flag_unit(&self) -> UnitId {
        self.machine.unit_of(UnitKind::Flag).expect("every machine has one")
    }

    fn control(&mut self, control: Control) -> &mut Instruction {
        self.code.push_mut(Instruction { control, ..Instruction::nop(self.machine) })
    }

    /// Gives where it starts.
    fn block(&mut self, length: usize) -> usize {
        self.first = self.code.len();
        for _ in 0..length {
            let mut instruction = Instruction::nop(self.machine);
            let writes = self.writes(&mut instruction);
            for (id, unit) in self.machine.units.iter_enumerated() {
                let op = self.op(&unit.ops);
                if self.rng.u8(..8) > 0
                    && op != Op::Trap
                    && (op != Op::PadLd || !self.written_pad_words.is_empty())
                {
                    instruction.issues[id] = Some(self.issue(id, op, &writes));
                }
            }
            self.written.extend(writes.into_iter().filter(|_| !self.staged));
            (instruction.scalar, instruction.advance) = (self.scalar_op(), one_in(self.rng, 16));
            self.code.push(instruction);
        }
        self.first
    }

    /// Floats need loads and moves to feed them.
    fn op(&mut self, ops: &[Op]) -> Op {
        let is_apt = |op: &&Op| op.is_float() || matches!(op, Op::Mov | Op::Ld | Op::Ld64);
        let apt: Vec<_> = ops.iter().filter(is_apt).copied().collect();
        let is_led = self.flavour == Flavour::Floats && !apt.is_empty() && !one_in(self.rng, 8);
        pick(self.rng, if is_led { &apt } else { ops })
    }

    fn scalar_op(&mut self) -> Option<ScalarOp> {
        let (from, any) =
            (pick(self.rng, &self.written_scalars), Scalar(self.rng.u32(..self.machine.scalars) as u8));
        let to = if self.staged { pick(self.rng, &self.written_scalars) } else { any };
        if to == Scalar::ZERO || to == self.kept || !one_in(self.rng, 3) {
            return None;
        }
        self.written_scalars.push(to);
        Some(ScalarOp { to, from, literal: corner_word(self.rng) })
    }

    fn stage(&mut self) -> Stage {
        let stages = pick(self.rng, &[4, MAX_STAGES as u8]);
        (self.staged && self.rng.bool()).then(|| self.rng.u8(..stages))
    }

    fn is_offered(&self, result: ResultId) -> bool {
        let result = &self.machine.results[result];
        let issued = (self.code.len() + 1).checked_sub(self.machine.units[result.unit].latency as usize);
        let issue = issued
            .filter(|&issued| issued >= self.first)
            .and_then(|issued| self.code[issued].issues[result.unit].as_ref());
        issue.is_some_and(|issue| result.index < issue.op.results())
    }

    fn writes(&mut self, instruction: &mut Instruction) -> Vec<(FileId, u16)> {
        let machine = self.machine;
        let carried: Vec<_> = machine
            .buses
            .iter()
            .map(|bus| (bus.drivers[self.rng.usize(..bus.drivers.len())], self.stage()))
            .collect();
        let mut writes = Vec::new();
        for (id, port) in machine.ports.iter_enumerated() {
            let bus = port.buses[self.rng.usize(..port.buses.len())];
            let ((result, stage), register) =
                (carried[bus.index()], self.rng.u16(..machine.files[port.file].registers as u16));
            if self.is_offered(result) && !writes.contains(&(port.file, register)) {
                instruction.writes[id] = Some(Write { result, bus, register, stage });
                writes.push((port.file, register));
            }
        }
        writes
    }

    fn issue(&mut self, unit: UnitId, op: Op, writes: &[(FileId, u16)]) -> Issue {
        let inputs = &self.machine.units[unit].inputs[..op.operands()];
        let mut operands: Vec<_> = inputs.iter().map(|input| self.operand(input, writes)).collect();
        match op.kind() {
            UnitKind::Srf if !op.has_effect() && self.rng.bool() => {
                operands.copy_from_slice(&[Operand::literal(self.rng.u32(..OWN_BYTES)), Operand::ZERO]);
            }
            UnitKind::Scratchpad if op == Op::PadLd => {
                let word = self.written_pad_words[self.rng.usize(..self.written_pad_words.len())];
                operands.copy_from_slice(&[Operand::literal(word), Operand::ZERO]);
            }
            UnitKind::Scratchpad if !self.staged && self.rng.bool() => {
                let word = *self.written_pad_words.push_mut(self.rng.u32(..self.machine.scratchpad_words));
                operands[..2].copy_from_slice(&[Operand::literal(word), Operand::ZERO]);
            }
            _ => {}
        }
        Issue { op, operands, stage: self.stage().filter(|_| op.has_effect()) }
    }

    fn operand(&mut self, input: &Input, writes: &[(FileId, u16)]) -> Operand {
        let settled = self
            .written
            .iter()
            .filter(|register| Some(register.0) == input.file && !writes.contains(register));
        let settled: Vec<_> = settled.collect();
        match input.immediate {
            _ if !settled.is_empty() && self.rng.u8(..4) > 0 => {
                Operand::Register(settled[self.rng.usize(..settled.len())].1)
            }
            Immediate::None => Operand::ZERO,
            Immediate::Scalar if self.rng.bool() => Operand::Immediate {
                scalar: pick(self.rng, &self.written_scalars),
                literal: corner_word(self.rng),
            },
            Immediate::Literal | Immediate::Scalar => Operand::literal(self.flavour.word()(self.rng)),
        }
    }
}

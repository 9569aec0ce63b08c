//! Random microcode that never reads what was not written.

use fastrand::Rng;
use flow_machine::microcode::{Control, Instruction, Issue, Operand, Scalar, ScalarOp, Stage, Write};
use flow_machine::{FileId, Immediate, Input, Machine, Op, ResultId, UnitId, UnitKind};

/// Kernels touch only the first two windows of a bank.
pub const WINDOW_BYTES: u32 = 1024;
/// A count of iterations, an address within the first window, and two random words.
pub const ARGUMENTS: u32 = 4;
pub const SITE: u32 = 0x1234;
const COUNTER: Scalar = Scalar(5);
const LINK: Scalar = Scalar(6);

pub fn corner_word(rng: &mut Rng) -> u32 {
    let corner = |rng: &mut Rng| [0, 1, 0x7f, 0x80, 0xff, rng.u8(..)][rng.usize(..6)];
    match rng.u8(..4) {
        0 => rng.u32(..),
        1 => rng.i32(-2..34) as u32,
        _ => u32::from_le_bytes([0; 4].map(|_| corner(rng))),
    }
}

struct Builder<'a> {
    machine: &'a Machine,
    rng: &'a mut Rng,
    code: Vec<Instruction>,
    written: Vec<(FileId, u16)>,
    written_pad_words: Vec<u32>,
    /// In a loop, whose writes may be disabled and so make nothing safe to read.
    staged: bool,
    /// Where the present run of straight code starts.
    first: usize,
}

/// Straight code, a pipelined loop, a part that a test may skip, and a subroutine.
pub fn random(machine: &Machine, rng: &mut Rng) -> Vec<Instruction> {
    let mut kernel = Builder {
        machine,
        rng,
        code: Vec::new(),
        written: Vec::new(),
        written_pad_words: Vec::new(),
        staged: false,
        first: 0,
    };
    kernel.block(100);
    kernel.control(Control::Start(Scalar(1))).scalar =
        Some(ScalarOp { to: COUNTER, from: Scalar(1), literal: 2 });

    kernel.staged = true;
    let top = kernel.block(40);
    kernel.code[top + 7].advance = true;
    kernel.code[top + 20].scalar = Some(ScalarOp { to: COUNTER, from: COUNTER, literal: !0 });
    kernel.code[top + 37].control = Control::IfPositive(COUNTER, -37);
    kernel.code[top + 39].advance = true;

    let flag = machine.unit_of(UnitKind::Flag).unwrap();
    let test = kernel.issue(flag, Op::Test, &[]);
    kernel.control(Control::Next).issues[flag] = Some(Issue { stage: None, ..test });
    let skipped = kernel.block(20);
    kernel.code[skipped + 3].control = Control::IfAny(17);

    kernel.control(Control::Call(6)).scalar = Some(ScalarOp { to: LINK, from: Scalar::ZERO, literal: 77 });
    for control in [Control::Next, Control::Next, Control::Jump(23), Control::Next, Control::Next] {
        kernel.control(control);
    }
    let subroutine = kernel.block(20);
    kernel.code[subroutine + 17].control = Control::Return(LINK);

    kernel.staged = false;
    let last = kernel.block(20);
    if kernel.rng.u8(..4) == 0 {
        let at = last + kernel.rng.usize(10..20);
        kernel.code[at].issues[flag] = Some(kernel.issue(flag, Op::Trap, &[]));
    }
    kernel.code[last + 19].control = Control::Halt;
    kernel.code
}

impl Builder<'_> {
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
                let op = unit.ops[self.rng.usize(..unit.ops.len())];
                if self.rng.u8(..8) > 0
                    && op != Op::Trap
                    && (op != Op::PadLd || !self.written_pad_words.is_empty())
                {
                    instruction.issues[id] = Some(self.issue(id, op, &writes));
                }
            }
            self.written.extend(writes.into_iter().filter(|_| !self.staged));
            self.code.push(instruction);
        }
        self.first
    }

    fn stage(&mut self) -> Stage {
        (self.staged && self.rng.bool()).then(|| self.rng.u8(..4))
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
            // Only a store may go anywhere.
            UnitKind::Srf if op.has_effect() => {}
            UnitKind::Srf => {
                let base = Operand::Immediate {
                    scalar: Scalar(2 * self.rng.u8(..2)),
                    literal: self.rng.u32(..WINDOW_BYTES - 8),
                };
                operands[..2].copy_from_slice(&[base, Operand::ZERO]);
            }
            UnitKind::Scratchpad if op == Op::PadLd => {
                let word = self.written_pad_words[self.rng.usize(..self.written_pad_words.len())];
                operands.copy_from_slice(&[Operand::literal(word), Operand::ZERO]);
            }
            UnitKind::Scratchpad if !self.staged && self.rng.bool() => {
                let word = *self.written_pad_words.push_mut(self.rng.u32(..self.machine.scratchpad_words));
                operands[..2].copy_from_slice(&[Operand::literal(word), Operand::ZERO]);
            }
            UnitKind::Flag if op == Op::Trap => operands[1] = Operand::literal(SITE),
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
            Immediate::Literal => Operand::literal(corner_word(self.rng)),
            Immediate::Scalar => Operand::Immediate {
                scalar: Scalar(self.rng.u8(..=ARGUMENTS as u8)),
                literal: corner_word(self.rng),
            },
        }
    }
}

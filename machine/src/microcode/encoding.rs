//! Instructions to bits and back. Each instruction has exactly one encoding, and other bits are refused.

use oxc_index::IndexVec;

use super::*;
use crate::{Input, Unit};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct EncodingError(pub(crate) String);

type Result<T> = std::result::Result<T, EncodingError>;

fn require(condition: bool, cause: impl FnOnce() -> String) -> Result<()> {
    if condition { Ok(()) } else { Err(EncodingError(cause())) }
}

struct Bits(Vec<u8>);

impl Bits {
    fn put(&mut self, field: Field, value: impl Into<u32>, what: &str) -> Result<()> {
        let value = value.into();
        require(value <= field.mask(), || format!("{what} is {value}, but can be {} at most", field.mask()))?;
        field.set(&mut self.0, value);
        Ok(())
    }

    fn put_stage(&mut self, field: Field, stage: Stage) -> Result<()> {
        require(stage.is_none_or(|stage| usize::from(stage) < MAX_STAGES), || {
            format!("stages are below {MAX_STAGES}")
        })?;
        self.put(field, stage.map_or(0, |stage| stage + 1), "the stage")
    }

    /// Writes the place of `item` in `list`, plus `first`.
    fn put_choice<T: PartialEq>(&mut self, field: Field, list: &[T], item: T, first: u32) -> bool {
        let place = list.iter().position(|listed| *listed == item);
        place.inspect(|&place| field.set(&mut self.0, place as u32 + first)).is_some()
    }
}

impl Layout {
    pub fn encode(&self, machine: &Machine, instruction: &Instruction) -> Result<Vec<u8>> {
        let mut bits = Bits(vec![0; self.bytes()]);
        require(fits(instruction, machine), || "it is an instruction of another machine".into())?;
        self.encode_sequencer(instruction, &mut bits)?;
        for (id, issue) in instruction.issues.iter_enumerated() {
            if let Some(issue) = issue {
                encode_issue(&machine.units[id], &self.units[id], issue, &mut bits)?;
            }
        }
        let mut carried: IndexVec<BusId, _> = machine.buses.iter().map(|_| None).collect();
        for (id, write) in instruction.writes.iter_enumerated() {
            let Some(write) = write else { continue };
            let (port, bus) = (&machine.ports[id], &machine.buses[write.bus]);
            let value = (write.result, write.stage);
            require(*carried[write.bus].get_or_insert(value) == value, || {
                format!("bus {} carries two values at once", bus.name)
            })?;
            require(bits.put_choice(self.buses[write.bus].driver, &bus.drivers, write.result, 0), || {
                format!("{} does not drive bus {}", machine.results[write.result].name, bus.name)
            })?;
            require(bits.put_choice(self.ports[id].bus, &port.buses, write.bus, 0), || {
                format!("bus {} does not reach {}", bus.name, port.name)
            })?;
            bits.put_stage(self.buses[write.bus].stage, write.stage)?;
            bits.put(self.ports[id].enable, true, "the enable")?;
            bits.put(self.ports[id].register, write.register, "the register written")?;
        }
        Ok(bits.0)
    }

    fn encode_sequencer(&self, instruction: &Instruction, bits: &mut Bits) -> Result<()> {
        let (code, scalar, jump) = match instruction.control {
            Control::Next => (0u32, Scalar::ZERO, 0),
            Control::Jump(jump) => (1, Scalar::ZERO, jump),
            Control::IfPositive(scalar, jump) => (2, scalar, jump),
            Control::IfAny(jump) => (3, Scalar::ZERO, jump),
            Control::Start(scalar) => (4, scalar, 0),
            Control::Call(jump) => (5, Scalar::ZERO, jump),
            Control::Return(scalar) => (6, scalar, 0),
            Control::Halt => (7, Scalar::ZERO, 0),
        };
        require(jump.unsigned_abs() <= self.jump.mask() / 2, || {
            format!("a jump of {jump} leaves the store")
        })?;
        bits.put(self.control, code, "the control")?;
        bits.put(self.control_scalar, scalar.0, "the scalar")?;
        self.jump.set(&mut bits.0, jump as u32);
        bits.put(self.advance, instruction.advance, "advance")?;
        if let Some(op) = instruction.scalar {
            require(op.to != Scalar::ZERO, || "scalar 0 cannot be written".into())?;
            bits.put(self.scalar_to, op.to.0, "the scalar")?;
            bits.put(self.scalar_from, op.from.0, "the scalar")?;
            bits.put(self.scalar_literal, op.literal, "the literal")?;
        }
        Ok(())
    }

    pub fn decode(&self, machine: &Machine, bytes: &[u8]) -> Result<Instruction> {
        require(bytes.len() == self.bytes(), || {
            format!("an instruction has {} bytes, not {}", self.bytes(), bytes.len())
        })?;
        let scalar = |field: Field| Scalar(field.get(bytes) as u8);
        let stage = |field: Field| (field.get(bytes) as u8).checked_sub(1);
        let unused = 32 - self.jump.bits;
        let jump = (self.jump.get(bytes) << unused) as i32 >> unused;
        let mut instruction = Instruction::nop(machine);
        instruction.control = match self.control.get(bytes) {
            0 => Control::Next,
            1 => Control::Jump(jump),
            2 => Control::IfPositive(scalar(self.control_scalar), jump),
            3 => Control::IfAny(jump),
            4 => Control::Start(scalar(self.control_scalar)),
            5 => Control::Call(jump),
            6 => Control::Return(scalar(self.control_scalar)),
            _ => Control::Halt,
        };
        instruction.advance = self.advance.get(bytes) == 1;
        instruction.scalar = (scalar(self.scalar_to) != Scalar::ZERO).then(|| ScalarOp {
            to: scalar(self.scalar_to),
            from: scalar(self.scalar_from),
            literal: self.scalar_literal.get(bytes),
        });
        for (id, fields) in self.units.iter_enumerated() {
            let op = fields
                .op
                .get(bytes)
                .checked_sub(1)
                .and_then(|place| machine.units[id].ops.get(place as usize));
            instruction.issues[id] = op.map(|&op| {
                let operands =
                    fields.inputs[..op.operands()].iter().map(|input| match input.from_file.get(bytes) {
                        1 => Operand::Register(input.register.get(bytes) as u16),
                        _ => Operand::Immediate {
                            scalar: scalar(input.scalar),
                            literal: input.literal.get(bytes),
                        },
                    });
                Issue { op, operands: operands.collect(), stage: stage(fields.stage) }
            });
        }
        for (id, fields) in self.ports.iter_enumerated().filter(|(_, fields)| fields.enable.get(bytes) == 1) {
            instruction.writes[id] =
                machine.ports[id].buses.get(fields.bus.get(bytes) as usize).and_then(|&bus| {
                    let result =
                        *machine.buses[bus].drivers.get(self.buses[bus].driver.get(bytes) as usize)?;
                    let register = fields.register.get(bytes) as u16;
                    Some(Write { result, bus, register, stage: stage(self.buses[bus].stage) })
                });
        }
        require(self.encode(machine, &instruction)? == bytes, || {
            "bits are set that no instruction has".into()
        })?;
        Ok(instruction)
    }
}

fn fits(instruction: &Instruction, machine: &Machine) -> bool {
    let exists = |write: &Write| write.bus < machine.buses.len() && write.result < machine.results.len();
    instruction.issues.len() == machine.units.len()
        && instruction.writes.len() == machine.ports.len()
        && instruction.writes.iter().flatten().all(exists)
}

fn encode_issue(unit: &Unit, fields: &UnitFields, issue: &Issue, bits: &mut Bits) -> Result<()> {
    let op = issue.op;
    require(bits.put_choice(fields.op, &unit.ops, op, 1), || format!("{} has no `{op}`", unit.name))?;
    require(issue.operands.len() == op.operands(), || format!("`{op}` takes {} operands", op.operands()))?;
    require(issue.stage.is_none() || op.has_effect(), || format!("`{op}` has no effect, so takes no stage"))?;
    bits.put_stage(fields.stage, issue.stage)?;
    for ((&operand, input), fields) in issue.operands.iter().zip(&unit.inputs).zip(&fields.inputs) {
        encode_operand(input, fields, operand, bits)
            .map_err(|cause| EncodingError(format!("{}.{}: {cause}", unit.name, input.name)))?;
    }
    Ok(())
}

fn encode_operand(input: &Input, fields: &InputFields, operand: Operand, bits: &mut Bits) -> Result<()> {
    match operand {
        Operand::Register(register) => {
            require(input.file.is_some(), || "it has no register file".into())?;
            bits.put(fields.from_file, true, "the source")?;
            bits.put(fields.register, register, "the register")
        }
        Operand::Immediate { scalar, literal } => {
            require(literal == 0 || fields.literal.bits > 0, || "it takes no immediate but zero".into())?;
            require(scalar == Scalar::ZERO || fields.scalar.bits > 0, || "it takes no scalar".into())?;
            fields.literal.set(&mut bits.0, literal);
            bits.put(fields.scalar, scalar.0, "the scalar")
        }
    }
}

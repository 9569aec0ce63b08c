//! The sequencer: where control goes, what the scalars hold, and which stages have an iteration.

use flow_ir::Argument;
use flow_machine::microcode::{Control, DELAY_SLOTS, Instruction, Scalar, Stage};

use crate::Fault;
use crate::terms::Sum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Unset,
    Sum(Sum),
    ReturnAddress(usize),
}

#[derive(Clone, Copy)]
pub struct Pipeline {
    /// The cycle of the `start`, and its count.
    pub began: u64,
    pub trips: i64,
    /// The iteration that is in stage 0, if there is such an iteration.
    pub newest: i64,
}

pub struct Sequencer<'a> {
    code: &'a [Instruction],
    pub records: u32,
    pub cycle: u64,
    pub at: usize,
    pub scalars: Vec<Held>,
    pub pipeline: Option<Pipeline>,
    /// The routine that ran, behind the code, between the last cycle and this one.
    pub called: Option<usize>,
    /// A taken jump: the delay slots that it has left, and its target.
    jump: Option<(usize, i64)>,
}

impl<'a> Sequencer<'a> {
    pub fn new(code: &'a [Instruction], arguments: usize, records: u32) -> Self {
        let given = (0..arguments).map(|number| Sum { argument: Some(Argument::new(number)), offset: 0 });
        let scalars = [Sum::constant(0)].into_iter().chain(given).map(Held::Sum).collect();
        Sequencer { code, records, cycle: 0, at: 0, scalars, pipeline: None, called: None, jump: None }
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { run: Some((self.records, self.cycle)), ..Fault::at(self.at, cause) }
    }

    pub fn instruction(&self) -> Result<&'a Instruction, Fault> {
        self.code.get(self.at).ok_or_else(|| self.fault("control runs past the end of the code"))
    }

    pub fn held(&self, scalar: Scalar) -> Held {
        self.scalars.get(usize::from(scalar.0)).copied().unwrap_or(Held::Unset)
    }

    /// Whether a write or effect of this stage acts now.
    pub fn enables(&self, stage: Stage) -> Result<bool, Fault> {
        let Some(stage) = stage else { return Ok(true) };
        let pipeline = self.pipeline.ok_or_else(|| self.fault("a stage is named before any `start`"))?;
        Ok((0..pipeline.trips).contains(&(pipeline.newest - i64::from(stage))))
    }

    /// Ends the cycle, and says whether the kernel goes on. `any` is what an `if_any` finds.
    pub fn step(&mut self, any: bool) -> Result<bool, Fault> {
        let instruction = self.instruction()?;
        if self.jump.is_some() && !matches!(instruction.control, Control::Next | Control::Start(_)) {
            return Err(self.fault("a delay slot of a taken jump holds another jump, or `halt`"));
        }
        let target = self.target(instruction.control, any)?;
        if let Control::Start(count) = instruction.control {
            self.pipeline =
                Some(Pipeline { began: self.cycle, trips: self.number(count)?.into(), newest: 0 });
        } else if let Some(pipeline) = &mut self.pipeline {
            pipeline.newest += i64::from(instruction.advance);
        }
        self.write_scalar(instruction)?;
        if instruction.control == Control::Halt {
            return Ok(false);
        }
        self.called = self
            .jump
            .filter(|&(slots, _)| slots == 0)
            .and_then(|(_, to)| (to as usize).checked_sub(self.code.len()));
        (self.at, self.jump) = match self.jump.or(target.map(|target| (DELAY_SLOTS, target))) {
            None => (self.at + 1, None),
            Some(_) if self.called.is_some() => (self.at + 1, None),
            Some((0, target)) => (target as usize, None),
            Some((slots, target)) => (self.at + 1, Some((slots - 1, target))),
        };
        self.cycle += 1;
        Ok(true)
    }

    fn target(&self, control: Control, any: bool) -> Result<Option<i64>, Fault> {
        let relative = |offset: i32| self.at as i64 + i64::from(offset);
        let (target, taken) = match control {
            Control::Next | Control::Start(_) | Control::Halt => return Ok(None),
            Control::Jump(offset) | Control::Call(offset) => (relative(offset), true),
            Control::IfPositive(scalar, offset) => (relative(offset), self.number(scalar)? > 0),
            Control::IfAny(offset) => (relative(offset), any),
            Control::Return(scalar) => match self.held(scalar) {
                Held::ReturnAddress(address) => (address as i64, true),
                _ => return Err(self.fault(format!("s{} holds no return address", scalar.0))),
            },
        };
        if target < 0 || target >= self.code.len() as i64 && !matches!(control, Control::Call(_)) {
            return Err(self.fault(format!("it jumps to {target}, outside the code")));
        }
        Ok(taken.then_some(target))
    }

    fn write_scalar(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let Some(op) = instruction.scalar else { return Ok(()) };
        let value = match (instruction.control, self.held(op.from)) {
            (Control::Call(_), _) => Held::ReturnAddress(self.at + 1 + DELAY_SLOTS),
            (_, Held::Sum(sum)) => Held::Sum(sum.plus(op.literal)),
            (_, Held::ReturnAddress(address)) if op.literal == 0 => Held::ReturnAddress(address),
            _ => return Err(self.fault(format!("s{} is read, but holds no number", op.from.0))),
        };
        let to = usize::from(op.to.0);
        self.scalars.resize(self.scalars.len().max(to + 1), Held::Unset);
        self.scalars[to] = value;
        Ok(())
    }

    /// A scalar that steers control, which only constants and the record count may do.
    fn number(&self, scalar: Scalar) -> Result<i32, Fault> {
        match self.held(scalar) {
            Held::Sum(Sum { argument: None, offset }) => Ok(offset as i32),
            Held::Sum(sum) if sum.argument == Some(Argument::RECORDS) => {
                Ok(sum.plus(self.records).offset as i32)
            }
            Held::Sum(sum) => Err(self.fault(format!("s{} steers control, but holds {sum}", scalar.0))),
            _ => Err(self.fault(format!("s{} steers control, but holds no number", scalar.0))),
        }
    }
}

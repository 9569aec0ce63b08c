//! The stream controller.

use flow_machine::Machine;
use flow_machine::controller::{self, BOOT_ADDRESS, Instruction, Opcode, RELAY_END, STACK_WORDS};
use flow_machine::probe::{Bit, Word};

use crate::banks::Banks;
use crate::scoreboard::{Slot, slot_list};
use crate::trace::Frame;
use crate::{Illegal, illegal};

const PC_MASK: u32 = 2 * BOOT_ADDRESS - 1;

/// What it sees of the rest of the processor in a cycle.
pub struct Surroundings {
    pub stop: bool,
    /// These two are as they were a cycle before.
    pub busy_slots: u16,
    pub full_queues: [bool; 3],
    /// The image's and the job's.
    pub addresses: [u32; 2],
}

/// What it asks of the rest in a cycle.
#[derive(Clone, Copy)]
pub enum Action {
    None,
    Send { queue: usize, word: u32, issue: bool },
    Halt(u32),
}

pub struct Controller {
    boot: Vec<Instruction>,
    pub pc: u32,
    stack: Vec<u32>,
    /// The cycles before the next execute cycle, the last of which decodes.
    pause: u32,
    blocked: Option<Instruction>,
    /// A `relay` under way.
    relay: Option<Instruction>,
    /// Whether it has sent the word that it found on the stack.
    relayed: bool,
}

impl Controller {
    pub fn new(machine: &Machine) -> Controller {
        Controller {
            boot: controller::boot_program(machine),
            pc: BOOT_ADDRESS,
            stack: Vec::new(),
            pause: 2,
            blocked: None,
            relay: None,
            relayed: false,
        }
    }

    #[inline]
    pub fn tick(
        &mut self,
        around: &Surroundings,
        banks: &mut Banks,
        frame: Option<Frame>,
    ) -> Result<Action, Illegal> {
        if self.pause > 0 {
            self.pause -= 1;
            self.pc += u32::from(self.pause == 0 && self.relay.is_none());
            return Ok(Action::None);
        }
        if around.stop || self.blocked.is_some_and(|instruction| self.must_wait(instruction, around)) {
            return Ok(Action::None);
        }
        let address = self.pc - 1;
        self.execute(around, banks, frame)
            .or_else(|Illegal(cause)| illegal(format_args!("the controller, at {address}, {cause}")))
    }

    #[inline]
    fn must_wait(&self, instruction: Instruction, around: &Surroundings) -> bool {
        let top = self.stack.last().copied().unwrap_or(0);
        let full = || around.full_queues[instruction.immediate as usize];
        match instruction.opcode {
            Opcode::Issue => full() || around.busy_slots & Slot::of(top).bit() != 0,
            Opcode::Send | Opcode::Relay => full(),
            Opcode::Wait => around.busy_slots & top as u16 != 0,
            _ => false,
        }
    }

    fn execute(
        &mut self,
        around: &Surroundings,
        banks: &mut Banks,
        frame: Option<Frame>,
    ) -> Result<Action, Illegal> {
        let instruction = match self.relay {
            None => self.fetch(banks)?,
            Some(_) if self.stack.last() == Some(&RELAY_END) && self.relayed => {
                self.relay = None;
                Opcode::Drop.bare()
            }
            Some(relay) => relay,
        };
        if instruction.opcode == Opcode::Relay && self.relay.replace(instruction).is_none() {
            self.relayed = false;
            return Ok(Action::None);
        }
        self.blocked = self.must_wait(instruction, around).then_some(instruction);
        if self.blocked.is_some() {
            return Ok(Action::None);
        }
        let (opcode, immediate) = (instruction.opcode, instruction.immediate as u32);
        self.pause = 2;
        match opcode {
            Opcode::Halt => return Ok(Action::Halt(self.pop()? & 0xffff)),
            Opcode::Push => self.push(immediate)?,
            Opcode::Extend => {
                let high = self.pop()?;
                self.push(high << 8 | immediate & 0xff)?;
            }
            Opcode::Host => self.push(around.addresses[immediate as usize])?,
            Opcode::Load | Opcode::Fetch => {
                let address = if opcode == Opcode::Fetch { self.pop()? } else { immediate };
                self.push(read(banks, address)?)?;
                self.pause += 1;
            }
            Opcode::Store => write(banks, immediate, self.pop()?, frame)?,
            Opcode::Put => {
                let (address, value) = (self.pop()?, self.pop()?);
                write(banks, address, value, frame)?;
                self.push(value)?;
            }
            Opcode::Dup => {
                let value = self.pop()?;
                self.push(value)?;
                self.push(value)?;
            }
            Opcode::Drop | Opcode::Wait => _ = self.pop()?,
            Opcode::Jump => self.pc = immediate & PC_MASK,
            Opcode::JumpZero if self.pop()? == 0 => self.pc = immediate & PC_MASK,
            Opcode::JumpZero => {}
            Opcode::Call => {
                self.push(self.pc)?;
                self.pc = immediate & PC_MASK;
            }
            Opcode::Return => self.pc = self.pop()? & PC_MASK,
            Opcode::Issue | Opcode::Send => {
                return Ok(Action::Send {
                    queue: immediate as usize,
                    word: self.pop()?,
                    issue: opcode == Opcode::Issue,
                });
            }
            Opcode::Relay => {
                let word = self.pop()?;
                self.push(read(banks, self.pc)?)?;
                (self.pc, self.pause, self.relayed) = (self.pc + 1, 1, true);
                return Ok(Action::Send { queue: immediate as usize, word, issue: false });
            }
            _ => {
                let (b, a) = (self.pop()?, self.pop()?);
                let (result, extra_cycles) = arithmetic(opcode, a, b);
                self.push(result)?;
                self.pause += extra_cycles;
            }
        }
        Ok(Action::None)
    }

    fn fetch(&self, banks: &Banks) -> Result<Instruction, Illegal> {
        let address = self.pc - 1;
        if let Some(&instruction) = self.boot.get(address.wrapping_sub(BOOT_ADDRESS) as usize) {
            return Ok(instruction);
        }
        let word = read(banks, address)?;
        Instruction::decode(word)
            .map_or_else(|| illegal(format_args!("meets {word:#010x}, which is no instruction")), Ok)
    }

    fn push(&mut self, value: u32) -> Result<(), Illegal> {
        if self.stack.len() == STACK_WORDS {
            return illegal(format_args!("overflows its stack of {STACK_WORDS} words"));
        }
        self.stack.push(value);
        Ok(())
    }

    fn pop(&mut self) -> Result<u32, Illegal> {
        self.stack.pop().map_or_else(|| illegal(format_args!("pops an empty stack")), Ok)
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked.is_some()
    }

    pub fn describe(&self, busy_slots: u16) -> String {
        let top = self.stack.last().copied().unwrap_or(0);
        let doing = match self.blocked {
            None => "is running".to_owned(),
            Some(Instruction { opcode: Opcode::Wait, .. }) => {
                format!("waits for {}", slot_list(top as u16 & busy_slots))
            }
            Some(Instruction { opcode: Opcode::Issue, .. }) if busy_slots & Slot::of(top).bit() != 0 => {
                format!("waits to reuse {}", slot_list(Slot::of(top).bit()))
            }
            Some(send) => format!(
                "waits for room in the {} queue",
                controller::Queue::ALL[send.immediate as usize].name()
            ),
        };
        match self.pc - u32::from(self.pause == 0) {
            BOOT_ADDRESS.. => format!("the controller, while it fetches the image, {doing}"),
            address => format!("the controller, at {address}, {doing}"),
        }
    }
}

/// The result, and the cycles that it takes beyond the usual three.
fn arithmetic(opcode: Opcode, a: u32, b: u32) -> (u32, u32) {
    let shift = 1 + b % 32;
    match opcode {
        Opcode::Add => (a.wrapping_add(b), 0),
        Opcode::Sub => (a.wrapping_sub(b), 0),
        Opcode::Mul => (a.wrapping_mul(b), 1),
        Opcode::Divu => (a.checked_div(b).unwrap_or(u32::MAX), 33),
        Opcode::Remu => (a.checked_rem(b).unwrap_or(a), 33),
        Opcode::And => (a & b, 0),
        Opcode::Or => (a | b, 0),
        Opcode::Xor => (a ^ b, 0),
        Opcode::Shl => (a.wrapping_shl(b), shift),
        Opcode::Shr => (a.wrapping_shr(b), shift),
        Opcode::Sra => ((a as i32).wrapping_shr(b) as u32, shift),
        Opcode::Eq => (u32::from(a == b), 0),
        Opcode::Lt => (u32::from((a as i32) < b as i32), 0),
        Opcode::Ltu => (u32::from(a < b), 0),
        _ => unreachable!("`{}` is not arithmetic", opcode.name()),
    }
}

fn read(banks: &Banks, address: u32) -> Result<u32, Illegal> {
    match banks.controller_written.get(address as usize) {
        Some(true) => Ok(banks.controller[address as usize]),
        Some(false) => illegal(format_args!("reads word {address}, which was never written")),
        None => illegal(format_args!("reads word {address}, outside its memory")),
    }
}

fn write(banks: &mut Banks, address: u32, value: u32, frame: Option<Frame>) -> Result<(), Illegal> {
    let Some(word) = banks.controller.get_mut(address as usize) else {
        return illegal(format_args!("writes word {address}, outside its memory"));
    };
    *word = value;
    banks.controller_written[address as usize] = true;
    if let Some(mut frame) = frame {
        frame.set_bit(Bit::ControllerWrite, true);
        frame.set(Word::ControllerAddress, address);
        frame.set(Word::ControllerData, value);
    }
    Ok(())
}

//! The host's registers, their AXI4-Lite port, and the life of a run.

use flow_machine::host::{ACKNOWLEDGE, BUSY, DONE, Register, START};
use flow_machine::image;
use flow_machine::probe::{Bit, Word};

use crate::trace::Frame;

/// What the host drives. It is always ready for an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Write(Register, u32),
    Read(Register),
}

/// What happened in the processor in a cycle of a run.
#[derive(Default)]
pub struct Events {
    /// The code of a halt or a fault.
    pub end: Option<u32>,
    pub kernel_busy: bool,
    pub transfers_busy: bool,
    pub beat_read: bool,
    pub beat_written: bool,
}

#[derive(Default)]
pub struct Registers {
    hash: u32,
    pub write_ready: bool,
    answer_valid: bool,
    pub read_data: Option<u32>,
    pub run: bool,
    pub stop: bool,
    done: bool,
    interrupt_enable: bool,
    /// The image's and the job's.
    pub addresses: [u32; 2],
    pub counters: Counters,
}

/// The hardware keeps the low 32 bits of each count.
#[derive(Default)]
pub struct Counters {
    pub fault: u32,
    pub cycles: u64,
    pub kernel_cycles: u64,
    pub beats_read: u64,
    pub beats_written: u64,
}

impl Registers {
    pub fn new(hash: u32) -> Registers {
        Registers { hash, ..Registers::default() }
    }

    pub fn interrupt(&self) -> bool {
        self.done && self.interrupt_enable
    }

    pub fn record(&self, frame: &mut Frame) {
        frame.set_bit(Bit::Interrupt, self.interrupt());
        frame.set_bit(Bit::HostAddressReady, self.write_ready);
        frame.set_bit(Bit::HostDataReady, self.write_ready);
        frame.set_bit(Bit::HostAnswerValid, self.answer_valid);
        frame.set_bit(Bit::HostReadReady, self.read_data.is_none());
        frame.set_bit(Bit::HostReadValid, self.read_data.is_some());
        frame.set(Word::HostReadData, self.read_data.unwrap_or(0));
        frame.set_bit(Bit::Run, self.run);
        frame.set_bit(Bit::Stop, self.stop);
    }

    /// `events` is there in every cycle of a run.
    #[inline]
    pub fn tick(&mut self, access: Option<Access>, events: Option<Events>) {
        if access.is_some() || self.answer_valid || self.read_data.is_some() {
            self.serve(access);
        }
        let Some(events) = events else { return };
        let counters = &mut self.counters;
        counters.cycles += 1;
        counters.kernel_cycles += u64::from(events.kernel_busy);
        counters.beats_read += u64::from(events.beat_read);
        counters.beats_written += u64::from(events.beat_written);
        if self.stop && !events.kernel_busy && !events.transfers_busy {
            (self.run, self.done) = (false, true);
        }
        if let Some(code) = events.end {
            self.stop = true;
            counters.fault = if counters.fault == 0 { code } else { counters.fault };
        }
    }

    fn serve(&mut self, access: Option<Access>) {
        self.read_data = match access {
            Some(Access::Read(register)) if self.read_data.is_none() => Some(self.read(register)),
            _ => None,
        };
        let accepts = self.write_ready;
        self.write_ready = matches!(access, Some(Access::Write(..))) && !accepts && !self.answer_valid;
        self.answer_valid = accepts;
        if let Some(Access::Write(register, value)) = access.filter(|_| accepts) {
            self.write(register, value);
        }
    }

    fn read(&self, register: Register) -> u32 {
        match register {
            Register::Identity => image::MAGIC,
            Register::Version => image::VERSION,
            Register::MachineHash => self.hash,
            Register::Control => 0,
            Register::Status => u32::from(self.run) * BUSY + u32::from(self.done) * DONE,
            Register::Fault => self.counters.fault,
            Register::ImageAddress => self.addresses[0],
            Register::JobAddress => self.addresses[1],
            Register::InterruptEnable => self.interrupt_enable.into(),
            Register::Cycles => self.counters.cycles as u32,
            Register::KernelCycles => self.counters.kernel_cycles as u32,
            Register::BeatsRead => self.counters.beats_read as u32,
            Register::BeatsWritten => self.counters.beats_written as u32,
        }
    }

    fn write(&mut self, register: Register, value: u32) {
        match register {
            Register::ImageAddress if !self.run => self.addresses[0] = value,
            Register::JobAddress if !self.run => self.addresses[1] = value,
            Register::InterruptEnable => self.interrupt_enable = value & 1 == 1,
            Register::Control if value & START != 0 && !self.run => {
                (self.run, self.stop, self.done) = (true, false, false);
                self.counters = Counters::default();
            }
            Register::Control if value & ACKNOWLEDGE != 0 => self.done = false,
            _ => {}
        }
    }
}

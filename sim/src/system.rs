//! Processor, memory and host, wired together and clocked.

use flow_machine::Machine;
use flow_machine::probe::{Bit, PinIn, Stimulus, Word};

use crate::environment::{Answers, Bus, Host, Memory, Request, Requests};
use crate::processor::Processor;
use crate::registers::{Access, Registers};
use crate::timeline::{Moment, Timeline};
use crate::trace::{Frame, Trace, put_bytes};
use crate::{Error, Illegal, Outcome, illegal};

/// The cycles between looks for a deadlock. It takes a few looks in a row to be sure of one.
const WATCH_CYCLES: u64 = 4096;
const LOOKS: u64 = 6;

/// A [`System`] of any bus width.
pub trait Simulate: Send {
    fn run(&mut self, cycles: u64) -> Result<Option<Outcome>, Error>;
    fn trace(&mut self, trace: &mut Trace) -> Result<Option<Outcome>, Error>;
    fn cycle(&self) -> u64;
    fn memory(&self) -> &Memory;
    fn running_kernel(&self) -> Option<u32>;
    fn waits(&self) -> String;
}

pub struct System<const B: usize> {
    now: u64,
    host: Host,
    bus: Bus<B>,
    registers: Registers,
    processor: Processor<B>,
    stuck_looks: u64,
    timeline: Timeline,
}

impl<const B: usize> System<B> {
    pub fn new(machine: &Machine, memory: Memory, addresses: [u32; 2]) -> Self {
        System {
            now: 0,
            host: Host::new(addresses),
            bus: Bus::new(memory),
            registers: Registers::new(machine.hash()),
            processor: Processor::new(machine),
            stuck_looks: 0,
            timeline: Timeline::new(),
        }
    }

    #[inline(always)]
    fn simulate(&mut self, cycles: u64, mut trace: Option<&mut Trace>) -> Result<Option<Outcome>, Error> {
        let horizon = self.now.saturating_add(cycles);
        while self.now < horizon && !self.host.is_done() {
            if let Err(Illegal(cause)) = self.tick(horizon, trace.as_deref_mut()) {
                return Err(Error::Illegal { cycle: self.now, cause: cause.into() });
            }
            self.now += 1;
            if self.now % WATCH_CYCLES < LOOKS {
                self.watch()?;
            }
            if self.timeline.is_due(self.now) {
                self.timeline.add(self.moment());
            }
        }
        Ok(self.host.is_done().then(|| self.outcome()))
    }

    #[inline(always)]
    fn tick(&mut self, horizon: u64, mut trace: Option<&mut Trace>) -> Result<(), Illegal> {
        let now = self.now;
        let (access, answers, requests) =
            (self.host.access(), self.bus.drive(now), self.processor.requests(now));
        if let Some(trace) = &mut trace {
            record_stimulus(trace.stimulus(now), !self.host.resets(), access, &answers);
            if !self.host.resets() {
                self.registers.record(&mut trace.frame(now));
                record_requests(&mut trace.frame(now), &requests);
            }
        }
        self.bus.tick(now, &answers, &requests);
        self.host.tick(&self.registers);
        let events = match self.registers.run {
            true => Some(self.processor.tick(now, horizon, &self.registers, &answers, trace)?),
            false if self.bus.is_idle() && requests.read.or(requests.write).is_none() => None,
            false => return illegal(format_args!("the status shows idle while memory has work in flight")),
        };
        self.registers.tick(access, events);
        Ok(())
    }

    #[cold]
    fn watch(&mut self) -> Result<(), Error> {
        let stuck = self.registers.run && !self.registers.stop && self.processor.is_stuck();
        self.stuck_looks =
            if self.now.is_multiple_of(WATCH_CYCLES) { 0 } else { self.stuck_looks } + u64::from(stuck);
        if self.stuck_looks == LOOKS {
            Err(Error::Deadlock { cycle: self.now, waits: self.waits() })
        } else {
            Ok(())
        }
    }

    #[cold]
    fn moment(&self) -> Moment {
        let counters = &self.registers.counters;
        Moment {
            cycles: counters.cycles,
            kernel_cycles: counters.kernel_cycles,
            beats_read: counters.beats_read,
            beats_written: counters.beats_written,
            kernel: self.processor.microcontroller.latest,
        }
    }

    fn outcome(&self) -> Outcome {
        let (counters, microcontroller) = (&self.registers.counters, &self.processor.microcontroller);
        Outcome {
            fault: counters.fault,
            cycles: counters.cycles,
            kernel_cycles: counters.kernel_cycles,
            bytes_read: counters.beats_read * B as u64,
            bytes_written: counters.beats_written * B as u64,
            kernels: microcontroller.uses.clone(),
            work: microcontroller.work().clone(),
            timeline: self.timeline.moments.iter().copied().chain([self.moment()]).collect(),
        }
    }
}

impl<const B: usize> Simulate for System<B> {
    fn run(&mut self, cycles: u64) -> Result<Option<Outcome>, Error> {
        self.simulate(cycles, None)
    }

    fn trace(&mut self, trace: &mut Trace) -> Result<Option<Outcome>, Error> {
        let cycles = trace.begin(self.now);
        let outcome = self.simulate(cycles, Some(trace));
        trace.end(self.now);
        outcome
    }

    fn cycle(&self) -> u64 {
        self.now
    }

    fn memory(&self) -> &Memory {
        &self.bus.memory
    }

    fn running_kernel(&self) -> Option<u32> {
        let microcontroller = &self.processor.microcontroller;
        microcontroller.latest.filter(|_| microcontroller.is_busy())
    }

    fn waits(&self) -> String {
        self.processor.waits(self.now)
    }
}

#[inline]
fn record_stimulus<const B: usize>(
    words: &mut [u32],
    running: bool,
    access: Option<Access>,
    answers: &Answers<B>,
) {
    let pins = [
        (PinIn::Running, running),
        (PinIn::HostWrites, matches!(access, Some(Access::Write(..)))),
        (PinIn::HostReads, matches!(access, Some(Access::Read(_)))),
        (PinIn::ReadAddressReady, answers.read_address_ready),
        (PinIn::ReadValid, answers.read_valid),
        (PinIn::ReadLast, answers.read_last),
        (PinIn::ReadError, answers.read_error),
        (PinIn::WriteAddressReady, answers.write_address_ready),
        (PinIn::WriteReady, answers.write_ready),
        (PinIn::AnswerValid, answers.answer_valid),
        (PinIn::AnswerError, answers.answer_error),
    ];
    words[Stimulus::Pins as usize] = pins.iter().map(|&(pin, level)| u32::from(level) << pin as u32).sum();
    (words[Stimulus::HostAddress as usize], words[Stimulus::HostData as usize]) = match access {
        Some(Access::Write(register, value)) => (register as u32, value),
        Some(Access::Read(register)) => (register as u32, 0),
        None => (0, 0),
    };
    put_bytes(&mut words[Stimulus::ReadData as usize..], &answers.read_data);
}

#[inline]
fn record_requests<const B: usize>(frame: &mut Frame, requests: &Requests<B>) {
    const INCREMENTING: u32 = 1;
    const NORMAL_BUFFERABLE: u32 = 3;
    const NON_SECURE_DATA: u32 = 2;
    let mut address_channel = |request: Option<&Request>, valid, address, burst| {
        let Some(request) = request else { return };
        frame.set_bit(valid, true);
        frame.set(address, request.address);
        frame.set(
            burst,
            (request.beats - 1)
                | B.ilog2() << 8
                | INCREMENTING << 11
                | NORMAL_BUFFERABLE << 13
                | NON_SECURE_DATA << 17,
        );
    };
    address_channel(requests.read, Bit::ReadAddressValid, Word::ReadAddress, Word::ReadBurst);
    address_channel(requests.write, Bit::WriteAddressValid, Word::WriteAddress, Word::WriteBurst);
    frame.set_bit(Bit::ReadReady, requests.read_ready);
    frame.set_bit(Bit::AnswerReady, true);
    if let Some(beat) = requests.beat {
        frame.set_bit(Bit::WriteValid, true);
        frame.set_bit(Bit::WriteLast, beat.last);
        frame.set_beat(frame.probe.write_beat, beat.strobes, &beat.data);
    }
}

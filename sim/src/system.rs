//! Processor, memory and host, wired together and clocked.

use std::ops::ControlFlow;

use flow_machine::Machine;
use flow_machine::host::Register;
use flow_machine::probe::Probe;

use crate::environment::{Bus, Driven, Host, Memory, Replies, record_requests, record_stimulus};
use crate::processor::Processor;
use crate::registers::{Access, Registers};
use crate::timeline::{Moment, Timeline};
use crate::trace::Trace;
use crate::{Error, Illegal, Outcome, Simulator, illegal};

/// The cycles between looks for a deadlock. It takes a few looks in a row to be sure of one.
const WATCH_CYCLES: u64 = 4096;
const LOOKS: u64 = 6;

/// Takes another processor through a cycle: it gets the stimulus, and fills in the frame.
type Clock<'a> = &'a mut dyn FnMut(&[u32], &mut [u32]) -> ControlFlow<()>;

/// A [`System`] of any bus width.
pub trait Simulate: Send {
    fn run(&mut self, cycles: u64) -> Result<Option<Outcome>, Error>;
    fn trace(&mut self, trace: &mut Trace) -> Result<Option<Outcome>, Error>;
    fn cycle(&self) -> u64;
    fn memory(&self) -> &Memory;
    fn running_kernel(&self) -> Option<u32>;
    fn waits(&self) -> String;
    fn trace_for(&mut self, cycles: u64, trace: &mut Trace) -> Result<Option<Outcome>, Error>;
    fn reset(&mut self);
    fn memory_mut(&mut self) -> &mut Memory;
    fn host(&mut self) -> &mut Host;
    fn serve(&mut self, clock: Clock) -> Option<u32>;
}

/// What a testbench does between cycles.
impl Simulator {
    /// As [`Simulator::trace`], for at most `cycles`.
    pub fn trace_for(&mut self, cycles: u64, trace: &mut Trace) -> Result<Option<Outcome>, Error> {
        self.0.trace_for(cycles, trace)
    }

    /// From the next cycle the host resets the processor and begins again. Memory drops the accesses in flight.
    pub fn reset(&mut self) {
        self.0.reset();
    }

    pub fn memory_mut(&mut self) -> &mut Memory {
        self.0.memory_mut()
    }

    /// Whether the host has no access to make now.
    pub fn is_host_free(&mut self) -> bool {
        self.0.host().is_free()
    }

    /// Has a host that is free write a value to the register next, or else read it.
    pub fn access(&mut self, register: Register, value: Option<u32>) {
        self.0.host().insert(value.map_or(Access::Read(register), |value| Access::Write(register, value)));
    }

    /// What the host last read from the register.
    pub fn last_read(&mut self, register: Register) -> u32 {
        self.0.host().last_read(register)
    }

    /// Lets memory and host serve another processor in place of the reference. Gives that one's fault register at
    /// the end of its run, unless `clock` breaks off.
    pub fn serve(&mut self, mut clock: impl FnMut(&[u32], &mut [u32]) -> ControlFlow<()>) -> Option<u32> {
        self.0.serve(&mut clock)
    }
}

pub struct System<const B: usize> {
    machine: Machine,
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
            machine: machine.clone(),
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
            if self.host.resets() {
                // Instructions issued just before a reset have recorded their writes ahead.
                trace.frame(now).words.fill(0);
            } else {
                self.registers.record(&mut trace.frame(now));
                record_requests(&mut trace.frame(now), &requests);
            }
        }
        self.bus.tick(now, &answers, &requests);
        self.host.tick(Replies::of(&self.registers));
        let events = match self.registers.run {
            true => Some(self.processor.tick(now, horizon, &self.registers, &answers, trace)?),
            false if self.bus.is_idle() && requests.read.or(requests.write).is_none() => None,
            false => return illegal(format_args!("the status shows idle while memory has work in flight")),
        };
        let may_restart = events.is_none() && self.registers.stop;
        self.registers.tick(access, events);
        if may_restart && self.registers.run {
            self.renew();
        }
        Ok(())
    }

    /// Nothing of a run outlasts it in the processor.
    #[cold]
    fn renew(&mut self) {
        (self.processor, self.timeline, self.stuck_looks) =
            (Processor::new(&self.machine), Timeline::new(), 0);
    }

    fn misses_interrupt(&self) -> bool {
        self.host.awaits_interrupt() && !self.registers.run && !self.registers.interrupt()
    }

    #[cold]
    fn watch(&mut self) -> Result<(), Error> {
        let stuck = self.registers.run && !self.registers.stop && self.processor.is_stuck();
        let stuck = stuck || self.misses_interrupt();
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
        self.trace_for(u64::MAX, trace)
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
        match self.misses_interrupt() {
            true => {
                "  the run is over, but the host waits for an interrupt that is disabled or cleared".into()
            }
            false => self.processor.waits(self.now),
        }
    }

    fn trace_for(&mut self, cycles: u64, trace: &mut Trace) -> Result<Option<Outcome>, Error> {
        let cycles = trace.begin(self.now).min(cycles);
        let outcome = self.simulate(cycles, Some(trace));
        trace.end(self.now);
        outcome
    }

    fn reset(&mut self) {
        self.host.begin();
        self.bus.reset();
        self.registers = Registers::new(self.machine.hash());
        self.renew();
    }

    fn memory_mut(&mut self) -> &mut Memory {
        &mut self.bus.memory
    }

    fn host(&mut self) -> &mut Host {
        &mut self.host
    }

    fn serve(&mut self, clock: Clock) -> Option<u32> {
        let probe = Probe::of(&self.machine);
        let (mut stimulus, mut frame) = (vec![0; probe.stimulus_words], vec![0; probe.frame_words]);
        while !self.host.is_done() {
            let answers = self.bus.drive(self.now);
            record_stimulus(&mut stimulus, !self.host.resets(), self.host.access(), &answers);
            clock(&stimulus, &mut frame).continue_value()?;
            let driven = Driven::<B>::of(&frame, &probe);
            self.bus.tick(self.now, &answers, &driven.requests());
            self.host.tick(driven.replies);
            self.now += 1;
        }
        Some(self.host.last_read(Register::Fault))
    }
}

//! The microcontroller and the lanes. A kernel never stalls, so once it has started it runs ahead of the rest.

mod lanes;
mod predecode;
mod sequencer;

use std::collections::BTreeMap;

use flow_machine::Machine;
use flow_machine::probe::{Bit, SRF_DELAY, Word};

pub use self::lanes::Work;
use self::sequencer::{Execute, Sequencer};
use crate::banks::Banks;
use crate::scoreboard::{Queue, Scoreboard, Slot};
use crate::trace::{Frame, Trace};
use crate::{Illegal, KernelUse, illegal};

/// The cycles from the one in which a call is found ready to its first issue.
const START_DELAY: u64 = 3;

/// The number of lanes that are simulated side by side.
pub fn vector_width(machine: &Machine) -> usize {
    machine.lanes.next_power_of_two().max(8) as usize
}

/// What a call and the microcode that it runs share.
pub struct Call {
    pub entry: u32,
    pub lanes: usize,
    pub scalars: Vec<u32>,
}

/// How far the running kernel has been simulated.
pub struct Progress {
    /// The cycle of the next issue.
    pub next: u64,
    /// The cycle of the last issue, once known.
    pub halt: Option<u64>,
    /// The first trap: the cycle in which it shows, and its code.
    pub trap: Option<(u64, u32)>,
}

enum State {
    TakeSlot,
    TakeCall,
    TakeArguments { next: usize, last: usize },
    Wait,
    Run { since: u64, origin: u32, progress: Progress },
}

pub struct Microcontroller {
    state: State,
    slot: Slot,
    call: Call,
    sequencer: Box<dyn Execute>,
    pub uses: BTreeMap<u32, KernelUse>,
    /// The key in `uses` of the kernel that started last.
    pub latest: Option<u32>,
}

/// What a cycle tells the rest of the processor.
#[derive(Default)]
pub struct Signals {
    pub finished: u16,
    pub trap: Option<u32>,
}

impl Microcontroller {
    pub fn new(machine: &Machine) -> Self {
        Microcontroller {
            state: State::TakeSlot,
            slot: Slot::default(),
            call: Call { entry: 0, lanes: 0, scalars: vec![0; machine.scalars as usize] },
            sequencer: match vector_width(machine) {
                8 => Box::new(Sequencer::<8>::new(machine)),
                16 => Box::new(Sequencer::<16>::new(machine)),
                _ => Box::new(Sequencer::<32>::new(machine)),
            },
            uses: BTreeMap::new(),
            latest: None,
        }
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        matches!(self.state, State::Run { .. })
    }

    pub fn work(&self) -> &Work {
        self.sequencer.work()
    }

    /// A cycle of a running kernel, which may be simulated ahead up to `horizon`.
    #[inline]
    pub fn run(
        &mut self,
        now: u64,
        horizon: u64,
        banks: &mut Banks,
        trace: Option<&mut Trace>,
    ) -> Result<Signals, Illegal> {
        let State::Run { since, origin, progress } = &mut self.state else { return Ok(Signals::default()) };
        if now == progress.next && progress.halt.is_none() {
            self.sequencer.execute(&mut self.call, progress, horizon, banks, trace)?;
        }
        let trap = progress.trap.filter(|&(cycle, _)| cycle == now).map(|(_, code)| code);
        if progress.halt.is_none_or(|halt| now < halt + SRF_DELAY as u64) {
            return Ok(Signals { finished: 0, trap });
        }
        self.uses.entry(*origin).or_default().cycles += now - *since;
        self.state = State::TakeSlot;
        Ok(Signals { finished: self.slot.bit(), trap })
    }

    /// A cycle between kernels. `may_start` says whether the call in a slot may.
    #[inline]
    pub fn prepare(
        &mut self,
        now: u64,
        queue: &mut Queue,
        may_start: impl Fn(Slot) -> bool,
        banks: &mut Banks,
        frame: Option<Frame>,
    ) -> Result<(), Illegal> {
        if matches!(self.state, State::Wait) {
            if may_start(self.slot) {
                self.start(now, banks);
            }
        } else if let Some(word) = queue.pop() {
            self.take(word, frame)?;
        }
        Ok(())
    }

    fn take(&mut self, word: u32, frame: Option<Frame>) -> Result<(), Illegal> {
        let (scalar, value, last) = match self.state {
            State::TakeArguments { next, last } => (next, word, last),
            State::TakeCall => {
                (self.call.entry, self.call.lanes) = (word & 0xffff, word as usize >> 24);
                (0, 0, word as usize >> 16 & 0xff)
            }
            _ => {
                (self.slot, self.state) = (Slot::of(word), State::TakeCall);
                return Ok(());
            }
        };
        if last >= self.call.scalars.len() {
            return illegal(format_args!("a call has {last} arguments, more than there are scalars"));
        }
        self.call.scalars[scalar] = value;
        self.state =
            if scalar == last { State::Wait } else { State::TakeArguments { next: scalar + 1, last } };
        if let Some(mut frame) = frame {
            record_scalar(&mut frame, scalar, value);
        }
        Ok(())
    }

    fn start(&mut self, now: u64, banks: &mut Banks) {
        self.call.lanes = self.call.lanes.min(banks.lanes as usize);
        let origin = banks.microcode.origins.get(self.call.entry as usize).copied().flatten().unwrap_or(0);
        self.latest = Some(origin);
        let usage = self.uses.entry(origin).or_default();
        usage.calls += 1;
        usage.records += u64::from(self.call.scalars[1]) * self.call.lanes as u64;
        self.sequencer.begin(&self.call, &mut banks.microcode);
        let progress = Progress { next: now + START_DELAY, halt: None, trap: None };
        self.state = State::Run { since: now, origin, progress };
    }

    /// Whether it can do nothing more until the controller or the scoreboard moves.
    pub fn is_stuck(&self, queue: &Queue, scoreboard: &Scoreboard) -> bool {
        match self.state {
            State::Run { .. } => false,
            State::Wait => !scoreboard.is_ready(self.slot),
            _ => queue.is_empty(),
        }
    }

    pub fn describe(&self, now: u64, scoreboard: &Scoreboard) -> String {
        let doing = match self.state {
            State::TakeSlot => "is idle".to_owned(),
            State::TakeCall | State::TakeArguments { .. } => "waits for the rest of a call".to_owned(),
            State::Wait => scoreboard.describe_wait(self.slot),
            State::Run { since, .. } => {
                let (entry, pc) = (self.call.entry, self.sequencer.pc());
                format!("has run the kernel at {entry} for {} cycles, and is at {pc}", now - since)
            }
        };
        format!("the microcontroller {doing}")
    }
}

fn record_scalar(frame: &mut Frame, scalar: usize, value: u32) {
    frame.set_bit(Bit::ScalarWrite, true);
    frame.set(Word::ScalarAddress, scalar as u32);
    frame.set(Word::ScalarData, value);
}

//! The processor during a run: one cycle of all its parts.

use std::mem::replace;

use flow_machine::Machine;
use flow_machine::host::Fault;
use flow_machine::probe::{Bit, Word};

use crate::Illegal;
use crate::banks::Banks;
use crate::controller::{Action, Controller, Surroundings};
use crate::environment::{Answers, Requests};
use crate::kernel::{Microcontroller, Signals};
use crate::registers::{Events, Registers};
use crate::scoreboard::{Queue, Scoreboard};
use crate::trace::Trace;
use crate::transfer::{LoadEngine, StoreEngine};

/// `B` is the width of its bus in bytes.
pub struct Processor<const B: usize> {
    controller: Controller,
    scoreboard: Scoreboard,
    /// Those of the loads, the kernels and the stores.
    queues: [Queue; 3],
    /// The busy slots and the full queues, on their way to the controller.
    seen: (u16, [bool; 3]),
    banks: Banks,
    load: LoadEngine<B>,
    store: StoreEngine<B>,
    pub microcontroller: Microcontroller,
}

impl<const B: usize> Processor<B> {
    pub fn new(machine: &Machine) -> Self {
        Processor {
            controller: Controller::new(machine),
            scoreboard: Scoreboard::default(),
            queues: Default::default(),
            seen: Default::default(),
            banks: Banks::new(machine),
            load: LoadEngine::new(machine),
            store: StoreEngine::new(machine),
            microcontroller: Microcontroller::new(machine),
        }
    }

    #[inline(always)]
    pub fn requests(&self, now: u64) -> Requests<'_, B> {
        Requests {
            read: self.load.bursts.requests.front(),
            read_ready: self.load.is_ready(),
            write: self.store.bursts.requests.front(),
            beat: self.store.beat(now),
        }
    }

    /// Every part decides from the state at the start of the cycle. Kernels may run ahead up to `horizon`.
    #[inline(always)]
    pub fn tick(
        &mut self,
        now: u64,
        horizon: u64,
        registers: &Registers,
        answers: &Answers<B>,
        mut trace: Option<&mut Trace>,
    ) -> Result<Events, Illegal> {
        let Processor { controller, scoreboard, queues, seen, banks, load, store, microcontroller } = self;
        let stop = registers.stop;
        let mut events = Events {
            end: None,
            kernel_busy: microcontroller.is_busy(),
            transfers_busy: stop && (load.is_busy() || store.is_busy()),
            beat_read: answers.read_valid && load.is_ready(),
            beat_written: answers.write_ready && store.beat(now).is_some(),
        };
        if let Some(mut frame) = trace.as_mut().map(|trace| trace.frame(now)) {
            frame.set(Word::ControllerPc, controller.pc);
            frame.set(Word::BusySlots, scoreboard.busy.into());
            frame.set_bit(Bit::KernelBusy, events.kernel_busy);
        }

        let (busy_slots, full_queues) =
            replace(seen, (scoreboard.busy, queues.each_ref().map(Queue::is_full)));
        let around = Surroundings { stop, busy_slots, full_queues, addresses: registers.addresses };
        let action = controller.tick(&around, banks, trace.as_mut().map(|trace| trace.frame(now)))?;

        let [loads, kernels, stores] = queues;
        let (load_room, store_room) = (load.bursts.has_room(), store.bursts.has_room());
        let mut finished = store.tick(now, answers, banks, load.next_target(now));
        finished |= load.tick(now, answers, banks, trace.as_mut().map(|trace| trace.frame(now)));
        load.bursts.tick(load_room, loads, scoreboard, stop)?;
        store.bursts.tick(store_room, stores, scoreboard, stop)?;
        let kernel = if events.kernel_busy {
            microcontroller.run(now, horizon, banks, trace.as_deref_mut())?
        } else {
            let may_start = |slot| !stop && scoreboard.is_ready(slot);
            microcontroller.prepare(
                now,
                kernels,
                may_start,
                banks,
                trace.as_mut().map(|trace| trace.frame(now)),
            )?;
            Signals::default()
        };

        let mut issued = None;
        match action {
            Action::None => {}
            Action::Halt(code) => events.end = Some(code),
            Action::Send { queue, word, issue } => {
                queues[queue].push(word);
                issued = issue.then_some(word);
                if let Some(mut frame) = trace.map(|trace| trace.frame(now)) {
                    frame.set_bit(Bit::QueuePush, 1u32 << queue);
                    frame.set(Word::ControllerData, word);
                }
            }
        }
        scoreboard.tick(issued, finished | kernel.finished);

        let read_error = (events.beat_read && answers.read_error).then_some(Fault::ReadError as u32);
        let write_error = answers.answer_error.then_some(Fault::WriteError as u32);
        events.end = read_error.or(write_error).or(kernel.trap).or(events.end);
        Ok(events)
    }

    /// Whether every part waits for another. It may hold for a cycle or two while the scoreboard catches up.
    pub fn is_stuck(&self) -> bool {
        let [loads, kernels, stores] = &self.queues;
        self.controller.is_blocked()
            && !self.load.is_busy()
            && !self.store.is_busy()
            && self.load.bursts.is_stuck(loads, &self.scoreboard)
            && self.store.bursts.is_stuck(stores, &self.scoreboard)
            && self.microcontroller.is_stuck(kernels, &self.scoreboard)
    }

    pub fn waits(&self, now: u64) -> String {
        let parts = [
            self.controller.describe(self.scoreboard.busy),
            self.load.bursts.describe(self.load.is_busy(), &self.scoreboard),
            self.microcontroller.describe(now, &self.scoreboard),
            self.store.bursts.describe(self.store.is_busy(), &self.scoreboard),
        ];
        parts.map(|part| format!("  {part}")).join("\n")
    }
}

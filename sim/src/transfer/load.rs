//! The load engine.

use flow_machine::Machine;
use flow_machine::controller::Queue;
use flow_machine::probe::Word;

use super::bursts::{Burst, Bursts};
use super::mover::Mover;
use crate::banks::{Banks, Target};
use crate::environment::{Answers, Beat};
use crate::trace::Frame;

/// The cycles from a step to its write.
const ALIGNER_DEPTH: u64 = 3;

#[derive(Clone, Copy)]
struct RowWrite<const B: usize> {
    beat: Beat<B>,
    target: Target,
    row: u32,
    origin: u32,
    /// The slot that finishes with it, as a mask.
    finishes: u16,
}

pub struct LoadEngine<const B: usize> {
    pub bursts: Bursts<B, 32>,
    /// The burst being moved, with its addresses following the rows written.
    burst: Burst,
    mover: Mover<B>,
    /// By the low bits of their cycle.
    writes: [Option<RowWrite<B>>; 4],
}

impl<const B: usize> LoadEngine<B> {
    pub fn new(machine: &Machine) -> Self {
        LoadEngine {
            bursts: Bursts::new(machine, Queue::Load),
            burst: Burst::default(),
            mover: Mover::IDLE,
            writes: [None; 4],
        }
    }

    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.mover.is_moving() || self.bursts.is_busy() || self.writes.iter().any(Option::is_some)
    }

    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        self.mover.is_moving() && self.mover.takes()
    }

    /// The banks that it writes in the cycle after `now`.
    #[inline(always)]
    pub fn next_target(&self, now: u64) -> Option<Target> {
        self.writes[(now + 1) as usize % 4].as_ref().map(|write| write.target)
    }

    /// Moves data, and gives the mask of the slot that finishes.
    #[inline(always)]
    pub fn tick(&mut self, now: u64, answers: &Answers<B>, banks: &mut Banks, frame: Option<Frame>) -> u16 {
        if self.mover.is_moving()
            && (answers.read_valid || !self.mover.takes())
            && let Some(beat) = self.mover.step(&answers.read_data)
        {
            let Burst { address, target, bank_address, finishes, .. } = self.burst;
            let finishes = finishes.filter(|_| beat.last).map_or(0, |slot| slot.bit());
            let write = RowWrite { beat, target, row: bank_address / B as u32, origin: address, finishes };
            self.writes[(now + ALIGNER_DEPTH) as usize % 4] = Some(write);
            self.burst.address = address.wrapping_add(B as u32);
            self.burst.bank_address += B as u32;
        }
        if !self.mover.is_moving()
            && let Some(burst) = self.bursts.pending.pop()
        {
            self.mover.begin(burst.address, burst.bank_address, burst.bytes);
            self.burst = burst;
        }
        if answers.read_address_ready {
            self.bursts.requests.pop();
        }
        let Some(write) = self.writes[now as usize % 4].take() else { return 0 };
        banks.write(write.target, write.row as usize, write.beat.strobes, &write.beat.data, write.origin);
        if let Some(frame) = frame {
            write.record(banks.lanes, frame);
        }
        write.finishes
    }
}

impl<const B: usize> RowWrite<B> {
    fn record(&self, lanes: u32, mut frame: Frame) {
        frame.set(Word::LoadRow, self.row);
        frame.set_beat(frame.probe.load_beat, self.beat.strobes, &self.beat.data);
        match self.target {
            Target::AllLanes => frame.words[frame.probe.load_banks] = u32::MAX >> (32 - lanes),
            Target::Bank(bank) => frame.words[frame.probe.load_banks + bank as usize / 32] = 1 << (bank % 32),
        }
    }
}

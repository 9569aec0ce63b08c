//! The store engine.

use flow_machine::Machine;
use flow_machine::controller::Queue;

use super::bursts::Bursts;
use super::mover::Mover;
use crate::banks::{Banks, Target};
use crate::environment::{Answers, Beat};
use crate::ring::Ring;

/// The cycles from a step until its beat can be on the bus.
const BEAT_DELAY: u64 = 7;

pub struct StoreEngine<const B: usize> {
    pub bursts: Bursts<B, 16>,
    bank: u32,
    row: usize,
    mover: Mover<B>,
    /// Each with the cycle from which it shows.
    beats: Ring<(u64, Beat<B>), 16>,
    /// For each burst that memory has yet to answer, the slot that finishes with it, as a mask.
    unanswered: Ring<u16, 64>,
}

impl<const B: usize> StoreEngine<B> {
    pub fn new(machine: &Machine) -> Self {
        let bursts = Bursts::new(machine, Queue::Store);
        StoreEngine {
            bursts,
            bank: 0,
            row: 0,
            mover: Mover::IDLE,
            beats: Ring::default(),
            unanswered: Ring::default(),
        }
    }

    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        !self.unanswered.is_empty() || self.bursts.is_busy()
    }

    #[inline(always)]
    pub fn beat(&self, now: u64) -> Option<&Beat<B>> {
        self.beats.front().filter(|(from, _)| now >= *from).map(|(_, beat)| beat)
    }

    /// Moves data, unless a load is about to write its bank, and gives the mask of the slot that finishes.
    #[inline(always)]
    pub fn tick(&mut self, now: u64, answers: &Answers<B>, banks: &Banks, loaded: Option<Target>) -> u16 {
        let sends = answers.write_ready && self.beat(now).is_some();
        let bank_is_free = match loaded {
            None => true,
            Some(Target::AllLanes) => self.bank == banks.lanes,
            Some(Target::Bank(bank)) => self.bank != bank,
        };
        if self.mover.is_moving() && bank_is_free && !self.beats.is_full() {
            let row = if self.mover.takes() { banks.read(self.bank, self.row) } else { [0; B] };
            self.row += 1;
            if let Some(beat) = self.mover.step(&row) {
                self.beats.push((now + BEAT_DELAY, beat));
            }
        }
        if sends {
            self.beats.pop();
        }
        if !self.mover.is_moving()
            && !self.unanswered.is_full()
            && let Some(burst) = self.bursts.pending.pop()
            && let Target::Bank(bank) = burst.target
        {
            self.mover.begin(burst.bank_address, burst.address, burst.bytes);
            (self.bank, self.row) = (bank, burst.bank_address as usize / B);
            self.unanswered.push(burst.finishes.map_or(0, |slot| slot.bit()));
        }
        if answers.write_address_ready {
            self.bursts.requests.pop();
        }
        if answers.answer_valid { self.unanswered.pop().unwrap_or(0) } else { 0 }
    }
}

//! The scoreboard and the three queues between the controller and the engines.

use flow_machine::controller::{QUEUE_WORDS, SLOTS};
use itertools::Itertools;

use crate::ring::Ring;

pub type Queue = Ring<u32, QUEUE_WORDS>;

/// A slot's number, as an operation's first word gives it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot(u8);

impl Slot {
    pub fn of(word: u32) -> Slot {
        Slot((word % SLOTS as u32) as u8)
    }

    pub fn bit(self) -> u16 {
        1 << self.0
    }
}

#[derive(Default)]
pub struct Scoreboard {
    pub busy: u16,
    waits: [u16; SLOTS],
}

impl Scoreboard {
    pub fn is_ready(&self, slot: Slot) -> bool {
        self.waits[usize::from(slot.0) % SLOTS] == 0
    }

    /// Ends a cycle in which the `finished` slots finished, and `issued` was perhaps the word of an `issue`.
    #[inline]
    pub fn tick(&mut self, issued: Option<u32>, finished: u16) {
        let mut claimed = 0;
        if let Some(word) = issued {
            self.waits[usize::from(Slot::of(word).0)] = (word >> 8) as u16;
            claimed = Slot::of(word).bit();
        }
        self.waits.iter_mut().for_each(|waits| *waits &= self.busy);
        self.busy = self.busy & !finished | claimed;
    }

    pub fn describe_wait(&self, slot: Slot) -> String {
        format!(
            "holds the operation of slot {}, which waits for {}",
            slot.0,
            slot_list(self.waits[usize::from(slot.0)])
        )
    }
}

pub fn slot_list(mask: u16) -> String {
    let plural = if mask.count_ones() == 1 { "" } else { "s" };
    format!("slot{plural} {}", (0..SLOTS).filter(|slot| mask >> slot & 1 == 1).join(", "))
}

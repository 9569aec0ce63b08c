//! Main memory as an AXI4 slave. Writes land late: only when they are answered.

use std::collections::VecDeque;

use super::memory::{Memory, Place};
use crate::ring::Ring;

/// The bursts that each direction accepts ahead.
const OUTSTANDING: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    /// The cycles from a read's address to its first beat, and from a write's last beat to its answer.
    pub latency: u32,
    /// The share of handshakes, from 0 to 1, before which a channel pauses for up to 8 cycles. Bursts are as
    /// often late by up to twice the latency.
    pub stalls: f64,
    pub seed: u64,
}

impl Default for Timing {
    fn default() -> Timing {
        Timing { latency: 30, stalls: 0.0, seed: 1 }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Request {
    pub address: u32,
    pub beats: u32,
}

#[derive(Clone, Copy)]
pub struct Beat<const B: usize> {
    pub data: [u8; B],
    pub strobes: u64,
    pub last: bool,
}

impl<const B: usize> Default for Beat<B> {
    fn default() -> Self {
        Beat { data: [0; B], strobes: 0, last: false }
    }
}

/// What the processor drives in a cycle. It is always ready for a write's answer.
pub struct Requests<'a, const B: usize> {
    pub read: Option<&'a Request>,
    pub read_ready: bool,
    pub write: Option<&'a Request>,
    pub beat: Option<&'a Beat<B>>,
}

/// What memory drives in a cycle.
pub struct Answers<const B: usize> {
    pub read_address_ready: bool,
    pub read_valid: bool,
    pub read_data: [u8; B],
    pub read_last: bool,
    pub read_error: bool,
    pub write_address_ready: bool,
    pub write_ready: bool,
    pub answer_valid: bool,
    pub answer_error: bool,
}

#[derive(Clone, Copy, Default)]
struct Burst {
    /// `None` where there is no memory.
    place: Option<Place>,
    beats: u32,
    due: u64,
}

/// Delays that depend only on the seed, the channel and the number of the handshake.
struct Dice {
    state: u64,
    threshold: u64,
}

impl Dice {
    #[inline(always)]
    fn delay(&mut self, most: u64) -> u64 {
        if self.threshold == 0 {
            return 0;
        }
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        if mixed >> 32 < self.threshold { 1 + (mixed >> 8 & 0xff_ffff) % most } else { 0 }
    }
}

struct Channel {
    free_from: u64,
    dice: Dice,
}

impl Channel {
    #[inline(always)]
    fn shake(&mut self, now: u64) {
        self.free_from = now + 1 + self.dice.delay(8);
    }

    fn due(&mut self, now: u64, latency: u64) -> u64 {
        now + latency + self.dice.delay(2 * latency)
    }
}

pub struct Bus<const B: usize> {
    pub memory: Memory,
    latency: u64,
    read_address: Channel,
    read: Channel,
    write_address: Channel,
    write: Channel,
    reads: Ring<Burst, OUTSTANDING>,
    /// Writes that still lack beats, and those that wait to be answered, with the beats of both.
    writes: Ring<Burst, OUTSTANDING>,
    answers: VecDeque<Burst>,
    beats: VecDeque<Beat<B>>,
}

impl<const B: usize> Bus<B> {
    pub fn new(memory: Memory) -> Self {
        let Timing { latency, stalls, seed } = memory.timing;
        let [read_address, read, write_address, write] = [1u64, 2, 3, 4].map(|channel| Channel {
            free_from: 0,
            dice: Dice { state: seed ^ channel << 56, threshold: (stalls * 2f64.powi(32)) as u64 },
        });
        Bus {
            memory,
            latency: latency.max(1).into(),
            read_address,
            read,
            write_address,
            write,
            reads: Ring::default(),
            writes: Ring::default(),
            answers: VecDeque::new(),
            beats: VecDeque::new(),
        }
    }

    /// Drops the accesses in flight. The delays start over, so a run after a reset takes as long as the first would.
    pub fn reset(&mut self) {
        let empty = Memory::new([], self.memory.timing);
        *self = Bus::new(std::mem::replace(&mut self.memory, empty));
    }

    #[inline(always)]
    pub fn drive(&self, now: u64) -> Answers<B> {
        let read = self.reads.front().filter(|burst| now >= burst.due.max(self.read.free_from));
        let answer = self.answers.front().filter(|burst| now >= burst.due);
        Answers {
            read_address_ready: !self.reads.is_full() && now >= self.read_address.free_from,
            read_valid: read.is_some(),
            read_data: read
                .and_then(|burst| burst.place)
                .map_or([0; B], |place| self.memory.read_beat(place)),
            read_last: read.is_some_and(|burst| burst.beats == 1),
            read_error: read.is_some_and(|burst| burst.place.is_none()),
            write_address_ready: !self.writes.is_full() && now >= self.write_address.free_from,
            write_ready: !self.writes.is_empty() && now >= self.write.free_from,
            answer_valid: answer.is_some(),
            answer_error: answer.is_some_and(|burst| burst.place.is_none()),
        }
    }

    #[inline(always)]
    pub fn tick(&mut self, now: u64, answers: &Answers<B>, requests: &Requests<B>) {
        if let Some(burst) = self.reads.front_mut().filter(|_| answers.read_valid && requests.read_ready) {
            burst.beats -= 1;
            burst.place.iter_mut().for_each(|place| place.offset += B);
            if answers.read_last {
                self.reads.pop();
            }
            self.read.shake(now);
        }
        if let Some(request) = requests.read.filter(|_| answers.read_address_ready) {
            let due = self.read_address.due(now, self.latency);
            self.reads.push(Burst { due, ..self.burst(request) });
            self.read_address.shake(now);
        }
        if answers.answer_valid {
            self.land();
        }
        if let Some(beat) = requests.beat.filter(|_| answers.write_ready) {
            self.beats.push_back(*beat);
            if let Some(burst) = beat.last.then(|| self.writes.pop()).flatten() {
                self.answers.push_back(Burst { due: self.write.due(now, self.latency), ..burst });
            }
            self.write.shake(now);
        }
        if let Some(request) = requests.write.filter(|_| answers.write_address_ready) {
            self.writes.push(self.burst(request));
            self.write_address.shake(now);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.reads.is_empty() && self.writes.is_empty() && self.answers.is_empty()
    }

    fn burst(&self, request: &Request) -> Burst {
        Burst {
            place: self.memory.find(request.address, request.beats as usize * B),
            beats: request.beats,
            due: 0,
        }
    }

    fn land(&mut self) {
        let Some(mut burst) = self.answers.pop_front() else { return };
        // Faulty RTL may end a burst early.
        for beat in self.beats.drain(..self.beats.len().min(burst.beats as usize)) {
            if let Some(place) = &mut burst.place {
                self.memory.write_beat(*place, beat.strobes, &beat.data);
                place.offset += B;
            }
        }
    }
}

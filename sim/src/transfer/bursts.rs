//! The front of an engine: takes transfers from its queue, and makes one burst a cycle.

use flow_machine::Machine;
use flow_machine::controller::{self, BROADCAST, COUNT_BITS, INDEXED, TRANSFER_WORDS, Transfer};
use flow_machine::microcode::Layout;

use crate::banks::Target;
use crate::environment::Request;
use crate::ring::Ring;
use crate::scoreboard::{Queue, Scoreboard, Slot};
use crate::{Illegal, illegal};

/// No burst leaves an aligned block of this many beats.
const BLOCK_BEATS: u32 = 64;

/// Bytes that are contiguous in memory and in a bank.
#[derive(Clone, Copy, Default)]
pub struct Burst {
    pub address: u32,
    pub bytes: u32,
    pub target: Target,
    pub bank_address: u32,
    /// Set on the last of a transfer.
    pub finishes: Option<Slot>,
}

enum State {
    /// With this many of the words that follow the slot.
    Taking(Option<usize>),
    Waiting,
    Walking(Walk),
    /// An indexed transfer waits for its next record's address.
    Between(Walk),
}

/// How far a transfer has got.
#[derive(Clone, Copy, Default)]
struct Walk {
    record_address: u32,
    row_left: u32,
    segment: u32,
    record: u32,
    bank: u32,
}

pub struct Bursts<const B: usize, const DEPTH: usize> {
    queue: controller::Queue,
    /// The size of each bank that this engine reaches.
    bank_bytes: Vec<u32>,
    lanes: u32,
    state: State,
    slot: Slot,
    words: [u32; TRANSFER_WORDS],
    /// What is left of the segment being cut.
    segment: Option<Burst>,
    pub requests: Ring<Request, 4>,
    pub pending: Ring<Burst, DEPTH>,
}

impl<const B: usize, const DEPTH: usize> Bursts<B, DEPTH> {
    pub fn new(machine: &Machine, queue: controller::Queue) -> Self {
        let mut bank_bytes = vec![machine.bank_bytes; machine.lanes as usize];
        bank_bytes.push(machine.controller_bytes);
        if queue == controller::Queue::Load {
            bank_bytes.extend(
                (0..Layout::of(machine).columns).map(|_| machine.microcode_words * machine.bus_bytes),
            );
        }
        Bursts {
            queue,
            bank_bytes,
            lanes: machine.lanes,
            state: State::Taking(None),
            slot: Slot::default(),
            words: [0; TRANSFER_WORDS],
            segment: None,
            requests: Ring::default(),
            pending: Ring::default(),
        }
    }

    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        matches!(self.state, State::Walking(_)) || self.segment.is_some() || !self.pending.is_empty()
    }

    /// Whether both queues have room. A pop in the same cycle makes none.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        !self.requests.is_full() && !self.pending.is_full()
    }

    #[inline(always)]
    pub fn tick(
        &mut self,
        had_room: bool,
        queue: &mut Queue,
        scoreboard: &Scoreboard,
        stop: bool,
    ) -> Result<(), Illegal> {
        if had_room && self.segment.is_some() {
            self.cut();
        }
        match self.state {
            State::Taking(taken) => {
                if let Some(word) = queue.pop() {
                    self.take(taken, word);
                }
            }
            State::Waiting if scoreboard.is_ready(self.slot) && !stop => self.start()?,
            State::Walking(_) if self.segment.is_none() => self.walk(),
            State::Between(walk) if !stop => {
                if let Some(record_address) = queue.pop() {
                    self.state = State::Walking(Walk { record_address, ..walk });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn take(&mut self, taken: Option<usize>, word: u32) {
        match taken {
            None => self.slot = Slot::of(word),
            Some(index) => self.words[index] = word,
        }
        let taken = taken.map_or(0, |index| index + 1);
        self.state = if taken == TRANSFER_WORDS { State::Waiting } else { State::Taking(Some(taken)) };
    }

    fn start(&mut self) -> Result<(), Illegal> {
        let transfer = Transfer::from_words(self.words);
        if let Some(cause) = self.objection(&transfer) {
            return illegal(format_args!("a {} {cause}: {transfer:?}", self.queue.name()));
        }
        let (record_address, row_left) = (transfer.address, transfer.first_row_records);
        self.state = State::Walking(Walk { record_address, row_left, ..Walk::default() });
        Ok(())
    }

    fn objection(&self, transfer: &Transfer) -> Option<&'static str> {
        let (first, count) = match transfer.banks & !INDEXED {
            BROADCAST if self.queue == controller::Queue::Load => (0, 1),
            banks => (banks >> 8, banks & 0xff),
        };
        let sizes = [transfer.segment_bytes, transfer.segments, transfer.records];
        let mut counts = sizes.into_iter().chain([transfer.first_row_records, transfer.row_records, count]);
        let end = u128::from(transfer.bank_address) + sizes.into_iter().map(u128::from).product::<u128>();
        let Some(banks) = self.bank_bytes.get(first as usize..(first + count) as usize) else {
            return Some("names a bank that it cannot reach");
        };
        if counts.any(|count| !(1..1 << COUNT_BITS).contains(&count)) {
            Some("has a count of zero, or one that is too large")
        } else if banks.iter().any(|&bytes| end > bytes.into()) {
            Some("runs past the end of its bank")
        } else if first + count > self.lanes + 1 && self.splits_rows(transfer) {
            Some("writes part of a row of microcode")
        } else {
            None
        }
    }

    fn splits_rows(&self, transfer: &Transfer) -> bool {
        let Transfer {
            address, segment_bytes, segment_stride, record_stride, row_stride, bank_address, ..
        } = *transfer;
        transfer.banks & INDEXED != 0
            || !(address | segment_bytes | segment_stride | record_stride | row_stride | bank_address)
                .is_multiple_of(B as u32)
    }

    /// Hands the next segment to the cutter.
    fn walk(&mut self) {
        let State::Walking(walk) = &mut self.state else { return };
        let transfer = Transfer::from_words(self.words);
        let mut segment = Burst {
            address: walk.record_address.wrapping_add(walk.segment.wrapping_mul(transfer.segment_stride)),
            bytes: transfer.segment_bytes,
            target: match transfer.banks & !INDEXED {
                BROADCAST => Target::AllLanes,
                banks => Target::Bank((banks >> 8) + walk.bank),
            },
            bank_address: transfer.bank_address
                + (walk.record * transfer.segments + walk.segment) * transfer.segment_bytes,
            finishes: None,
        };
        walk.segment += 1;
        if walk.segment == transfer.segments {
            let (stride, row_left) = match walk.row_left {
                1 => (transfer.row_stride, transfer.row_records),
                left => (transfer.record_stride, left - 1),
            };
            *walk = Walk {
                record_address: walk.record_address.wrapping_add(stride),
                row_left,
                segment: 0,
                record: walk.record + 1,
                ..*walk
            };
        }
        if walk.record == transfer.records {
            (walk.record, walk.bank) = (0, walk.bank + 1);
        }
        if walk.bank == transfer.banks & 0xff {
            segment.finishes = Some(self.slot);
            self.state = State::Taking(None);
        } else if walk.segment == 0 && transfer.banks & INDEXED != 0 {
            self.state = State::Between(*walk);
        }
        self.segment = Some(segment);
    }

    fn cut(&mut self) {
        let Some(segment) = self.segment.take() else { return };
        let (row, block) = (B as u32, BLOCK_BEATS * B as u32);
        let (mut burst, room) = (segment, block - segment.address % block);
        if segment.bytes > room {
            (burst.bytes, burst.finishes) = (room, None);
            let (address, bank_address) = (segment.address.wrapping_add(room), segment.bank_address + room);
            self.segment = Some(Burst { address, bank_address, bytes: segment.bytes - room, ..segment });
        }
        let offset = burst.address % row;
        self.requests
            .push(Request { address: burst.address - offset, beats: (offset + burst.bytes).div_ceil(row) });
        self.pending.push(burst);
    }

    /// Whether it can do nothing more until the controller or the scoreboard moves.
    pub fn is_stuck(&self, queue: &Queue, scoreboard: &Scoreboard) -> bool {
        match self.state {
            State::Taking(_) | State::Between(_) => queue.is_empty(),
            State::Waiting => !scoreboard.is_ready(self.slot),
            State::Walking(_) => false,
        }
    }

    pub fn describe(&self, moving: bool, scoreboard: &Scoreboard) -> String {
        let doing = match self.state {
            _ if moving => "waits for memory".to_owned(),
            State::Taking(Some(taken)) => {
                format!("waits for word {} of {TRANSFER_WORDS} of a transfer", taken + 1)
            }
            State::Between(_) => "waits for the address of a record".to_owned(),
            State::Waiting => scoreboard.describe_wait(self.slot),
            _ => "is idle".to_owned(),
        };
        format!("the {} engine {doing}", self.queue.name())
    }
}

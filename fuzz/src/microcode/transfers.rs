//! Random transfers, and what they do, byte by byte.

use std::ops::Range;

use fastrand::Rng;
use flow_machine::Machine;
use flow_machine::controller::{BROADCAST, COUNT_BITS, INDEXED, Queue, RELAY_END, Transfer, banks};

use super::memory::Pages;
use super::words::{any_size, beyond, one_in, pick};

/// The most segments in a transfer, and in one whose segments lie far apart or whose addresses are listed.
const MANY_SEGMENTS: u32 = 600;
const FEW_SEGMENTS: u32 = 8;

/// Some banks, and the bytes of each that a transfer may touch.
#[derive(Clone)]
pub struct Window {
    pub banks: Range<u32>,
    pub bytes: Range<u32>,
}

pub struct Transfers<'a> {
    machine: &'a Machine,
    pub memory: Pages,
    /// The lanes', then the controller's.
    banks: Vec<Vec<u8>>,
}

impl<'a> Transfers<'a> {
    pub fn new(machine: &'a Machine, memory: Pages) -> Self {
        let sizes = (0..machine.lanes).map(|_| machine.bank_bytes).chain([machine.controller_bytes]);
        Transfers { machine, memory, banks: sizes.map(|bytes| vec![0; bytes as usize]).collect() }
    }

    /// Moves `bytes` of each of some banks, from or to whole words.
    pub fn sequential(&mut self, rng: &mut Rng, queue: Queue, banks: u32, bytes: Range<u32>) -> Transfer {
        let size = bytes.end - bytes.start;
        self.fitting(rng, queue, |rng| Transfer::sequential(rng.u32(..) & !3, size, bytes.start, banks))
    }

    pub fn random(&mut self, rng: &mut Rng, queue: Queue, window: &Window) -> Transfer {
        let may_broadcast = queue == Queue::Load && window.banks.start == 0;
        self.fitting(rng, queue, |rng| random(rng, window, may_broadcast))
    }

    /// Draws until memory has room for one, and carries it out.
    fn fitting(&mut self, rng: &mut Rng, queue: Queue, draw: impl Fn(&mut Rng) -> Transfer) -> Transfer {
        loop {
            let transfer = draw(rng);
            let segments = |record: u32| {
                (0..transfer.segments)
                    .map(move |index| record.wrapping_add(index.wrapping_mul(transfer.segment_stride)))
            };
            let addresses: Vec<_> = record_addresses(&transfer).flat_map(segments).collect();
            if !addresses.contains(&RELAY_END)
                && self.memory.claim(rng, queue, &addresses, transfer.segment_bytes)
            {
                self.carry_out(queue, &transfer, &addresses);
                return transfer;
            }
        }
    }

    fn carry_out(&mut self, queue: Queue, transfer: &Transfer, segments: &[u32]) {
        let first = transfer.banks >> 8 & 0xff;
        for (bank, segments) in
            (first..).zip(segments.chunks((transfer.records * transfer.segments) as usize))
        {
            let banks =
                if transfer.banks & !INDEXED == BROADCAST { 0..self.machine.lanes } else { bank..bank + 1 };
            let addresses = segments.iter().flat_map(|&first| first..=first + (transfer.segment_bytes - 1));
            for (place, address) in (transfer.bank_address as usize..).zip(addresses) {
                let byte = self.memory.byte(address);
                match queue {
                    Queue::Load => banks.clone().for_each(|bank| self.banks[bank as usize][place] = *byte),
                    _ => *byte = self.banks[bank as usize][place],
                }
            }
        }
    }
}

/// As its strides give them, which an indexed transfer then lists.
pub fn record_addresses(transfer: &Transfer) -> impl Iterator<Item = u32> {
    let next = |&(address, row_left): &(u32, u32)| match row_left {
        1 => Some((address.wrapping_add(transfer.row_stride), transfer.row_records)),
        _ => Some((address.wrapping_add(transfer.record_stride), row_left - 1)),
    };
    let all = std::iter::successors(Some((transfer.address, transfer.first_row_records)), next);
    all.map(|(address, _)| address).take((transfer.records * (transfer.banks & 0xff)) as usize)
}

pub fn random(rng: &mut Rng, window: &Window, may_broadcast: bool) -> Transfer {
    let (is_far, is_indexed) = (one_in(rng, 3), one_in(rng, 4));
    let first = rng.u32(window.banks.clone());
    let count = any_size(rng, window.banks.end - first);
    let room = window.bytes.end - window.bytes.start;
    let most = (if is_far || is_indexed { FEW_SEGMENTS } else { MANY_SEGMENTS } / count).clamp(2, room);
    let mut counts = [any_size(rng, most); 2];
    counts[1] = any_size(rng, most / counts[0]);
    rng.shuffle(&mut counts);
    let [segments, records] = counts;
    let segment_bytes = any_size(rng, (room.min(8192 / count) / (segments * records)).max(1));

    let stride = |rng: &mut Rng| if is_far { rng.u32(..) } else { rng.i32(-200..300) as u32 };
    let in_row = |rng: &mut Rng| {
        let few = any_size(rng, records * count + 1);
        if one_in(rng, 3) { beyond(rng, 1 + few % 3, COUNT_BITS) } else { few }
    };
    // Half of them start just below a round address, which makes carries run far.
    let (any, round) = (rng.u32(..), rng.u32(..) << rng.u32(8..32));
    let below = round.wrapping_sub(any_size(rng, 2 * segment_bytes));
    Transfer {
        address: pick(rng, &[any, below]),
        segment_bytes,
        segments,
        segment_stride: stride(rng),
        record_stride: stride(rng),
        first_row_records: in_row(rng),
        row_records: in_row(rng),
        row_stride: stride(rng),
        records,
        bank_address: window.bytes.start + rng.u32(..=room - segment_bytes * segments * records),
        banks: if may_broadcast && one_in(rng, 6) { BROADCAST } else { banks(first, count) }
            | if is_indexed { INDEXED } else { 0 },
    }
}

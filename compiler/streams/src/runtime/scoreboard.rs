//! Issues operations. Each queue takes turns among slots of its own.
//!
//! Masks here are shifted as `issue` wants them. One that outlives its operation names a later operation of the
//! same queue, which finishes later: waiting for it is still safe.

use std::ops::Range;

use flow_machine::controller::{Opcode, Queue, SLOTS, Transfer, banks, issue_word};

use super::access::Access;
use crate::Level;
use crate::code::{Arithmetic, Builder, Variable, Word};

fn slots(queue: Queue) -> Range<u32> {
    match queue {
        Queue::Load => 0..5,
        Queue::Kernel => 5..11,
        Queue::Store => 11..SLOTS as u32,
    }
}

fn mask(slot: u32) -> u32 {
    issue_word(0, 1 << slot)
}

/// The mask that puts an operation behind all that were issued before it. Its own queue keeps its order anyway.
pub fn barrier(queue: Queue) -> u32 {
    Queue::ALL.into_iter().filter(|&other| other != queue).flat_map(slots).map(mask).sum()
}

/// Holds the mask of a queue's latest operation.
pub fn latest(b: &mut Builder, queue: Queue) -> Variable {
    b.global(&format!("{} mask", queue.name()), mask(slots(queue).start))
}

pub fn wait_for_all(b: &mut Builder) {
    b.apply(Opcode::Wait.bare(), &[((1 << SLOTS) - 1).into()]);
}

/// Waits for a queue's latest operation.
pub fn wait_for_latest(b: &mut Builder, queue: Queue) {
    let latest = latest(b, queue);
    b.apply(Opcode::Wait.bare(), &[latest / mask(0)]);
}

pub fn issue(
    b: &mut Builder,
    queue: Queue,
    waits_for: impl Into<Word>,
    words: impl IntoIterator<Item = Word>,
) {
    begin(b, queue, waits_for, words);
    end(b);
}

/// Follows an operation's last word.
pub fn end(b: &mut Builder) {
    if b.level == Level::Naive {
        wait_for_all(b);
    }
}

/// Issues an operation and sends its first words.
pub fn begin(
    b: &mut Builder,
    queue: Queue,
    waits_for: impl Into<Word>,
    words: impl IntoIterator<Item = Word>,
) {
    b.shared("claim a slot", [waits_for.into()], |b, [waits_for]| {
        let Range { start, end } = slots(queue);
        let (slot, latest) = (b.global(&format!("{} slot", queue.name()), start), latest(b, queue));
        b.set(slot, slot + 1);
        b.set(latest, latest << 1);
        b.when(slot.equals(end), |b| {
            b.set(slot, start);
            b.set(latest, mask(start));
        });
        b.apply(Opcode::Issue.with(queue as i32), &[slot | waits_for]);
    });
    for word in words {
        b.apply(Opcode::Send.with(queue as i32), &[word]);
    }
}

/// Transfers of one run of bytes for each bank share their code.
pub fn transfer(b: &mut Builder, queue: Queue, waits_for: impl Into<Word>, transfer: Transfer<Word>) {
    if transfer.segments != 1.into() || transfer.records != 1.into() || transfer.row_records != 1.into() {
        return issue(b, queue, waits_for, transfer.into_words());
    }
    let Transfer { address, segment_bytes, row_stride, bank_address, banks, .. } = transfer;
    let arguments = [waits_for.into(), address, segment_bytes, row_stride, bank_address, banks];
    b.shared("deal", arguments, |b, parameters| {
        let [waits_for, address, bytes, row_stride, bank_address, banks] = parameters.map(Word::from);
        issue(
            b,
            queue,
            waits_for,
            Transfer { row_stride, ..Transfer::sequential(address, bytes, bank_address, banks) }.into_words(),
        );
    });
}

/// Moves `bytes` for each of some banks, after all earlier operations. A later one must wait for it by itself.
pub fn move_apart(b: &mut Builder, queue: Queue, address: Word, [bytes, bank_address, banks]: [u32; 3]) {
    transfer(
        b,
        queue,
        barrier(queue),
        Transfer::sequential(address, bytes.into(), bank_address.into(), banks.into()),
    );
}

/// Moves an access's first record between memory and the controller's byte address `local`, and waits for that.
pub fn exchange(b: &mut Builder, queue: Queue, access: &Access, local: Word) {
    let (address, _) = access.locate(b, 0.into());
    let (segments, segment_stride) = access.segment_words();
    let arguments = [address, access.segment_bytes.clone(), segments, segment_stride, local];
    b.shared("exchange", arguments, |b, parameters| {
        let [address, bytes, segments, segment_stride, local] = parameters.map(Word::from);
        let bank = banks(b.machine.controller_bank(), 1).into();
        let transfer =
            Transfer { segments, segment_stride, ..Transfer::sequential(address, bytes, local, bank) };
        issue(b, queue, barrier(queue), transfer.into_words());
        // No variable is touched from the last word to here, so the transfer has its rows to itself.
        wait_for_all(b);
    });
}

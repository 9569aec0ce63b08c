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
        Queue::Load => 0..6,
        Queue::Kernel => 6..10,
        Queue::Store => 10..SLOTS as u32,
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

pub fn issue(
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
    if b.level == Level::Naive {
        wait_for_all(b);
    }
}

/// Loads `bytes` into each of some banks, after all earlier operations and before all later ones.
pub fn preload(b: &mut Builder, address: Word, bytes: u32, bank_address: u32, banks: u32) {
    let arguments = [address, bytes.into(), bank_address.into(), banks.into()];
    b.shared("preload", arguments, |b, parameters| {
        let [address, bytes, bank_address, banks] = parameters.map(Word::from);
        let transfer = Transfer::sequential(address, bytes, bank_address, banks);
        issue(b, Queue::Load, barrier(Queue::Load), transfer.into_words());
    });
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

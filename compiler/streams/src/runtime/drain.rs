//! Takes pushed records from the lanes to their stream, in order.

use flow_machine::controller::{Queue, Transfer, banks};

use super::job::JobBlock;
use super::scoreboard::{latest, transfer, wait_for_latest};
use crate::code::{Arithmetic, Builder, Variable, Word};

/// A `push` parameter and its stream.
pub struct Outlet {
    pub job: JobBlock,
    pub address: Word,
    pub length: Variable,
    /// In records, with the code of the fault for going beyond it.
    pub capacity: Word,
    pub overflow: u32,
    pub record_bytes: u32,
    /// Where in memory the lanes' counts pass on their way to the controller.
    pub scratch: Word,
    /// The plan's buffers, and the records that the first has room for.
    pub records: usize,
    pub count: usize,
    pub room: u32,
    pub divisor: u32,
    /// How many of its pushes each lane has thrown away; 0 if they are bounded.
    pub skipped: Word,
}

/// What the lanes pushed in a strip, whether or not they kept it.
pub struct Drained {
    /// The stream's length with all of it.
    pub end: Word,
    /// In one lane.
    pub most: Word,
}

impl Outlet {
    /// Waits for the kernel. Takes the addresses of the two buffers.
    pub fn drain(
        &self,
        b: &mut Builder,
        waits_for: Word,
        [records, count]: [Word; 2],
        lanes: Variable,
    ) -> Drained {
        let counts = b.landing("counts", b.machine.lanes);
        let [end, most] = ["drained end", "drained most"].map(|name| b.global(name, 0));
        b.shared(
            "fetch counts",
            [waits_for, self.scratch.clone(), count, lanes.into()],
            |b, [waits_for, scratch, count, lanes]| {
                transfer(
                    b,
                    Queue::Store,
                    waits_for,
                    Transfer::sequential(scratch.into(), 4.into(), count.into(), lanes.into()),
                );
                let (stored, own_bank) = (latest(b, Queue::Store), banks(b.machine.controller_bank(), 1));
                transfer(
                    b,
                    Queue::Load,
                    stored,
                    Transfer::sequential(scratch.into(), lanes * 4, counts.address(), own_bank.into()),
                );
                wait_for_latest(b, Queue::Load);
            },
        );
        b.set(end, self.length);
        let (address, capacity, skipped) =
            (self.address.clone(), self.capacity.clone(), self.skipped.clone());
        let arguments = [
            address,
            capacity,
            self.overflow.into(),
            self.record_bytes.into(),
            records,
            self.room.into(),
            skipped,
            lanes.into(),
        ];
        b.shared(
            "drain",
            arguments,
            |b, [address, capacity, overflow, size, records, room, skipped, lanes]| {
                b.set(most, 0);
                b.repeat(lanes, |b, lane| {
                    let pushed = b.keep(Word::holding(counts.address() + lane * 4) + skipped);
                    b.when((&pushed).above(capacity - end), |b| {
                        self.job.halt(b, overflow.into(), [end + &pushed, capacity.into()])
                    });
                    b.when((&pushed).above(most), |b| b.set(most, &pushed));
                    b.when((&pushed).above(skipped), |b| {
                        let (bytes, bank) =
                            (b.least(&pushed - skipped, room) * size, lane * banks(1, 0) + banks(0, 1));
                        transfer(
                            b,
                            Queue::Store,
                            0,
                            Transfer::sequential(
                                address + (end + skipped) * size,
                                bytes,
                                records + size,
                                bank,
                            ),
                        );
                    });
                    b.set(end, end + pushed);
                });
            },
        );
        Drained { end: end.into(), most: most.into() }
    }
}

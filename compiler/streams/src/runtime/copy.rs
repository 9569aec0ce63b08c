//! Moves records from memory to memory through the SRF, with no kernel.

use flow_machine::controller::Queue;

use super::access::Access;
use super::strips::{Channel, Pipeline, Route};
use crate::Level;
use crate::code::{Arithmetic, Builder, Word};
use crate::plan::{Life, MAX_STRIP_RECORDS, Need, Plan, Step};

/// How many times over a fill repeats what it has so far.
const FILL_GROWTH: u32 = 255;

/// A copy has two buffers of this size. Only a record that is in one piece on both sides may be larger.
pub fn buffer_bytes(b: &Builder) -> u32 {
    b.machine.bank_bytes / 2
}

/// The two sides do not overlap, unless they are the same.
pub fn copy(b: &mut Builder, to: &Access, from: &Access, count: &Word) {
    let bytes = from.record_bytes();
    if to.is_dense() && from.is_dense() {
        b.shared(
            "copy bytes",
            [to.address.clone(), from.address.clone(), count * bytes],
            |b, [to, from, bytes]| {
                copy_whole_records(b, Access::dense(to, 1), Access::dense(from, 1), bytes.into());
            },
        );
    } else if bytes.as_constant().is_some_and(|bytes| bytes <= buffer_bytes(b)) {
        copy_whole_records(b, to.clone(), from.clone(), count.clone());
    } else {
        copy_in_pieces(b, to, from, count);
    }
}

/// The same for every copy.
pub fn plan(b: &Builder) -> Plan {
    let steps = vec![Step::new(Queue::Load, vec![], vec![0]), Step::new(Queue::Store, vec![0], vec![])];
    let needs = [Need::fixed("copy", buffer_bytes(b) as usize, Life::Transferred)];
    Plan::new(b.machine, &needs, steps, b.level == Level::Overlapped).expect("a bank has two halves")
}

fn copy_whole_records(b: &mut Builder, to: Access, from: Access, count: Word) {
    let (to, from) = (to.pass(b, "copy to"), from.pass(b, "copy from"));
    b.shared("copy records", [count], |b, [count]| {
        let records = b.least(Word::from(buffer_bytes(b)) / from.record_bytes(), MAX_STRIP_RECORDS);
        let [loads, stores] =
            [from, to].map(|access| vec![Channel { route: Route::Strided(access), buffer: 0, divisor: 1 }]);
        let (plan, count, lanes) = (&plan(b), count.into(), b.machine.lanes.into());
        Pipeline {
            plan,
            count,
            lanes,
            records,
            loads,
            kernels: vec![],
            stores,
            outlets: vec![],
            reruns: None,
        }
        .run(b);
    });
}

/// Copies a buffer's worth of every record, then the next. Records that overlap each other on the written side
/// go one at a time, so that the later one stays.
fn copy_in_pieces(b: &mut Builder, to: &Access, from: &Access, count: &Word) {
    let (to, from) = (to.pass(b, "pieces to"), from.pass(b, "pieces from"));
    b.shared("copy in pieces", [count.clone()], |b, [count]| {
        let bytes = &from.segment_bytes;
        let together = b.choose((&to.stride).below(bytes), 1, count);
        let first = b.variable(0);
        b.repeat_while(first.below(count), |b| {
            let [to, from] = [&to, &from].map(|access| access.clone().skip(b, &first.into()));
            let done = b.variable(0);
            b.repeat_while(done.below(bytes), |b| {
                let segment_bytes = b.least(bytes - done, buffer_bytes(b));
                let [to, from] = [to, from].map(|access| Access {
                    address: &access.address + done,
                    segment_bytes: segment_bytes.clone(),
                    ..access
                });
                copy_whole_records(b, to, from, together.clone());
                b.set(done, done + segment_bytes);
            });
            b.set(first, first + &together);
        });
    });
}

/// Repeats the record at `address` until there are `count`.
pub fn repeat_first(b: &mut Builder, address: Word, count: &Word, record_bytes: u32) {
    b.shared(
        "repeat first",
        [address, count * record_bytes, record_bytes.into()],
        |b, [address, bytes, done]| {
            b.repeat_while(done.below(bytes), |b| {
                let left = b.keep(bytes - done);
                let run = b.choose((&left).below(done), &left, done);
                let times = b.least(left / &run, FILL_GROWTH);
                copy(b, &Access::dense(address + done, &run), &Access::strided(address, &run, 0), &times);
                b.set(done, done + run * times);
            });
        },
    );
}

/// Frames of records, row by row.
pub struct Frames {
    pub address: Word,
    pub width: Word,
    pub height: Word,
}

/// Copies frames into larger ones, so many columns and rows from their corners, and fills the rest by repeating the
/// edges.
pub fn pad_frames(
    b: &mut Builder,
    to: Frames,
    from: Frames,
    [left, top]: [u32; 2],
    count: &Word,
    record_bytes: u32,
) {
    let arguments = [
        to.address,
        to.width,
        to.height,
        from.address,
        from.width,
        from.height,
        left.into(),
        top.into(),
        count.clone(),
        record_bytes.into(),
    ];
    b.shared(
        "pad frames",
        arguments,
        |b, [to, to_width, to_height, from, width, height, left, top, frames, size]| {
            let (row, to_row) = (b.keep(width * size), b.keep(to_width * size));
            let (to_frame, first_row) = (b.keep(&to_row * to_height), b.keep(to + top * &to_row));
            let place = |b: &mut Builder, to: Word, bytes: &Word, rows: &Word, from: Access| {
                let to = Access::strided(to, bytes, &to_row).in_rows(rows, &to_frame);
                copy(b, &to, &from, &(frames * rows));
            };
            let (size, height) = (Word::from(size), Word::from(height));
            place(b, &first_row + left * &size, &row, &height, Access::dense(from, &row));
            b.repeat(to_width - width, |b, column| {
                let is_right = b.keep(column.below(left) ^ 1);
                let edge = Access::strided(from + &is_right * (&row - &size), &size, &row);
                place(b, &first_row + column * &size + is_right * &row, &size, &height, edge);
            });
            b.repeat(2, |b, is_below| {
                let rows = b.choose(is_below.into(), to_height - top - &height, top);
                let edge = Access::strided(&first_row + is_below * (&height - 1) * &to_row, &to_row, 0)
                    .in_rows(&rows, &to_frame);
                place(b, to + is_below * (top + &height) * &to_row, &to_row, &rows, edge);
            });
        },
    );
}

//! Moves records from memory to memory through the SRF, with no kernel.

use super::access::Access;
use super::strips::{Channel, Pipeline};
use crate::Level;
use crate::code::{Arithmetic, Builder, Word};
use crate::plan::MAX_STRIP_RECORDS;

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

fn copy_whole_records(b: &mut Builder, to: Access, from: Access, count: Word) {
    let buffer = buffer_bytes(b);
    let pipeline = Pipeline {
        count,
        lanes: b.machine.lanes.into(),
        records: b.least(Word::from(buffer) / from.record_bytes(), MAX_STRIP_RECORDS),
        second_set: (b.level == Level::Overlapped).then_some(buffer),
        loads: vec![Channel { access: from, buffer: 0 }],
        kernel: None,
        stores: vec![Channel { access: to, buffer: 0 }],
    };
    pipeline.run(b);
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

/// Copies frames into ones that are no smaller, and fills those by repeating the last column and row.
pub fn pad_frames(b: &mut Builder, to: Frames, from: Frames, count: &Word, record_bytes: u32) {
    let arguments = [
        to.address,
        to.width,
        to.height,
        from.address,
        from.width,
        from.height,
        count.clone(),
        record_bytes.into(),
    ];
    b.shared("pad frames", arguments, |b, [to, to_width, to_height, from, width, height, frames, size]| {
        let (row, to_row) = (b.keep(width * size), b.keep(to_width * size));
        let to_frame = b.keep(&to_row * to_height);
        let place = |b: &mut Builder, to: Word, bytes: &Word, rows: &Word, from: Access| {
            let to = Access::strided(to, bytes, &to_row).in_rows(rows, &to_frame);
            copy(b, &to, &from, &(frames * rows));
        };
        let (size, height) = (Word::from(size), Word::from(height));
        place(b, to.into(), &row, &height, Access::dense(from, &row));
        b.repeat(to_width - width, |b, column| {
            let last_column = Access::strided(from + &row - &size, &size, &row);
            place(b, to + &row + column * &size, &size, &height, last_column);
        });
        let (bottom, extra_rows) = (b.keep(to + &height * &to_row), b.keep(to_height - &height));
        let last_row = Access::strided(&bottom - &to_row, &to_row, 0).in_rows(&extra_rows, &to_frame);
        place(b, bottom, &to_row, &extra_rows, last_row);
    });
}

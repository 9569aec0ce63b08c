//! Allocates the host's arena, first fit.
//!
//! A program has a fixed number of blocks, one for each stream or passing copy. Those that hold memory are in a
//! list in the controller, by address; nothing is kept in the arena itself.

use flow_lang::Span;

use super::job::JobBlock;
use crate::code::{Arithmetic, Builder, Variable, Word};
use crate::host::HeaderWord;

/// No bus is wider.
const ALIGNMENT: u32 = 64;
const MAX_BYTES: u32 = (1 << 31) - ALIGNMENT;

/// A block's first word is the number of the next block in the list, or 0. `LINK` is the number of the word that leads
/// to it, or 0 if it holds nothing. The others are offsets into the arena.
const LINK: u32 = 1;
const START: u32 = 2;
const END: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Block(Variable);

impl Block {
    pub fn new(b: &mut Builder) -> Block {
        Block(b.reserve(4 * (END as usize + 1)))
    }

    /// Gives up what it holds, if anything.
    pub fn free(self, b: &mut Builder) {
        unlink(b, self.0.number());
    }

    /// Trades what it holds for room for `count` records, and gives their address.
    pub fn allocate(
        self,
        b: &mut Builder,
        job: JobBlock,
        count: &Word,
        record_bytes: u32,
        span: Span,
    ) -> Word {
        let too_large =
            b.site(span, "{0u} records of {1u} bytes are more than a stream can hold, which is 2 GB");
        let no_room = b.site(span, "the program's streams need an arena of {0u} bytes, and it has {1u}");
        let [size, most, too_large, no_room] =
            [record_bytes, MAX_BYTES / record_bytes.max(1), too_large, no_room].map(Word::from);
        let arguments = [self.0.number(), count.clone(), size, most, too_large, no_room];
        b.shared("allocate", arguments, |b, [block, count, size, most, too_large, no_room]| {
            b.when(count.above(most), |b| job.halt(b, too_large.into(), [count.into(), size.into()]));
            unlink(b, block.into());
            let bytes = b.keep((count * size + (ALIGNMENT - 1)) & !(ALIGNMENT - 1));
            let end = insert(b, block, &bytes);
            let room = job.header(HeaderWord::ArenaBytes);
            b.when((&end).above(room), |b| job.halt(b, no_room.into(), [end, room.into()]));
        });
        self.address(job)
    }

    fn address(self, job: JobBlock) -> Word {
        job.header(HeaderWord::ArenaAddress) + self.0.after(START)
    }

    /// Trades what it holds for one of `shares` equal parts of the largest gap. Gives its address and its size.
    pub fn claim_largest(self, b: &mut Builder, job: JobBlock, shares: u32) -> (Word, Word) {
        b.shared("claim largest", [self.0.number(), shares.into()], |b, [block, shares]| {
            unlink(b, block.into());
            let largest = b.variable(0);
            let reach = |b: &mut Builder, start: Variable, end: Word| {
                b.when((&end).above(start + largest), |b| b.set(largest, end - start))
            };
            let (_, start) = walk(b, |b, start, end| {
                reach(b, start, end);
                1.into()
            });
            reach(b, start, job.header(HeaderWord::ArenaBytes).into());
            let bytes = b.keep((largest / shares) & !(ALIGNMENT - 1));
            insert(b, block, &bytes);
        });
        (self.address(job), self.0.after(END) - self.0.after(START))
    }

    /// Gives up all but its first bytes.
    pub fn trim(self, b: &mut Builder, bytes: Word) {
        b.set(self.0.after(END), self.0.after(START) + ((bytes + (ALIGNMENT - 1)) & !(ALIGNMENT - 1)));
    }
}

/// Walks the gaps before the blocks, until `goes_on` gives 0 for the start and the end of one. Gives the link at which it
/// stopped, and the start of the gap there.
fn walk(b: &mut Builder, goes_on: impl FnOnce(&mut Builder, Variable, Word) -> Word) -> (Variable, Variable) {
    let head = b.global("arena blocks", 0);
    let (link, start) = (b.variable(head.number()), b.variable(0));
    let (top, done) = (b.label_here(), b.label());
    let block = b.variable(Word::numbered(link));
    b.jump_unless(block, done);
    let goes_on = goes_on(b, start, Word::numbered(block + START));
    b.jump_unless(goes_on, done);
    b.set(start, Word::numbered(block + END));
    b.set(link, block);
    b.jump(top);
    b.place(done);
    (link, start)
}

fn join(b: &mut Builder, link: Variable, block: Variable) {
    b.set_numbered(link, block);
    b.when(block, |b| b.set_numbered(block + LINK, link));
}

fn unlink(b: &mut Builder, block: Word) {
    b.shared("free", [block], |b, [block]| {
        let link = b.variable(Word::numbered(block + LINK));
        b.when(link, |b| {
            let next = b.variable(Word::numbered(block));
            join(b, link, next);
            b.set_numbered(block + LINK, 0);
        });
    });
}

/// Puts a block into the first gap that is large enough, or after all others, and gives its end.
fn insert(b: &mut Builder, block: Variable, bytes: &Word) -> Word {
    let (link, start) = walk(b, |_, start, end| (end - start).below(bytes));
    let next = b.variable(Word::numbered(link));
    join(b, block, next);
    join(b, link, block);
    b.set_numbered(block + START, start);
    b.set_numbered(block + END, start + bytes);
    start + bytes
}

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

/// A block starts with the address of the next in the list, or 0. Then come these offsets into the arena.
const START: u32 = 4;
const END: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Block(Variable);

impl Block {
    pub fn new(b: &mut Builder) -> Block {
        Block(b.reserve(END as usize + 4))
    }

    /// Gives up what it holds, if anything.
    pub fn free(self, b: &mut Builder) {
        unlink(b, self.0.address());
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
        let arguments =
            [self.0.address(), count.clone(), record_bytes.into(), too_large.into(), no_room.into()];
        b.shared("allocate", arguments, |b, [block, count, size, too_large, no_room]| {
            let most = Word::from(MAX_BYTES) / size;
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
        job.header(HeaderWord::ArenaAddress) + Word::holding(self.0.address() + START)
    }

    /// Trades what it holds for one of `shares` equal parts of the largest gap. Gives its address and its size.
    pub fn claim_largest(self, b: &mut Builder, job: JobBlock, shares: u32) -> (Word, Word) {
        b.shared("claim largest", [self.0.address(), shares.into()], |b, [block, shares]| {
            unlink(b, block.into());
            let (start, largest) = (b.variable(0), b.variable(0));
            let reach = |b: &mut Builder, end: Word| {
                b.when((&end).above(start + largest), |b| b.set(largest, end - start))
            };
            walk(b, |b, _, other| {
                reach(b, Word::holding(other + START));
                b.set(start, Word::holding(other + END));
                1.into()
            });
            reach(b, job.header(HeaderWord::ArenaBytes).into());
            let bytes = b.keep((largest / shares) & !(ALIGNMENT - 1));
            insert(b, block, &bytes);
        });
        let [start, end] = [START, END].map(|offset| Word::holding(self.0.address() + offset));
        (self.address(job), end - start)
    }

    /// Gives up all but its first bytes.
    pub fn trim(self, b: &mut Builder, bytes: Word) {
        let start = Word::holding(self.0.address() + START);
        b.set_holding(self.0.address() + END, start + ((bytes + (ALIGNMENT - 1)) & !(ALIGNMENT - 1)));
    }
}

/// Walks the list. `visit` gets the address of the link that leads to a block, and the block's address.
/// Gives the address of the link at which the list ended or `visit` gave 0.
fn walk(b: &mut Builder, visit: impl FnOnce(&mut Builder, Variable, Variable) -> Word) -> Variable {
    let head = b.global("arena blocks", 0);
    let link = b.variable(head.address());
    let (top, done) = (b.label_here(), b.label());
    let block = b.variable(Word::holding(link));
    b.jump_unless(block, done);
    let goes_on = visit(b, link, block);
    b.jump_unless(goes_on, done);
    b.set(link, block);
    b.jump(top);
    b.place(done);
    link
}

fn unlink(b: &mut Builder, block: Word) {
    b.shared("free", [block], |b, [block]| {
        walk(b, |b, link, other| {
            b.when(other.equals(block), |b| b.set_holding(link, Word::holding(block)));
            other ^ block
        });
    });
}

/// Puts a block into the first gap that is large enough, or after all others, and gives its end.
fn insert(b: &mut Builder, block: Variable, bytes: &Word) -> Word {
    let start = b.variable(0);
    let link = walk(b, |b, _, other| {
        let too_small = b.keep((Word::holding(other + START) - start).below(bytes));
        b.when(&too_small, |b| b.set(start, Word::holding(other + END)));
        too_small
    });
    b.set_holding(block, Word::holding(link));
    b.set_holding(link, block);
    b.set_holding(block + START, start);
    b.set_holding(block + END, start + bytes);
    start + bytes
}

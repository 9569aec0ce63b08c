//! Transfers whose pieces lie at addresses that a kernel has worked out.
//!
//! The addresses come into the controller a block at a time. There the block is framed with instructions, and runs:
//! `relay` sends its words to the queue in two cycles each.

use flow_machine::controller::{INDEXED, Opcode, Queue, RELAY_END, Transfer, banks};

use super::scoreboard::{self, wait_for_latest};
use crate::code::{Arithmetic, Builder, Word};

/// The addresses take this part of the controller's memory, up to so many words.
const MEMORY_SHARE: u32 = 16;
const MOST_WORDS: u32 = 1024;

/// Deals `pieces` of `bytes` each to every one of `lanes`. Their addresses lie side by side from `addresses` on, and
/// are in memory already.
pub fn transfer(
    b: &mut Builder,
    queue: Queue,
    [waits_for, addresses, pieces, bytes, bank_address, lanes]: [Word; 6],
) {
    let most = (b.machine.controller_bytes / 4 / MEMORY_SHARE).min(MOST_WORDS);
    let code = b.landing("addresses", most + 3);
    let block = code.after(1);
    let arguments = [waits_for, addresses, pieces, bytes, bank_address, lanes];
    b.shared("indexed", arguments, |b, [waits_for, addresses, pieces, bytes, bank_address, lanes]| {
        let (lane, done) = (b.variable(0), b.variable(0));
        b.repeat_while(lane.below(lanes), |b| {
            // A block serves as many whole lanes as it can, or else part of one.
            let (count, own_bank) = (b.least(pieces - done, most), banks(b.machine.controller_bank(), 1));
            let group = b.least(Word::from(most) / pieces + pieces.above(most), lanes - lane);
            let block_bytes = b.keep(&count * &group * 4);
            scoreboard::transfer(
                b,
                Queue::Load,
                0,
                Transfer::sequential(addresses.into(), block_bytes.clone(), block.address(), own_bank.into()),
            );
            wait_for_latest(b, Queue::Load);
            let whole = Transfer::sequential(
                block.into(),
                bytes.into(),
                bank_address + done * bytes,
                lane * banks(1, 0) + &group + INDEXED,
            );
            let [words @ .., last] = Transfer { records: count.clone(), ..whole }.into_words();
            scoreboard::begin(b, queue, waits_for, words);
            b.set(code, last << 8 | Opcode::Push.bare().encode());
            b.set(block, Opcode::Relay.with(queue as i32).encode());
            let end = b.keep(block.address() + &block_bytes);
            b.set_holding(&end, RELAY_END);
            b.set_holding(end + 4, Opcode::Return.bare().encode());
            b.run(code);
            scoreboard::end(b);
            b.set(addresses, addresses + block_bytes);
            b.set(done, (done + count) % pieces);
            b.set(lane, lane + group * done.equals(0));
        });
    });
}

//! The controller's copy of the job block, and the two ways in which a run ends.

use flow_lang::Span;
use flow_machine::controller::{Opcode, Queue};
use flow_machine::host::JobRegister;

use super::{access::Access, scoreboard};
use crate::code::{Builder, Variable, Word};
use crate::host::HeaderWord;

#[derive(Clone, Copy, Debug)]
pub struct JobBlock {
    first: Variable,
    words: u32,
    result_words: u32,
}

impl JobBlock {
    /// Room for the block's first `words`, of which the first `result_words` go back.
    pub fn new(b: &mut Builder, words: u32, result_words: u32) -> JobBlock {
        JobBlock { first: b.reserve(4 * words as usize), words, result_words }
    }

    /// `None` for a word that stays in memory.
    pub fn word(self, offset: u32) -> Option<Variable> {
        (offset < self.words).then(|| self.first.after(offset))
    }

    pub fn header(self, word: HeaderWord) -> Variable {
        self.first.after(word as u32)
    }

    fn exchange(self, b: &mut Builder, queue: Queue, words: u32) {
        let block = Access::dense(Word::Host(JobRegister::Job), 4 * words);
        scoreboard::exchange(b, queue, &block, self.first.address());
    }

    pub fn fetch(self, b: &mut Builder) {
        self.exchange(b, Queue::Load, self.words);
    }

    /// Lets every operation finish, so that an earlier fault in a kernel comes first, and reports to the host.
    pub fn halt(self, b: &mut Builder, code: Word, [first, second]: [Word; 2]) {
        b.shared("halt", [code, first, second], |b, [code, first, second]| {
            b.set(self.header(HeaderWord::FirstDetail), first);
            b.set(self.header(HeaderWord::SecondDetail), second);
            self.exchange(b, Queue::Store, self.result_words);
            b.apply(Opcode::Halt.bare(), &[code.into()]);
        });
    }

    /// The cause is worded as [`crate::host::SiteEntry::cause`] says.
    pub fn fault_if(self, b: &mut Builder, wrong: Word, span: Span, cause: &str, details: [&Word; 2]) {
        b.when(wrong, |b| {
            let code = b.site(span, cause);
            self.halt(b, code.into(), details.map(Word::from));
        });
    }
}

//! A running program's state, and the pieces of code that act on it.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use flow_lang::{Scalar, Span, StreamId};
use oxc_index::IndexVec;

use crate::{Cause, Fault, arithmetic};

const STEPS_BETWEEN_LOOKS: u64 = 1 << 24;

pub struct State {
    /// Scalar variables, as words.
    pub registers: Vec<u64>,
    /// Everything else, at fixed addresses.
    pub memory: Vec<u8>,
    /// Copied on write, so a view of a stream keeps showing what the stream held when the view was made.
    pub streams: IndexVec<StreamId, Rc<Vec<u8>>>,
    /// What the running kernel has pushed, for each of its variables.
    pub pushed: Vec<Vec<u8>>,
    /// The steps that may be taken before the next look at `stop`, and those left after them.
    pub steps: u64,
    pub later_steps: u64,
    pub step_limit: u64,
    pub stop: Arc<AtomicBool>,
    pub fault: Option<Fault>,
}

/// Why code did not run to its end. As wide as a word, so that an `Outcome` is returned in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Stop {
    Break,
    Continue,
    Return,
    /// `State::fault` says more.
    Fault,
}

pub type Outcome<T> = Result<T, Stop>;
pub type Code<T> = Box<dyn Fn(&mut State) -> Outcome<T>>;
pub type Action = Code<()>;

pub fn code<T>(run: impl Fn(&mut State) -> Outcome<T> + 'static) -> Code<T> {
    Box::new(run)
}

impl State {
    #[inline(always)]
    pub fn bytes(&mut self, at: usize, size: usize) -> &mut [u8] {
        &mut self.memory[at..at + size]
    }

    #[cold]
    pub fn fail(&mut self, fault: Fault) -> Stop {
        self.fault = Some(fault);
        Stop::Fault
    }

    #[inline(always)]
    pub fn check<T>(&mut self, result: Result<T, Fault>) -> Outcome<T> {
        result.map_err(|fault| self.fail(fault))
    }

    #[inline(always)]
    pub fn spend(&mut self, steps: u64, span: Span) -> Outcome<()> {
        if steps > self.steps {
            self.draw(steps, span)?;
        }
        self.steps -= steps;
        Ok(())
    }

    #[cold]
    fn draw(&mut self, steps: u64, span: Span) -> Outcome<()> {
        let left = self.steps + self.later_steps;
        if steps > left {
            return Err(self.fail(Cause::StepLimit(self.step_limit).at(span)));
        } else if self.stop.load(Ordering::Relaxed) {
            return Err(self.fail(Cause::Stopped.at(span)));
        }
        self.steps = left.min(steps.max(STEPS_BETWEEN_LOOKS));
        self.later_steps = left - self.steps;
        Ok(())
    }
}

/// Code that gives a scalar.
pub enum Word {
    Const(u64),
    Register(usize),
    Computed(Code<u64>),
}

impl Word {
    pub fn computed(run: impl Fn(&mut State) -> Outcome<u64> + 'static) -> Word {
        Word::Computed(Box::new(run))
    }

    #[inline(always)]
    pub fn get(&self, state: &mut State) -> Outcome<u64> {
        match self {
            Word::Const(word) => Ok(*word),
            Word::Register(register) => Ok(state.registers[*register]),
            Word::Computed(run) => run(state),
        }
    }
}

/// Code that says where in memory a value is, after computing it if need be.
#[derive(Default)]
pub struct Address {
    pub prepare: Option<Action>,
    /// A register whose content is added to `offset`.
    pub pointer: Option<usize>,
    pub offset: usize,
    pub indices: Vec<Index>,
}

pub struct Index {
    pub value: Word,
    pub ty: Scalar,
    pub len: usize,
    pub stride: usize,
    pub span: Span,
}

impl Address {
    pub fn fixed(offset: usize) -> Address {
        Address { offset, ..Address::default() }
    }

    /// The value that `prepare` leaves at `offset`.
    pub fn computed(offset: usize, prepare: impl Fn(&mut State) -> Outcome<()> + 'static) -> Address {
        Address { prepare: Some(Box::new(prepare)), ..Address::fixed(offset) }
    }

    pub fn held_in(pointer: usize) -> Address {
        Address { pointer: Some(pointer), ..Address::default() }
    }

    #[inline(always)]
    pub fn get(&self, state: &mut State) -> Outcome<usize> {
        if let Some(prepare) = &self.prepare {
            prepare(state)?;
        }
        let mut at = self.offset + self.pointer.map_or(0, |pointer| state.registers[pointer] as usize);
        for index in &self.indices {
            // A negative index is a huge word.
            let word = index.value.get(state)?;
            if word >= index.len as u64 {
                return Err(index.out_of_range(word, state));
            }
            at += word as usize * index.stride;
        }
        Ok(at)
    }
}

impl Index {
    #[cold]
    fn out_of_range(&self, word: u64, state: &mut State) -> Stop {
        state.fail(Cause::Index { index: arithmetic::number(self.ty, word), len: self.len }.at(self.span))
    }
}

/// Code for an expression: a `Word` for a scalar, an `Address` for an array or record.
pub enum Operand {
    Word(Word),
    Address(Address),
}

impl Operand {
    pub fn word(self) -> Word {
        let Operand::Word(word) = self else { unreachable!("the type checker promised a scalar") };
        word
    }

    pub fn address(self) -> Address {
        let Operand::Address(address) = self else { unreachable!("the type checker promised no scalar") };
        address
    }
}

pub fn sequence(mut actions: Vec<Action>) -> Action {
    if actions.len() == 1 {
        return actions.remove(0);
    }
    code(move |state| actions.iter().try_for_each(|action| action(state)))
}

//! Builds controller code from [`Word`]s, labels and routines.
//!
//! The stack is empty between any two of the builder's steps. Nothing is recursive, so every variable has a
//! fixed place; all are part of the image, so none is ever read before it is written.

mod link;
mod word;

use std::collections::HashMap;
use std::mem;

use flow_lang::Span;
use flow_machine::Machine;
use flow_machine::controller::{Instruction, Opcode, STACK_WORDS};
use flow_machine::host::FIRST_SITE;

use self::link::Overlays;
pub use self::word::{Arithmetic, Variable, Word};
use crate::{Level, Site};

/// A place in the routine in which it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Routine(usize);

/// An instruction whose immediate may have to wait for the linker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Fixed(Instruction),
    Access(Opcode, Variable),
    PushAddress(u32),
    Jump(Opcode, Label),
    Call(Routine),
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Body {
    items: Vec<(Item, Option<Span>)>,
    /// The item that each label stands before.
    labels: Vec<usize>,
}

struct Stored {
    body: Body,
    return_address: Variable,
    /// For a statement that may stay in memory until it runs: the number of loops around it.
    leaf: Option<usize>,
}

/// The enclosing routine's part of the builder, while another is written.
pub struct Suspended {
    body: Body,
    span: Option<Span>,
    shared: Option<(&'static str, u32)>,
}

pub struct Builder<'a> {
    pub machine: &'a Machine,
    pub level: Level,
    /// The source of the code being written.
    pub span: Option<Span>,
    body: Body,
    /// The name of the shared routine being written, and the number of its variables so far.
    shared: Option<(&'static str, u32)>,
    routines: Vec<Stored>,
    overlays: Option<Overlays>,
    data_words: u64,
    /// The data that does not start as zero.
    initial: Vec<(Variable, u32)>,
    globals: HashMap<String, Variable>,
    constants: HashMap<Vec<u8>, Variable>,
    sites: Vec<Site>,
}

/// Data.
impl<'a> Builder<'a> {
    pub fn new(machine: &'a Machine, level: Level) -> Self {
        Builder {
            machine,
            level,
            span: None,
            body: Body::default(),
            shared: None,
            routines: Vec::new(),
            overlays: None,
            data_words: 0,
            initial: Vec::new(),
            globals: HashMap::new(),
            constants: HashMap::new(),
            sites: Vec::new(),
        }
    }

    /// The first word of new room, which starts as zero.
    pub fn reserve(&mut self, bytes: usize) -> Variable {
        let first = Variable(self.data_words as u32);
        self.data_words += bytes.div_ceil(4) as u64;
        first
    }

    /// The address of bytes that are never written.
    pub fn constant(&mut self, bytes: &[u8]) -> Word {
        if !self.constants.contains_key(bytes) {
            let first = self.reserve(bytes.len());
            let words = (0..).zip(bytes.chunks(4));
            self.initial.extend(words.map(|(index, bytes)| (first.after(index), little_endian(bytes))));
            self.constants.insert(bytes.to_vec(), first);
        }
        self.constants[bytes].address()
    }

    /// The one variable of this name in the whole program.
    pub fn global(&mut self, name: &str, initial: u32) -> Variable {
        if !self.globals.contains_key(name) {
            let variable = self.reserve(4);
            self.initial.push((variable, initial));
            self.globals.insert(name.to_owned(), variable);
        }
        self.globals[name]
    }

    /// The one array of this name. It has its rows to itself, so a transfer may fill it while the controller runs.
    pub fn landing(&mut self, name: &str, words: u32) -> Variable {
        if !self.globals.contains_key(name) {
            let row = self.machine.bus_bytes / 4;
            let first = self.reserve(4 * (words + 2 * row) as usize).after(row);
            self.globals.insert(name.to_owned(), first);
        }
        self.globals[name]
    }

    /// Sets a global, for a shared routine to read.
    pub fn pass(&mut self, name: &str, value: impl Into<Word>) -> Word {
        let global = self.global(name, 0);
        self.set(global, value);
        global.into()
    }

    fn local(&mut self) -> Variable {
        let Some((name, count)) = &mut self.shared else { return self.reserve(4) };
        *count += 1;
        let name = format!("{name} #{count}");
        self.global(&name, 0)
    }

    /// A new variable with this value.
    pub fn variable(&mut self, value: impl Into<Word>) -> Variable {
        let variable = self.local();
        self.set(variable, value);
        variable
    }

    /// The value as it is now, whatever is assigned later.
    pub fn keep(&mut self, value: impl Into<Word>) -> Word {
        match value.into() {
            fixed @ (Word::Constant(_) | Word::Address(_) | Word::Number(_) | Word::Host(_)) => fixed,
            value => self.variable(value).into(),
        }
    }

    /// The value in a form that is cheap to use again.
    pub fn reuse(&mut self, value: impl Into<Word>) -> Word {
        let value = value.into();
        if value.height() == 0 { value } else { self.keep(value) }
    }

    /// A new fault code.
    pub fn site(&mut self, span: Span, cause: impl Into<String>) -> u32 {
        let code = FIRST_SITE + self.sites.len() as u32;
        self.sites.push(Site { code, span, cause: cause.into() });
        code
    }
}

/// The word made of up to four bytes.
pub fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}

/// Instructions.
impl Builder<'_> {
    fn emit(&mut self, item: Item) {
        self.body.items.push((item, self.span));
    }

    fn push(&mut self, word: &Word) {
        match word {
            Word::Constant(value) => {
                Instruction::constant(*value).into_iter().for_each(|part| self.emit(Item::Fixed(part)))
            }
            Word::Address(offset) => self.emit(Item::PushAddress(*offset)),
            Word::Number(variable) => self.emit(Item::Access(Opcode::Push, *variable)),
            Word::Variable(variable) => self.emit(Item::Access(Opcode::Load, *variable)),
            Word::Host(register) => self.emit(Item::Fixed(Opcode::Host.with(*register as i32))),
            Word::Fetch(address) => self.apply(Opcode::Fetch.bare(), &[Word::clone(address)]),
            Word::Binary(opcode, left, right) => {
                self.apply(opcode.bare(), &[Word::clone(left), Word::clone(right)])
            }
        }
    }

    fn push_all(&mut self, words: &[Word]) {
        for (held, word) in words.iter().enumerate() {
            assert!(held + word.depth() < STACK_WORDS, "an expression outgrew the controller's stack");
            self.push(word);
        }
    }

    /// An instruction that takes these operands from the stack.
    pub fn apply(&mut self, instruction: Instruction, operands: &[Word]) {
        self.push_all(operands);
        self.emit(Item::Fixed(instruction));
    }

    pub fn set(&mut self, variable: Variable, value: impl Into<Word>) {
        self.push_all(&[value.into()]);
        self.emit(Item::Access(Opcode::Store, variable));
    }

    /// Writes the word that holds the byte at an address.
    pub fn set_holding(&mut self, address: impl Into<Word>, value: impl Into<Word>) {
        self.set_numbered(address.into() >> 2, value);
    }

    /// Writes the word at an address in words.
    pub fn set_numbered(&mut self, number: impl Into<Word>, value: impl Into<Word>) {
        match number.into() {
            Word::Number(variable) => self.set(variable, value),
            number => {
                self.apply(Opcode::Put.bare(), &[value.into(), number]);
                self.apply(Opcode::Drop.bare(), &[]);
            }
        }
    }
}

/// Control flow. A condition holds unless it is 0.
impl Builder<'_> {
    pub fn label(&mut self) -> Label {
        self.body.labels.push(usize::MAX);
        Label(self.body.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.body.labels[label.0] = self.body.items.len();
    }

    pub fn label_here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub fn jump(&mut self, target: Label) {
        self.emit(Item::Jump(Opcode::Jump, target));
    }

    pub fn jump_unless(&mut self, condition: impl Into<Word>, target: Label) {
        let condition = condition.into();
        if matches!(condition.as_constant(), None | Some(0)) {
            self.push_all(&[condition]);
            self.emit(Item::Jump(Opcode::JumpZero, target));
        }
    }

    pub fn when(&mut self, condition: impl Into<Word>, then: impl FnOnce(&mut Self)) {
        match condition.into() {
            Word::Constant(0) => {}
            Word::Constant(_) => then(self),
            condition => {
                let end = self.label();
                self.jump_unless(condition, end);
                then(self);
                self.place(end);
            }
        }
    }

    pub fn repeat_while(&mut self, condition: impl Into<Word>, body: impl FnOnce(&mut Self)) {
        let top = self.label_here();
        self.when(condition, |b| {
            body(b);
            b.jump(top);
        });
    }

    /// Runs the body for each index below `count`.
    pub fn repeat(&mut self, count: impl Into<Word>, body: impl FnOnce(&mut Self, Variable)) {
        let index = self.variable(0);
        self.repeat_while(index.below(count), |b| {
            body(b, index);
            b.set(index, index + 1);
        });
    }

    pub fn choose(&mut self, condition: Word, then: impl Into<Word>, otherwise: impl Into<Word>) -> Word {
        if let Some(condition) = condition.as_constant() {
            return if condition == 0 { otherwise.into() } else { then.into() };
        }
        let result = self.variable(otherwise);
        self.when(condition, |b| b.set(result, then));
        result.into()
    }

    /// Unsigned.
    pub fn least(&mut self, value: impl Into<Word>, limit: impl Into<Word>) -> Word {
        let (value, limit) = (self.reuse(value), self.reuse(limit));
        self.choose((&value).above(&limit), limit, value)
    }
}

/// Routines.
impl Builder<'_> {
    /// What follows, up to [`Self::end_routine`], goes into a routine of its own.
    pub fn begin_routine(&mut self) -> Suspended {
        Suspended { body: mem::take(&mut self.body), span: self.span.take(), shared: self.shared.take() }
    }

    /// Routines with the same instructions are stored once.
    pub fn end_routine(&mut self, outer: Suspended) -> Routine {
        self.store_routine(outer, None)
    }

    fn store_routine(&mut self, outer: Suspended, leaf: Option<usize>) -> Routine {
        let body = mem::replace(&mut self.body, outer.body);
        (self.span, self.shared) = (outer.span, outer.shared);
        Routine(self.routines.iter().position(|known| known.body == body).unwrap_or_else(|| {
            let return_address =
                if leaf.is_some() { self.global("leaf returns", 0) } else { self.reserve(4) };
            self.routines.push(Stored { body, return_address, leaf });
            self.routines.len() - 1
        }))
    }

    /// Begins a run of statements that hold no others. All such share their variables, and may become overlays.
    pub fn begin_leaf(&mut self) -> Suspended {
        let outer = self.begin_routine();
        (self.span, self.shared) = (outer.span, Some(("leaf", 0)));
        outer
    }

    /// Of the routine being written.
    pub fn words_so_far(&self) -> usize {
        self.body.items.len()
    }

    pub fn end_leaf(&mut self, outer: Suspended, loops: usize) {
        let routine = self.store_routine(outer, Some(loops));
        self.call(routine);
    }

    /// Calls the instructions that the data holds from this word on.
    pub fn run(&mut self, first: Variable) {
        let (stub, back) = (self.label(), self.label());
        self.emit(Item::Jump(Opcode::Call, stub));
        self.jump(back);
        self.place(stub);
        self.apply(Opcode::Return.bare(), &[first.number()]);
        self.place(back);
    }

    pub fn call(&mut self, routine: Routine) {
        self.emit(Item::Call(routine));
    }

    /// Calls `body` as a routine, with a variable for each argument. Bodies of one name have the same
    /// variables, so that they are stored once if they are alike; one must not call another.
    pub fn shared<const N: usize>(
        &mut self,
        name: &'static str,
        arguments: [Word; N],
        body: impl FnOnce(&mut Self, [Variable; N]),
    ) {
        let routine = self.share(name, body);
        self.push_all(&arguments);
        self.call(routine);
    }

    fn share<const N: usize>(
        &mut self,
        name: &'static str,
        body: impl FnOnce(&mut Self, [Variable; N]),
    ) -> Routine {
        let outer = self.begin_routine();
        self.shared = Some((name, 0));
        let parameters = [(); N].map(|()| self.local());
        parameters.iter().rev().for_each(|&parameter| self.emit(Item::Access(Opcode::Store, parameter)));
        body(self, parameters);
        self.end_routine(outer)
    }
}

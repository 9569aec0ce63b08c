//! What is kept while a tree is turned into code: who lives where, and what the code costs.

use std::{mem, rc::Rc, sync::Arc};

use flow_lang::{Function, FunctionId, Kernel, KernelId, Span, Type, Value, VarId, Vars};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use crate::{
    Cause, Fault,
    arithmetic::{load, specialise, store},
    function::FunctionCode,
    kernel::KernelCode,
    state::{Action, Address, Operand, State, Word, code},
};

/// In bytes, for variables and intermediate values together.
const MAX_MEMORY: usize = 1 << 30;

#[derive(Clone, Copy)]
pub enum Home {
    Register(usize),
    Memory(usize),
    /// A parameter that is known and never assigned to.
    Const(u64),
}

pub struct Builder<'a> {
    pub functions: &'a IndexVec<FunctionId, Function>,
    pub kernels: &'a IndexVec<KernelId, Kernel>,
    pub function_code: FxHashMap<FunctionId, Rc<FunctionCode>>,
    pub kernel_code: FxHashMap<KernelId, Rc<KernelCode>>,
    /// The variables of the routine being built, and where they live.
    pub vars: &'a Vars,
    pub frame: IndexVec<VarId, Home>,
    /// Where the function being built leaves its result.
    pub result: Option<Home>,
    /// Steps taken by the code built so far for the innermost loop or routine.
    pub cost: u64,
    /// Counts the statements built, to tell whether an expression holds one and so may change a variable.
    pub statements: usize,
    /// Counts calls likewise, which change the callee's parameters.
    pub calls: usize,
    constants: FxHashMap<Arc<[u8]>, usize>,
    memory: usize,
    registers: usize,
}

impl<'a> Builder<'a> {
    pub fn new(
        functions: &'a IndexVec<FunctionId, Function>,
        kernels: &'a IndexVec<KernelId, Kernel>,
        vars: &'a Vars,
    ) -> Self {
        Builder {
            functions,
            kernels,
            function_code: FxHashMap::default(),
            kernel_code: FxHashMap::default(),
            vars,
            frame: IndexVec::new(),
            result: None,
            cost: 0,
            statements: 0,
            calls: 0,
            constants: FxHashMap::default(),
            memory: 0,
            registers: 0,
        }
    }

    /// The state that the built code starts from.
    pub fn finish(self, step_limit: u64, span: Span) -> Result<State, Fault> {
        if self.memory > MAX_MEMORY {
            return Err(Cause::TooLarge(self.memory).at(span));
        }
        let mut memory = vec![0; self.memory];
        for (bytes, at) in self.constants {
            memory[at..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(State {
            registers: vec![0; self.registers],
            memory,
            streams: IndexVec::new(),
            pushed: vec![],
            steps: 0,
            later_steps: step_limit,
            step_limit,
            stop: Default::default(),
            fault: None,
        })
    }

    /// Zeroed memory, above all that was handed out before: a result lies above its operands.
    pub fn allocate(&mut self, size: usize) -> usize {
        let at = self.memory;
        self.memory += size.next_multiple_of(8);
        self.cost += size as u64 / 8;
        at
    }

    pub fn home(&mut self, ty: &Type) -> Home {
        if ty.as_scalar().is_some() {
            Home::Register(self.register())
        } else {
            Home::Memory(self.allocate(ty.size()))
        }
    }

    pub fn register(&mut self) -> usize {
        self.registers += 1;
        self.registers - 1
    }

    pub fn constant(&mut self, value: &Value) -> Operand {
        if let Some(scalar) = value.ty.as_scalar() {
            return Operand::Word(Word::Const(load(scalar, &value.bytes)));
        }
        let at =
            self.constants.get(&value.bytes).copied().unwrap_or_else(|| self.allocate(value.bytes.len()));
        self.constants.insert(value.bytes.clone(), at);
        Operand::Address(Address::fixed(at))
    }

    /// Builds code whose steps are counted each time it runs, apart from the code around it.
    pub fn metered<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (T, u64) {
        let outer = mem::replace(&mut self.cost, 1);
        let built = build(self);
        (built, mem::replace(&mut self.cost, outer))
    }

    /// Builds a routine's body, which can change no variable of its caller.
    pub fn routine<T>(
        &mut self,
        vars: &'a Vars,
        frame: IndexVec<VarId, Home>,
        result: Option<Home>,
        build: impl FnOnce(&mut Self) -> T,
    ) -> (T, u64) {
        let outer = (self.vars, mem::replace(&mut self.frame, frame), self.result, self.statements);
        (self.vars, self.result) = (vars, result);
        let built = self.metered(build);
        (self.vars, self.frame, self.result, self.statements) = outer;
        built
    }

    pub fn set(&mut self, home: Home, ty: &Type, value: Operand) -> Action {
        match home {
            Home::Const(_) => unreachable!("a formula assigns to nothing"),
            Home::Memory(at) => self.write(Address::fixed(at), ty, value),
            Home::Register(register) => {
                let value = value.word();
                code(move |state| {
                    state.registers[register] = value.get(state)?;
                    Ok(())
                })
            }
        }
    }

    /// Evaluates `value`, then `target`, and stores the one in the other.
    pub fn write(&mut self, target: Address, ty: &Type, value: Operand) -> Action {
        let size = ty.size();
        self.cost += size as u64 / 8;
        match (value, ty.as_scalar()) {
            (Operand::Word(value), Some(scalar)) => specialise!(T: Scalar = scalar => code(move |state| {
                let word = value.get(state)?;
                let at = target.get(state)?;
                store(T, state.bytes(at, T.size()), word);
                Ok(())
            })),
            (value, _) => {
                let value = value.address();
                code(move |state| {
                    let (from, to) = (value.get(state)?, target.get(state)?);
                    state.memory.copy_within(from..from + size, to);
                    Ok(())
                })
            }
        }
    }

    /// Code that gives `value` now, as a copy that later changes to its source do not reach.
    pub fn snapshot(&mut self, ty: &Type, value: Operand) -> Operand {
        if let Operand::Word(_) = value {
            return value;
        }
        let home = self.home(ty);
        let copy = self.set(home, ty, value);
        after(copy, get(home, ty))
    }
}

pub fn get(home: Home, ty: &Type) -> Operand {
    match home {
        Home::Register(register) => Operand::Word(Word::Register(register)),
        Home::Const(word) => Operand::Word(Word::Const(word)),
        Home::Memory(at) => read(Address::fixed(at), ty),
    }
}

pub fn read(address: Address, ty: &Type) -> Operand {
    let Some(scalar) = ty.as_scalar() else { return Operand::Address(address) };
    Operand::Word(specialise!(T: Scalar = scalar => Word::computed(move |state| {
        let at = address.get(state)?;
        Ok(load(T, state.bytes(at, T.size())))
    })))
}

/// Runs `first`, then gives `value`.
pub fn after(first: Action, value: Operand) -> Operand {
    match value {
        Operand::Word(word) => Operand::Word(Word::computed(move |state| {
            first(state)?;
            word.get(state)
        })),
        Operand::Address(mut address) => {
            address.prepare = Some(match address.prepare {
                Some(second) => code(move |state| first(state).and_then(|()| second(state))),
                None => first,
            });
            Operand::Address(address)
        }
    }
}

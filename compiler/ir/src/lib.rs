//! A kernel as a graph of machine operations: what lowering gives, and scheduling and checking take.
//!
//! It is in single-assignment form, with loops as its only control flow. Every lane runs the same operations.
//! A value may be used after its definition in the same body or in loops within it; only a [`Carried`] value
//! leaves a loop.

mod print;

use flow_lang::Span;
use flow_machine::Op;
use flow_machine::microcode::{Instruction, Scalar};
use oxc_index::{IndexVec, define_index_type};

define_index_type! {
    /// A 32-bit word in each lane.
    pub struct Value = u32;
}
define_index_type! { pub struct LoopId = u32; }
define_index_type! {
    /// A word given by the call. Argument 0 is the number of records in each lane, at least 1.
    pub struct Argument = u32;
}

impl Argument {
    pub const RECORDS: Argument = Argument::from_raw_unchecked(0);

    /// Where the call leaves it. The microcode may overwrite it.
    pub fn scalar(self) -> Scalar {
        Scalar(self.raw() as u8 + 1)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub name: String,
    pub span: Span,
    pub arguments: usize,
    /// Every value's number is below this.
    pub values: usize,
    pub body: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Operation(Operation),
    Loop(Loop),
    Call(Call),
}

/// Runs a routine: another kernel, which has only streams and lies behind this one in the microcode. It overwrites
/// every register, and the last [`Call::SCALARS`] scalars.
///
/// Until the two are linked, the microcode's `call` goes to the end of the code plus the routine's number.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub routine: usize,
    pub records: u32,
    /// For each of the routine's parameters, an `ld` or an `st` with no results that stands for all its accesses.
    pub streams: Vec<Operation>,
}

impl Call {
    pub const SCALARS: u32 = 10;

    /// The scalar with this number from the last. They hold the return address, the count of records, and then the
    /// address of each stream.
    pub fn scalar(machine: &flow_machine::Machine, number: usize) -> Scalar {
        Scalar((machine.scalars as usize - 1 - number) as u8)
    }

    pub fn bases(&self) -> impl Iterator<Item = &Uniform> {
        self.streams.iter().map(|stream| match &stream.operands[0] {
            Operand::Uniform(base) => base,
            Operand::Value(_) => unreachable!("a base is uniform"),
        })
    }
}

/// Any operation of the machine but `test`, `padld` and `padst`, which are the scheduler's own.
///
/// Any operand may be of either sort: the scheduler finds a way to each input. Only an SRF operation's `base`
/// and `trap`'s `site` are always uniform.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub op: Op,
    pub operands: Vec<Operand>,
    pub results: Vec<Value>,
    /// An SRF operation touches nothing outside `base..base + extent`, whatever its `index`, and its address is
    /// aligned. Bases with different arguments never touch the same bytes, unless both only read. 0 for others.
    pub extent: u32,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Value(Value),
    Uniform(Uniform),
}

/// A word that is the same in all lanes: an argument, plus multiples of the iteration numbers (from 0) of
/// enclosing counted loops, plus an offset. The sequencer works these out, so they cost no ALU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Uniform {
    pub argument: Option<Argument>,
    /// Sorted by loop, with no step of 0.
    pub steps: Vec<(LoopId, i32)>,
    pub offset: u32,
}

impl Operand {
    pub fn constant(offset: u32) -> Operand {
        Operand::Uniform(Uniform { offset, ..Uniform::default() })
    }

    pub fn as_constant(&self) -> Option<u32> {
        match self {
            Operand::Uniform(Uniform { argument: None, steps, offset }) if steps.is_empty() => Some(*offset),
            _ => None,
        }
    }
}

/// Runs its body at least once.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub id: LoopId,
    pub trips: Trips,
    pub carried: Vec<Carried>,
    pub body: Vec<Node>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// Once for each record: [`Argument::RECORDS`] times. Only at a kernel's top level.
    Records,
    Fixed(u32),
    /// Again as long as bit 0 of this value of the body is set in any active lane.
    While(Value),
}

/// A value that passes from each iteration to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Carried {
    /// In the body: `initial` in the first iteration, then the `next` of the one before.
    pub value: Value,
    pub initial: Operand,
    pub next: Operand,
    /// After the loop: the last iteration's `next`.
    pub result: Value,
}

/// A kernel's microcode, which starts at its first instruction, and what a reader wants to know of it.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub microcode: Vec<Instruction>,
    /// For each instruction and unit, the source of the operation issued there. A copy has that of its value.
    pub spans: Vec<IndexVec<flow_machine::UnitId, Option<Span>>>,
    /// The innermost loops.
    pub loops: Vec<LoopReport>,
}

#[derive(Clone, Debug)]
pub struct LoopReport {
    pub id: LoopId,
    pub span: Span,
    /// The instructions of its code, unrolled copies included.
    pub code: std::ops::Range<usize>,
    /// The cycles from one iteration's start to the next one's.
    pub ii: u32,
    /// The larger of the resource and recurrence bounds, before any copy or spill is added.
    pub ii_bound: u32,
    /// What sets that bound, as in `4 multipliers` or `a recurrence`.
    pub limit: String,
    pub stages: u32,
    /// Operations added to each iteration: moves between files, and scratchpad stores and loads.
    pub copies: u32,
    pub spills: u32,
}

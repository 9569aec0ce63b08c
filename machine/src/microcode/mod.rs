//! A kernel's instructions. One issues every cycle, to all lanes; nothing ever stalls.
//!
//! An instruction holds what happens *in its cycle*: the operations that start, and the register writes of
//! operations that started `latency - 1` cycles before. A register must not be read in the cycle of a write to it.
//! Lanes beyond a call's lane count write nothing.
//!
//! A software-pipelined loop has no prologue or epilogue code. [`Control::Start`] says how many iterations it has,
//! `advance` moves each one on a stage, and a write or effect acts only while its [`Stage`] holds an iteration.

mod encoding;
mod layout;

use oxc_index::IndexVec;

pub use self::encoding::EncodingError;
pub use self::layout::{BusFields, Field, InputFields, Layout, PortFields, UnitFields};
use crate::{BusId, Machine, Op, PortId, ResultId, UnitId};

/// The instructions after a jump that run whether it is taken or not.
pub const DELAY_SLOTS: usize = 2;
pub const MAX_STAGES: usize = 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub control: Control,
    /// After this instruction, every iteration moves on a stage and the next one, if any is left, enters stage 0.
    pub advance: bool,
    pub scalar: Option<ScalarOp>,
    pub issues: IndexVec<UnitId, Option<Issue>>,
    pub writes: IndexVec<PortId, Option<Write>>,
}

impl Instruction {
    pub fn nop(machine: &Machine) -> Instruction {
        Instruction {
            control: Control::Next,
            advance: false,
            scalar: None,
            issues: machine.units.iter().map(|_| None).collect(),
            writes: machine.ports.iter().map(|_| None).collect(),
        }
    }
}

/// One of the sequencer's registers. A call puts its arguments in registers 1 and up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scalar(pub u8);

impl Scalar {
    pub const ZERO: Scalar = Scalar(0);
}

/// `to = from + literal`, seen from the next instruction on. `to` is not [`Scalar::ZERO`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScalarOp {
    pub to: Scalar,
    pub from: Scalar,
    pub literal: u32,
}

/// Offsets count from the jumping instruction, so microcode runs anywhere in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Next,
    Jump(i32),
    /// Jumps if the scalar is above zero, signed.
    IfPositive(Scalar, i32),
    /// Jumps if the last `test` issued at least the flag unit's latency before found a lane.
    IfAny(i32),
    /// Empties the stages, and begins a loop with this many iterations (signed): from the next instruction the
    /// first, if any, is in stage 0. It overrides `advance`.
    Start(Scalar),
    /// Jumps; the scalar operation writes the address after the delay slots instead of its sum.
    Call(i32),
    /// Jumps to the address in a scalar.
    Return(Scalar),
    /// The kernel's last instruction, with no delay slots. Stores and traps under way still act.
    Halt,
}

impl Control {
    /// The controls in the order of their codes.
    pub const NAMES: [&str; 8] = ["next", "jump", "if_positive", "if_any", "start", "call", "return", "halt"];
}

/// The stage of the pipelined loop that must hold an iteration, or `None` for always.
pub type Stage = Option<u8>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub op: Op,
    /// One for each of the operation's operands.
    pub operands: Vec<Operand>,
    /// Only for an operation that [has an effect](Op::has_effect). Others run regardless; their writes have stages.
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register of the input's file.
    Register(u16),
    /// `scalar + literal`, as far as the input's [`Immediate`](crate::Immediate) allows. Encoding keeps only
    /// the input's low [`bits`](crate::Input::bits) of the literal.
    Immediate { scalar: Scalar, literal: u32 },
}

impl Operand {
    /// What every input can read.
    pub const ZERO: Operand = Operand::literal(0);

    pub const fn literal(literal: u32) -> Operand {
        Operand::Immediate { scalar: Scalar::ZERO, literal }
    }
}

/// Writes that share a bus in one instruction must have the same result and stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    pub result: ResultId,
    pub bus: BusId,
    pub register: u16,
    pub stage: Stage,
}

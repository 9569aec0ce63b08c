//! Why a kernel does not fit a machine.

use flow_lang::Span;
use flow_machine::{FileId, Machine, Op};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("the kernel needs {needed} microcode words, but the machine has {available} (`microcode_words`)")]
    Microcode { needed: u32, available: u32 },
    /// The values that registers cannot hold overflow the scratchpad.
    #[error(
        "the kernel needs {needed} scratchpad words, but the machine has {available} (`scratchpad_words`)"
    )]
    Scratchpad { needed: u32, available: u32 },
    /// A file is full, and there is no scratchpad to spill to.
    #[error(
        "the kernel needs more than the {available} registers of `{file}`, and the machine has no scratchpad"
    )]
    Registers { file: String, available: u32 },
    #[error("the kernel needs {needed} scalar registers, but the machine has {available} (`scalars`)")]
    Scalars { needed: u32, available: u32 },
    #[error("no unit of the machine has `{op}`")]
    MissingOp { op: Op, span: Span },
    /// No input with a suitable immediate leads to where the operand is wanted.
    #[error("the machine has no way to bring {what} to input `{input}` of `{op}`")]
    Operand { op: Op, input: &'static str, what: &'static str, span: Span },
}

impl ScheduleError {
    pub(crate) fn registers(machine: &Machine, file: FileId) -> ScheduleError {
        let file = &machine.files[file];
        ScheduleError::Registers { file: file.name.clone(), available: file.registers }
    }

    /// Whether a smaller graph, such as one unrolled less, might fit.
    pub fn is_too_big(&self) -> bool {
        self.span().is_none()
    }

    /// The operation at fault, where there is one.
    pub fn span(&self) -> Option<Span> {
        match *self {
            ScheduleError::MissingOp { span, .. } | ScheduleError::Operand { span, .. } => Some(span),
            _ => None,
        }
    }
}

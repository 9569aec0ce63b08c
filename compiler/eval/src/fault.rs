//! Why a program stopped without a result.

use flow_lang::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("index {index} is out of range for a length of {len}")]
    Index { index: i128, len: usize },
    #[error("the bounds {start}..{end} are out of range for a length of {len}")]
    Bounds { start: i128, end: i128, len: usize },
    #[error("a step of {0} is not positive")]
    Step(i128),
    #[error("a count of {0} is negative")]
    Count(i128),
    #[error("streams of unequal length: {found} records where {expected} are needed")]
    Length { expected: usize, found: usize },
    #[error("{len} records are not whole frames of {width} by {height}")]
    Frames { len: usize, width: i128, height: i128 },
    #[error("{len} records are not whole rows of {columns}")]
    Rows { len: usize, columns: i128 },
    #[error("{0} records are more than a stream can hold")]
    TooLong(i128),
    #[error("the program's values need {0} bytes, more than the evaluator allows")]
    TooLarge(usize),
    #[error("still running after {0} steps: the program may never end")]
    StepLimit(u64),
    #[error("the evaluation was stopped")]
    Stopped,
    #[error("the data for `{0}` is missing or does not fit its type")]
    BadInput(String),
}

impl Cause {
    pub(crate) fn at(self, span: Span) -> Fault {
        Fault { span, cause: self }
    }
}

impl Fault {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("fault", self.to_string()).label(self.span, "")
    }
}

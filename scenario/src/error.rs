//! Why a command did not pass.

use std::fmt;

use flow_lang::{Diagnostic, Diagnostics, SourceMap};
use itertools::Itertools;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Two of evaluator, reference simulator and RTL disagree.
    Mismatch,
    /// A failed check, or a fault in the running program.
    Failed,
    BadInput,
    /// An outside tool is missing or failed.
    Tool,
}

/// Displays with terminal colours; [`Error::plain`] has none.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    text: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: Kind, message: impl fmt::Display) -> Error {
        Error { kind, text: format!("\x1b[1;91merror\x1b[0m: {}", message.to_string().trim_end()) }
    }

    /// From what [`Error::plain`] gave.
    pub fn from_plain(kind: Kind, text: &str) -> Error {
        match text.strip_prefix("error: ") {
            Some(message) => Error::new(kind, message),
            None => Error { kind, text: text.into() },
        }
    }

    pub fn failed(message: impl fmt::Display) -> Error {
        Error::new(Kind::Failed, message)
    }

    pub fn bad_input(message: impl fmt::Display) -> Error {
        Error::new(Kind::BadInput, message)
    }

    /// The running program's own fault, at its source line.
    pub(crate) fn fault(diagnostic: &Diagnostic, sources: &SourceMap) -> Error {
        Error { kind: Kind::Failed, text: diagnostic.render(sources, true) }
    }

    /// `name` is no `what` that is `known`.
    pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        let known = known.into_iter().unique().collect_vec();
        let distance =
            |known: &&&str| strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase());
        let hint = match known.iter().min_by_key(distance) {
            None => "there are none".into(),
            Some(near) if distance(&near) <= name.len().div_ceil(3) => format!("did you mean `{near}`?"),
            Some(_) => format!("the choices are `{}`", known.join("`, `")),
        };
        Error::bad_input(format!("there is no {what} `{name}`; {hint}"))
    }

    /// Adds an indented line.
    pub fn note(self, line: impl fmt::Display) -> Error {
        Error { text: format!("{}\n  {line}", self.text), ..self }
    }

    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.text).to_string()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Error {
        Error { kind: Kind::BadInput, text: diagnostics.render(true) }
    }
}

impl From<flow_compiler::Error> for Error {
    fn from(error: flow_compiler::Error) -> Error {
        match error {
            flow_compiler::Error::Program(diagnostics) => diagnostics.into(),
            flow_compiler::Error::Internal(_) => Error::failed(error),
        }
    }
}

impl From<flow_data::Error> for Error {
    fn from(error: flow_data::Error) -> Error {
        Error::bad_input(error)
    }
}

impl From<flow_machine::DescriptionError> for Error {
    fn from(error: flow_machine::DescriptionError) -> Error {
        Error::bad_input(error)
    }
}

impl From<flow_cosim::Error> for Error {
    fn from(error: flow_cosim::Error) -> Error {
        use flow_cosim::Error::*;
        let kind = match error {
            Mismatch(_) => Kind::Mismatch,
            Hang { .. } | Illegal(_) | Cancelled => Kind::Failed,
            Input(_) => Kind::BadInput,
            Tool(_) => Kind::Tool,
        };
        Error::new(kind, error)
    }
}

impl From<flow_tools::Error> for Error {
    fn from(error: flow_tools::Error) -> Error {
        Error::new(Kind::Tool, error)
    }
}

impl From<flow_board::Error> for Error {
    fn from(error: flow_board::Error) -> Error {
        use flow_board::Error::*;
        let kind = match error {
            Wrong(_) => Kind::Mismatch,
            Input(_) => Kind::BadInput,
            Link(_) | WasReset => Kind::Tool,
        };
        Error::new(kind, error)
    }
}

//! What a host must know to run a program.

use serde::{Deserialize, Serialize};

use crate::{Mode, Type};

/// The entry program's name and run-time parameters, in order. Size parameters are not among them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

/// A plain value, an `in` stream, an `out` stream or an `out` value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// `Plain`, `In` or `Out`.
    pub mode: Mode,
    pub stream: bool,
    /// Of the value, or of one record of the stream.
    pub ty: Type,
}

impl Interface {
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }
}

//! Finds and runs outside programs, and keeps what they build.

pub mod cache;
mod children;
pub mod interrupt;
mod program;

pub use self::children::Children;
pub use self::program::{Deadline, Program};

/// An outside program is missing or failed. The text has the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

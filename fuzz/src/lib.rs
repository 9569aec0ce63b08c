//! Random programs, machines and microcode, and their shrinking.
//!
//! `program` and `machines` write text with the choices of `dice`; `case` adds data; `judge` runs the engines; `shrink`
//! makes a failure small; and `campaign` does all that many times.

mod campaign;
mod case;
mod dice;
mod judge;
mod machines;
pub mod microcode;
mod program;
mod shrink;

pub use self::campaign::{Campaign, Failure, Tally};

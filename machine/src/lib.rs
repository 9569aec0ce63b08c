//! The description of a flow processor, and everything that compiler, simulator and Verilog must agree on.
//!
//! - [`Machine`]: units, register files and buses, from a preset or a TOML file.
//! - [`Op`]: the one table of operations.
//! - [`microcode`]: a kernel's instructions, their timing and their bits.
//! - [`controller`]: the stream controller's instructions and the operations it issues.
//! - [`host`]: the registers that a host sees.
//! - [`probe`]: what co-simulation compares on every cycle.
//! - [`Image`]: what the processor fetches and runs.

pub mod catalogue;
pub mod controller;
mod description;
mod hash;
pub mod host;
pub mod image;
mod machine;
pub mod microcode;
mod ops;
pub mod probe;
mod units;

pub use catalogue::DescriptionError;
pub use description::PRESETS;
pub use image::Image;
pub use machine::*;
pub use ops::{MAX_OPERANDS, Op, PERM_SIGN, PERM_ZERO};
pub use units::UnitKind;

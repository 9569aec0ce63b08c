//! Waveforms: [`Writer`] turns one dense frame of words a cycle into a VCD file, and [`compare`] streams two
//! VCD files, from any tool, past each other.

mod compare;
mod reader;
mod writer;

pub use compare::{Comparison, Difference, compare, compare_files};
pub use reader::{ReadError, Time};
pub use writer::{CLOCK_PERIOD_NS, Signal, Writer};

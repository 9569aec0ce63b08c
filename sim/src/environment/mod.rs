//! What surrounds the processor. It is modelled once: the RTL gets the same inputs as the reference.

mod bus;
mod host;
mod memory;

pub use self::bus::{Answers, Beat, Bus, Request, Requests, Timing};
pub use self::host::Host;
pub use self::memory::{Memory, Region};

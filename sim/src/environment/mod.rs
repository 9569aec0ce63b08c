//! What surrounds the processor. It is modelled once: the RTL gets the same inputs as the reference.

mod bus;
mod host;
mod memory;
mod pins;

pub use self::bus::{Answers, Beat, Bus, Request, Requests, Timing};
pub use self::host::{Host, Replies};
pub use self::memory::{Memory, Region};
pub use self::pins::{Driven, record_requests, record_stimulus};

//! Waveforms: [`Writer`] turns one dense frame of words a cycle into a VCD file, [`compare`] streams two VCD or
//! FST files, from any tool, past each other, and a [`View`] opens a viewer on some signals.

mod compare;
mod judge;
mod names;
mod pairing;
mod read;
mod report;
mod rules;
mod time;
mod value;
mod view;
mod writer;

pub use compare::{compare, compare_files};
pub use report::{Comparison, Difference, Moment, Sample};
pub use rules::{Clock, Edge, Rules, Unknowns};
pub use time::Time;
pub use view::View;
pub use writer::{CLOCK_PERIOD_NS, Signal, Writer};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {file}: {cause}")]
    Io { file: String, cause: std::io::Error },
    #[error("{file}:{line}: {problem}")]
    Malformed { file: String, line: u64, problem: String },
    /// A damaged FST file, or one that lacks what the rules name.
    #[error("{file}: {problem}")]
    Unfit { file: String, problem: String },
}

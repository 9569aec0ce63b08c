//! Runs the Verilog in lockstep with the reference simulator.
//!
//! The reference, with its memory and host, makes a stimulus and a frame for each cycle. The RTL gets the same
//! stimuli, and must give the same frames.

mod design;
mod device;
mod dump;
mod excerpt;
mod lockstep;
mod mismatch;
mod model;
mod recording;
mod testbench;
mod tool;

pub use self::design::Design;
pub use self::device::Device;
pub use self::excerpt::Excerpt;
pub use self::lockstep::{Finished, Lockstep, Run, run};
pub use self::mismatch::{Mismatch, Site};
pub use self::model::Model;
pub use self::recording::{Recording, record};
pub use self::testbench::testbench;
pub use self::tool::Tool;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    /// A deadlock, or the limit on cycles, with who waits for what.
    #[error("{report}")]
    Hang {
        report: String,
        /// The image's section that holds the running kernel.
        section: Option<usize>,
    },
    /// The image does something that the hardware leaves undefined.
    #[error("the image breaks the machine's rules: {0}")]
    Illegal(String),
    /// An outside tool is missing or failed.
    #[error("{0}")]
    Tool(String),
    /// A file or folder that the user named cannot be used.
    #[error("{0}")]
    Input(String),
    #[error("the run was cancelled")]
    Cancelled,
}

impl From<flow_tools::Error> for Error {
    fn from(error: flow_tools::Error) -> Error {
        Error::Tool(error.0)
    }
}

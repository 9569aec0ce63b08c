//! The host's side of a board: the serial link, runs in batches, the self-test, and a simulated board to try them on.

mod batches;
mod connection;
mod frames;
mod link;
mod reference;
mod run;
pub mod self_test;
mod serve;
mod simulated;

pub use self::connection::{Connection, Identity};
pub use self::link::Port;
pub use self::run::{Finished, Program};
pub use self::serve::Terminal;
pub use self::simulated::{Noisy, SimulatedBoard};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The job or the port that the user gave cannot be used.
    #[error("{0}")]
    Input(String),
    /// The board cannot be reached.
    #[error("{0}")]
    Link(String),
    /// The board has been reset since it was greeted.
    #[error("the board keeps being reset: check its reset button, its power and its clock")]
    WasReset,
    /// The board does not do what the reference simulator does.
    #[error("{0}")]
    Wrong(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

//! The routines that compiled programs share. Each is in an image only if the program uses it.
//!
//! The controller runs ahead of the operations that it issues. Each statement's first operation waits for all
//! earlier ones, which orders statements in memory and in the SRF alike; within a statement, the plan
//! has the exact dependences.

pub mod access;
pub mod arena;
pub mod bytes;
pub mod copy;
pub mod drain;
pub mod indexed;
pub mod job;
pub mod scoreboard;
pub mod strips;

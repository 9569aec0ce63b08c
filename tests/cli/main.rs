//! Tests through the `flow` command, with the real simulators.

mod applications;
mod bad_input;
mod board;
mod commands;
mod faults;
mod hardware;
mod programs;
mod scenarios;
mod workspace;

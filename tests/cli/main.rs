//! Tests through the `flow` command, with the real simulators.

mod applications;
mod bad_input;
mod commands;
mod faults;
mod programs;
mod scenarios;
mod workspace;

//! Compiled programs on the reference simulator, against the evaluator.

mod calls;
mod control;
mod faults;
mod random;
mod speed;
mod support;
mod views;

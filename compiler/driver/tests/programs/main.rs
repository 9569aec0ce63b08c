//! Compiled programs on the reference simulator, against the evaluator.

mod calls;
mod chains;
mod control;
mod faults;
mod indexed;
mod library;
mod listing;
mod manual;
mod pushes;
mod reductions;
mod speed;
mod support;
mod views;

//! Runs flow programs on every engine, directly or from rhai scenarios.

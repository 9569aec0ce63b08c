//! Random programs, machines and microcode, and their shrinking.

pub mod microcode;

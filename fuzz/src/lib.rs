//! Random programs, machines and microcode, and their shrinking.

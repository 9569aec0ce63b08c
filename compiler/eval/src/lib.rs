//! Runs a typed flow program directly, as the standard for the compiler.

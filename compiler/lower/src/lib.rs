//! Lowers typed flow kernels to machine operations.

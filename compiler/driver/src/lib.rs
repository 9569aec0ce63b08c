//! Compiles a flow program to a configuration image.

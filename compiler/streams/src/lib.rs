//! Compiles a flow program to code for the stream controller.

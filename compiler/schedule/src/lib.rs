//! Modulo and communication scheduling of flow kernels.

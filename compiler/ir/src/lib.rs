//! A flow kernel as a graph of machine operations.

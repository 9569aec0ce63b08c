//! The cycle-exact reference simulator of the flow processor.

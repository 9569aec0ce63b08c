//! Checks a kernel's microcode against its operation graph.

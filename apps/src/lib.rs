//! The applications bundled with flow.

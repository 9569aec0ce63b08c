//! Finds scenarios, runs them here or on a cluster, and reports.

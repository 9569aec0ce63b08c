//! Tests of `flow test`, here and on a real Slurm cluster.

mod cluster;
mod local;
mod slurm;
mod support;
#[allow(dead_code)]
#[path = "../cli/workspace.rs"]
mod workspace;

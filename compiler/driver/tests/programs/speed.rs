//! Transfers hide behind kernels.

use flow_compiler::Level;
use flow_sim::Timing;

use crate::support::{Subject, int, machine, noise};

const BLOCKS: usize = 10_000;

fn dct(entry: &str, level: Level) -> Subject {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../apps/hevc/hevc_dct.flow");
    let text = std::fs::read_to_string(path).unwrap();
    let program = flow_front::check(path, &text, &flow_front::Disk, entry, &[]).unwrap();
    Subject::of(program, &machine("default", ""), level)
}

/// The share of a run in which the kernel was idle.
fn idle(subject: &Subject, inputs: &[&[u8]]) -> f64 {
    let outcome = subject.check_with(inputs, Timing::default());
    let per_block = |cycles| cycles as f64 / BLOCKS as f64;
    println!(
        "{} cycles a block, {} in the kernel",
        per_block(outcome.cycles),
        per_block(outcome.kernel_cycles)
    );
    1.0 - outcome.kernel_cycles as f64 / outcome.cycles as f64
}

#[test]
fn the_transform_of_a_stream_keeps_the_kernel_busy_unless_naive() {
    let residual = noise(128 * BLOCKS);
    assert!(idle(&dct("main", Level::Overlapped), &[&residual]) < 0.1);
    assert!(idle(&dct("main", Level::Naive), &[&residual]) > 0.4);
}

#[test]
fn the_transform_of_video_keeps_the_kernel_busy() {
    assert!(idle(&dct("from_video", Level::Overlapped), &[&int(200), &int(160), &noise(64 * BLOCKS)]) < 0.1);
}

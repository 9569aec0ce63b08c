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

fn cycles_per_block(subject: &Subject, inputs: &[&[u8]]) -> f64 {
    let cycles = subject.check_with(inputs, Timing::default()).cycles as f64 / BLOCKS as f64;
    println!("{cycles} cycles a block");
    cycles
}

#[test]
fn the_transform_of_a_stream_overlaps_its_transfers_unless_naive() {
    let residual = noise(128 * BLOCKS);
    assert!(cycles_per_block(&dct("main", Level::Overlapped), &[&residual]) <= 12.5);
    // A block's load and store take 8 cycles each, and its kernel 11.
    assert!(cycles_per_block(&dct("main", Level::Naive), &[&residual]) >= 24.0);
}

#[test]
fn the_transform_of_video_overlaps_its_transfers() {
    let inputs = [&int(200)[..], &int(160), &noise(64 * BLOCKS)];
    assert!(cycles_per_block(&dct("from_video", Level::Overlapped), &inputs) <= 12.5);
}

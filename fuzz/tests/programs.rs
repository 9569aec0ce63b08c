//! A seeded sample of `flow fuzz`.

use std::sync::Mutex;

use flow_cosim::Tool;
use flow_fuzz::{Campaign, Tally};

fn run(seeds: std::ops::Range<u64>, programs: u64, tool: Option<Tool>) -> Tally {
    let (campaign, tally) =
        (Campaign { seeds, machine: None, programs, tool, threads: 2, deadline: None }, Mutex::default());
    campaign.run(&tally, |it| panic!("seed {}: {}\n{}", it.seed, it.kind, it.detail)).unwrap();
    tally.into_inner().unwrap()
}

#[test]
fn random_programs_agree_on_the_reference() {
    let tally = run(100..108, 5, None);
    assert!(tally.programs == 40 && tally.faulted < 10, "{tally:?}");
}

#[test]
fn random_programs_and_microcode_agree_in_lockstep() {
    let tally = run(1..3, 15, Some(Tool::Verilator));
    assert!(tally.programs == 30 && tally.images > 0 && tally.cycles_compared > 100_000, "{tally:?}");
}

//! The time of each stage of `hevc_dct`, on its own.

mod common;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use flow_machine::Machine;
use flow_sim::Trace;

use self::common::Job;

fn parts(criterion: &mut Criterion) {
    let (machine, job) = (Machine::load("default").unwrap(), Job::dct(8, 1000));
    let compiled = job.compile(&machine);
    let (program, graph) = (&compiled.program, &compiled.kernels[0].graph);
    let microcode = &compiled.kernels[0].schedule.microcode;

    criterion.bench_function("parse and check", |b| b.iter(|| job.check()));
    criterion.bench_function("compile, in all", |b| b.iter(|| job.compile(&machine)));
    criterion.bench_function("schedule", |b| b.iter(|| flow_schedule::schedule(graph, &machine).unwrap()));
    criterion.bench_function("check the schedule", |b| {
        b.iter(|| flow_verify::check(graph, microcode, &machine).unwrap())
    });
    criterion.bench_function("generate Verilog", |b| b.iter(|| flow_rtlgen::processor(&machine)));
    criterion.bench_function("evaluate 1000 blocks", |b| {
        b.iter(|| flow_eval::run(program, &job.bytes(), u64::MAX).unwrap())
    });
    criterion.bench_function("simulate 1000 blocks", |b| {
        b.iter(|| job.simulator(&machine, &compiled).run(u64::MAX).unwrap())
    });
    criterion.bench_function("trace 1000 blocks", |b| {
        b.iter(|| {
            let (mut simulator, mut trace) = (job.simulator(&machine, &compiled), Trace::new(&machine, 32));
            while simulator.trace(&mut trace).unwrap().is_none() {}
        })
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = parts
}
criterion_main!(benches);

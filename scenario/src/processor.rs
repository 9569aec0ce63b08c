//! Runs a compiled program on the reference simulator, in lockstep with the RTL if there is any.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use flow_compiler::{Compiled, Room, RunFault};
use flow_cosim::{Finished, Mismatch, Model, Run};
use flow_machine::Machine;
use flow_rtlgen::probe::Reach;
use flow_sim::{Memory, Region, Timing};
use itertools::Itertools;

use crate::pipeline::Results;
use crate::report::{KernelUse, Report, UnitUse};
use crate::{Error, Kind, Options, Result, counted, progress, timeline};

pub struct Processor<'a> {
    pub machine: &'a Machine,
    pub options: &'a Options,
    pub model: Option<&'a Model>,
}

impl Processor<'_> {
    /// Gives the program's results or its fault, and puts the figures in `report`. Gives up once `stop` is set.
    pub fn run(
        &self,
        compiled: &Compiled,
        inputs: &[&[u8]],
        stop: &AtomicBool,
        report: &mut Report,
    ) -> Result<Result<Results, RunFault>> {
        let Options { seed, memory_latency, stalls, max_cycles, ref vcd, .. } = *self.options;
        let mut job =
            compiled.manifest.job(&compiled.bytes, inputs, Room::default()).map_err(Error::bad_input)?;
        let regions = job.regions.iter_mut().map(|region| Region {
            address: region.address,
            bytes: std::mem::take(&mut region.bytes),
            capacity: region.capacity,
        });
        let regions = regions.collect_vec();
        let for_testbench = self.options.testbench.then(|| regions.clone());
        let run = |regions| Run {
            machine: self.machine,
            image: &compiled.image,
            memory: Memory::new(
                regions,
                Timing { latency: memory_latency, stalls: f64::from(stalls) / 100.0, seed },
            ),
            image_address: job.image_address,
            job_address: job.job_address,
            seed,
            max_cycles: max_cycles
                .unwrap_or(flow_eval::step_limit(inputs.iter().map(|input| input.len()).sum())),
            vcd: vcd.as_deref(),
        };
        let finished = self.simulate(run(regions), stop).map_err(|error| match error {
            flow_cosim::Error::Mismatch(mismatch) => with_source(&mismatch, compiled),
            error @ flow_cosim::Error::Hang { section: Some(section), .. } => {
                let kernel = &compiled.kernels[section];
                let location = compiled.program.sources.locate(kernel.graph.span);
                Error::from(error).note(format!("that kernel is `{}`, at {location}", kernel.name))
            }
            error => error.into(),
        })?;
        if let (Some(folder), Some(_)) = (vcd, self.model) {
            report.vcd_values_compared = Some(compare_traces(folder)?);
        }
        if let Some(regions) = for_testbench {
            report.testbench = flow_cosim::testbench(run(regions))?.into();
        }
        self.measure(compiled, &finished, report);
        let read = |address, length| {
            Ok::<_, Infallible>(
                finished.memory().read(address, length).expect("results lie in the job's regions"),
            )
        };
        let Ok(results) = compiled.manifest.results(&job, finished.outcome.fault, read);
        Ok(results)
    }

    fn simulate(&self, run: Run, stop: &AtomicBool) -> Result<Finished, flow_cosim::Error> {
        let cycles = AtomicU64::new(0);
        let beside =
            self.model.map_or(String::new(), |model| format!(" in lockstep with {}", model.tool.name()));
        let doing = || format!("simulating{beside}: {}", counted(cycles.load(Relaxed), "cycle"));
        let hear = |cycle| {
            cycles.store(cycle, Relaxed);
            if stop.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        progress::showing(doing, || flow_cosim::run(run, self.model, hear))
    }

    fn measure(&self, compiled: &Compiled, finished: &Finished, report: &mut Report) {
        let (outcome, totals) = (&finished.outcome, &mut report.totals);
        report.simulator = self.model.map(|model| model.version.clone());
        report.netlist = self.model.is_some_and(|model| model.reach == Reach::Pins);
        report.signals_compared = finished.signals_compared;
        totals.cycles = outcome.cycles;
        totals.cycles_compared = finished.cycles_compared;
        (totals.bytes_read, totals.bytes_written) = (outcome.bytes_read, outcome.bytes_written);
        totals.memory_bytes = outcome.bytes_read + outcome.bytes_written;

        (totals.srf_bytes, totals.register_bytes) = (outcome.work.srf_bytes, outcome.work.register_bytes);

        let mut listed = Vec::new();
        for (index, kernel) in
            compiled.kernels.iter().enumerate().sorted_by_key(|(_, kernel)| kernel.is_helper())
        {
            let (address, main) = (finished.sections[kernel.section], kernel.main_loop.as_ref());
            let used = outcome.kernels.get(&address).copied().unwrap_or_default();
            if used.calls == 0 && kernel.is_helper() {
                continue;
            }
            let chains = compiled.chains.iter().filter(|chain| chain.kernels.contains(&index.into()));
            let bytes = chains.map(|chain| chain.plan.bytes()).max().unwrap_or(0);
            listed.push((address, f64::from(bytes) / f64::from(self.machine.bank_bytes)));
            totals.kernels.push(KernelUse {
                name: kernel.name.clone(),
                calls: used.calls,
                records: used.records,
                cycles: used.cycles,
                ii: main.map(|main| main.ii),
                ii_bound: main.map(|main| main.ii_bound),
                limit: main.map(|main| main.limit.clone()),
            });
        }
        report.timeline = timeline::phases(&outcome.timeline, &listed);
        let units = self.machine.units.iter().map(|unit| unit.kind).zip(&outcome.work.operations);
        for kind in units.clone().map(|(kind, _)| kind).unique() {
            let operations =
                units.clone().filter(|&(other, _)| other == kind).map(|(_, count)| count).collect_vec();
            let slots = operations.len() as u64 * outcome.kernel_cycles.max(1);
            let busy = operations.iter().copied().sum::<u64>() as f64 / slots as f64;
            report.units.push(UnitUse { kind: kind.name().into(), count: operations.len(), busy });
        }
    }
}

/// The mismatch, with the source line of the operation behind it.
fn with_source(mismatch: &Mismatch, compiled: &Compiled) -> Error {
    let error = Error::new(Kind::Mismatch, mismatch);
    let span = mismatch.site.and_then(|site| {
        let kernel = compiled.kernels.iter().find(|kernel| kernel.section == site.section)?;
        let spans = kernel.schedule.spans.get(site.instruction)?;
        site.unit.map_or_else(|| spans.iter().find_map(|span| *span), |unit| spans[unit])
    });
    match span.map(|span| compiled.program.sources.locate(span)) {
        Some(location) => error.note(format!("source     {location}: {}", location.text.trim())),
        None => error,
    }
}

/// Reads both traces back, as a check that does not rest on the lockstep's own comparison.
fn compare_traces(folder: &Path) -> Result<u64> {
    let compare = || flow_waves::compare_files(&folder.join("reference.vcd"), &folder.join("rtl.vcd"));
    let comparison = progress::showing(|| "comparing the traces".into(), compare).map_err(Error::failed)?;
    if comparison.is_equal() {
        Ok(comparison.values_compared)
    } else {
        Err(Error::new(Kind::Mismatch, comparison))
    }
}

//! Fills in a run's report.

use flow_compiler::{Compiled, Level};
use flow_cosim::{Finished, Model};
use flow_data::Stream;
use flow_lang::{Mode, Parameter, Value};
use flow_machine::Machine;
use flow_rtlgen::probe::Reach;
use itertools::Itertools;

use crate::call::Call;
use crate::report::{self, KernelUse, Report, UnitUse};
use crate::{Options, timeline};

impl Report {
    pub(crate) fn new(Call { prepared, settings, plan, .. }: &Call) -> Report {
        let Options { seed, memory_latency, stalls, .. } = plan.options;
        Report {
            program: prepared.name.clone(),
            settings: settings.clone(),
            machine: prepared.machine.name.clone(),
            lanes: prepared.machine.lanes,
            optimise: u8::from(prepared.level == Level::Overlapped),
            seed,
            memory_latency,
            stalls,
            ..Report::default()
        }
    }

    pub(crate) fn describe<'a>(&mut self, parameters: impl Iterator<Item = &'a (Parameter, Stream)>) {
        for (parameter, stream) in parameters {
            let name = parameter.name.clone();
            let size = || report::StreamSize { records: stream.records(), record: stream.ty.to_string() };
            match (parameter.mode, parameter.stream) {
                (Mode::Out, false) => {
                    self.totals
                        .outputs
                        .insert(name, report::to_json(&Value::new(stream.ty.clone(), &stream.bytes)));
                }
                (Mode::Out, true) => drop(self.streams_out.insert(name, size())),
                (Mode::In, _) => drop(self.streams_in.insert(name, size())),
                _ => {}
            }
        }
    }

    pub(crate) fn measure(
        &mut self,
        machine: &Machine,
        compiled: &Compiled,
        model: Option<&Model>,
        finished: &Finished,
    ) {
        let (outcome, totals) = (&finished.outcome, &mut self.totals);
        self.simulator = model.map(|model| model.version.clone());
        self.netlist = model.is_some_and(|model| model.reach == Reach::Pins);
        self.signals_compared = finished.signals_compared;
        (totals.cycles, totals.kernel_cycles) = (outcome.cycles, outcome.kernel_cycles);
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
            listed.push((address, f64::from(bytes) / f64::from(machine.bank_bytes)));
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
        self.timeline = timeline::phases(&outcome.timeline, &listed);
        let units = machine.units.iter().map(|unit| unit.kind).zip(&outcome.work.operations);
        for kind in units.clone().map(|(kind, _)| kind).unique() {
            let operations =
                units.clone().filter(|&(other, _)| other == kind).map(|(_, count)| count).collect_vec();
            let slots = operations.len() as u64 * outcome.kernel_cycles.max(1);
            let busy = operations.iter().copied().sum::<u64>() as f64 / slots as f64;
            self.units.push(UnitUse { kind: kind.name().into(), count: operations.len(), busy });
        }
    }
}

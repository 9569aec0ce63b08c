//! What a run measured, as `--json` and scenarios see it.

use std::collections::BTreeMap;
use std::sync::Arc;

use flow_data::Number;
use flow_lang::{Type, Value};
use flow_rtlgen::File;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::timeline::Phase;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    Fail,
    /// All checks held, but neither RTL nor a board ran.
    ReferenceOnly,
}

/// One run of one program.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub program: String,
    pub settings: BTreeMap<String, String>,
    pub machine: String,
    pub lanes: u32,
    pub optimise: u8,
    pub seed: u64,
    pub memory_latency: u32,
    pub stalls: u32,
    /// Whether the evaluator ran, and whether the reference simulator did.
    pub evaluated: bool,
    pub simulated: bool,
    /// Whether it is the host's work, which the processor was never meant to do.
    pub host: bool,
    /// Those in mid-run. The figures count from the last.
    pub resets: usize,
    pub fault: Option<ExpectedFault>,
    /// Its name and version, if RTL ran.
    pub simulator: Option<String>,
    /// Whether that was the synthesized netlist.
    pub netlist: bool,
    pub signals_compared: usize,
    /// With `--vcd`, how many values of the two files were found equal.
    pub vcd_values_compared: Option<u64>,
    #[serde(flatten)]
    pub totals: Totals,
    pub units: Vec<UnitUse>,
    pub timeline: Vec<Phase>,
    pub streams_in: BTreeMap<String, StreamSize>,
    pub streams_out: BTreeMap<String, StreamSize>,
    pub board: Option<BoardUse>,
    /// If the options asked for one.
    #[serde(skip)]
    pub testbench: Arc<[File]>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ExpectedFault {
    /// The fault register; 0 from the evaluator alone.
    pub code: u32,
    pub cause: String,
    pub location: Option<String>,
}

/// The same run on a board.
#[derive(Clone, Debug, Serialize)]
pub struct BoardUse {
    pub port: String,
    pub batches: u64,
    /// As the board counted them.
    pub cycles: u64,
    pub mhz: f64,
    /// The frames sent again, and the resets of the board that made a batch start again.
    pub retries: u64,
    pub resets: u64,
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct StreamSize {
    pub records: usize,
    /// The type of one.
    pub record: String,
}

/// The figures that add up over several runs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Totals {
    pub cycles: u64,
    pub kernel_cycles: u64,
    pub cycles_compared: u64,
    pub memory_bytes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// What kernels loaded and stored, and what they wrote to registers.
    pub srf_bytes: u64,
    pub register_bytes: u64,
    /// The `out` values that are not streams.
    pub outputs: BTreeMap<String, Json>,
    pub kernels: Vec<KernelUse>,
    pub seconds: Seconds,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelUse {
    pub name: String,
    pub calls: u64,
    pub records: u64,
    pub cycles: u64,
    pub ii: Option<u32>,
    pub ii_bound: Option<u32>,
    /// What sets the bound.
    pub limit: Option<String>,
}

/// The units of one kind in a lane.
#[derive(Clone, Debug, Serialize)]
pub struct UnitUse {
    pub kind: String,
    pub count: usize,
    /// The share of the kernels' cycles in which such a unit starts an operation.
    pub busy: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Seconds {
    pub compile: f64,
    pub evaluate: f64,
    pub rtl_build: f64,
    pub simulate: f64,
}

impl Totals {
    pub fn of(runs: &[Report]) -> Totals {
        let mut sum = Totals::default();
        for Report { totals: run, .. } in runs {
            sum.cycles += run.cycles;
            sum.kernel_cycles += run.kernel_cycles;
            sum.cycles_compared += run.cycles_compared;
            sum.memory_bytes += run.memory_bytes;
            sum.bytes_read += run.bytes_read;
            sum.bytes_written += run.bytes_written;
            sum.srf_bytes += run.srf_bytes;
            sum.register_bytes += run.register_bytes;
            sum.outputs.extend(run.outputs.clone());
            sum.kernels.extend(run.kernels.clone());
            sum.seconds.compile += run.seconds.compile;
            sum.seconds.evaluate += run.seconds.evaluate;
            sum.seconds.rtl_build += run.seconds.rtl_build;
            sum.seconds.simulate += run.seconds.simulate;
        }
        sum
    }
}

impl Status {
    /// Of runs whose checks all held.
    pub fn of(runs: &[Report]) -> Status {
        let has_hardware = |run: &Report| run.simulator.is_some() || run.board.is_some();
        if runs.iter().any(has_hardware) && runs.iter().all(|run| run.host || has_hardware(run)) {
            Status::Pass
        } else {
            Status::ReferenceOnly
        }
    }
}

/// JSON has no infinity or NaN, so these become text.
pub(crate) fn to_json(value: &Value) -> Json {
    match &value.ty {
        Type::Scalar(scalar) => match Number::load(*scalar, &value.bytes) {
            Number::Bool(truth) => json!(truth),
            Number::Integer(integer) => json!(integer),
            float if float.real().is_finite() => json!(float.real()),
            float => json!(float.to_string()),
        },
        Type::Array(element, len) => {
            (0..*len).map(|at| to_json(&value.part(at * element.size(), element))).collect()
        }
        Type::Record(record) => record
            .fields
            .iter()
            .map(|field| (&field.name, to_json(&value.part(field.offset, &field.ty))))
            .collect(),
    }
}

//! The clock and the critical path, from nextpnr's report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    pub mhz: f64,
    pub critical_path: CriticalPath,
}

#[derive(Clone, Debug, Serialize)]
pub struct CriticalPath {
    pub from: String,
    pub to: String,
    pub logic_ns: f64,
    pub routing_ns: f64,
    pub steps: Vec<Step>,
}

/// A net on the path.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub net: String,
    /// When its value arrives.
    pub ns: f64,
}

#[derive(Deserialize)]
struct Report {
    fmax: BTreeMap<String, Clock>,
    critical_paths: Vec<Path>,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

#[derive(Deserialize)]
struct Path {
    from: String,
    to: String,
    path: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    delay: f64,
    net: Option<String>,
    to: End,
}

#[derive(Deserialize)]
struct End {
    cell: String,
}

impl Timing {
    pub(crate) fn parse(report: &str) -> Result<Timing, String> {
        let report: Report = serde_json::from_str(report).map_err(|error| error.to_string())?;
        let slowest = report.fmax.iter().min_by(|a, b| a.1.achieved.total_cmp(&b.1.achieved));
        let (clock, Clock { achieved }) =
            slowest.ok_or("the design has no path from a register to a register")?;
        let is_inside = |path: &&Path| path.from.ends_with(clock) && path.to.ends_with(clock);
        let segments = &report.critical_paths.iter().find(is_inside).ok_or("it has no critical path")?.path;

        let (mut steps, mut ns, mut routing_ns) = (Vec::new(), 0.0, 0.0);
        for Segment { delay, net, .. } in segments {
            ns += delay;
            if let Some(net) = net {
                routing_ns += delay;
                steps.push(Step { net: as_in_source(net), ns: rounded(ns) });
            }
        }
        let critical_path = CriticalPath {
            from: steps.first().map(|step| step.net.clone()).unwrap_or_default(),
            to: segments.last().map(|segment| as_in_source(&segment.to.cell)).unwrap_or_default(),
            logic_ns: rounded(ns - routing_ns),
            routing_ns: rounded(routing_ns),
            steps,
        };
        Ok(Timing { mhz: (achieved * 100.0).floor() / 100.0, critical_path })
    }
}

fn rounded(ns: f64) -> f64 {
    (ns * 100.0).round() / 100.0
}

/// Yosys names what it makes after a neighbour, and adds the cells and ports that lead there.
fn as_in_source(name: &str) -> String {
    let made = ["_TRELLIS_", "_LUT4", "_CCU2C", "_MULT18X18D", "_DP16KD"]
        .iter()
        .filter_map(|cell| name.find(cell))
        .min();
    name[..made.unwrap_or(name.len())].into()
}

//! What units and latencies allow at best.

use flow_machine::{Machine, UnitId, UnitKind};
use itertools::Itertools;
use oxc_index::IndexVec;

use super::{Graph, Node, NodeId, Role, Value};
use crate::fabric::{Fabric, Form};

/// A set of units or of buses, a bit for each.
type Set = u128;

fn units_of(node: &Node) -> Set {
    node.forms.iter().filter_map(|form| form.unit()).fold(0, |units, unit| units | 1 << unit.index())
}

/// For a value that passes between operations, the buses on which it could set out.
fn buses_of(graph: &Graph, fabric: &Fabric, value: &Value) -> Option<Set> {
    let is_work = |node: NodeId| graph.nodes[node].role == Role::Work;
    let (producer, index) = value.producer.filter(|&(producer, _)| is_work(producer))?;
    let relays =
        fabric.movers.iter().chain(fabric.pad.iter().flat_map(|pad| pad.0.iter())).flat_map(Form::files);
    let results = graph.nodes[producer].forms.iter().map(|form| fabric.result(form, index)).dedup();
    let buses_to = |&(user, operand): &(NodeId, usize)| {
        let files =
            graph.nodes[user].forms.iter().filter_map(|form| form.feeds[operand].file).chain(relays.clone());
        let routes =
            files.flat_map(|file| results.clone().flat_map(move |result| fabric.routes(result, file)));
        routes.fold(0, |buses: Set, (bus, _)| buses | 1 << bus.index())
    };
    value.users.iter().find(|user| is_work(user.0)).map(buses_to)
}

/// Counts, for each set of resources that matters, the jobs that nothing outside it can do.
pub struct Load(Vec<(Set, u32)>);

impl Load {
    /// None yet, for the units of a graph's nodes.
    pub fn idle(graph: &Graph) -> Load {
        Load::among(graph.nodes.iter().map(units_of))
    }

    fn among(jobs: impl Iterator<Item = Set>) -> Load {
        let sets = jobs.filter(|&set| set != 0).unique().collect_vec();
        let joined = sets
            .iter()
            .map(|&set| sets.iter().filter(|&other| other & set != 0).fold(0, |all, other| all | other));
        Load(sets.iter().copied().chain(joined).unique().map(|set| (set, 0)).collect())
    }

    fn of(jobs: &[Set]) -> Load {
        let mut load = Load::among(jobs.iter().copied());
        jobs.iter().for_each(|&job| load.add_job(job));
        load
    }

    pub fn add(&mut self, node: &Node) {
        self.add_job(units_of(node));
    }

    fn add_job(&mut self, job: Set) {
        for (set, jobs) in &mut self.0 {
            *jobs += u32::from(job != 0 && job & !*set == 0);
        }
    }

    /// The cycles that the busiest set needs.
    pub fn cycles(&self) -> f32 {
        self.busiest(!0).1
    }

    /// The same, among the sets with this unit.
    pub fn cycles_of(&self, unit: UnitId) -> f32 {
        self.busiest(1 << unit.index()).1
    }

    fn busiest(&self, among: Set) -> (Set, f32) {
        let sets = self.0.iter().filter(|(set, _)| set & among != 0);
        let cycles = sets.map(|&(set, jobs)| (set, jobs as f32 / set.count_ones() as f32));
        cycles.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0))
    }
}

/// The least initiation interval of a loop, and its cause.
pub struct Bound {
    pub ii: i32,
    pub limit: String,
    /// The same, with the nodes that carry values between iterations.
    pub with_transfers: i32,
}

/// An interval at which no iteration waits for another.
const NEVER: i32 = 1 << 24;

impl Bound {
    pub fn of(graph: &Graph, fabric: &Fabric) -> Bound {
        let issues = graph.nodes.iter().filter(|node| node.role == Role::Work).map(units_of).collect_vec();
        let writes = graph.values.iter().filter_map(|value| buses_of(graph, fabric, value)).collect_vec();
        let [(units, for_units), (buses, for_buses)] = [issues, writes].map(|jobs| {
            let (set, cycles) = Load::of(&jobs).busiest(!0);
            (set, cycles.ceil() as i32)
        });
        let resource = for_units.max(for_buses).max(1);
        let deadlines = || graph.nodes.iter().map(|_| 0).collect();
        let allows = |ii| latest_times(graph, fabric, ii, deadlines()).is_some();
        let (mut low, mut high) = (resource, resource);
        while !allows(high) {
            (low, high) = (high + 1, 2 * high);
        }
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if allows(middle) { (low, middle) } else { (middle + 1, high) };
        }
        let limit = match high {
            ii if ii > resource => "a recurrence".into(),
            ii if ii == for_units => describe_units(units, fabric.machine),
            ii if ii == for_buses => describe_buses(buses, fabric.machine),
            _ => "the sequencer".into(),
        };
        let certain = graph.nodes.iter().filter(|node| !node.role.on_demand()).map(units_of).collect_vec();
        Bound { ii: high, limit, with_transfers: high.max(Load::of(&certain).cycles().ceil() as i32) }
    }

    /// For a loop whose iterations cannot overlap.
    pub fn in_sequence(graph: &Graph, fabric: &Fabric) -> Bound {
        let bound = Bound::of(graph, fabric);
        let deadlines = graph.nodes.iter().map(|node| node.deadline).collect();
        let times = latest_times(graph, fabric, NEVER, deadlines).unwrap_or_default();
        let work = times.iter().zip(&graph.nodes).filter(|(_, node)| node.role == Role::Work);
        match work.map(|(time, _)| 1 - time).max() {
            Some(ii) if ii > bound.ii => {
                Bound { ii, limit: "an iteration's latency".into(), with_transfers: ii }
            }
            _ => bound,
        }
    }
}

fn describe_buses(buses: Set, machine: &Machine) -> String {
    let members = machine.buses.iter_enumerated().filter(|(id, _)| buses >> id.index() & 1 == 1);
    let plural = if buses.count_ones() == 1 { "" } else { "es" };
    format!("bus{plural} {}", members.map(|(_, bus)| &bus.name).join(", "))
}

fn describe_units(units: Set, machine: &Machine) -> String {
    let members = machine.units.iter_enumerated().filter(|(id, _)| units >> id.index() & 1 == 1);
    let kinds = members.map(|(_, unit)| unit.kind).sorted_by_key(|kind| kind.name()).dedup_with_count();
    let mut names = kinds.map(|(count, kind)| {
        let plural = if count == 1 { "" } else { "s" };
        match kind {
            UnitKind::Alu => format!("{count} ALU{plural}"),
            UnitKind::Multiplier => format!("{count} multiplier{plural}"),
            UnitKind::Divider => format!("{count} divider{plural}"),
            UnitKind::Srf => "the SRF port".into(),
            UnitKind::Scratchpad => "the scratchpad".into(),
            UnitKind::Flag => "the flag unit".into(),
        }
    });
    names.join(" and ")
}

/// Moves `times` back until every node that must run has waited for its predecessors, at an interval of `ii`.
/// `None` if a recurrence is too slow for that.
pub fn latest_times(
    graph: &Graph,
    fabric: &Fabric,
    ii: i32,
    mut times: IndexVec<NodeId, i32>,
) -> Option<IndexVec<NodeId, i32>> {
    let latency =
        |node: NodeId| graph.nodes[node].forms.iter().map(|form| fabric.latency(form)).min().unwrap_or(0);
    let edges = graph.nodes.iter_enumerated().rev().flat_map(|(later, node)| {
        let values = graph.producers(later).map(move |earlier| (earlier, later, latency(earlier.node)));
        values.chain(node.after.iter().map(move |&earlier| (earlier, later, 1)))
    });
    let edges = edges
        .map(|(earlier, later, delay)| (earlier.node, later, delay - earlier.distance * ii))
        .collect_vec();
    // A sweep settles every path that runs against the numbering once more than the sweep before did.
    let turns =
        edges.iter().filter(|(earlier, later, _)| earlier >= later).map(|edge| edge.0).unique().count();
    for _ in 0..turns + 2 {
        let mut settled = true;
        for &(earlier, later, delay) in &edges {
            if times[earlier] > times[later] - delay {
                times[earlier] = times[later] - delay;
                settled = false;
            }
        }
        if settled {
            return Some(times);
        }
    }
    None
}

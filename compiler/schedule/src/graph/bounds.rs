//! What units and latencies allow at best.

use flow_machine::{Machine, UnitId, UnitKind};
use index_vec::IndexVec;
use itertools::Itertools;

use super::{Graph, Node, NodeId, Role};
use crate::fabric::Fabric;

/// A set of units, a bit for each.
type Units = u32;

fn units_of(node: &Node) -> Units {
    node.forms.iter().filter_map(|form| form.unit()).fold(0, |units, unit| units | 1 << unit.index())
}

/// Counts, for each set of units that matters, the nodes that no other unit can run.
pub struct Load(Vec<(Units, u32)>);

impl Load {
    pub fn none(graph: &Graph) -> Load {
        let sets = graph.nodes.iter().map(units_of).filter(|&units| units != 0).unique().collect_vec();
        let joined = sets
            .iter()
            .map(|&set| sets.iter().filter(|&other| other & set != 0).fold(0, |all, other| all | other));
        Load(sets.iter().copied().chain(joined).unique().map(|units| (units, 0)).collect())
    }

    pub fn of(graph: &Graph, counts: impl Fn(&Node) -> bool) -> Load {
        let mut load = Load::none(graph);
        graph.nodes.iter().filter(|node| counts(node)).for_each(|node| load.add(node));
        load
    }

    pub fn add(&mut self, node: &Node) {
        let units = units_of(node);
        for (set, nodes) in &mut self.0 {
            *nodes += u32::from(units != 0 && units & !*set == 0);
        }
    }

    /// The cycles that the busiest set needs.
    pub fn cycles(&self) -> f32 {
        self.busiest(!0).map_or(0.0, |(_, cycles)| cycles)
    }

    /// The same, among the sets with this unit.
    pub fn cycles_of(&self, unit: UnitId) -> f32 {
        self.busiest(1 << unit.index()).map_or(0.0, |(_, cycles)| cycles)
    }

    fn busiest(&self, among: Units) -> Option<(Units, f32)> {
        let sets = self.0.iter().filter(|(units, _)| units & among != 0);
        sets.map(|&(units, nodes)| (units, nodes as f32 / units.count_ones() as f32))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The least initiation interval of a loop, and its cause.
pub struct Bound {
    pub ii: i32,
    pub limit: String,
}

impl Bound {
    pub fn of(graph: &Graph, fabric: &Fabric) -> Bound {
        let busiest = Load::of(graph, |node| node.role == Role::Work).busiest(!0);
        let resource = busiest.map_or(1, |(_, cycles)| cycles.ceil() as i32).max(1);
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
        let limit = match busiest {
            _ if high > resource => "a recurrence".into(),
            Some((units, cycles)) if cycles > 0.0 => describe(units, fabric.machine),
            _ => "the sequencer".into(),
        };
        Bound { ii: high, limit }
    }
}

fn describe(units: Units, machine: &Machine) -> String {
    let members = machine.units.iter_enumerated().filter(|(id, _)| units >> id.index() & 1 == 1);
    let kinds = members.map(|(_, unit)| unit.kind).sorted_by_key(|kind| kind.name()).dedup_with_count();
    let mut names = kinds.map(|(count, kind)| {
        let plural = if count == 1 { "" } else { "s" };
        match kind {
            UnitKind::Alu => format!("{count} ALU{plural}"),
            UnitKind::Multiplier => format!("{count} multiplier{plural}"),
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

//! Finds the buses and write ports for a node at one time, and the nodes that are in the way.

use flow_machine::UnitId;

use super::Placer;
use super::prospect::{Need, Prospect};
use crate::fabric::Route;
use crate::graph::NodeId;

/// The writes and evictions that one time takes.
#[derive(Default)]
pub struct Plan {
    pub writes: Vec<(Need, usize, Route)>,
    pub victims: Vec<NodeId>,
}

impl Placer<'_> {
    pub(super) fn occupant(&self, unit: Option<UnitId>, time: i32) -> Option<NodeId> {
        self.table.row(self.table.slot(time)).units[unit?]
    }

    /// Whether the node's writes can be routed if it issues at `time`, and how.
    pub(super) fn plan(
        &self,
        node: NodeId,
        prospect: &Prospect,
        time: i32,
        evicting: bool,
        plan: &mut Plan,
    ) -> bool {
        let form = self.form(node, prospect.form);
        plan.writes.clear();
        plan.victims.clear();
        plan.victims.extend(self.occupant(form.unit(), time));
        for &(earlier, floor) in &prospect.floors {
            if time < floor && !plan.victims.contains(&earlier) {
                plan.victims.push(earlier);
            }
        }
        let own = time + self.fabric.latency(form) - 1;
        prospect
            .needs
            .iter()
            .all(|&need| self.route(need, self.table.slot(need.time.unwrap_or(own)), evicting, plan))
    }

    /// Adds a write to a plan, by the route that evicts least and, after that, takes no new bus.
    pub(super) fn route(&self, need: Need, slot: usize, evicting: bool, plan: &mut Plan) -> bool {
        let (graph, row) = (&self.placement.graph, self.table.row(slot));
        let writer = graph.producer(need.value).filter(|_| need.time.is_some());
        if writer.is_some_and(|writer| plan.victims.contains(&writer)) {
            return true;
        }
        let options = self.fabric.routes(need.result, need.file).iter().filter_map(|&(bus, port)| {
            let mut shared = row.buses[bus].is_some_and(|(value, _)| value == need.value);
            for &(other, _, (other_bus, other_port)) in plan.writes.iter().filter(|write| write.1 == slot) {
                if other_port == port || (other_bus == bus && other.value != need.value) {
                    return None;
                }
                shared |= other_bus == bus;
            }
            let holders = [
                row.buses[bus].map(|(value, _)| value).filter(|&value| value != need.value),
                row.ports[port],
            ];
            let victims =
                holders.map(|value| graph.producer(value?).filter(|node| !plan.victims.contains(node)));
            let count = victims.iter().flatten().count();
            (evicting || count == 0).then_some(((count, !shared), (bus, port), victims))
        });
        match options.min_by_key(|option| option.0) {
            Some((_, route, [first, second])) => {
                plan.writes.push((need, slot, route));
                plan.victims.extend(first.into_iter().chain(second.filter(|_| second != first)));
                true
            }
            None if evicting && writer.is_some() => {
                plan.victims.extend(writer);
                true
            }
            None => false,
        }
    }
}

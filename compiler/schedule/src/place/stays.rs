//! Keeps values' stays, invariants' pins and the files' pressure in step with the nodes that are placed.

use flow_machine::FileId;

use super::table::Charge;
use super::{Placement, Placer, Spot, Stay};
use crate::graph::{NodeId, Role, ValueId};

impl Placer<'_> {
    /// Brings pins and stays up to date, when a node has taken or left a spot.
    pub(super) fn account_operands(&mut self, node: NodeId, spot: Spot, taken: bool) {
        let forms = self.placement.graph.nodes[node].forms.clone();
        for (index, feed) in forms[spot.form].feeds.iter().enumerate() {
            let Some(file) = feed.file else { continue };
            let value = self.placement.graph.nodes[node].operands[index].value;
            if spot.pins(index) {
                self.account_pin(value, file, taken);
            } else if self.placement.graph.values[value].home.is_none() {
                self.refresh(value);
            }
        }
    }

    fn account_pin(&mut self, value: ValueId, file: FileId, taken: bool) {
        let pins = &mut self.placement.pins[file];
        let before = pins.len() as i32;
        match pins.iter_mut().find(|pin| pin.0 == value) {
            Some((_, readers)) => *readers = if taken { *readers + 1 } else { *readers - 1 },
            None => pins.push((value, 1)),
        }
        pins.retain(|&(_, readers)| readers > 0);
        self.pressures[file].always += pins.len() as i32 - before;
    }

    /// Works a value's stays out afresh from its placed readers, and calls up or dismisses its producer.
    pub(super) fn refresh(&mut self, value: ValueId) {
        let mut stays = self.stays_wanted(value);
        let written = self.placement.written[value];
        for old in std::mem::take(&mut self.placement.stays[value]) {
            self.pressures[old.file].add(value, old.charge, -1);
            match (stays.iter_mut().find(|stay| stay.file == old.file), old.route.zip(written)) {
                (Some(stay), _) => stay.route = old.route,
                (None, Some((route, time))) => self.table.at(time).release(route),
                (None, None) => {}
            }
        }
        for stay in &mut stays {
            stay.charge = match stay.home {
                Some(_) => Charge::Always(0),
                None if stay.kept || stay.distance > 0 => {
                    Charge::Always(self.turns(value, stay.distance, stay.last_read))
                }
                None => Charge::During(written, stay.last_read),
            };
            self.pressures[stay.file].add(value, stay.charge, 1);
        }
        self.placement.stays[value] = stays;
        let graph = &self.placement.graph;
        if let Some(producer) = graph.producer(value).filter(|&node| graph.nodes[node].role.on_demand()) {
            if !self.is_wanted(producer) {
                self.unplace(producer);
                self.placement.written[value] = None;
            } else if self.placement.spots[producer].is_none() {
                self.enqueue(producer);
            }
        }
    }

    /// The registers that a carried value takes in a file, as far as is known yet.
    pub(super) fn turns(&self, value: ValueId, distance: i32, last_read: i32) -> i32 {
        let producer = self.placement.graph.producer(value);
        let written = self.placement.written[value]
            .or(producer.map(|producer| self.progress[producer].aim))
            .unwrap_or(0);
        (last_read.saturating_sub(written) / self.ii() + 1).max(distance).max(1)
    }

    fn stays_wanted(&self, value: ValueId) -> Vec<Stay> {
        let Placement { graph, spots, .. } = &self.placement;
        let mut stays: Vec<Stay> = Vec::new();
        for &(user, index) in &graph.values[value].users {
            let (Some(file), Some(spot)) = (self.placement.file_read((user, index)), spots[user]) else {
                continue;
            };
            let place = stays.iter().position(|stay| stay.file == file).unwrap_or_else(|| {
                let (first_read, last_read, charge) = (i32::MAX, i32::MIN, Charge::Always(0));
                stays.push(Stay {
                    file,
                    first_read,
                    last_read,
                    distance: 0,
                    kept: false,
                    home: None,
                    route: None,
                    charge,
                });
                stays.len() - 1
            });
            let (stay, user) = (&mut stays[place], &graph.nodes[user]);
            if user.role == Role::Keep {
                stay.kept = true;
                continue;
            }
            let read = spot.time + user.operands[index].distance * self.ii();
            stay.first_read = stay.first_read.min(read);
            stay.last_read = stay.last_read.max(read);
            stay.distance = stay.distance.max(user.operands[index].distance);
            if let Role::Exit(home) = user.role {
                stay.home = home;
            }
        }
        stays
    }
}

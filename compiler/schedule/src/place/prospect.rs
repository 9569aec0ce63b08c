//! Works out what one form of a node costs and needs, from its placed neighbours and the files' pressure.

use flow_machine::{FileId, ResultId};

use super::Placer;
use super::route::Plan;
use super::weights::{CONTENTION, CROWDING, CYCLE};
use crate::fabric::Form;
use crate::graph::{NodeId, Role, Use, ValueId};

/// The latency that a copy is expected to add.
const COPY_CYCLES: i32 = 3;

/// What the graph must be rewritten for before a node can take its spot.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// No bus leads from the node to a file that wants this result.
    Unreached(ValueId, FileId),
    /// The node cannot write this file in the same cycle as its others.
    Clash(ValueId, FileId),
    Full(FileId),
}

/// A write that placing the node adds.
#[derive(Clone, Copy)]
pub struct Need {
    pub value: ValueId,
    pub result: ResultId,
    pub file: FileId,
    /// `None` if the node itself writes it.
    pub time: Option<i32>,
}

/// What a form costs and needs, whatever its time.
pub struct Prospect {
    pub form: usize,
    pub cost: i32,
    pub pinned: u8,
    pub obstacle: Option<Obstacle>,
    pub needs: Vec<Need>,
    pub latest: i32,
    /// Placed nodes that must go if the node issues before a time.
    pub floors: Vec<(NodeId, i32)>,
}

impl Prospect {
    pub fn earliest(&self) -> i32 {
        self.floors.iter().map(|floor| floor.1).max().unwrap_or(i32::MIN)
    }
}

impl Placer<'_> {
    pub(super) fn form(&self, node: NodeId, form: usize) -> &Form {
        &self.placement.graph.nodes[node].forms[form]
    }

    pub(super) fn prospect(&self, id: NodeId, index: usize) -> Option<Prospect> {
        let (node, form) = (&self.placement.graph.nodes[id], self.form(id, index));
        let latency = self.fabric.latency(form);
        let contention = form.unit().map_or(0.0, |unit| {
            let squared = (self.demand[unit] * self.demand[unit]).min(1.0);
            (CONTENTION + (self.attempt.weights.balance * self.issued[unit]) as f32) * squared * squared
        });
        let mut prospect = Prospect {
            form: index,
            cost: contention as i32,
            pinned: 0,
            obstacle: None,
            needs: Vec::new(),
            latest: node.deadline - if node.results.is_empty() { 0 } else { latency - 1 },
            floors: Vec::new(),
        };
        for order in &node.before {
            if let Some(spot) = self.placement.spots[order.node] {
                prospect.latest = prospect.latest.min(spot.time + order.distance * self.ii() - 1);
            }
        }
        for order in &node.after {
            if let Some(spot) = self.placement.spots[order.node] {
                prospect.floors.push((order.node, spot.time - order.distance * self.ii() + 1));
            }
        }
        for (place, &value) in node.results.iter().enumerate() {
            for stay in &self.placement.stays[value] {
                let need =
                    Need { value, result: self.fabric.result(form, place), file: stay.file, time: None };
                let delay = latency + COPY_CYCLES * self.add_result(&mut prospect, need);
                prospect.latest = prospect.latest.min(stay.first_read.saturating_sub(delay));
            }
        }
        for (place, feed) in form.feeds.iter().enumerate() {
            if let Some(file) = feed.file {
                self.add_operand(&mut prospect, id, place, file)?;
            }
        }
        if node.results.len() > 1 {
            self.find_clash(&mut prospect);
        }
        Some(prospect)
    }

    /// Gives the copies that the result needs on its way.
    fn add_result(&self, prospect: &mut Prospect, need: Need) -> i32 {
        let hops = self.fabric.hops(need.result, need.file) as i32;
        if hops == 0 {
            prospect.needs.push(need);
        } else {
            prospect.cost += hops * self.attempt.weights.copy;
            prospect.obstacle.get_or_insert(Obstacle::Unreached(need.value, need.file));
        }
        hops
    }

    /// `None` if the form cannot read it.
    fn add_operand(&self, prospect: &mut Prospect, id: NodeId, place: usize, file: FileId) -> Option<()> {
        let (graph, weights) = (&self.placement.graph, self.attempt.weights);
        let (node, form) = (&graph.nodes[id], self.form(id, prospect.form));
        let Use { value, distance } = node.operands[place];
        if graph.values[value].home.is_some() || matches!(node.role, Role::Exit(Some(_))) {
            return Some(());
        }
        if let Some(cost) = self.pin_cost(value, file) {
            prospect.pinned |= 1 << place;
            prospect.cost += cost;
            return Some(());
        }
        let is_new = self.placement.stay(value, file).is_none()
            && !prospect.needs.iter().any(|need| need.value == value && need.file == file);
        if is_new && !self.placement.stays[value].is_empty() {
            prospect.cost += weights.scatter;
        }
        match graph.values[value].producer {
            Some((producer, index)) if producer == id => {
                if self.fabric.latency(form) > distance * self.ii() {
                    return None;
                }
                if is_new {
                    self.add_result(
                        prospect,
                        Need { value, result: self.fabric.result(form, index), file, time: None },
                    );
                }
            }
            Some((producer, index)) => {
                match (self.placement.spots[producer], self.placement.written[value]) {
                    (Some(spot), Some(written)) => {
                        let result = self.fabric.result(self.form(producer, spot.form), index);
                        let hops = self.fabric.hops(result, file) as i32;
                        prospect.floors.push((
                            producer,
                            if hops > 0 { i32::MAX } else { written + 1 - distance * self.ii() },
                        ));
                        prospect.cost += hops * weights.copy;
                        if is_new && hops == 0 {
                            prospect.needs.push(Need { value, result, file, time: Some(written) });
                        }
                    }
                    _ if is_new => prospect.cost += self.foreseen_cost(value, producer, index, file),
                    _ => {}
                }
            }
            None => {}
        }
        // Operands that wait in one file all need room there.
        let sharing = form.feeds[..place].iter().filter(|feed| feed.file == Some(file)).count() as i32;
        self.add_pressure(prospect, id, node.operands[place], file, self.attempt.room[file] - sharing);
        Some(())
    }

    /// `None` unless the value is or can be pinned in the file.
    fn pin_cost(&self, value: ValueId, file: FileId) -> Option<i32> {
        let (info, pins) = (&self.placement.graph.values[value], &self.placement.pins[file]);
        info.meaning.invariant.as_ref().filter(|_| info.copy_of.is_none())?;
        if pins.iter().any(|pin| pin.0 == value) {
            Some(0)
        } else if (pins.len() as i32) < self.attempt.pin_room[file]
            && self.pressures[file].has_opening(self.attempt.room[file])
        {
            Some(CYCLE + pins.len() as i32)
        } else {
            info.producer.is_none().then_some(CROWDING)
        }
    }

    /// What wanting a value in one more file will cost its unplaced producer.
    fn foreseen_cost(&self, value: ValueId, producer: NodeId, index: usize, file: FileId) -> i32 {
        let producer = &self.placement.graph.nodes[producer];
        let (mut before, mut after) = (u32::MAX, u32::MAX);
        for form in producer.forms.iter() {
            let result = self.fabric.result(form, index);
            let hops: u32 =
                self.placement.stays[value].iter().map(|stay| self.fabric.hops(result, stay.file)).sum();
            before = before.min(hops);
            after = after.min(hops + self.fabric.hops(result, file));
        }
        let shares_port = self.fabric.machine.files[file].ports.len() == 1
            && producer.results.iter().any(|&other| self.placement.stay(other, file).is_some());
        let wakes = producer.role.on_demand() && self.placement.stays[value].is_empty();
        ((after - before) as i32 + i32::from(shares_port) + i32::from(wakes)) * self.attempt.weights.copy
    }

    /// Keeps the node early enough for a file to have room for an operand, if it can.
    fn add_pressure(&self, prospect: &mut Prospect, id: NodeId, operand: Use, file: FileId, room: i32) {
        let (pressure, stay) = (&self.pressures[file], self.placement.stay(operand.value, file));
        let role = self.placement.graph.nodes[id].role;
        let written = self.placement.written[operand.value];
        if matches!(role, Role::Exit(_)) {
            return;
        }
        let held = stay.map_or(0, |stay| stay.charge.always());
        if held > 0 || operand.distance > 0 || role == Role::Keep {
            let read = self.progress[id].aim.min(prospect.latest) + operand.distance * self.ii();
            let read = if role == Role::Keep { i32::MIN } else { read };
            let more = (self.turns(operand.value, operand.distance, read) - held).max(0);
            let excess = (pressure.always + more + 1 - room).clamp(0, more);
            prospect.cost += CROWDING * excess + CYCLE * more * (2 + pressure.always) / 4;
        } else if stay.is_none() && written.is_none() && !pressure.has_opening(room) {
            prospect.cost += CROWDING;
            if self.attempt.ii.is_none() || self.spillable(id, file).is_some() {
                prospect.obstacle.get_or_insert(Obstacle::Full(file));
            }
        } else {
            let roomy =
                pressure.roomy_until(stay.map(|stay| stay.last_read + 1).or(written), prospect.latest, room);
            if roomy >= prospect.earliest() {
                prospect.latest = roomy;
            } else if roomy < prospect.latest {
                prospect.cost += CROWDING;
            }
        }
    }

    /// Drops the writes of a node with two results that no cycle could carry along with the others.
    fn find_clash(&self, prospect: &mut Prospect) {
        let mut plan = Plan::default();
        prospect.needs.retain(|&need| {
            let fits = need.time.is_some() || self.route(need, usize::MAX, false, &mut plan);
            if !fits {
                prospect.cost += self.attempt.weights.copy;
                prospect.obstacle.get_or_insert(Obstacle::Clash(need.value, need.file));
            }
            fits
        });
    }
}

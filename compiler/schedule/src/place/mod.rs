//! Gives each node a unit and a cycle, and each value a bus and a write port to every file that reads it.
//!
//! Nodes are placed consumers first. A producer thus knows all the files that want its value, and can always
//! find free buses and ports by issuing earlier. Where it cannot reach a file, a copy is placed first. Where a
//! file is full of values that still wait for their producers, the one needed last is spilt.
//!
//! Without an initiation interval that never fails. With one, the table wraps around, so a node may have to
//! evict others, as in iterative modulo scheduling, and the attempt is given up after a budget of steps.

mod choose;
mod placement;
mod prospect;
mod rewrite;
mod route;
mod stays;
mod table;
mod weights;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use flow_machine::{FileId, UnitId};
use oxc_index::IndexVec;

use self::choose::Choice;
pub use self::placement::{Placement, Spot, Stay};
use self::prospect::Obstacle;
use self::table::{Pressure, Pressures, Table};
pub use self::weights::Weights;
use crate::fabric::Fabric;
use crate::graph::{Graph, Load, NodeId, latest_times};

/// The cycles left free after a pipeline's last nodes, for copies on the way to the next iteration.
const HEADROOM: i32 = 64;

/// What one attempt goes by.
pub struct Attempt<'a> {
    pub order: &'a [NodeId],
    pub ii: Option<i32>,
    /// The cycles for which a value may wait in one register.
    pub longest_stay: i32,
    /// The registers of each file that one iteration may take, and how many of them invariants may.
    pub room: IndexVec<FileId, i32>,
    pub pin_room: IndexVec<FileId, i32>,
    pub weights: Weights,
    pub seed: u64,
}

pub enum Failure {
    /// There is nowhere to put the values that crowd this file.
    Full(FileId),
    GaveUp,
}

#[derive(Clone, Copy)]
struct Progress {
    /// Its place in the order. An added node has that of the node that it serves, and goes first.
    rank: usize,
    /// When it would best issue.
    aim: i32,
    evictions: i32,
}

struct Placer<'a> {
    fabric: &'a Fabric<'a>,
    attempt: &'a Attempt<'a>,
    placement: Placement,
    table: Table,
    pressures: Pressures,
    progress: IndexVec<NodeId, Progress>,
    queue: BinaryHeap<(Reverse<usize>, NodeId)>,
    /// How much of its time each unit is wanted for, from 0 to 1.
    demand: IndexVec<UnitId, f32>,
    /// How many nodes each has been given.
    issued: IndexVec<UnitId, i32>,
    rng: Rng,
}

/// Adds the steps that it takes to `work`.
pub fn place(
    graph: &Graph,
    fabric: &Fabric,
    attempt: &Attempt,
    work: &mut usize,
) -> Result<Placement, Failure> {
    let mut placer = Placer::new(graph, fabric, attempt).ok_or(Failure::GaveUp)?;
    let steps_a_node = if attempt.ii.is_some() { 3 } else { 200 };
    let limit = *work + steps_a_node * (graph.nodes.len() + 32);
    while let Some(node) = placer.next() {
        *work += 1;
        if *work > limit {
            return Err(Failure::GaveUp);
        }
        placer.step(node)?;
    }
    Ok(placer.placement)
}

impl<'a> Placer<'a> {
    fn new(graph: &Graph, fabric: &'a Fabric, attempt: &'a Attempt) -> Option<Placer<'a>> {
        let machine = fabric.machine;
        // Each node aims for the time that the work placed before it leaves, so that no value waits for long.
        let mut paces: IndexVec<NodeId, i32> = graph.nodes.iter().map(|node| node.deadline).collect();
        let mut load = Load::idle(graph);
        let headroom = if attempt.ii.is_some() { HEADROOM } else { 0 };
        for &id in attempt.order {
            let node = &graph.nodes[id];
            if !node.role.on_demand() && node.forms[0].issue.is_some() {
                let writes = if node.results.is_empty() { 0 } else { fabric.latency(&node.forms[0]) - 1 };
                paces[id] =
                    (node.deadline - writes).min(-(load.cycles() * attempt.weights.spread) as i32) - headroom;
                load.add(node);
            }
        }
        let aims = latest_times(graph, fabric, attempt.ii.unwrap_or(0), paces)?;
        let mut progress: IndexVec<NodeId, _> =
            aims.iter().map(|&aim| Progress { rank: 0, aim, evictions: 0 }).collect();
        for (rank, &node) in attempt.order.iter().enumerate() {
            let aim = if graph.nodes[node].role.on_demand() { 0 } else { aims[node] };
            progress[node] = Progress { rank, aim, evictions: 0 };
        }
        let cycles = attempt.ii.map_or(load.cycles().max(1.0), |ii| ii as f32);
        let placement = Placement {
            graph: graph.clone(),
            spots: graph.nodes.iter().map(|_| None).collect(),
            stays: graph.values.iter().map(|_| Vec::new()).collect(),
            written: graph.values.iter().map(|_| None).collect(),
            pins: machine.files.iter().map(|_| Vec::new()).collect(),
        };
        Some(Placer {
            fabric,
            attempt,
            placement,
            table: Table::new(machine, attempt.ii),
            pressures: machine.files.iter().map(|_| Pressure::default()).collect(),
            progress,
            queue: attempt.order.iter().enumerate().map(|(rank, &node)| (Reverse(rank), node)).collect(),
            demand: machine.units.indices().map(|unit| load.cycles_of(unit) / cycles).collect(),
            issued: machine.units.iter().map(|_| 0).collect(),
            rng: Rng::with_seed(attempt.seed),
        })
    }

    fn ii(&self) -> i32 {
        self.attempt.ii.unwrap_or(0)
    }

    fn enqueue(&mut self, node: NodeId) {
        self.queue.push((Reverse(self.progress[node].rank), node));
    }

    fn next(&mut self) -> Option<NodeId> {
        loop {
            if self.queue.is_empty() {
                self.separate_keeps();
            }
            let (_, node) = self.queue.pop()?;
            if self.placement.spots[node].is_none() && self.is_wanted(node) {
                return Some(node);
            }
        }
    }

    fn is_wanted(&self, node: NodeId) -> bool {
        let node = &self.placement.graph.nodes[node];
        !node.role.on_demand() || node.results.iter().any(|&result| !self.placement.stays[result].is_empty())
    }

    /// Places a node, or else clears one obstacle from its way.
    fn step(&mut self, node: NodeId) -> Result<(), Failure> {
        let mut choice = self.choose(node).ok_or(Failure::GaveUp)?;
        match choice.obstacle {
            Some(Obstacle::Unreached(value, file)) => self.copy(node, choice.spot.form, value, file),
            Some(Obstacle::Clash(value, file)) => self.part(node, choice.spot.form, value, file),
            Some(Obstacle::Full(file)) => self.make_room(node, file)?,
            None if self.relay(node, choice.spot) => {}
            None => {
                while !choice.victims.is_empty() {
                    choice.victims.iter().for_each(|&victim| self.evict(victim));
                    let Some(again) = self.reconsider(node, choice.spot) else {
                        self.enqueue(node);
                        return Ok(());
                    };
                    choice = again;
                }
                self.commit(node, &choice);
            }
        }
        self.enqueue(node);
        Ok(())
    }

    fn commit(&mut self, node: NodeId, choice: &Choice) {
        let spot = choice.spot;
        self.placement.spots[node] = Some(spot);
        let forms = self.placement.graph.nodes[node].forms.clone();
        let form = &forms[spot.form];
        if let Some(unit) = form.unit() {
            self.table.at(spot.time).units[unit] = Some(node);
            self.issued[unit] += 1;
        }
        for result in self.placement.graph.nodes[node].results.clone() {
            self.placement.written[result] = Some(spot.time + self.fabric.latency(form) - 1);
            self.refresh(result);
        }
        self.account_operands(node, spot, true);
        for &(value, file, route) in &choice.writes {
            let stay = self.placement.stays[value].iter_mut().find(|stay| stay.file == file);
            stay.expect("a write is for a reader").route = Some(route);
            self.table.at(self.placement.written[value].expect("its producer is placed")).claim(route, value);
        }
    }

    fn evict(&mut self, node: NodeId) {
        self.progress[node].evictions += 1;
        self.unplace(node);
        self.enqueue(node);
        // Its next spot may need no copies.
        if self.rng.bool() {
            let graph = &mut self.placement.graph;
            for index in 0..graph.nodes[node].operands.len() {
                while let Some(original) = graph.values[graph.nodes[node].operands[index].value].copy_of {
                    graph.redirect((node, index), original);
                }
            }
        }
    }

    fn unplace(&mut self, node: NodeId) {
        let Some(spot) = self.placement.spots[node].take() else { return };
        let Placement { graph, stays, written, .. } = &mut self.placement;
        if let Some(unit) = graph.nodes[node].forms[spot.form].unit() {
            self.table.at(spot.time).units[unit] = None;
            self.issued[unit] -= 1;
        }
        for &result in &graph.nodes[node].results {
            for (route, time) in
                stays[result].iter_mut().filter_map(|stay| stay.route.take().zip(written[result]))
            {
                self.table.at(time).release(route);
            }
        }
        self.account_operands(node, spot, false);
    }
}

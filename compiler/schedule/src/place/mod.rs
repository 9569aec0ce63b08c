//! Gives each node a unit and a cycle, and each value a bus and a write port to every file that reads it.
//!
//! Nodes are placed consumers first. A producer thus knows all the files that want its value, and can always
//! find free buses and ports by issuing earlier. Where it cannot reach a file, a copy is placed first. Where a
//! file is full of values that still wait for their producers, the one needed last is spilt.
//!
//! Without an initiation interval that never fails. With one, the table wraps around, so a node may have to
//! evict others, as in iterative modulo scheduling, and the attempt is given up after a budget of steps.

mod choose;
mod rewrite;
mod table;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use flow_machine::{FileId, UnitId};
use index_vec::IndexVec;

pub use self::choose::Weights;
use self::choose::{Choice, Obstacle};
use self::table::{Charge, Pressure, Pressures, Table};
use crate::fabric::{Fabric, Form, Route};
use crate::graph::{Graph, Load, NodeId, Role, ValueId, latest_times};

/// The cycles left free after a pipeline's last nodes, for copies on the way to the next iteration.
const HEADROOM: i32 = 64;

#[derive(Clone, Copy)]
pub struct Spot {
    pub form: usize,
    pub time: i32,
    /// A bit for each operand that is read from a register pinned throughout the loop.
    pinned: u8,
}

impl Spot {
    pub fn pins(self, operand: usize) -> bool {
        self.pinned >> operand & 1 == 1
    }
}

/// A value's time in one file, as its placed readers need it. Reads count in the time of the value's iteration.
#[derive(Clone, Copy)]
pub struct Stay {
    pub file: FileId,
    first_read: i32,
    pub last_read: i32,
    /// The most iterations by which a reader follows.
    pub distance: i32,
    /// Whether it outlasts the loop.
    pub kept: bool,
    /// Its register, if it is on its way into a home.
    pub home: Option<u16>,
    /// Set while its producer is placed.
    pub route: Option<Route>,
    charge: Charge,
}

/// A graph with every node placed that has to run.
pub struct Placement {
    pub graph: Graph,
    pub spots: IndexVec<NodeId, Option<Spot>>,
    pub stays: IndexVec<ValueId, Vec<Stay>>,
    /// When each value is written, or was before its producer was evicted.
    pub written: IndexVec<ValueId, Option<i32>>,
    /// The invariants in each file, and how many operands read each.
    pub pins: IndexVec<FileId, Vec<(ValueId, u32)>>,
}

impl Placement {
    pub fn placed(&self) -> impl Iterator<Item = (NodeId, Spot, &Form)> {
        let spots = self.spots.iter_enumerated().filter_map(|(node, spot)| Some((node, (*spot)?)));
        spots.map(|(node, spot)| (node, spot, &self.graph.nodes[node].forms[spot.form]))
    }

    /// The first and last cycle in which anything happens. An empty block ends before it begins.
    pub fn extent(&self) -> (i32, i32) {
        let issues = self.placed().filter(|(.., form)| form.issue.is_some()).map(|(_, spot, _)| spot.time);
        let writes = self.stays.iter().zip(&self.written).filter(|(stays, _)| !stays.is_empty());
        let times = issues.chain(writes.filter_map(|(_, written)| *written));
        times
            .fold(None, |extent, time| {
                let (first, last) = extent.unwrap_or((time, time));
                Some((time.min(first), time.max(last)))
            })
            .unwrap_or((1, 0))
    }

    pub fn stay(&self, value: ValueId, file: FileId) -> Option<&Stay> {
        self.stays[value].iter().find(|stay| stay.file == file)
    }

    pub fn count(&self, counts: impl Fn(&crate::graph::Node) -> bool) -> u32 {
        self.placed()
            .filter(|&(node, _, form)| form.issue.is_some() && counts(&self.graph.nodes[node]))
            .count() as u32
    }

    /// The kernel's values that it reads from their homes.
    pub fn fetched(&self) -> Vec<flow_ir::Value> {
        let words: Vec<_> = self.placed().filter_map(|(node, ..)| self.graph.nodes[node].word).collect();
        let word_of = |value| self.graph.nodes[self.graph.producer(value)?].word;
        let fetches = self.graph.fetches.iter();
        fetches
            .filter(|fetch| word_of(fetch.1).is_none_or(|word| words.contains(&word)))
            .map(|fetch| fetch.0)
            .collect()
    }

    /// The file from which a placed operand reads a value that the block writes.
    pub fn file_read(&self, (node, operand): (NodeId, usize)) -> Option<FileId> {
        let spot = self.spots[node].filter(|spot| !spot.pins(operand))?;
        self.graph.nodes[node].forms[spot.form].feeds[operand].file
    }
}

/// What one attempt goes by.
pub struct Attempt<'a> {
    pub order: &'a [NodeId],
    pub ii: Option<i32>,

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

    /// Brings pins and stays up to date, when a node has taken or left a spot.
    fn account_operands(&mut self, node: NodeId, spot: Spot, taken: bool) {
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
        self.pressures[file].add(Charge::Always(pins.len() as i32 - before), 1);
    }

    /// Works a value's stays out afresh from its placed readers, and calls up or dismisses its producer.
    fn refresh(&mut self, value: ValueId) {
        let mut stays = self.stays_wanted(value);
        let written = self.placement.written[value];
        for old in std::mem::take(&mut self.placement.stays[value]) {
            self.pressures[old.file].add(old.charge, -1);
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
            self.pressures[stay.file].add(stay.charge, 1);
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
    fn turns(&self, value: ValueId, distance: i32, last_read: i32) -> i32 {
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

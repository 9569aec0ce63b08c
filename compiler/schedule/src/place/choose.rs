//! Finds a node's cheapest spot, over its forms and the times that its placed neighbours allow.

use flow_machine::{FileId, ResultId, UnitId};

use super::{Placer, Progress, Spot};
use crate::fabric::{Form, Route};
use crate::graph::{NodeId, Role, Use, ValueId};

/// What an attempt minds, and how much. Missing the aim by one cycle costs [`CYCLE`].
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// How many cycles the aims leave for each cycle of the busiest units' work.
    pub spread: f32,
    pub copy: i32,
    /// For bringing a value to one more file.
    pub scatter: i32,
    /// For each node that a busy unit already has.
    pub balance: i32,
    pub evict: i32,
    /// The cycles by which a node with several writes may miss its aim before it gives one up.
    pub patience: i32,

    /// The most that chance adds.
    pub noise: i32,
}

const CYCLE: i32 = 8;
/// For taking a unit that is always wanted.
const CONTENTION: f32 = 24.0;
/// For a spill, or for more registers than there is room for.
const CROWDING: i32 = 40 * CYCLE;
/// The latency that a copy is expected to add.
const COPY_CYCLES: i32 = 3;
/// How many cycles from its aim a node looks for others to evict.
const EVICTION_REACH: i32 = 16;

impl Weights {
    pub const STEADY: Weights = Weights {
        spread: 1.0,
        copy: 64 * CYCLE,
        scatter: 2 * CYCLE,
        balance: CYCLE,
        evict: 32 * CYCLE,
        patience: 16,
        noise: 0,
    };

    pub fn random(rng: &mut fastrand::Rng, most_spread: f32) -> Weights {
        Weights {
            spread: 1.0 + rng.f32() * (most_spread - 1.0),
            copy: CYCLE << rng.i32(3..=8),
            scatter: CYCLE << rng.i32(0..=3),
            balance: (CYCLE / 2) << rng.i32(0..=4),
            evict: CYCLE << rng.i32(3..=7),
            patience: 1 << rng.i32(2..=5),
            noise: rng.i32(1..=2 * CYCLE),
        }
    }
}

/// What the graph must be rewritten for before a node can take its spot.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// No bus leads from the node to a file that wants this result.
    Unreached(ValueId, FileId),
    /// The node cannot write this file in the same cycle as its others.
    Clash(ValueId, FileId),
    Full(FileId),
}

pub struct Choice {
    pub spot: Spot,
    pub obstacle: Option<Obstacle>,
    pub writes: Vec<(ValueId, FileId, Route)>,
    pub victims: Vec<NodeId>,
}

/// A write that placing the node adds.
#[derive(Clone, Copy)]
struct Need {
    value: ValueId,
    result: ResultId,
    file: FileId,
    /// `None` if the node itself writes it.
    time: Option<i32>,
}

/// What a form costs and needs, whatever its time.
struct Prospect {
    form: usize,
    cost: i32,
    pinned: u8,
    obstacle: Option<Obstacle>,
    needs: Vec<Need>,
    latest: i32,
    /// Placed nodes that must go if the node issues before a time.
    floors: Vec<(NodeId, i32)>,
}

impl Prospect {
    fn earliest(&self) -> i32 {
        self.floors.iter().map(|floor| floor.1).max().unwrap_or(i32::MIN)
    }
}

/// The writes and evictions that one time takes.
#[derive(Default)]
struct Plan {
    writes: Vec<(Need, usize, Route)>,
    victims: Vec<NodeId>,
}

impl Placer<'_> {
    pub(super) fn choose(&mut self, node: NodeId) -> Option<Choice> {
        let forms = 0..self.placement.graph.nodes[node].forms.len();
        let mut prospects: Vec<_> = forms.filter_map(|form| self.prospect(node, form)).collect();
        let noise = self.attempt.weights.noise + CYCLE * self.progress[node].evictions;
        prospects.iter_mut().for_each(|prospect| prospect.cost += self.rng.i32(0..=noise));
        prospects.sort_by_key(|prospect| prospect.cost);

        let mut best = (i32::MAX, None);
        let mut plan = Plan::default();
        for evicting in [false, true].into_iter().filter(|&evicting| !evicting || self.attempt.ii.is_some()) {
            for prospect in &prospects {
                if let Some((cost, time)) = self.cheapest_time(node, prospect, evicting, best.0, &mut plan) {
                    best = (cost, Some((prospect, time)));
                }
            }
        }
        let (prospect, time) = best.1?;
        let choice = self.choice(node, prospect, time)?;
        Some(Choice {
            obstacle: choice.obstacle.or_else(|| self.congestion(node, prospect, &choice)),
            ..choice
        })
    }

    /// One of a node's several writes, if it is worth making apart because their ports are seldom free at once.
    fn congestion(&self, node: NodeId, prospect: &Prospect, choice: &Choice) -> Option<Obstacle> {
        let Progress { aim, evictions, .. } = self.progress[node];
        let delay = aim.min(prospect.latest) - choice.spot.time;
        let is_stuck = !choice.victims.is_empty() || delay > self.attempt.weights.patience;
        let is_cheap = self.placement.graph.nodes[node].results.len() > 1 && self.has_spare_issue(node);
        let second = prospect.needs.iter().filter(|need| need.time.is_none()).nth(1)?;
        let has_readers = self.placement.stay(second.value, second.file).is_some();
        (is_stuck && has_readers && (is_cheap || evictions > 1))
            .then_some(Obstacle::Clash(second.value, second.file))
    }

    /// Looks outwards from the node's aim, for a cost below `limit`.
    fn cheapest_time(
        &mut self,
        node: NodeId,
        prospect: &Prospect,
        evicting: bool,
        mut limit: i32,
        plan: &mut Plan,
    ) -> Option<(i32, i32)> {
        let (aim, unit) = (self.progress[node].aim, self.form(node, prospect.form).unit());
        let (least, earliest) =
            if evicting { (self.attempt.weights.evict, i32::MIN) } else { (0, prospect.earliest()) };
        let start = aim.max(prospect.earliest()).min(prospect.latest);
        // Further away, the rows come round again.
        let reach = self.attempt.ii.unwrap_or(i32::MAX);
        let mut best = None;
        for (direction, distances) in [(-1, 0..reach), (1, 1..reach)] {
            for time in distances.map(|distance| start + direction * distance) {
                let cost = prospect.cost + CYCLE * (aim - time).abs();
                if cost + least >= limit || time < earliest || time > prospect.latest {
                    break;
                }
                let is_blocked = self.occupant(unit, time).is_some_and(|occupant| {
                    !evicting || (start - time).abs() > EVICTION_REACH || cost + self.grief(occupant) >= limit
                });
                if !is_blocked && self.plan(node, prospect, time, evicting, plan) {
                    let chance = if evicting { self.rng.i32(0..=least) } else { 0 };
                    let cost =
                        cost + chance + plan.victims.iter().map(|&victim| self.grief(victim)).sum::<i32>();
                    if cost < limit {
                        (limit, best) = (cost, Some((cost, time)));
                    }
                }
            }
        }
        best
    }

    fn occupant(&self, unit: Option<UnitId>, time: i32) -> Option<NodeId> {
        self.table.row(self.table.slot(time)).units[unit?]
    }

    /// The same spot after evictions, if it is still open to the node.
    pub(super) fn reconsider(&self, node: NodeId, spot: Spot) -> Option<Choice> {
        let prospect = self.prospect(node, spot.form).filter(|prospect| prospect.obstacle.is_none())?;
        self.choice(node, &prospect, spot.time).filter(|_| self.is_wanted(node))
    }

    fn choice(&self, node: NodeId, prospect: &Prospect, time: i32) -> Option<Choice> {
        let mut plan = Plan::default();
        self.plan(node, prospect, time, true, &mut plan).then(|| Choice {
            spot: Spot { form: prospect.form, time, pinned: prospect.pinned },
            obstacle: prospect.obstacle,
            writes: plan.writes.iter().map(|&(need, _, route)| (need.value, need.file, route)).collect(),
            victims: plan.victims,
        })
    }

    /// What evicting a node costs. Placed producers may have to go with it; and it rises each time, so that
    /// no two nodes trade one spot for ever.
    fn grief(&self, victim: NodeId) -> i32 {
        let graph = &self.placement.graph;

        let is_anchor = |operand: &&Use| self.placement.written[operand.value].is_some();
        let anchors = graph.nodes[victim].operands.iter().filter(is_anchor).count() as i32;
        self.attempt.weights.evict * (2 + self.progress[victim].evictions + 3 * anchors) / 2
    }

    fn form(&self, node: NodeId, form: usize) -> &Form {
        &self.placement.graph.nodes[node].forms[form]
    }

    fn prospect(&self, id: NodeId, index: usize) -> Option<Prospect> {
        let (node, form) = (&self.placement.graph.nodes[id], self.form(id, index));
        let latency = self.fabric.latency(form);
        let contention = form.unit().map_or(0.0, |unit| {
            (CONTENTION + (self.attempt.weights.balance * self.issued[unit]) as f32)
                * self.demand[unit].min(1.0).powi(4)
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

    /// Whether the node's writes can be routed if it issues at `time`, and how.
    fn plan(&self, node: NodeId, prospect: &Prospect, time: i32, evicting: bool, plan: &mut Plan) -> bool {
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
    fn route(&self, need: Need, slot: usize, evicting: bool, plan: &mut Plan) -> bool {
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

//! Finds a node's cheapest spot, over its forms and the times that its placed neighbours allow.

use flow_machine::FileId;

use super::prospect::{Obstacle, Prospect};
use super::route::Plan;
use super::weights::CYCLE;
use super::{Placer, Progress, Spot};
use crate::fabric::Route;
use crate::graph::{NodeId, Use, ValueId};

/// How many cycles from its aim a node looks for others to evict.
const EVICTION_REACH: i32 = 16;

pub struct Choice {
    pub spot: Spot,
    pub obstacle: Option<Obstacle>,
    pub writes: Vec<(ValueId, FileId, Route)>,
    pub victims: Vec<NodeId>,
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
}

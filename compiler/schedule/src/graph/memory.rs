//! Orders the SRF accesses of a block that may touch the same bytes.

use std::iter;
use std::ops::RangeInclusive;

use flow_ir::{Loop, LoopId, Operand, Operation, Trips, Uniform};

use super::{Graph, NodeId};

/// Iterations further apart than this never overlap in a pipeline.
const FAR: i64 = flow_machine::microcode::MAX_STAGES as i64;

/// Stands for the trips of a loop whose count is not known.
const UNBOUNDED: i64 = 1 << 31;

pub struct Access<'k> {
    node: NodeId,
    stores: bool,
    base: &'k Uniform,
    extent: i64,
}

impl<'k> Access<'k> {
    pub fn of(operation: &'k Operation, node: NodeId) -> Option<Access<'k>> {
        operation.op.access_bytes()?;
        let Operand::Uniform(base) = &operation.operands[0] else { panic!("an access's base is uniform") };
        Some(Access { node, stores: operation.op.has_effect(), base, extent: operation.extent.into() })
    }

    fn step(&self, id: LoopId) -> i64 {
        self.base.steps.iter().find(|step| step.0 == id).map_or(0, |step| step.1.into())
    }

    /// The least and the most by which the base of `later` lies above its own, `distance` iterations of the
    /// innermost loop on. Both are linear in `distance`.
    fn gap(&self, later: &Access, within: &[&Loop], distance: i64) -> (i64, i64) {
        let apart = i64::from(later.base.offset.wrapping_sub(self.base.offset) as i32);
        let (mut least, mut most) = (apart, apart);
        for (around, distance) in within.iter().rev().zip(iter::once(distance).chain(iter::repeat(0))) {
            let ahead = distance * later.step(around.id);
            let drift =
                (later.step(around.id) - self.step(around.id)).saturating_mul(trips(around) - 1 - distance);
            least = least.saturating_add(ahead).saturating_add(drift.min(0));
            most = most.saturating_add(ahead).saturating_add(drift.max(0));
        }
        (least, most)
    }

    /// The first of `distances` at which `later` may touch the same bytes.
    fn meeting(&self, later: &Access, within: &[&Loop], mut distances: RangeInclusive<i64>) -> Option<i64> {
        let overlap = |(least, most)| -later.extent < most && least < self.extent;
        let [first, last] =
            [distances.start(), distances.end()].map(|&distance| self.gap(later, within, distance));
        if !overlap((first.0.min(last.0), first.1.max(last.1))) {
            return None;
        }
        distances.find(|&distance| overlap(self.gap(later, within, distance)))
    }

    /// Whether every access that must come before `other` must come before this one too.
    fn shields(&self, other: &Access) -> bool {
        self.stores && self.base == other.base && self.extent >= other.extent
    }
}

fn trips(body: &Loop) -> i64 {
    if let Trips::Fixed(trips) = body.trips { trips.into() } else { UNBOUNDED }
}

/// `accesses` are in program order, in a block `within` some loops. If the innermost of those is `pipelined`,
/// they are also ordered across its iterations.
pub fn order_accesses(graph: &mut Graph, accesses: &[Access], within: &[&Loop], pipelined: bool) {
    let farthest = within.last().filter(|_| pipelined).map(|innermost| FAR.min(trips(innermost) - 1));
    for (index, later) in accesses.iter().enumerate() {
        let shield = accesses[..index].iter().rposition(|earlier| earlier.shields(later));
        let farthest = farthest.filter(|_| shield.is_none());
        let candidates = shield.unwrap_or(0)..if farthest.is_some() { accesses.len() } else { index };
        for (place, earlier) in candidates.map(|place| (place, &accesses[place])) {
            if place == index
                || earlier.base.argument != later.base.argument
                || !(earlier.stores || later.stores)
            {
                continue;
            }
            let same = (place < index).then(|| earlier.meeting(later, within, 0..=0)).flatten();
            if let Some(distance) = same.or_else(|| earlier.meeting(later, within, 1..=farthest?)) {
                graph.order(earlier.node, later.node, distance as i32);
            }
        }
    }
}

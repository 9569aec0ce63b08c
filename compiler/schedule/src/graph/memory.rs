//! Orders the SRF accesses of a block that may touch the same bytes.

use std::iter;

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

    /// Whether it may touch the same bytes as `later` does, `distance` iterations of the innermost loop on.
    fn meets(&self, later: &Access, within: &[&Loop], distance: i64) -> bool {
        let apart = i64::from(later.base.offset.wrapping_sub(self.base.offset) as i32);
        let (mut least, mut most) = (apart, apart);
        for (around, distance) in within.iter().rev().zip(iter::once(distance).chain(iter::repeat(0))) {
            let trips = if let Trips::Fixed(trips) = around.trips { trips.into() } else { UNBOUNDED };
            if distance >= trips {
                return false;
            }
            let ahead = distance * later.step(around.id);
            let drift = (later.step(around.id) - self.step(around.id)).saturating_mul(trips - 1 - distance);
            least = least.saturating_add(ahead).saturating_add(drift.min(0));
            most = most.saturating_add(ahead).saturating_add(drift.max(0));
        }
        -later.extent < most && least < self.extent
    }

    /// Whether every access that must come before `other` must come before this one too.
    fn shields(&self, other: &Access) -> bool {
        self.stores && self.base == other.base && self.extent >= other.extent
    }
}

/// `accesses` are in program order, in a block `within` some loops. If the innermost of those is `pipelined`,
/// they are also ordered across its iterations.
pub fn order_accesses(graph: &mut Graph, accesses: &[Access], within: &[&Loop], pipelined: bool) {
    for (index, later) in accesses.iter().enumerate() {
        let rival =
            |other: &&Access| other.base.argument == later.base.argument && (other.stores || later.stores);
        let (before, after) = (&accesses[..index], &accesses[index + 1..]);
        let shield = before.iter().rposition(|earlier| earlier.shields(later));
        let farthest = if pipelined && shield.is_none() { FAR } else { 0 };
        let before = before[shield.unwrap_or(0)..].iter().map(|earlier| (earlier, 0));
        for (earlier, nearest) in
            before.chain(after.iter().map(|earlier| (earlier, 1))).filter(|(earlier, _)| rival(earlier))
        {
            if let Some(distance) =
                (nearest..=farthest).find(|&distance| earlier.meets(later, within, distance))
            {
                graph.order(earlier.node, later.node, distance as i32);
            }
        }
    }
}

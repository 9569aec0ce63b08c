//! Orders the SRF accesses of a block that may touch the same bytes.

use flow_ir::{LoopId, Operand, Operation, Uniform};
use itertools::Itertools;

use super::{Graph, NodeId};

/// Iterations further apart than this never overlap in a pipeline.
const FAR: i64 = flow_machine::microcode::MAX_STAGES as i64;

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

    /// Whether it may touch the same bytes as `other`, once the base of that has moved on by `shift`.
    fn meets(&self, other: &Access, shift: i64) -> bool {
        let apart = i64::from(other.base.offset.wrapping_sub(self.base.offset) as i32) + shift;
        self.base.steps != other.base.steps || (-other.extent < apart && apart < self.extent)
    }

    /// Whether every access that must come before `other` must come before this one too.
    fn shields(&self, other: &Access) -> bool {
        self.stores && self.base == other.base && self.extent >= other.extent
    }
}

/// `accesses` are in program order. Those of a pipelined loop are also ordered across iterations.
pub fn order_accesses(graph: &mut Graph, accesses: &[Access], pipelined: Option<LoopId>) {
    for (index, later) in accesses.iter().enumerate() {
        let rival =
            |other: &&Access| other.base.argument == later.base.argument && (other.stores || later.stores);
        let (before, after) = (&accesses[..index], &accesses[index + 1..]);
        let mut shielded = false;
        for earlier in
            before.iter().rev().filter(rival).take_while_inclusive(|earlier| !earlier.shields(later))
        {
            shielded = earlier.shields(later);
            if earlier.meets(later, 0) {
                graph.order(earlier.node, later.node, 0);
            }
        }
        let Some(id) = pipelined.filter(|_| !shielded) else { continue };
        let step = later.base.steps.iter().find(|step| step.0 == id).map_or(0, |step| i64::from(step.1));
        let unordered = before.iter().filter(|earlier| !earlier.meets(later, 0));
        for earlier in after.iter().chain(unordered).filter(rival) {
            if let Some(distance) = (1..=FAR).find(|distance| earlier.meets(later, distance * step)) {
                graph.order(earlier.node, later.node, distance as i32);
            }
        }
    }
}

//! Drops stores whose bytes nobody reads: above all, the zeros in an array that loops then fill.
//!
//! Needs: an argument for each object, as selection leaves them.

use std::ops::Range;

use flow_ir::{Argument, Loop, LoopId, Node, Operand, Operation, Trips, Uniform};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::operations;
use crate::graph::Area;
use crate::select::Source;

/// For each byte of each object, whether it will be overwritten or abandoned before it is read.
type Dead = IndexVec<Argument, Vec<bool>>;
/// The trips of counted loops.
type Counts = FxHashMap<LoopId, u32>;

/// Says whether it dropped any.
pub fn run(body: &mut [Node], sources: &IndexVec<Argument, Source>) -> bool {
    let at_end = sources.iter().map(|source| match source {
        Source::Area { area: Area::Local(_), size } => vec![true; *size as usize],
        Source::Area { size, .. } => vec![false; *size as usize],
        Source::Word(_) => vec![],
    });
    let (mut counts, before) = (Counts::default(), operations(body).count());
    count_trips(body, &mut counts);
    if let Some(Node::Loop(records)) = body.last_mut() {
        sweep(&mut records.body, at_end.collect(), &counts);
    }
    operations(body).count() < before
}

fn count_trips(body: &[Node], counts: &mut Counts) {
    for node in body {
        if let Node::Loop(inner) = node {
            counts.extend(if let Trips::Fixed(trips) = inner.trips { Some((inner.id, trips)) } else { None });
            count_trips(&inner.body, counts);
        }
    }
}

fn sweep(body: &mut Vec<Node>, mut dead: Dead, counts: &Counts) {
    body.reverse();
    body.retain_mut(|node| {
        let accesses = |node: &Node, stores: bool| {
            let chosen = operations(std::slice::from_ref(node))
                .filter(|operation| operation.op.has_effect() == stores);
            chosen.filter_map(|operation| Access::of(operation, counts)).collect::<Vec<_>>()
        };
        let loads = accesses(node, false);
        let revive = |dead: &mut Dead| loads.iter().for_each(|load| load.reach(dead).fill(false));
        let mut within = Counts::default();
        revive(&mut dead);
        if let Node::Loop(Loop { body, .. }) = node {
            sweep(body, dead.clone(), counts);
            count_trips(std::slice::from_ref(node), &mut within);
        } else if accesses(node, true).first().is_some_and(|store| !store.reach(&mut dead).contains(&false)) {
            return false;
        }
        accesses(node, true).iter().for_each(|store| store.overwrite(&mut dead, &within));
        revive(&mut dead);
        true
    });
    body.reverse();
}

/// The bytes of one object that an operation touches while one record is handled.
struct Access {
    object: Argument,
    offset: i64,
    /// Each loop that it follows, with the step and the trips.
    strides: Vec<(LoopId, i64, i64)>,
    extent: i64,
    is_indexed: bool,
}

impl Access {
    fn of(operation: &Operation, counts: &Counts) -> Option<Access> {
        operation.op.access_bytes()?;
        let Operand::Uniform(Uniform { argument, steps, offset }) = &operation.operands[0] else {
            return None;
        };
        let strides =
            steps.iter().filter_map(|&(id, step)| Some((id, step.into(), (*counts.get(&id)?).into())));
        Some(Access {
            object: (*argument)?,
            offset: (*offset).into(),
            strides: strides.collect(),
            extent: operation.extent.into(),
            is_indexed: operation.operands[1].as_constant().is_none(),
        })
    }

    /// From the first byte that it may touch to the last.
    fn hull(&self) -> Range<usize> {
        let spans = self.strides.iter().map(|&(_, step, trips)| step * (trips - 1));
        let (low, high) = spans
            .fold((self.offset, self.offset), |(low, high), span| (low + span.min(0), high + span.max(0)));
        low as usize..(high + self.extent) as usize
    }

    fn reach<'a>(&self, dead: &'a mut Dead) -> &'a mut [bool] {
        dead[self.object].get_mut(self.hull()).unwrap_or_default()
    }

    /// Marks what one run of the loops `within` is sure to write.
    fn overwrite(&self, dead: &mut Dead, within: &Counts) {
        let stores = self.strides.iter().fold(1i64, |stores, &(_, _, trips)| stores.saturating_mul(trips));
        let is_sure = !self.is_indexed && self.strides.iter().all(|(id, ..)| within.contains_key(id));
        if is_sure && stores <= self.hull().len() as i64 {
            let starts = self.strides.iter().fold(vec![self.offset], |starts, &(_, step, trips)| {
                starts.into_iter().flat_map(|start| (0..trips).map(move |trip| start + step * trip)).collect()
            });
            starts
                .into_iter()
                .for_each(|start| dead[self.object][start as usize..][..self.extent as usize].fill(true));
        }
    }
}

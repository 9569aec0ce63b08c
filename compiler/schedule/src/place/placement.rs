//! What placing gives: a spot for each node, and a stay for each value in each file that reads it.

use flow_machine::FileId;
use oxc_index::IndexVec;

use super::table::Charge;
use crate::fabric::{Form, Route};
use crate::graph::{Graph, Node, NodeId, ValueId};

#[derive(Clone, Copy)]
pub struct Spot {
    pub form: usize,
    pub time: i32,
    /// A bit for each operand that is read from a register pinned throughout the loop.
    pub(super) pinned: u8,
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
    pub(super) first_read: i32,
    pub last_read: i32,
    /// The most iterations by which a reader follows.
    pub distance: i32,
    /// Whether it outlasts the loop.
    pub kept: bool,
    /// Its register, if it is on its way into a home.
    pub home: Option<u16>,
    /// Set while its producer is placed.
    pub route: Option<Route>,
    pub(super) charge: Charge,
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

    pub fn count(&self, counts: impl Fn(&Node) -> bool) -> u32 {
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

//! Settles the calling convention: lays out the tables and the workspace, and numbers the arguments still in use.
//!
//! Local objects share room if no statement of the record loop, or none between two, needs both.

use std::collections::BTreeMap;
use std::ops::Range;

use flow_ir::{Argument, Node, Operand, Uniform};
use oxc_index::IndexVec;

use super::for_each_operand;
use crate::graph::Area;
use crate::select::Source;
use crate::{Convention, FirstFit, Word};

pub fn run(body: &mut [Node], sources: &IndexVec<Argument, Source>) -> Convention {
    let mut convention =
        Convention { arguments: IndexVec::from(vec![Word::Records]), ..Convention::default() };
    let mut workspace = FirstFit::default();
    let mut homes = BTreeMap::new();
    for (argument, life) in lives(body) {
        let (word, offset) = match &sources[argument] {
            Source::Word(word) => (*word, 0),
            Source::Area { area, size } => match *area {
                Area::Record { param, .. } => (Word::Stream { param }, 0),
                Area::State { param } => (Word::State { param }, 0),
                Area::Pushed { param } => (Word::Pushed { param }, 0),
                Area::PushCount { param } => (Word::PushCount { param }, 0),
                Area::Lane => (Word::Lane, 0),
                Area::Plain { param } => (Word::PlainCopy { param }, 0),
                Area::Local(_) => {
                    (Word::Workspace, workspace.place(size.next_multiple_of(8).into(), life) as u32)
                }
                Area::Table(ref bytes) => {
                    let offset = convention.tables.len();
                    convention.tables.extend(bytes.iter());
                    convention.tables.resize(convention.tables.len().next_multiple_of(8), 0);
                    (Word::Tables, offset as u32)
                }
            },
        };
        let known = convention.arguments.position(|&known| known == word);
        homes.insert(argument, (known.unwrap_or_else(|| convention.arguments.push(word)), offset));
    }
    for_each_operand(body, &mut |operand| {
        if let Operand::Uniform(Uniform { argument: Some(argument), offset, .. }) = operand {
            let (home, start) = homes[argument];
            (*argument, *offset) = (home, offset.wrapping_add(start));
        }
    });
    Convention { workspace_bytes: workspace.size() as u32, ..convention }
}

/// For each argument in use, the statements of the record loop from its first use to its last.
fn lives(body: &mut [Node]) -> BTreeMap<Argument, Range<usize>> {
    let Some((Node::Loop(records), hoisted)) = body.split_last_mut() else {
        unreachable!("the record loop is last")
    };
    let mut lives = BTreeMap::new();
    for (time, node) in hoisted.iter_mut().chain(&mut records.body).enumerate() {
        for_each_operand(std::slice::from_mut(node), &mut |operand| {
            if let Operand::Uniform(Uniform { argument: Some(argument), .. }) = *operand {
                lives.entry(argument).or_insert(time..time).end = time + 1;
            }
        });
    }
    lives
}

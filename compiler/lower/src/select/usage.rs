//! How many users each value has, and how much of it they look at.

use flow_machine::Op;
use oxc_index::IndexVec;

use crate::graph::{Body, Effect, Id, Loop, Node, Trips};

#[derive(Clone, Copy, Default)]
struct Use {
    count: u32,
    bytes: u32,
    kept: bool,
}

pub(super) struct Usage(IndexVec<Id, Use>);

impl Usage {
    pub fn of(body: &Body) -> Usage {
        let mut usage = Usage(body.graph.ids().map(|_| Use::default()).collect());
        usage.note_effects(&body.records);
        for id in body.graph.ids().rev() {
            let Use { count: 1.., bytes, .. } = usage.0[id] else { continue };
            let node = body.graph.node(id);
            for (place, operand) in node.operands().into_iter().enumerate() {
                let needed = match (node, place) {
                    (Node::Field(field), _) => field.offset + field.bytes.min(bytes),
                    (Node::Sum(_) | Node::Bounded { .. } | Node::Select { .. }, _) => bytes,
                    (Node::Binary(Op::Mul | Op::And | Op::Or | Op::Xor, ..), _)
                    | (Node::Binary(Op::Shl, ..), 0) => bytes,
                    _ => 4,
                };
                usage.note(operand, needed);
            }
        }
        usage
    }

    fn note_effects(&mut self, nested: &Loop) {
        nested
            .carried
            .iter()
            .flat_map(|carried| [carried.initial, carried.next])
            .for_each(|id| self.note(id, 4));
        if let Trips::While(condition) = nested.trips {
            self.note(condition, 4);
        }
        for effect in &nested.body {
            match effect {
                Effect::Store { access, cells, .. } => {
                    self.note(access.offset, 4);
                    cells.iter().for_each(|cell| self.note(cell.value, cell.bytes));
                }
                Effect::Keep(value) => self.0[*value].kept = true,
                Effect::Trap { condition, .. } => self.note(*condition, 4),
                Effect::Call { .. } => {}
                Effect::Loop(inner) => self.note_effects(inner),
            }
        }
    }

    fn note(&mut self, id: Id, bytes: u32) {
        let known = &mut self.0[id];
        known.count += 1;
        known.bytes = known.bytes.max(bytes);
    }

    pub fn is_kept(&self, id: Id) -> bool {
        self.0.get(id).is_some_and(|known| known.kept)
    }

    pub fn is_shared(&self, id: Id) -> bool {
        self.0.get(id).is_some_and(|known| known.count > 1)
    }

    /// How many of its low bytes matter.
    pub fn bytes(&self, id: Id) -> u32 {
        self.0.get(id).filter(|known| known.count > 0).map_or(4, |known| known.bytes)
    }
}

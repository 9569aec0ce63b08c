//! A kernel as exact 32-bit values, and the effects that use them.
//!
//! Values are pure and have no place. Equal ones are one node, and each knows its range. A narrow integer is
//! held extended to a word. An operand's number is below its user's.

mod effect;
mod linear;
mod range;
mod simplify;

use std::rc::Rc;

use flow_ir::LoopId;
use flow_lang::Span;
use flow_machine::Op;
use oxc_index::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

pub use self::effect::{Access, Area, Body, Carried, Cell, Effect, Loop, Object, ObjectId, Trips};
pub use self::linear::Linear;
pub use self::range::Range;
use crate::Word;

define_index_type! { pub struct Id = u32; }

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u32),
    Argument(Word),
    /// The iteration number of a counted loop.
    Counter(LoopId),
    /// A value that a loop carries or leaves behind, or a load's epoch.
    Unknown(Id),
    /// Zero-extended. Loads with one epoch have no store to their object between them.
    Load {
        access: Access,
        epoch: Id,
    },
    /// Word 0 or 1 of an 8-byte load.
    Half {
        load: Id,
        index: u32,
    },
    Field(Field),
    /// The same value, with a range tighter than its operations show.
    Bounded {
        value: Id,
        greatest: u32,
    },
    Sum(Rc<Linear>),
    Binary(Op, Id, Id),
    Select {
        condition: Id,
        then: Id,
        otherwise: Id,
    },
}

/// Some bytes of a word, extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub word: Id,
    pub offset: u32,
    pub bytes: u32,
    pub signed: bool,
}

struct Entry {
    node: Node,
    range: Range,
    depth: usize,
    span: Span,
}

pub struct Graph {
    entries: IndexVec<Id, Entry>,
    ids: FxHashMap<Node, Id>,
    /// The source of the nodes being added.
    pub span: Span,
    /// Takes its place while a function from another file is inlined.
    pub caller: Option<Span>,
    /// Whether that is one of the float library's.
    pub in_soft_float: bool,
    /// Roughly the scalar operations so far: the measure of unrolling.
    pub work: usize,
}

impl Graph {
    pub const ZERO: Id = Id::from_raw_unchecked(0);
    pub const ONE: Id = Id::from_raw_unchecked(1);

    pub fn new(span: Span) -> Graph {
        let mut graph = Graph {
            entries: IndexVec::new(),
            ids: FxHashMap::default(),
            span,
            caller: None,
            in_soft_float: false,
            work: 0,
        };
        assert_eq!([graph.constant(0), graph.constant(1)], [Graph::ZERO, Graph::ONE]);
        graph
    }

    pub fn source(&self) -> Span {
        self.caller.unwrap_or(self.span)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.entries.len()).map(Id::new)
    }

    pub fn node(&self, id: Id) -> &Node {
        &self.entries[id].node
    }

    pub fn range(&self, id: Id) -> Range {
        self.entries[id].range
    }

    /// How many of the loops around a use change the value.
    pub fn depth(&self, id: Id) -> usize {
        self.entries[id].depth
    }

    pub fn span_of(&self, id: Id) -> Span {
        self.entries[id].span
    }

    pub fn find(&self, node: &Node) -> Option<Id> {
        self.ids.get(node).copied()
    }

    pub fn as_constant(&self, id: Id) -> Option<u32> {
        if let Node::Constant(value) = *self.node(id) { Some(value) } else { None }
    }

    pub fn as_binary(&self, id: Id, op: Op) -> Option<(Id, Id)> {
        match *self.node(id) {
            Node::Binary(found, a, b) if found == op => Some((a, b)),
            _ => None,
        }
    }

    pub fn constant(&mut self, value: u32) -> Id {
        self.intern(Node::Constant(value), Range::exactly(value), 0)
    }

    pub fn counter(&mut self, id: LoopId, trips: u32, depth: usize) -> Id {
        self.intern(Node::Counter(id), Range::new(0, i128::from(trips) - 1), depth)
    }

    pub fn unknown(&mut self, range: Range, depth: usize) -> Id {
        self.intern(Node::Unknown(self.entries.next_idx()), range, depth)
    }

    /// Adds a node as it stands. The methods of `simplify` and `linear` look for a better one first.
    pub fn add_node(&mut self, node: Node) -> Id {
        let depth = node.operands().into_iter().map(|operand| self.depth(operand)).max().unwrap_or(0);
        let range = self.range_of(&node);
        self.intern(node, range, depth)
    }

    fn intern(&mut self, node: Node, range: Range, depth: usize) -> Id {
        let node = range.single().map_or(node, Node::Constant);
        self.find(&node).unwrap_or_else(|| {
            self.work += match &node {
                Node::Constant(_) => 0,
                Node::Sum(linear) => linear.terms.len(),
                _ => 1,
            };
            let id = self.entries.push(Entry { node: node.clone(), range, depth, span: self.source() });
            self.ids.insert(node, id);
            id
        })
    }
}

impl Node {
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Node::Constant(_) | Node::Argument(_) | Node::Counter(_) | Node::Unknown(_) => vec![],
            Node::Load { access, epoch } => vec![access.offset, epoch],
            Node::Half { load, .. } => vec![load],
            Node::Bounded { value, .. } => vec![value],
            Node::Field(field) => vec![field.word],
            Node::Sum(ref linear) => linear.terms.iter().map(|&(value, _)| value).collect(),
            Node::Binary(_, a, b) => vec![a, b],
            Node::Select { condition, then, otherwise } => vec![condition, then, otherwise],
        }
    }
}

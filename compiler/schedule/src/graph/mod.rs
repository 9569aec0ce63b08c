//! One block's dependence graph. Placing adds copies and spills to it.

mod bounds;
mod build;
mod carried;
mod memory;
mod order;

use std::rc::Rc;

use flow_ir::{Operand, Uniform};
use flow_lang::Span;
use flow_machine::FileId;
use oxc_index::{IndexVec, define_index_type};

pub use self::bounds::{Bound, Load, latest_times};
pub use self::build::Builder;
pub use self::carried::Carrying;
pub use self::order::orders;
use crate::fabric::Forms;

define_index_type! { pub struct NodeId = u32; }
define_index_type! { pub struct ValueId = u32; }

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: IndexVec<NodeId, Node>,
    pub values: IndexVec<ValueId, Value>,
    /// The values that the block before leaves in registers, in the order of its exits.
    pub entries: Vec<(ValueId, FileId)>,
    /// The kernel's values that may be fetched from their homes, and what they are called here.
    pub fetches: Vec<(flow_ir::Value, ValueId)>,
    /// The nodes that hold values for the next block.
    pub exits: Vec<NodeId>,
}

/// Times count back from the block's last cycle, which is 0.
#[derive(Clone)]
pub struct Node {
    pub role: Role,
    pub forms: Forms,
    pub operands: Vec<Use>,
    pub results: Vec<ValueId>,
    /// The nodes that must issue in an earlier cycle, and in a later one, though no value says so.
    pub after: Vec<Order>,
    pub before: Vec<Order>,
    pub word: Option<Word>,
    /// The last cycle in which it may issue or write.
    pub deadline: i32,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An operation of the kernel.
    Work,
    /// Hands a value from block to block or from iteration to iteration.
    Transfer,
    /// Makes a uniform or fetches from a home. Like a copy and a reload, it runs only if a file wants its value.
    Source,
    Copy,
    Spill,
    Reload,
    /// Has its operand in a register when the block ends: the given one, or any.
    Exit(Option<u16>),
    /// Has a register hold its operand from the last iteration after a pipelined loop.
    Keep,
}

impl Role {
    pub fn on_demand(self) -> bool {
        matches!(self, Role::Source | Role::Copy | Role::Reload)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Home(u32),
    /// The word that this node stores.
    Spilt(NodeId),
}

/// A value as it was `distance` iterations ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub value: ValueId,
    pub distance: i32,
}

impl From<ValueId> for Use {
    fn from(value: ValueId) -> Use {
        Use { value, distance: 0 }
    }
}

/// The later of the two nodes belongs to the iteration `distance` after the earlier one's.
#[derive(Clone, Copy)]
pub struct Order {
    pub node: NodeId,
    pub distance: i32,
}

#[derive(Clone, Default)]
pub struct Value {
    /// The node, and which of its results.
    pub producer: Option<(NodeId, usize)>,
    /// The nodes, and which of their operands.
    pub users: Vec<(NodeId, usize)>,
    pub copy_of: Option<ValueId>,
    /// The register, if this is what a home holds.
    pub home: Option<u16>,
    pub meaning: Rc<Meaning>,
}

/// What a value and its copies stand for in the kernel.
#[derive(Clone, Default)]
pub struct Meaning {
    pub uniform: Option<Uniform>,
    /// Set in a pipelined loop if it never changes, so that it may be pinned in a register beforehand.
    pub invariant: Option<Operand>,
    /// What it was one iteration before the first, two before, and so on.
    pub history: Vec<Operand>,
}

impl Node {
    pub fn new(role: Role, forms: Forms, operands: Vec<Use>, span: Span) -> Node {
        let deadline = i32::from(matches!(role, Role::Exit(_) | Role::Keep));
        Node {
            role,
            forms,
            operands,
            results: Vec::new(),
            after: Vec::new(),
            before: Vec::new(),
            word: None,
            deadline,
            span,
        }
    }

    fn may_read_file(&self, operand: usize) -> bool {
        self.forms.iter().any(|form| form.feeds[operand].file.is_some())
    }
}

impl Graph {
    pub fn add_value(&mut self, meaning: Rc<Meaning>) -> ValueId {
        self.values.push(Value { meaning, ..Value::default() })
    }

    /// Adds a node that produces `results`, and links its neighbours to it.
    pub fn add(&mut self, node: Node, results: Vec<ValueId>) -> NodeId {
        let id = self.nodes.next_idx();
        for (index, operand) in node.operands.iter().enumerate() {
            self.values[operand.value].users.push((id, index));
        }
        for (index, &result) in results.iter().enumerate() {
            self.values[result].producer = Some((id, index));
        }
        for order in &node.after {
            self.nodes[order.node].before.push(Order { node: id, ..*order });
        }
        for order in &node.before {
            self.nodes[order.node].after.push(Order { node: id, ..*order });
        }
        self.nodes.push(Node { results, ..node })
    }

    pub fn order(&mut self, earlier: NodeId, later: NodeId, distance: i32) {
        self.nodes[earlier].before.push(Order { node: later, distance });
        self.nodes[later].after.push(Order { node: earlier, distance });
    }

    /// Makes an operand read another value.
    pub fn redirect(&mut self, user: (NodeId, usize), to: ValueId) {
        let from = std::mem::replace(&mut self.nodes[user.0].operands[user.1].value, to);
        self.values[from].users.retain(|&other| other != user);
        self.values[to].users.push(user);
    }

    pub fn producer(&self, value: ValueId) -> Option<NodeId> {
        self.values[value].producer.map(|(node, _)| node)
    }

    /// The nodes that a node waits for.
    pub fn predecessors(&self, node: NodeId) -> impl Iterator<Item = Order> + '_ {
        self.producers(node).chain(self.nodes[node].after.iter().copied())
    }

    fn producers(&self, node: NodeId) -> impl Iterator<Item = Order> + '_ {
        let node = &self.nodes[node];
        let operands = (0..node.operands.len())
            .filter(|&index| node.may_read_file(index))
            .map(|index| node.operands[index]);
        operands.filter_map(|operand| {
            Some(Order { node: self.producer(operand.value)?, distance: operand.distance })
        })
    }
}

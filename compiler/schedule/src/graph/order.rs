//! Orders a graph's nodes for placing: consumers before producers, with few values waiting at a time.
//!
//! The graph falls into trees, whose inner nodes have one consumer each. A tree is taken whole, and depth first.
//! One that leaves no more values waiting than before goes first; otherwise a [`Preference`] decides.

use itertools::Itertools;
use oxc_index::IndexVec;

use super::{Graph, NodeId, Role, ValueId};

#[derive(Clone, Copy)]
enum Preference {
    /// The tree nearest the sinks, so that one layer is done before the next begins.
    Layers,
    /// The tree that adds the fewest waiting values.
    Thrift,
    /// The tree that comes last in the kernel.
    Source,
}

/// A few different orders, the one with the fewest waiting values first.
pub fn orders(graph: &Graph) -> Vec<Vec<NodeId>> {
    let forest = Forest::new(graph);
    let orders = [Preference::Layers, Preference::Thrift, Preference::Source]
        .map(|preference| forest.order(preference));
    orders.into_iter().sorted_by_key(|(peak, _)| *peak).map(|(_, order)| order).unique().collect()
}

#[derive(Clone, Default)]
struct Tree {
    /// From the root down. Empty for a node that is no root.
    nodes: Vec<NodeId>,
    /// The values that it reads from other trees.
    inputs: Vec<ValueId>,
    /// The trees that must wait for it to be taken.
    predecessors: Vec<NodeId>,
    successors: usize,
}

struct Forest<'g> {
    graph: &'g Graph,
    trees: IndexVec<NodeId, Tree>,
    /// The trees that have each value as an input.
    readers: IndexVec<ValueId, Vec<NodeId>>,
}

impl<'g> Forest<'g> {
    fn new(graph: &'g Graph) -> Forest<'g> {
        let within =
            |node| graph.predecessors(node).filter(|edge| edge.distance == 0).map(|edge| edge.node).unique();
        let is_free = |node: NodeId| phase(graph, node) == Phase::Free;
        let mut consumers: IndexVec<NodeId, usize> = graph.nodes.iter().map(|_| 0).collect();
        let free = graph.nodes.indices().filter(|&node| is_free(node)).collect_vec();
        free.iter().flat_map(|&node| within(node)).for_each(|earlier| consumers[earlier] += 1);
        let is_inner = |node: NodeId| consumers[node] == 1 && is_free(node);

        // Nodes are numbered after the nodes that they wait for within an iteration.
        let mut sizes: IndexVec<NodeId, usize> = IndexVec::new();
        for node in graph.nodes.indices() {
            sizes.push(
                1 + within(node).filter(|&child| is_inner(child)).map(|child| sizes[child]).sum::<usize>(),
            );
        }
        let mut trees: IndexVec<NodeId, Tree> = graph.nodes.iter().map(|_| Tree::default()).collect();
        let mut readers: IndexVec<ValueId, Vec<NodeId>> = graph.values.iter().map(|_| Vec::new()).collect();
        for &root in free.iter().filter(|&&node| !is_inner(node)) {
            let (mut nodes, mut stack) = (Vec::new(), vec![root]);
            while let Some(node) = stack.pop() {
                nodes.push(node);
                // The smallest subtree is placed first, and so runs last.
                stack.extend(
                    within(node)
                        .filter(|&child| is_inner(child))
                        .sorted_by_key(|&child| (!sizes[child], child)),
                );
            }
            let is_outside = |node: &NodeId| !is_inner(*node) && is_free(*node);
            let predecessors =
                nodes.iter().flat_map(|&node| within(node)).filter(is_outside).unique().collect_vec();
            let operands = nodes
                .iter()
                .flat_map(|&node| &graph.nodes[node].operands)
                .filter(|operand| operand.distance == 0);
            let is_dear = |node: NodeId| is_outside(&node) && !graph.nodes[node].role.on_demand();
            let inputs = operands
                .map(|operand| operand.value)
                .filter(|&value| graph.producer(value).is_some_and(is_dear));
            let inputs = inputs.unique().collect_vec();
            inputs.iter().for_each(|&input| readers[input].push(root));
            predecessors.iter().for_each(|&earlier| trees[earlier].successors += 1);
            trees[root] = Tree { nodes, inputs, predecessors, successors: 0 };
        }
        Forest { graph, trees, readers }
    }

    /// The order, and the most values that wait between its trees.
    fn order(&self, preference: Preference) -> (i32, Vec<NodeId>) {
        let (graph, trees) = (self.graph, &self.trees);
        let in_phase = |wanted| graph.nodes.indices().filter(move |&node| phase(graph, node) == wanted);
        let outputs =
            |root: NodeId| graph.nodes[root].results.iter().filter(|&&value| !self.readers[value].is_empty());
        let mut growth: IndexVec<NodeId, i32> = trees
            .iter_enumerated()
            .map(|(root, tree)| tree.inputs.len() as i32 - outputs(root).count() as i32)
            .collect();
        let mut blockers: IndexVec<NodeId, usize> = trees.iter().map(|tree| tree.successors).collect();
        let mut layer: IndexVec<NodeId, i32> = trees.iter().map(|_| 0).collect();
        let mut is_waiting: IndexVec<ValueId, bool> = graph.values.iter().map(|_| false).collect();
        let mut ready = trees
            .indices()
            .filter(|&root| !trees[root].nodes.is_empty() && blockers[root] == 0)
            .collect_vec();

        let mut order = in_phase(Phase::First).collect_vec();
        let (mut waiting, mut peak) = (0, 0);
        while let Some(place) = ready.iter().position_min_by_key(|&root| {
            let cost = match preference {
                _ if growth[root] <= 0 => (growth[root].signum() - 1, 0),
                Preference::Layers => (layer[root], growth[root]),
                Preference::Thrift => (0, growth[root]),
                Preference::Source => (0, 0),
            };
            (cost, !root.raw())
        }) {
            let root = ready.swap_remove(place);
            order.extend(&trees[root].nodes);
            waiting += growth[root];
            peak = peak.max(waiting);
            for &input in &trees[root].inputs {
                if !std::mem::replace(&mut is_waiting[input], true) {
                    self.readers[input].iter().for_each(|&reader| growth[reader] -= 1);
                }
            }
            for &earlier in &trees[root].predecessors {
                layer[earlier] = layer[earlier].max(layer[root] + 1);
                blockers[earlier] -= 1;
                if blockers[earlier] == 0 {
                    ready.push(earlier);
                }
            }
        }
        order.extend(in_phase(Phase::Last));
        (peak, order)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Exits, whose time is fixed.
    First,
    Free,
    /// Keeps, which take any file that is left; and readers of entries, which cannot be spilt to make room.
    Last,
}

fn phase(graph: &Graph, node: NodeId) -> Phase {
    let node = &graph.nodes[node];
    let reads_entry = || graph.entries.iter().any(|&(entry, _)| node.operands[0].value == entry);
    match node.role {
        Role::Exit(_) => Phase::First,
        Role::Keep => Phase::Last,
        Role::Transfer if reads_entry() => Phase::Last,
        _ => Phase::Free,
    }
}

//! Passes over the selected operations.

pub mod dead_stores;
pub mod dead_values;
pub mod layout;

use flow_ir::{Node, Operand, Operation};

/// Every operation, those in loops included.
pub fn operations(body: &[Node]) -> Box<dyn Iterator<Item = &Operation> + '_> {
    Box::new(body.iter().flat_map(|node| match node {
        Node::Operation(operation) => Box::new(std::slice::from_ref(operation).iter()),
        Node::Call(call) => Box::new(call.streams.iter()),
        Node::Loop(inner) => operations(&inner.body),
    }))
}

fn for_each_operand(body: &mut [Node], visit: &mut impl FnMut(&mut Operand)) {
    for node in body {
        match node {
            Node::Operation(operation) => operation.operands.iter_mut().for_each(&mut *visit),
            Node::Call(call) => {
                call.streams.iter_mut().flat_map(|stream| &mut stream.operands).for_each(&mut *visit)
            }
            Node::Loop(inner) => {
                inner.carried.iter_mut().flat_map(|it| [&mut it.initial, &mut it.next]).for_each(&mut *visit);
                for_each_operand(&mut inner.body, visit);
            }
        }
    }
}

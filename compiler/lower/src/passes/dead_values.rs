//! Drops the operations, carried values and loops that no store or trap depends on.

use flow_ir::{Node, Operand, Trips, Value};
use rustc_hash::FxHashSet;

type Live = FxHashSet<Value>;

pub fn run(body: &mut Vec<Node>) {
    let mut live = Live::default();
    mark(body, &mut live);
    sweep(body, &live);
}

fn need(operand: &Operand, live: &mut Live) -> bool {
    matches!(*operand, Operand::Value(value) if live.insert(value))
}

/// Says whether anything in the body is needed.
fn mark(body: &[Node], live: &mut Live) -> bool {
    let mut any = false;
    for node in body.iter().rev() {
        match node {
            Node::Operation(operation) => {
                if operation.op.has_effect() || operation.results.iter().any(|result| live.contains(result)) {
                    any = true;
                    for operand in &operation.operands {
                        need(operand, live);
                    }
                }
            }
            Node::Call(_) => any = true,
            Node::Loop(inner) => loop {
                let mut needed = mark(&inner.body, live);
                let mut grew = false;
                for carried in &inner.carried {
                    if live.contains(&carried.value) || live.contains(&carried.result) {
                        needed = true;
                        grew |= need(&carried.next, live) | need(&carried.initial, live);
                    }
                }
                if let (true, Trips::While(condition)) = (needed, inner.trips) {
                    grew |= live.insert(condition);
                }
                any |= needed;
                if !grew {
                    break;
                }
            },
        }
    }
    any
}

fn sweep(body: &mut Vec<Node>, live: &Live) {
    body.retain_mut(|node| match node {
        Node::Operation(operation) => {
            operation.op.has_effect() || operation.results.iter().any(|result| live.contains(result))
        }
        Node::Call(_) => true,
        Node::Loop(inner) => {
            inner.carried.retain(|carried| live.contains(&carried.value) || live.contains(&carried.result));
            sweep(&mut inner.body, live);
            !inner.body.is_empty() || !inner.carried.is_empty() || inner.trips == Trips::Records
        }
    });
}

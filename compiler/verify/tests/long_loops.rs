//! Real schedules of nests that are far too long to run in full.

mod graphs;

use fastrand::Rng;
use flow_ir::{Node, Operand, Trips, Value};
use flow_machine::Op::*;
use flow_machine::{Machine, PRESETS};
use graphs::*;

/// A loop that folds into a value, which it gives, with loops in it down to `depth`.
fn nest(random: &mut Rng, next: &mut usize, depth: u32, initial: Operand) -> (Node, Operand) {
    let (id, first) = (*next, 10 * *next);
    *next += 1;
    let (mut body, mut folded) = (Vec::new(), v(first));
    for _ in 0..random.u32(..=depth.min(2)) {
        let (inner, result) = nest(random, next, depth - 1, folded);
        body.push(inner);
        folded = result;
    }
    let counted = [1, 2, 4, 4, 4, 37, 1000, 1001, 2_000_000_000].map(Trips::Fixed);
    let trips =
        random.choice(counted).filter(|_| random.u8(..6) > 0).unwrap_or(Trips::While(Value::new(first + 4)));
    let steps = if matches!(trips, Trips::Fixed(_)) { vec![(id, 3)] } else { vec![] };
    body.extend([
        op(first + 2, Ld, &[at(1, &[], 0), c(0)]),
        op(first + 3, Xor, &[v(first + 2), at(0, &steps, 0)]),
        op(first + 4, Add, &[v(first + 3), folded]),
    ]);
    (repeat(id, trips, &[(first, initial, v(first + 4))], body), v(first + 1))
}

#[test]
fn right_nests_pass_and_a_trip_more_does_not() {
    let (random, mut changed) = (&mut Rng::with_seed(1), 0);
    for machine in PRESETS.map(|(name, _)| Machine::load(name).unwrap()) {
        for _ in 0..25 {
            let (outer, result) = nest(random, &mut 0, 3, c(1));
            let mut graph = kernel(vec![outer, op(0, St, &[at(2, &[], 0), c(0), result])]);
            let code = flow_schedule::schedule(&graph, &machine).unwrap().microcode;
            flow_verify::check(&graph, &code, &machine).unwrap_or_else(|fault| panic!("{fault}\n{graph}"));
            let mut body = &mut graph.body;
            while let Node::Loop(inner) = &mut body[0] {
                if let (Trips::Fixed(trips), true) = (&mut inner.trips, random.bool()) {
                    *trips += 1;
                    assert!(flow_verify::check(&graph, &code, &machine).is_err(), "{graph}");
                    changed += 1;
                    break;
                }
                body = &mut inner.body;
            }
        }
    }
    assert!(changed > 30, "{changed}");
}

//! How near typical loops come to their bounds.

use flow_ir::{Kernel, Operand, Trips};
use flow_machine::{Machine, Op, PRESETS};

use crate::draft::{Draft, constant, uniform};
use crate::{checked, preset, transforms};

/// Scales, offsets and clamps a pixel.
fn pixel() -> Kernel {
    Draft::kernel(5, |draft| {
        let gain = draft.load(uniform(3, &[], 0));
        draft.each(Trips::Records, |draft, record| {
            let pixel = draft.access(Op::Ld8, uniform(1, &[(record, 1)], 0), &[]).remove(0);
            let scaled = draft.op(Op::Mul, &[&pixel, &gain]);
            let steps = [
                (Op::Sra, constant(8)),
                (Op::Add, uniform(4, &[], 0)),
                (Op::Max, constant(0)),
                (Op::Min, constant(255)),
            ];
            let clamped = steps.iter().fold(scaled, |value, (op, by)| draft.op(*op, &[&value, by]));
            draft.access(Op::St8, uniform(2, &[(record, 1)], 0), &[clamped]);
        });
    })
}

/// A filter whose window is carried, and whose taps are invariants.
fn fir(taps: usize) -> Kernel {
    Draft::kernel(4, |draft| {
        let weights: Vec<_> = (0..taps).map(|tap| draft.load(uniform(3, &[], 4 * tap as u32))).collect();
        draft.repeat(&vec![constant(0); taps - 1], |draft, record, past| {
            let window = [&[draft.load(uniform(1, &[(record, 4)], 0))], past].concat();
            let products: Vec<_> = window
                .iter()
                .zip(&weights)
                .map(|(sample, weight)| draft.op(Op::Mul, &[sample, weight]))
                .collect();
            let sum =
                products.into_iter().reduce(|sum, product| draft.op(Op::Add, &[&sum, &product])).unwrap();
            draft.store(uniform(2, &[(record, 4)], 0), &sum);
            (Trips::Records, window[..taps - 1].to_vec())
        });
    })
}

/// Sums absolute differences, four words in each iteration.
fn reduction() -> Kernel {
    Draft::kernel(4, |draft| {
        let totals = draft.repeat(&[constant(0)], |draft, record, total| {
            let differences = (0..4).map(|word| {
                let [a, b] = [1, 2].map(|stream| draft.load(uniform(stream, &[(record, 16)], 4 * word)));
                let [high, low] = [Op::Max, Op::Min].map(|op| draft.op(op, &[&a, &b]));
                draft.op(Op::Sub, &[&high, &low])
            });
            let terms: Vec<Operand> = differences.collect();
            let sum =
                terms.into_iter().chain(total.to_vec()).reduce(|sum, term| draft.op(Op::Add, &[&sum, &term]));
            (Trips::Records, Vec::from_iter(sum))
        });
        draft.store(uniform(3, &[], 0), &totals[0]);
    })
}

/// A one-pole filter: a multiplication, a shift and an addition in a cycle.
fn recurrence() -> Kernel {
    Draft::kernel(3, |draft| {
        draft.repeat(&[constant(0)], |draft, record, state| {
            let sample = draft.load(uniform(1, &[(record, 4)], 0));
            let scaled = draft.op(Op::Mul, &[&state[0], &constant(200)]);
            let decayed = draft.op(Op::Sra, &[&scaled, &constant(8)]);
            let next = draft.op(Op::Add, &[&decayed, &sample]);
            draft.store(uniform(2, &[(record, 4)], 0), &next);
            (Trips::Records, vec![next])
        });
    })
}

fn kernels(machine: &Machine) -> Vec<(&'static str, Kernel)> {
    let mut kernels = vec![
        ("pixel", pixel()),
        ("fir8", fir(8)),
        ("fir16", fir(16)),
        ("reduction", reduction()),
        ("recurrence", recurrence()),
        ("dct4", transforms::whole(machine, 4, false)),
        ("dct8", transforms::whole(machine, 8, false)),
        ("dct8 of bytes", transforms::whole(machine, 8, true)),
        ("dct16", transforms::rolled(machine, 16)),
    ];
    if machine.name != "tiny" {
        kernels.push(("dct32", transforms::rolled(machine, 32)));
    }
    kernels
}

#[test]
fn loops_come_within_a_tenth_of_their_bounds() {
    for machine in PRESETS.map(|(name, _)| preset(name)) {
        for (name, kernel) in kernels(&machine) {
            let schedule = checked(&kernel, &machine).unwrap();
            let report = &schedule.loops[0];
            let bound = report.ii_bound;
            assert!(10 * report.ii <= 11 * bound, "{name} on {}: {} for {bound}", machine.name, report.ii);
        }
    }
}

#[test]
fn accesses_that_step_differently_overlap_only_where_their_ranges_do() {
    let turn = |to: u32| {
        Draft::kernel(2, |draft| {
            draft.each(Trips::Fixed(8), |draft, row| {
                let word = draft.load(uniform(1, &[(row, 32)], 0));
                draft.store(uniform(1, &[(row, 4)], to), &word);
            });
        })
    };
    let bound = |to| checked(&turn(to), &preset("default")).unwrap().loops[0].ii_bound;
    assert_eq!([228, 64].map(bound), [2, 7]);
}

#[test]
fn a_recurrence_may_end_in_a_copy() {
    // No bus of `default` leads from a multiplier back to its own operand.
    let powers = Draft::kernel(2, |draft| {
        let power = draft.repeat(&[constant(1)], |draft, _, power| {
            (Trips::Records, vec![draft.op(Op::Mul, &[&power[0], &constant(3)])])
        });
        draft.store(uniform(1, &[], 0), &power[0]);
    });
    let report = &checked(&powers, &preset("default")).unwrap().loops[0];
    assert_eq!((report.ii_bound, report.ii, report.copies), (5, 8, 1));
}

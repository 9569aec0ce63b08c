//! Graphs with the shape of two-pass integer transforms, in the operations that a machine has.

use flow_ir::{Kernel, LoopId, Operand, Trips};
use flow_machine::{Machine, Op};

use crate::draft::{Draft, constant, uniform};

/// A whole block in each iteration. With `bytes`, its samples are unpacked from 8 bits first.
pub fn whole(machine: &Machine, size: usize, bytes: bool) -> Kernel {
    Draft::kernel(3, |draft| {
        draft.each(Trips::Records, |draft, record| {
            let (words, block) = (size * size / 2, 2 * (size * size) as i32);
            let samples = if bytes {
                let packed =
                    load(draft, machine, words / 2, |offset| uniform(1, &[(record, block / 2)], offset));
                let halves = packed.iter().flat_map(|word| [(word, 0x8180), (word, 0x8382)]);
                halves
                    .map(|(word, selector)| draft.op(Op::Perm, &[word, &constant(0), &constant(selector)]))
                    .collect()
            } else {
                load(draft, machine, words, |offset| uniform(1, &[(record, block)], offset))
            };
            let turned = pass(draft, machine, &samples, size, 2);
            let result = pass(draft, machine, &turned, size, 256);
            store(draft, machine, &result, |offset| uniform(2, &[(record, block)], offset));
        });
    })
}

/// One pass of a large block, two rows in each iteration of an inner loop.
pub fn rolled(machine: &Machine, size: usize) -> Kernel {
    Draft::kernel(3, |draft| {
        draft.each(Trips::Records, |draft, record| {
            draft.each(Trips::Fixed(size as u32 / 2), |draft, pair| {
                let steps =
                    |step| -> [(LoopId, i32); 2] { [(record, 2 * (size * size) as i32), (pair, step)] };
                let rows = load(draft, machine, size, |offset| uniform(1, &steps(4 * size as i32), offset));
                for (column, word) in pass(draft, machine, &rows, size, 8).iter().enumerate() {
                    draft.store(uniform(2, &steps(4), (2 * size * column) as u32), word);
                }
            });
        });
    })
}

/// Transforms rows of `size` halves, and gives the results as columns.
fn pass(draft: &mut Draft, machine: &Machine, words: &[Operand], size: usize, round: u32) -> Vec<Operand> {
    let rows = words.chunks(size / 2);
    let sums: Vec<Vec<_>> =
        rows.map(|row| (0..size).map(|output| dot(draft, machine, row, output, round)).collect()).collect();
    let pairs =
        (0..size).flat_map(|output| sums.chunks(2).map(move |pair| (&pair[0][output], &pair[1][output])));
    pairs.map(|(low, high)| draft.op(Op::Perm, &[low, high, &constant(0x6521)])).collect()
}

fn dot(draft: &mut Draft, machine: &Machine, row: &[Operand], output: usize, round: u32) -> Operand {
    let weights: Vec<_> =
        (0..row.len()).map(|word| constant((0x1_0000 * (output + 1) + word) as u32)).collect();
    let terms: Vec<_> = row.iter().zip(&weights).collect();
    if machine.has(Op::Dot4a) {
        return terms.chunks(2).fold(constant(round), |sum, two| {
            draft.op(Op::Dot4a, &[two[0].0, two[0].1, &sum, two[1].0, two[1].1])
        });
    }
    if machine.has(Op::Dot2a) {
        return terms.iter().fold(constant(round), |sum, term| draft.op(Op::Dot2a, &[term.0, term.1, &sum]));
    }
    let mut sums: Vec<_> = terms.iter().map(|term| draft.op(Op::Dot2, &[term.0, term.1])).collect();
    while sums.len() > 1 {
        sums = sums.chunks(2).map(|two| draft.op(Op::Add, &[&two[0], &two[1]])).collect();
    }
    draft.op(Op::Add, &[&sums[0], &constant(round)])
}

fn load(draft: &mut Draft, machine: &Machine, words: usize, base: impl Fn(u32) -> Operand) -> Vec<Operand> {
    let op = if machine.has(Op::Ld64) { Op::Ld64 } else { Op::Ld };
    (0..words).step_by(op.results()).flat_map(|word| draft.access(op, base(4 * word as u32), &[])).collect()
}

fn store(draft: &mut Draft, machine: &Machine, words: &[Operand], base: impl Fn(u32) -> Operand) {
    let (op, width) = if machine.has(Op::St64) { (Op::St64, 2) } else { (Op::St, 1) };
    for (index, data) in words.chunks(width).enumerate() {
        draft.access(op, base((4 * width * index) as u32), data);
    }
}

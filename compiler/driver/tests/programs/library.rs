//! The standard library, against Rust's.

use flow_compiler::{Level, Room};
use itertools::Itertools;

use crate::support::{Subject, int, machine, noise, numbers};

const LIBRARY: &str = include_str!("../../../../apps/std/std.flow");

/// The outputs, on which processor and evaluator agree.
fn run(preset: &str, source: &str, inputs: &[&[u8]]) -> Vec<Vec<u8>> {
    let subject = Subject::new(&format!("{LIBRARY}{source}"), &machine(preset, ""), Level::Overlapped);
    let outputs = subject.run(inputs, Room::default()).unwrap();
    assert!(outputs == flow_eval::run(&subject.compiled.program, inputs, u64::MAX).unwrap());
    outputs
}

fn ints(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
}

#[test]
fn elementary_functions_keep_their_bounds() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 3] = [("sin", f64::sin), ("cos", f64::cos), ("exp", f64::exp)];
    let types = [("f32", f32::EPSILON.into(), [8e3, 80.0]), ("f64", f64::EPSILON, [1e6, 700.0])];
    for ((name, exact), (ty, unit, reach)) in functions.into_iter().cartesian_product(types) {
        let source = format!(
            "kernel k(in x: f64, out y: f64) {{ y = {name}(x as {ty}) as f64; }}
            program main(in x: [f64], out y: [f64]) {{ k(x, y); }}"
        );
        let (mut random, is_exp) = (fastrand::Rng::with_seed(1), name == "exp");
        let sample = |_| f64::from((reach[usize::from(is_exp)] * (2.0 * random.f64() - 1.0).powi(5)) as f32);
        let x = (0..2000).map(sample).collect_vec();
        let y = run("imagine", &source, &[&x.iter().flat_map(|x| x.to_le_bytes()).collect_vec()]);
        for (&x, &y) in x.iter().zip(y[0].as_chunks().0) {
            let (y, scale) = (f64::from_le_bytes(y), if is_exp { exact(x) } else { 1.0 });
            assert!((y - exact(x)).abs() < 2.0 * unit * scale, "{name}({x}) in {ty} is {y}");
        }
    }
}

#[test]
fn functions_work_in_constants() {
    let source = "const Y: [i32; 8] = [
            (1000.0 * cos(PI / 3.0) + 0.5) as i32, exp(1e9f32) as i32, exp(f64::NEG_INFINITY) as i32,
            rounding_shift(-6, 2), rounding_shift(i32::MAX, 1), average(255u8, 254u8) as i32,
            sad([1, 200], [9, 100]), saturate_u8(sum([100, 100, 100])) as i32,
        ];
        program main(out y: [i32]) { table(Y, y); }";
    assert_eq!(ints(&run("tiny", source, &[])[0]), [500, i32::MAX, 0, -1, 1 << 30, 255, 108, 255]);
}

#[test]
fn sorting_is_stable() {
    let source = "program main(in x: [i32], out keys: [i32], out order: [i32], out y: [i32]) {
        sort_by(x, range(x.len()), keys, order);
        sort(x, y);
    }";
    for x in [vec![], noise(4 * 300), numbers(5000, 40)] {
        let (order, keys): (Vec<_>, Vec<_>) = (0..).zip(ints(&x)).sorted_by_key(|&(_, key)| key).unzip();
        let found = run("default", source, &[&x]).iter().map(|output| ints(output)).collect_vec();
        assert!(found == [keys.clone(), order, keys]);
    }
}

#[test]
fn streams_are_scanned_filtered_and_taken_on_a_condition() {
    let source =
        "program main(in flags: [bool], in x: [i32], out sums: [i32], out taken: [i32], out y: [i32]) {
        scan(x, sums);
        take_when(-1, flags, x, taken);
        let kept: [i32];
        let both: [(bool, i32)];
        let again: [bool];
        filter(flags, x, kept);
        zip(flags, x, both);
        unzip(both, again, y);
        concatenate(kept, y, y);
    }";
    let found = run("default", source, &[&[0, 1, 0, 1], &[5, 6, 7, 8].map(int).concat()]);
    let found = found.iter().map(|output| ints(output)).collect_vec();
    assert_eq!(found, [vec![5, 11, 18, 26], vec![-1, 5, 5, 6], vec![6, 8, 5, 6, 7, 8]]);
}

#[test]
fn records_are_exchanged_in_groups_rings_and_meshes() {
    let source = "kernel turn(by: i32, in x: [[i32; 3]; 2], out y: [[i32; 3]; 2]) { y = rotate_mesh(x, by, 1); }
        program main(by: i32, in x: [i32], out groups: [[i32; 3]], out round: [i32], out mesh: [[[i32; 3]; 2]]) {
            exchange([2, 2, 0], x.chunks(3), groups);
            ring(by, x, round);
            turn(by, x.chunks(3).chunks(2), mesh);
        }";
    let found = run("default", source, &[&int(-7), &[0, 1, 2, 3, 4, 5].map(int).concat()]);
    let found = found.iter().map(|output| ints(output)).collect_vec();
    assert_eq!(found, [[2, 2, 0, 5, 5, 3], [5, 0, 1, 2, 3, 4], [5, 3, 4, 2, 0, 1]]);
}

#[test]
fn rusts_late_initialisation_and_enclosed_ranges_work() {
    let source = "fn pick(x: i32) -> [u8; 2] { let pair; { pair = [x as u8, 9]; pair } }
        kernel k(in x: i32, out y: i32) {
            let half;
            if x > 2 { half = x as f32 / 2.0; } else { half = 7.0; }
            for i in (0..(x + 1) / 2) { y += i; }
            for i in (x - 1)..=x { y += 100 * i + half as i32 + pick(x)[1] as i32; }
        }
        program main(in x: [i32], out y: [i32]) { k(x, y); }";
    assert_eq!(ints(&run("tiny", source, &[&[1, 8].map(int).concat()])[0]), [132, 1532]);
}

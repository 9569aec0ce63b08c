//! Views, kernel calls and called programs.

use flow_eval::Cause;

use crate::{fault, run};

const X: &str = "6:[10, 11, 12, 13, 14, 15]";

fn program(ty: &str, body: &str) -> String {
    format!(
        "kernel copy(in x: i32, out y: i32) {{ y = x; }}
         kernel half(in x: i32, out y: i32) {{ if x % 2 == 1 {{ return; }} y = x / 2; }}
         kernel both(in x: i32, out a: i32, out b: i32) {{ a = x; b = -x; }}
         kernel repeat(in x: i32, push y: i32) {{ for i in 0..x % 3 {{ y.push(x); }} }}
         kernel add(in x: i32, reduce y: i32) {{ y += x; }}
         kernel spread(in x: i32, reduce y: [i32; 2]) {{ y[0] -= x; y[1] -= 1; }}
         program main(in x: [i32], out y: [{ty}]) {{ {body} }}"
    )
}

#[test]
fn views_and_calls() {
    for (ty, body, expected) in [
        ("i32", "y = x[1..][..4].step(3);", "[11, 14]"),
        ("i32", "y = x[6..];", "[]"),
        ("i32", "y = x[range(6)[1..].step(2)];", "[11, 13, 15]"),
        ("[i32; 5]", "y = x.window(5);", "[[10, 11, 12, 13, 14], [11, 12, 13, 14, 15]]"),
        ("[i32; 8]", "y = x.window(8);", "[]"),
        ("[[i32; 2]; 2]", "y = x.window(2).chunks(2);", "[[[10, 11], [11, 12]], [[12, 13], [13, 14]]]"),
        ("[i32; 2]", "y = range(4).pairs();", "[[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]"),
        (
            "[[i32; 2]; 2]",
            "y = range(9).tiles(3, 3, 2, 2);",
            "[[[0, 1], [3, 4]], [[2, 2], [5, 5]], [[6, 7], [6, 7]], [[8, 8], [8, 8]]]",
        ),
        ("[[i32; 3]; 1]", "y = x.tiles(2, 1, 3, 1);", "[[[10, 11, 11]], [[12, 13, 13]], [[14, 15, 15]]]"),
        ("i32", "y = [7; x.len() - 2]; y[1] += x.chunks(2)[2][1]; y[2..] = [0; 2];", "[7, 22, 0, 0]"),
        ("i32", "y = x; y[[0; 1].len()..].chunks(2)[1][0] = 0;", "[10, 11, 12, 0, 14, 15]"),
        ("i32", "for i in 0..2 { let t: [i32]; y = t; t = x; }", "[]"),
        ("i32", "y = x[..1]; return; y = x;", "[10]"),
        // Inputs and indices are read as they were.
        ("i32", "y = x; y[1..] = y[..5];", "[10, 10, 11, 12, 13, 14]"),
        ("i32", "y = x; copy(y[..5], y[1..]);", "[10, 10, 11, 12, 13, 14]"),
        ("i32", "y = range(4); y[0] = 1; y[1] = 0; copy(x[..4], y[y]);", "[11, 10, 12, 13]"),
        ("i32", "y = x; half(y[1..], y);", "[0, 6, 0, 7, 0]"),
        // The later record stays, but every update counts.
        ("i32", "let at: [u8] = [1; 6]; y = [0; 2]; copy(x, y[at]);", "[0, 15]"),
        ("i32", "y = [0; 3]; both(x[..2], y[..2], y[1..]);", "[10, 11, -11]"),
        ("i32", "let at: [u8] = [1; 6]; y = [1; 2]; add(x, y[at]);", "[1, 76]"),
        ("i32", "y = [0; 3]; spread(x[..2], y.window(2));", "[-10, -12, -1]"),
        ("i32", "let mut t = [1, 2]; add(x, t[1]); y = [t[1]; t[0]];", "[77]"),
        ("i32", "y = x; repeat(y, y);", "[10, 11, 11, 13, 14, 14]"),
    ] {
        assert_eq!(run(&program(ty, body), &[X]), expected, "{body}");
    }
}

#[test]
fn faults() {
    for (body, cause, place) in [
        ("y = x[2..7];", Cause::Bounds { start: 2, end: 7, len: 6 }, "x[2..7]"),
        ("y = x[3..2];", Cause::Bounds { start: 3, end: 2, len: 6 }, "x[3..2]"),
        ("y = x.step(0);", Cause::Step(0), "x.step(0)"),
        ("y = range(-1);", Cause::Count(-1), "-1"),
        ("y = [0; -2];", Cause::Count(-2), "-2"),
        ("y = [0; 1i64 << 40];", Cause::TooLong(1 << 40), "1i64 << 40"),
        ("y = x[x];", Cause::Index { index: 10, len: 6 }, "x"),
        ("y[0] = 1;", Cause::Index { index: 0, len: 0 }, "0"),
        ("x[1..] = x;", Cause::Length { expected: 6, found: 5 }, "x[1..]"),
        ("add(x, y);", Cause::Length { expected: 6, found: 0 }, "y"),
        (
            "let t = x.tiles(4, 1, 2, 2);",
            Cause::Frames { len: 6, width: 4, height: 1 },
            "x.tiles(4, 1, 2, 2)",
        ),
    ] {
        assert_eq!(fault(&program("i32", body), &[X]), (cause, place.into()), "{body}");
    }
}

#[test]
fn each_part_is_reduced_its_own_way() {
    let source = "
        record Stats { low: i32, high: f32, all: u8, any: bool, counts: [i32; 3] }
        kernel gather(in x: i32, reduce s: Stats) {
            s.low = min(s.low, x);
            s.high = max(x as f32, s . high);
            s.all &= x as u8;
            s.any |= x == 12;
            for i in 0..2 { s.counts[i] += (x % 2 == i) as i32; }
            s.counts[2] ^= x;
        }
        program main(in x: [i32], out s: Stats) { s.low = 99; s.all = 255; gather(x, s); }";
    assert_eq!(run(source, &[X]), "Stats { low: 10, high: 15.0, all: 8, any: true, counts: [3, 3, 1] }");
}

#[test]
fn float_sums_have_a_fixed_order() {
    let source = "
        kernel add(in x: f32, reduce y: f32) { y += x; }
        program main(a: i32, b: i32, out y: f32) {
            let x: [f32] = [0.0; 40];
            x[0] = 1e8; x[a] = -1e8; x[b] = 1.0;
            add(x, y);
        }";
    // The 1 survives only if it meets the large terms after they have cancelled.
    for (a, b, expected) in
        [("1", "2", "1.0"), ("2", "1", "0.0"), ("2", "3", "0.0"), ("31", "32", "1.0"), ("32", "31", "0.0")]
    {
        assert_eq!(run(source, &[a, b]), expected);
    }
}

pub const CALLS: &str = "
    program head<N>(limit: i32, in x: [i32], out y: [i32], out found: i32) {
        y = x[..N];
        for pass in 0..2 {
            for i in 0..x.len() {
                if x[i] > limit { found += i; return; }
            }
        }
        found = -1;
    }
    program main(in x: [i32], out y: [i32], out found: [i32; 2]) {
        y = x;
        found = [1, 0];
        head::<4>(12, y[found[0]..], y, found[0]);
        for i in 0..2 { head::<1>(99, x[i..], y[2 * i..][..1], found[1]); }
    }";

#[test]
fn programs_call_programs() {
    assert_eq!(run(CALLS, &[X]), "[10, 12, 11, 14] [2, -1]");
}

//! Literals, variables, functions and control.

use flow_eval::Cause;

use crate::{fault, run};

const PRELUDE: &str = "
    record P { a: u8, b: [i16; 2] }
    fn sub(a: i32, b: i32) -> i32 { a - b }
    fn less(a: i32, b: i32) -> i32 { return a - b; }
    fn pick(v: [i32; 2], i: i32) -> [i32; 2] { if i > 0 { v + sub(i, 1) } else { v } }
    fn flip(mut v: [i32; 2]) -> [i32; 2] { v = [v[1], v[0]]; v }
    fn root(n: i32) -> i32 { let mut i = 0; loop { if i * i >= n { return i; } i += 1; } }
    fn sign(n: i32) -> i8 { if n < 0 { return -1; } else if n == 0 { 0 } else { 1 } }";

#[test]
fn expressions() {
    for (ty, expr, expected) in [
        // Literals follow the statement.
        ("i32", "(2 * x) as i32", "144"),
        ("i32", "min(1, x) as i32 + ((1 + 2) * x) as i32", "89"),
        ("i8", "-128", "-128"),
        ("u64", "1 << 40", "1099511627776"),
        ("i32", "(if n > 0 { 250 } else { x } + 10) as i32", "4"),
        ("[u8; 2]", "{ let a = [100, x]; a + a }", "[200, 144]"),
        ("[f64; 2]", "[0.1 as f64, 0.1f32 as f64]", "[0.1, 0.10000000149011612]"),
        ("[u32; 3]", "[4000000000 as u32, -1 as u32, 300 as u8 as u32]", "[4000000000, 4294967295, 44]"),
        ("[f32; 4]", "{ let a = [1, 2.5e-1, 3., 1_0f32]; a }", "[1.0, 0.25, 3.0, 10.0]"),
        ("[i32; 4]", "[0x1f32, 0b11, 0o17, i16::MIN as i32]", "[7986, 3, 15, -32768]"),
        ("i32", "dot([x, x], [-1, 300]) + dot([x; 9], [x; 9])", "419800"),
        ("f32", "dot([1e8, 1.0, -1e8, 1.0], [1.0; 4])", "1.0"),
        ("f32", "dot([-0.0], [1.0])", "-0.0"),
        // Ranks.
        ("i32", "1 + 2 * 3 << 1 & 12 | 1 ^ 3", "14"),
        ("bool", "n & 1 == 1 && -n as u8 > 9 || false", "true"),
        ("i32", "n - 2 - 1 /* a /* nested */ comment */", "2"),
        // Arrays and records are values.
        ("[[i32; 2]; 2]", "10 - [[1, 2], [3, n]]", "[[9, 8], [7, 5]]"),
        ("[[u8; 2]; 3]", "transpose([[1, 2, 3], [4, 5, x]])", "[[1, 4], [2, 5], [3, 200]]"),
        ("[i32; 3]", "clamp([-9, 3, 9], 0, n)", "[0, 3, 5]"),
        ("[bool; 2]", "[1, 9] < n", "[true, false]"),
        (
            "P",
            "{ let a = x; let mut p = P { b: [1, 2], a }; p.b[n - 4] *= 7; P { a: 1, ..p } }",
            "P { a: 1, b: [1, 14] }",
        ),
        ("[i32; 2]", "flip([1, 2]) * 10 + flip([3, n])", "[25, 13]"),
        ("i32", "sub(100, sub(n, 1))", "96"),
        ("i32", "less(100, sub(less(n, 1), less(3, 2)))", "97"),
        ("[i32; 2]", "pick(pick([1, 2], n), 3) + pick([n, n], 0)", "[12, 13]"),
        // From left to right.
        ("[i32; 2]", "{ let mut a = [1, 2]; a + { a[0] = 50; a } }", "[51, 4]"),
        ("i32", "{ let mut a = 1; a += { a = 10; 5 }; a }", "15"),
        (
            "[i32; 3]",
            "{ let mut a = [0; 3]; let mut i = 0; a[{ i += 1; i }] += 7; a[2] = i; a }",
            "[0, 7, 1]",
        ),
        // Control.
        ("i32", "root(26) * sign(-n) as i32", "-6"),
        (
            "i32",
            "{ let mut s = 0; for i in -2..n { if i == 1 { continue; } if i == 4 { break } s += i; } s }",
            "2",
        ),
        (
            "i32",
            "{ let mut s = 0; for i in x..=255 { if i == 201 { continue; } s += 1; } for _ in n..2 { s = 0; } s }",
            "55",
        ),
        ("i32", "{ let t: i32; for i in 1..=4 { let t = i; } let n = n + t; n }", "5"),
        ("bool", "n < 2 && [1, 2][n] == 1 || n > 2 || [1, 2][n] == 1", "true"),
        (
            "i32",
            "{ let out = 1; let kernel = 2; let loop = 3; let use = 4; let tiles = 5; out + kernel + loop + use + tiles }",
            "15",
        ),
    ] {
        let source = format!("{PRELUDE} program main(x: u8, n: i32, out y: {ty}) {{ y = {expr}; }}");
        assert_eq!(run(&source, &["200", "5"]), expected, "{expr}");
    }
}

pub const SIZES: &str = "
    fn max(a: i32) -> i32 { a + 1000 }
    fn squares<N, const NEGATE: bool = false>() -> [i32; N] {
        let mut table = [0; N];
        for i in 0..N { table[i] = if NEGATE { -i * i } else { i * i }; }
        table
    }
    fn total<N>(x: [i32; N]) -> i32 {
        if N == 1 { x[0] } else {
            let mut half = [0; N / 2];
            for i in 0..half.len() { half[i] = x[2 * i] + x[2 * i + 1]; }
            total(half)
        }
    }
    kernel weigh<N>(in x: [i32; N], out y: i32) {
        const WEIGHTS: [i32; N] = squares::<N>() - squares::<N, true>();
        y = max(total(x * WEIGHTS));
    }
    program main(in x: [i32], out y: [i32]) { weigh(x.chunks(4), y); }";

#[test]
fn sizes_are_inferred_and_constants_computed() {
    assert_eq!(run(SIZES, &["4:[9, 1, 1, 2]"]), "[1046]");
}

#[test]
fn faults_name_their_place() {
    let source = "program main(i: i8, out y: i32) { let a = [1, 2]; y = a[i]; while y == 2 {} }";
    assert_eq!(fault(source, &["-1"]), (Cause::Index { index: -1, len: 2 }, "i".into()));
    assert_eq!(fault(source, &["1"]), (Cause::StepLimit(1_000_000), "y == 2".into()));
}

#[test]
fn inputs_are_tidied_or_refused() {
    let program =
        flow_front::check_text("record R { a: bool, b: u16 } program main(in x: [R], out y: [R]) { y = x; }")
            .unwrap();
    assert_eq!(flow_eval::run(&program, &[&[7, 7, 7, 7]], 100), Ok(vec![vec![1, 0, 7, 7]]));
    assert_eq!(flow_eval::run(&program, &[&[7; 5]], 100).unwrap_err().cause, Cause::BadInput("x".into()));
}

//! What the controller computes by itself.

use flow_compiler::Level;

use crate::support::{Subject, int, machine, noise};

fn subject(source: &str) -> Subject {
    Subject::new(source, &machine("default", ""), Level::Overlapped)
}

#[test]
fn every_operator_agrees_on_every_integer_type() {
    let operators = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"].map(|op| format!("a {op} b"));
    let functions = ["min", "max", "saturating_add", "saturating_sub"].map(|name| format!("{name}(a, b)"));
    let others =
        ["!a", "abs(a)", "a / 4", "a % 8", "a << 3", "a >> 33", "dot([a, b], [b, b]) as T", "a as i8 as T"];
    let values = [operators.join(", "), functions.join(", "), others.join(", ")].join(", ");
    let tests = ["==", "!=", "<", "<=", ">", ">="].map(|op| format!("a {op} b")).join(", ");
    for (ty, bytes) in [("i8", 1), ("u8", 1), ("i16", 2), ("u16", 2), ("i32", 4), ("u32", 4)] {
        let subject = subject(
            &format!(
                "program main(a: T, b: T, out values: [T; 22], out tests: [bool; 6], out wide: u32) {{
                    values = [{values}]; tests = [{tests}]; wide = (a - b) as u32;
                }}"
            )
            .replace('T', ty),
        );
        let top = 1u32 << (8 * bytes - 1);
        let edges = [0, 1, 7, top - 1, top, top + 3, u32::MAX].map(u32::to_le_bytes);
        for (a, b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
            subject.check(&[&a[..bytes], &b[..bytes]]);
        }
    }
}

#[test]
fn loops_branches_and_functions_run() {
    let subject = subject(
        "fn gcd(a: i32, b: i32) -> i32 {
            let mut p = a; let mut q = b;
            while true { if q == 0 { return p; } let r = p % q; p = q; q = r; }
            0
        }
        fn lcm(a: i32, b: i32) -> i32 { a / gcd(a, b) * b }
        program main(n: i32, out total: i32, out last: u8, out unreached: i32) {
            for i in -2..n {
                if i == 3 { continue; } else if i > 20 || i < 0 && n == 9 { break; }
                total += lcm(gcd(i, 12), lcm(i, 6)) - gcd(i, n);
            }
            for byte in 250 as u8..n as u8 { last = byte; }
            if n > 4 { return; }
            unreached = -total;
        }",
    );
    for n in [-5, 0, 4, 9, 15, 255] {
        subject.check(&[&int(n)]);
    }
}

#[test]
fn arrays_and_records_are_values() {
    let subject = subject(
        "record Cell { flag: bool, pair: [i16; 2], weight: f32, tail: [u8; 3] }
        const PRIMES: [u8; 5] = [2, 3, 5, 7, 11];
        fn bump(cell: Cell, by: i16) -> Cell { let mut c = cell; c.pair += by; c.flag = !c.flag; c }
        program main(m: [[i8; 3]; 30], weight: f32, i: u8, out cells: [Cell; 3], out t: [[i16; 30]; 3], out less: [bool; 3]) {
            let cell = Cell { flag: m[0][0] < 0, pair: [m[1][i] as i16, 300], weight: weight, tail: m[i] as [u8; 3] };
            cells = [cell; 3];
            cells[i] = bump(bump(cell, 5), PRIMES[i + 2] as i16);
            cells[2 - i].tail[i] >>= 1;
            t = transpose(m) as [[i16; 30]; 3] * 3 - 1;
            less = m[7] < m[i] ^ [-(i as i8); 3];
        }",
    );
    for index in 0..3 {
        subject.check(&[&noise(90), &1.5f32.to_le_bytes(), &[index]]);
    }
}

#[test]
fn operands_are_evaluated_from_left_to_right() {
    subject(
        "fn digits(a: i32, b: i32, c: i32) -> i32 { a * 100 + b * 10 + c }
        program main(n: i32, out y: [i32; 4]) {
            let mut a = n; let mut list = [n, n + 1];
            y[0] = a + { a += 1; a } * 10;
            y[1] = digits(a, { a += 1; a }, a);
            y[2] = list[{ list[1] = 50; 1 }];
            y[{ a = 9; 3 }] = a;
        }",
    )
    .check(&[&int(1)]);
}

#[test]
fn deep_expressions_stay_within_the_stack() {
    let nested = (0..40).fold("n".to_owned(), |inner, depth| format!("(n + {depth}) * (n ^ {inner})"));
    subject(&format!("program main(n: i32, out y: i32) {{ y = {nested}; }}")).check(&[&int(3)]);
}

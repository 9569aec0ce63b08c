//! Streams whose length depends on the data.

use flow_compiler::Level;
use flow_sim::Timing;

use crate::support::{Subject, check_everywhere, machine, numbers};

const KERNELS: &str = "
    kernel sort(in x: i32, push small: i32, push large: [u8; 3]) {
        if x < 300 { small.push(x); } else if x > 600 { large.push([x as u8; 3]); large.push([1, 2, 3]); }
    }
    kernel repeat(k: i32, in x: i32, push y: i32) { for i in 0..x % k { y.push(x + i); } }
    kernel double(in x: i32, out y: i32) { y = 2 * x; }";

#[test]
fn pushes_keep_their_order() {
    check_everywhere(KERNELS, "out y: [i32], out z: [[u8; 3]]", "y = x; sort(x, y, z);");
    let body = "let a: [i32]; let b: [[u8; 3]]; double(x, y); sort(y, a, b); double(a, y); z = b;";
    check_everywhere(KERNELS, "out y: [i32], out z: [[u8; 3]]", body);
}

#[test]
fn a_record_may_push_more_than_a_bank_holds() {
    check_everywhere(KERNELS, "out y: [i32]", "repeat(k, x, y);");
    check_everywhere(KERNELS, "out y: [i32]", "repeat(1000, x[..min(x.len(), 20)], y);");
}

#[test]
fn a_stream_is_refilled_from_itself() {
    let body = "y = x; while y.len() > 0 && rounds < 4 { let z: [[u8; 3]]; sort(y, y, z); double(y, y); rounds += 1; }";
    check_everywhere(KERNELS, "out y: [i32], out rounds: i32", body);
}

#[test]
fn records_that_push_much_do_not_run_again_for_each_other() {
    let source = "
        kernel many(in x: i32, out next: i32, push y: i32, reduce total: i32) {
            for i in 0..500 + x { y.push(i); total += 1; }
            next = x + 1;
        }
        program main(in x: [i32], out z: [i32], out y: [i32], out total: i32) { z = x; many(z, z, y, total); }";
    let subject = Subject::new(source, &machine("tiny", ""), Level::Overlapped);
    let cycles = |records| subject.check_with(&[&numbers(records, 100)], Timing::default()).cycles;
    assert!(cycles(160) < 5 * cycles(40));
}

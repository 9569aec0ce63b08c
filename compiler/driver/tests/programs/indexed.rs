//! Views that no strides describe.

use flow_compiler::{Level, Room};

use crate::support::{Subject, check_everywhere, int, machine, noise, numbers};

const KERNELS: &str = "
    kernel wrap(n: i32, in x: i32, out i: i32) { i = x % n; }
    kernel narrow(in x: i32, out y: [u8; 3]) { y = [x as u8, (x >> 3) as u8, 7]; }
    kernel apart(in p: [i32; 2], out y: i32) { y = p[0] * 3 - p[1]; }";

fn check(record: &str, body: &str) {
    let body = format!("let i: [i32]; wrap(x.len(), x, i); let n = min(x.len(), 150); {body}");
    check_everywhere(KERNELS, &format!("out y: [{record}]"), &body);
}

#[test]
fn gathers_compose() {
    check("i32", "y = x[i];");
    check("i32", "y = x[i[i]].step(k);");
    check("i32", "y = range(x.len())[i];");
    check("[[u8; 3]; 2]", "let t: [[u8; 3]]; narrow(x, t); y = t[i].window(2);");
    check("i32", "apart(x[i].chunks(2), y);");
}

#[test]
fn the_later_of_two_scattered_records_stays() {
    check("i32", "y = [-1; x.len()]; y[i] = range(x.len());");
    check("[u8; 3]", "y = [[1; 3]; x.len()]; narrow(range(x.len()), y[i]);");
    check("i32", "y = x; y[i] = y;");
    check("i32", "y = i; y[y] = x;");
}

#[test]
fn pairs_are_read_and_written() {
    check("i32", "apart(x[..n].pairs(), y);");
    check("[i32; 2]", "y = x[..n].step(2).pairs().step(k); if y.len() > 9 { y[0] = x.pairs()[9]; }");
    check("i32", "y = x[..min(n, 20)]; y.pairs() = i[..min(n, 20)].pairs();");
}

#[test]
fn frames_are_transposed_and_seen_through_stencils() {
    check("i32", "y = x[..x.len() / k * k].transposed(k);");
    check("i32", "y = x; y[..x.len() / k * k].transposed(k) = i[..x.len() / k * k];");
    check("[[i32; 3]; 3]", "y = x[..n / (4 * k) * 4 * k].stencil(4, k, 3, 3);");
    check("[[i32; 4]; 5]", "y = x[..n / (5 * k) * 5 * k].tiles(k, 5, 2, 3, 1);");
    check("i32", "y = x.chunks(4).flatten().step(k);");
}

#[test]
fn memory_for_pairs_grows_with_the_records_and_not_their_square() {
    let source = "
        kernel near(in p: [i32; 2], reduce n: [i32; 2]) { if abs(p[0] - p[1]) < 9 { n += 1; } }
        program main(in x: [i32], out n: [i32]) { n = [0; x.len()]; near(x.pairs(), n.pairs()); }";
    let (subject, x) = (Subject::new(source, &machine("default", ""), Level::Overlapped), numbers(700, 1000));
    let expected = flow_eval::run(&subject.compiled.program, &[&x], u64::MAX).unwrap();
    // The 244,650 pairs alone would take 1.9 MB.
    assert_eq!(subject.run(&[&x], Room { arena: Some(400_000), ..Room::default() }), Ok(expected));
}

#[test]
fn an_index_of_any_type_is_checked_whole() {
    let source = "program main(k: i32, in i: [u64], in x: [u8], out y: [u8]) { y = x[i]; }";
    let subject = Subject::new(source, &machine("tiny", ""), Level::Overlapped);
    let run = |index: u64| subject.run(&[&int(0), &index.to_le_bytes(), &noise(5)], Room::default());
    assert_eq!(run(4), Ok(vec![noise(5)[4..].to_vec()]));
    assert!(run(1 << 32).unwrap_err().to_string().starts_with("main.flow:1:"));
}

//! Several kernels on one strip, and programs that outgrow the chip's memories.

use flow_compiler::Level;
use flow_sim::Timing;
use itertools::Itertools;

use crate::support::{Subject, check_everywhere, int, machine, noise};

const KERNELS: &str = "
    kernel add(in a: i32, in b: i32, out c: i32) { c = a + 2 * b; }
    kernel halve(in a: [i32; 2], out c: i32) { c = a[0] - a[1]; }
    kernel blur(in a: [i32; 3], out c: i32) { c = a[0] + 2 * a[1] + a[2]; }";

#[test]
fn chains_give_what_single_calls_would() {
    for body in [
        "add(x, x, t); add(t, x, u); add(u, t, y);",
        "add(x, x, t); halve(t.chunks(2), u); halve(u.chunks(2), y);",
        "blur(x.window(3), t); blur(t.window(3), u); add(u, u, y);",
        "add(x, x, y); add(y, x, t); add(t, y, y);",
        "add(x, x, t); add(t.step(k), x.step(k), y);",
        "y = x; for i in 0..k { add(y, x, t); add(t, y, y); }",
        "add(x, x, t); add(t, t, u); if k > 2 { y = t; } else { y = u; }",
    ] {
        check_everywhere(KERNELS, "out y: [i32]", &format!("let t: [i32]; let u: [i32]; {body}"));
    }
}

#[test]
fn intermediates_of_a_stream_100_times_the_srf_stay_on_the_chip() {
    let body = "let t: [i32]; let u: [i32]; add(x, x, t); add(t, x, u); halve(u.chunks(2), y);";
    let source = format!("{KERNELS} program main(in x: [i32], out y: [i32]) {{ {body} }}");
    let machine = machine("default", "");
    let x = noise(100 * (machine.lanes * machine.bank_bytes) as usize);
    let run = |level| Subject::new(&source, &machine, level).check_with(&[&x], Timing::default());
    let (fast, naive, least) = (run(Level::Overlapped), run(Level::Naive), 1.5 * x.len() as f64);
    assert!((fast.bytes_read + fast.bytes_written) as f64 <= 1.05 * least);
    assert!((naive.bytes_read + naive.bytes_written) as f64 >= 4.0 * least);
    let bound = (fast.kernel_cycles as f64).max(least / f64::from(machine.bus_bytes));
    assert!(fast.cycles as f64 <= 1.1 * bound, "{} cycles against {bound}", fast.cycles);
}

#[test]
fn kernels_four_times_the_store_take_turns() {
    let kernel = |n| {
        format!("kernel k{n}(in a: i32, out c: i32) {{ c = a; for i in 0..30 {{ c = c * c + (i ^ {n}); }} }}")
    };
    let calls = (0..24).map(|n| format!("k{n}(y, y);")).join(" ");
    let main =
        format!("program main(k: i32, in x: [i32], out y: [i32]) {{ y = x; for i in 0..k {{ {calls} }} }}");
    let (source, machine) =
        ((0..24).map(kernel).join("\n") + &main, machine("tiny", "microcode_words = 128"));
    for level in [Level::Overlapped, Level::Naive] {
        let subject = Subject::new(&source, &machine, level);
        let words: usize =
            subject.compiled.kernels.iter().map(|kernel| kernel.schedule.microcode.len()).sum();
        assert!(words >= 4 * 128, "{words}");
        subject.check(&[&int(3), &noise(4 * 5000)]);
    }
}

//! Kernel calls: strips, arguments, and the order of operations.

use flow_compiler::Level;
use flow_machine::PRESETS;

use crate::support::{Subject, int, machine, noise, small_machines};

const ODD_RECORDS: &str = "
    kernel mix(k: i32, in a: [u8; 3], in b: i16, out c: [u8; 5], out d: i32) {
        c = [a[0], a[1], a[2], b as u8, (b >> 8) as u8];
        d = a[1] as i32 * k + b as i32;
    }
    program main(k: i32, in a: [[u8; 3]], in b: [i16], out c: [[u8; 5]], out d: [i32]) { mix(k, a, b, c, d); }";

fn check_odd_records(subject: &Subject, lengths: impl IntoIterator<Item = usize>) {
    for length in lengths {
        subject.check(&[&int(-7), &noise(3 * length), &noise(2 * length)]);
    }
}

#[test]
fn every_preset_runs_short_and_long_streams() {
    for (preset, _) in PRESETS {
        let subject = Subject::new(ODD_RECORDS, &machine(preset, ""), Level::Overlapped);
        check_odd_records(&subject, [0, 1, 2, 7, 8, 9, 1000, 20_011]);
    }
}

#[test]
fn every_length_around_a_strip_works_at_both_levels() {
    for machine in small_machines() {
        for level in [Level::Naive, Level::Overlapped] {
            // These banks hold 32 to 72 records in a set, so the lengths pass several strips' ends.
            let lanes = machine.lanes as usize;
            let lengths =
                (0..220).step_by(4).flat_map(|run| [run * lanes, run * lanes + 1, (run + 1) * lanes - 1]);
            check_odd_records(&Subject::new(ODD_RECORDS, &machine, level), lengths);
        }
    }
}

/// Checks a program whose inputs are an `i32` and a stream of `record_bytes` records.
fn check_all(source: &str, record_bytes: usize) {
    for machine in small_machines() {
        let subject = Subject::new(source, &machine, Level::Overlapped);
        for length in [0, 1, 2, 5, 64, 333, 1500] {
            subject.check(&[&int(3), &noise(length * record_bytes)]);
        }
    }
}

#[test]
fn calls_see_what_earlier_calls_stored() {
    check_all(
        "kernel step(k: i32, in x: i32, out y: i32) { y = x * 3 + k; }
        kernel sum(in a: i32, in b: i32, out c: i32) { c = a + b; }
        program twice(k: i32, in x: [i32], out y: [i32]) { let t: [i32]; step(k, x, t); step(k + 1, t, y); }
        program main(n: i32, in x: [i32], out y: [i32]) {
            y = x;
            for i in 0..n { let t: [i32]; twice(i, y, t); sum(t, y, y); step(i, x, x); }
            sum(x, y, y);
        }",
        4,
    );
}

#[test]
fn outputs_that_overlap_inputs_see_the_old_inputs() {
    check_all(
        "kernel smooth(in near: [i32; 3], out middle: i32) { middle = near[0] + 2 * near[1] + near[2]; }
        kernel same(in x: i32, out y: i32) { y = x + 1; }
        program main(n: i32, in x: [i32], out y: [i32], out z: [i32]) {
            y = x;
            if y.len() > 2 {
                for i in 0..n { smooth(y.window(3), y[1..y.len() - 1]); }
                same(y[..y.len() - 2], y[2..]);
            }
            smooth(x.window(3), x);
            z = x;
            same(z.step(2), z);
        }",
        4,
    );
}

#[test]
fn of_two_outputs_on_one_element_the_later_record_stays() {
    check_all(
        "kernel split(in x: i16, out a: i16, out b: i16) { a = x + 1; b = !x; }
        program main(n: i32, in x: [i16], out woven: [i16], out halves: [i16], out clash: [i16]) {
            woven = [0; 2 * x.len() + 1];
            split(x, woven[1..].step(2), woven[..2 * x.len()].step(2));
            halves = woven[1..];
            split(x, halves[x.len()..], halves[..x.len()]);
            let m = min(x.len(), 40);
            clash = [7; m + n];
            split(x[..m], clash[..m], clash[n..]);
            split(x[..m], clash[n..], clash[..m]);
        }",
        2,
    );
}

#[test]
fn many_streams_outnumber_the_slots_and_an_input_may_be_ignored() {
    check_all(
        "kernel fan(in a: u8, in b: u8, in c: u8, in d: u8, in e: u8, in f: u8, in g: u8, in unused: u8,
                    out p: u8, out q: u8, out r: u8, out s: u8, out t: u8, out u: u8, out v: u8) {
            p = a; q = b + 1; r = c + 2; s = d + 3; t = e + 4; u = f + 5; v = g + 6;
        }
        kernel constant(k: i32, in x: u8, out y: u8) { y = k as u8; }
        program main(n: i32, in x: [u8], out p: [u8], out q: [u8], out r: [u8], out s: [u8], out t: [u8],
                     out u: [u8], out v: [u8], out w: [u8]) {
            fan(x, x, x, x, x, x, x, x, p, q, r, s, t, u, v);
            constant(n, x, w);
        }",
        1,
    );
}

#[test]
fn records_too_large_for_two_sets_of_buffers_use_one() {
    check_all(
        "kernel reverse(k: i32, in x: [i32; 90], out y: [i32; 90]) { for i in 0..90 { y[i] = x[89 - i] + k; } }
        program main(n: i32, in x: [i32], out y: [[i32; 90]]) { reverse(n, x.chunks(90), y); }",
        4 * 5,
    );
}

#[test]
fn plain_values_reach_the_lanes_from_the_job_the_image_and_the_controller() {
    let source = "
        record Knobs { on: bool, gain: i16, bias: [u8; 3] }
        const SQUARES: [u8; 8] = [0, 1, 4, 9, 16, 25, 36, 49];
        kernel look(table: [u8; 101], knobs: Knobs, bias: [u8; 3], in x: u8, out y: i32) {
            y = table[x % 101] as i32 + SQUARES[x & 7] as i32 + bias[2] as i32;
            if knobs.on { y *= knobs.gain as i32; }
        }
        program main(table: [u8; 101], gain: i16, in x: [u8], out a: [i32], out b: [i32], out c: [i32]) {
            let knobs = Knobs { on: true, gain: gain, bias: [1, 2, 3] };
            look(table, knobs, knobs.bias, x, a);
            look([9; 101], Knobs { on: false, gain: 0, bias: [0; 3] }, [4, 5, 6], x, b);
            let mut own = table;
            for i in 0..2 { own[i * 50] = x.len() as u8; look(own, knobs, [own[3]; 3], x, c); }
        }";
    for machine in small_machines() {
        Subject::new(source, &machine, Level::Overlapped).check(&[&noise(101), &noise(2), &noise(700)]);
    }
}

#[test]
fn kernels_that_do_not_fit_together_take_turns() {
    let kernel = |k| format!("kernel k{k}(in x: i32, out y: i32) {{ y = (x * {k} + 1) * (x ^ {k}); }}\n");
    let source = (2..10).map(kernel).collect::<String>()
        + "program main(in x: [i32], out y: [i32]) {
            y = x;
            for i in 0..2 { k2(y, y); k2(y, y); k3(y, y); k4(y, y); k5(y, y); k6(y, y); k7(y, y); k8(y, y); k9(y, y); }
        }";
    let subject = Subject::new(&source, &machine("default", "microcode_words = 64"), Level::Overlapped);
    assert!(
        subject.compiled.kernels.iter().map(|kernel| kernel.schedule.microcode.len()).sum::<usize>() > 64
    );
    subject.check(&[&noise(4 * 3000)]);
}

#[test]
fn a_kernel_divides_by_a_parameter_without_a_loop() {
    let source = "
        kernel split(n: i32, in x: i32, out y: [i32; 3]) { y = [x / n, x % n, (x as u32 / n as u32) as i32]; }
        program main(n: i32, in x: [i32], out y: [[i32; 3]]) { split(n, x, y); }";
    let subject = Subject::new(source, &machine("default", ""), Level::Overlapped);
    assert_eq!(subject.compiled.kernels[0].schedule.loops.len(), 1);
    let x = [noise(4000), [0, 1, -1, i32::MIN, i32::MAX, 1280].map(int).concat()].concat();
    for n in [0, 1, -1, 3, 640, -640, 0x1234_5678, i32::MAX, i32::MIN] {
        subject.check(&[&int(n), &x]);
    }
}

//! `reduce` and `carry`.

use crate::support::check_everywhere;

#[test]
fn variables_gather_updates_over_strips() {
    let kernel = "
        record Figures { sum: i64, least: i16, bits: [u8; 3] }
        kernel figures(in x: i32, reduce all: Figures, reduce most: i32) {
            all.sum -= x as i64 << 30;
            if x > 500 { all.least = min(all.least, x as i16); }
            all.bits[x % 3] ^= x as u8;
            most = max(most, x);
        }";
    check_everywhere(
        kernel,
        "out all: Figures, out most: [i32; 8]",
        "all.least = 900; figures(x, all, most[k]);",
    );
}

#[test]
fn float_sums_have_the_same_bits_everywhere() {
    let kernel = "kernel add(in x: i32, reduce sums: [f32; 2], reduce top: f32) {
        let value = from_bits((x * 99_991 + 0x3c00_0000) as u32);
        sums[0] += value;
        if x % 2 == 0 { sums[1] -= value; }
        top = max(top, value);
    }";
    check_everywhere(kernel, "out sums: [f32; 2], out top: f32", "sums[0] = 1.5; add(x, sums, top);");
}

#[test]
fn no_update_through_a_view_is_lost() {
    let kernels = "
        kernel wrap(n: i32, in x: i32, out i: i32) { i = x % n; }
        kernel count(in x: i32, reduce bin: i32) { bin += x; }
        kernel weigh(in x: i32, reduce bin: f32) { bin += from_bits((x * 99_991 + 0x3c00_0000) as u32); }
        kernel spread(in x: i32, reduce near: [i32; 3]) { near[x % 3] = max(near[x % 3], x); }
        kernel both(in x: i32, reduce a: i32, reduce b: i32) { a += x; b += 1; }";
    for (record, body) in [
        ("i32", "wrap(k, x, i); y = [1; k]; count(x, y[i]);"),
        ("i32", "wrap(900, x, i); y = [1; 900]; count(x, y[i]);"),
        ("f32", "wrap(3 * k, x, i); y = [0.5; 3 * k]; weigh(x, y[i]);"),
        ("i32", "y = [0; x.len() + 2]; spread(x, y.window(3));"),
        ("i32", "y = x; count(x, y);"),
        ("i32", "wrap(x.len(), x, i); y = x; both(y, y[i], y);"),
    ] {
        check_everywhere(kernels, &format!("out y: [{record}]"), &format!("let i: [i32]; {body}"));
    }
}

#[test]
fn state_is_carried_from_record_to_record() {
    let kernel = "kernel smooth(in x: i32, carry past: [i32; 2], out y: i32) {
        y = x + (past[0] * 3 - past[1]) / 4;
        past = [y, past[0]];
    }";
    check_everywhere(
        kernel,
        "out y: [i32], out past: [i32; 2]",
        "past[1] = k; smooth(x, past, y); smooth(y, past, y);",
    );
}

#[test]
fn a_program_computes_with_every_type() {
    let body = "for i in 0..k { wide = wide * 0x1_0001_0001 + 7; real += sqrt(i as f32) / 3.0; }
        if real > 1.0 && wide > 0 { wide /= x.len() as i64 + 1; }";
    check_everywhere("", "out wide: i64, out real: f32", body);
}

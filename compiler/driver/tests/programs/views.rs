//! Views, copies, fills and single records, none of which needs a kernel.

use flow_compiler::Level;

use crate::support::{Subject, int, machine, noise, small_machines};

/// Runs `body` on a stream `x` of three-byte records, with an output `y` of `record`s.
fn check(record: &str, body: &str) {
    let source = format!("program main(k: i32, in x: [[u8; 3]], out y: [{record}]) {{ {body} }}");
    for machine in small_machines() {
        let subject = Subject::new(&source, &machine, Level::Overlapped);
        for (k, length) in [(1, 0), (2, 1), (3, 5), (5, 48), (2, 1201)] {
            subject.check(&[&int(k), &noise(3 * length)]);
        }
    }
}

#[test]
fn views_compose_for_reading() {
    check("[u8; 3]", "y = x[x.len() / 3..].step(k).step(2);");
    check("[[u8; 3]; 4]", "y = x.window(4).step(k);");
    check("[[u8; 3]; 2]", "y = x.step(k).chunks(2);");
    check("[[[u8; 3]; 2]; 3]", "y = x.window(2).chunks(3);");
    check("[[[u8; 3]; 2]; 3]", "y = x.step(k).chunks(2).window(3);");
    check("[[u8; 3]; 400]", "y = x.window(400).step(97);");
}

#[test]
fn views_can_be_written_through() {
    check("[u8; 3]", "y = [[1, 2, 3]; x.len() * k]; y.step(k) = x;");
    check("[u8; 3]", "y = [[9; 3]; x.len() + 2]; let n = x.len() / 3; y.window(3)[..n] = x.chunks(3);");
    check("[u8; 3]", "y = x; let n = x.len() / 400; y.window(400)[..n] = x.chunks(400);");
    check("[u8; 3]", "y = x; let n = y.step(k).chunks(2).len(); y.step(k).chunks(2) = y.chunks(2)[..n];");
    check("[u8; 3]", "y = x; y = y; if y.len() > 0 { y[1..] = y[..y.len() - 1]; y = y[1..]; }");
}

#[test]
fn single_records_load_and_store() {
    check(
        "[u8; 3]",
        "y = x; for i in 0..min(y.len(), 6) { y[i] = x[x.len() - 1 - i]; y[i][i % 3] += y[0][1]; }",
    );
    check(
        "[u8; 3]",
        "y = x;
        if y.len() > 20 {
            y.window(2).window(2)[k][0][1] = [1, 2, 3];
            y.step(k).chunks(3)[0][2][1] ^= 255;
            y.step(2).window(2)[7] = y.step(3).chunks(2)[1];
        }",
    );
}

#[test]
fn fills_have_any_length() {
    let source = "record R { a: u8, b: i32 }
        program main(n: i32, out y: [u8], out z: [R]) { y = [n as u8; n]; z = [R { a: 1, b: -n }; n / 7]; }";
    for machine in small_machines() {
        let subject = Subject::new(source, &machine, Level::Overlapped);
        for count in [0, 1, 2, 7, 255, 256, 257, 513, 65_537] {
            subject.check(&[&int(count)]);
        }
    }
}

#[test]
fn tiles_cross_rows_and_frames_and_repeat_edges() {
    let source = "program main(w: i32, h: i32, in x: [i16], out y: [[[i16; 4]; 3]], out z: [[[i16; 4]; 3]], out t: [[i16; 4]; 3]) {
        y = x.tiles(w, h, 4, 3);
        if y.len() > 2 { z = x.tiles(w, h, 4, 3)[2..]; t = x.tiles(w, h, 4, 3)[y.len() - 1]; z = x.tiles(w, h, 4, 3)[1..].step(2); }
    }";
    for machine in small_machines() {
        let subject = Subject::new(source, &machine, Level::Overlapped);
        for (width, height, frames) in [
            (4, 3, 0),
            (5, 5, 0),
            (1, 1, 1),
            (4, 3, 1),
            (20, 9, 7),
            (21, 9, 3),
            (20, 10, 3),
            (35, 17, 2),
            (701, 2, 2),
        ] {
            subject.check(&[&int(width), &int(height), &noise((2 * width * height * frames) as usize)]);
        }
    }
}

#[test]
fn a_kernel_takes_tiles_of_a_view() {
    let source = "
        kernel corners(in tile: [[u8; 8]; 2], out y: i32) { y = tile[0][0] as i32 * 256 + tile[1][7] as i32; }
        program main(w: i32, h: i32, in x: [u8], out y: [i32]) { corners(x.step(2).tiles(w, h, 8, 2), y); }";
    for level in [Level::Naive, Level::Overlapped] {
        let subject = Subject::new(source, &machine("default", "lanes = 3\nsrf_lane_kb = 1"), level);
        for (width, height) in [(56, 30), (57, 31)] {
            subject.check(&[&int(width), &int(height), &noise((2 * width * height * 3) as usize)]);
        }
    }
}

#[test]
fn written_tiles_drop_what_lies_beyond_the_frame() {
    let source = "
        kernel shift(in tile: [[u8; 5]; 3], out y: [[u8; 3]; 2]) { y = [tile[0][2..5], tile[1][2..5]]; }
        program main(w: i32, h: i32, in x: [u8], out y: [u8], out z: [u8]) {
            y = [0; x.len()];
            shift(x.tiles(w, h, 3, 2, [2, 0, 1, 0]), y.tiles(w, h, 3, 2));
            z = [9; x.len() + 1];
            z[1..].tiles(w, h, 4, 4) = x.tiles(w, h, 4, 4);
        }";
    for machine in small_machines() {
        let subject = Subject::new(source, &machine, Level::Overlapped);
        for (width, height, frames) in [(12, 4, 2), (7, 5, 3), (1, 1, 1), (301, 7, 1), (3, 2, 0)] {
            let x = noise(width * height * frames);
            let inputs: [&[u8]; 3] = [&int(width as i32), &int(height as i32), &x];
            subject.check(&inputs);
            let above = (0..x.len()).map(|at| x[if at / width % height == 0 { at } else { at - width }]);
            let expected = [above.collect(), [&[9], &x[..]].concat()];
            assert_eq!(subject.run(&inputs, Default::default()).unwrap(), expected);
        }
    }
}

#[test]
fn a_slice_changes_in_place_by_a_large_record_of_its_own_stream() {
    let source = "kernel add(row: [i32; 20], in x: i32, out y: i32) { y = x + row[x & 15] + row[19]; }
        program main(k: i32, in x: [i32], out y: [i32]) {
            y = x;
            add(y.chunks(20)[k], y[k + 1..].step(2), y[k + 1..].step(2));
            add(y.chunks(20)[k], y[k..y.len() - 1], y[k + 1..]);
            add(y.chunks(20)[k], y[k..], y);
        }";
    for machine in small_machines() {
        Subject::new(source, &machine, Level::Overlapped).check(&[&int(3), &noise(4 * 900)]);
    }
}

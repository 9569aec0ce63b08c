//! What goes wrong at run time, and what the compiler refuses.

use flow_compiler::{JobError, Level, Manifest, Room, compile};
use flow_machine::Image;

use crate::support::{Subject, int, machine, noise};

const KERNELS: &str = "kernel add(in a: i32, in b: i32, out c: i32) { c = a + b; } \
    kernel pick(in a: i32, out c: i32) { let t = [a, 1]; c = t[a]; }";

/// `body` is on line 3.
fn source(body: &str) -> String {
    format!("{KERNELS}\nprogram main(k: i32, in x: [i32], out y: [i32]) {{\n{body}\n}}")
}

fn subject(body: &str) -> Subject {
    Subject::new(&source(body), &machine("default", ""), Level::Overlapped)
}

#[test]
fn faults_name_their_place_and_numbers() {
    for (body, k, expected) in [
        (
            "add(x, x[k..], y);",
            1,
            "3:8: streams of unequal length: this one has 9 records, and the first input has 10",
        ),
        (
            "y = x; y[k..] = x;",
            4,
            "3:8: streams of unequal length: this one has 6 records, and the first input has 10",
        ),
        ("y = [x[k]; 1];", -1, "3:8: index -1 is out of range for a stream of length 10"),
        ("y = [[1, 2][k as u32]; 1];", -1, "3:13: index 4294967295 is out of range for an array of length 2"),
        ("y = x[..k];", 11, "3:5: the slice ends at 11, outside a stream of length 10"),
        ("y = x[k..3];", 4, "3:5: the slice starts at 4, which is not from 0 to its end, 3"),
        ("y = x.step(k);", 0, "3:5: the step is 0, and must be positive"),
        ("y = [0; k];", -3, "3:9: the count is -3, and must not be negative"),
        ("let n = x.tiles(k, 2, 2, 2).len();", 3, "3:9: the stream does not hold whole frames of 3 by 2"),
        (
            "let n = x.tiles(k, 2, 2, 2).len();",
            0,
            "3:9: a frame of 0 by 2 has no tiles: both must be positive",
        ),
        ("y = x[range(k)];", 11, "3:7: index out of range for a stream"),
        ("y = range(k);", -2, "3:11: the count is -2, and must be from 0 to 2^31 - 1"),
        ("y = x.transposed(k);", 3, "3:5: 10 records are not whole rows of 3"),
        ("pick(x, y); y = x.step(k);", 0, "1:120: index out of range for an array of length 2"),
    ] {
        let (subject, inputs) = (subject(body), [&int(k)[..], &noise(40)]);
        let fault = subject.run(&inputs, Room::default()).unwrap_err();
        assert_eq!(fault.to_string(), format!("main.flow:{expected}"), "{body}");
        let evaluated = flow_eval::run(&subject.compiled.program, &inputs, u64::MAX).unwrap_err();
        assert_eq!(
            subject.compiled.diagnose(&fault).labels[0].span,
            evaluated.diagnostic().labels[0].span,
            "{body}"
        );
    }
}

#[test]
fn running_out_of_room_states_the_size_that_is_enough() {
    let subject = subject("let t: [i32]; add(x, x, t); let u: [i32]; u = t; y = u;");
    let run = |arena, output| {
        let room = Room { arena: Some(arena), outputs: &[output], memory: None };
        subject.run(&[&int(0), &noise(400)], room).map(drop).map_err(|fault| fault.cause)
    };
    assert_eq!(run(895, 400), Err("the program's streams need an arena of 896 bytes, and it has 895".into()));
    assert_eq!(run(896, 399), Err("`y` needs room for 100 records, and was given room for 99".into()));
    assert_eq!(run(896, 400), Ok(()));
}

#[test]
fn a_stream_beyond_the_address_space_is_a_fault() {
    let fault = subject("let t: [i32]; t = [0; k];").run(&[&int(1 << 30), &[]], Room::default()).unwrap_err();
    assert_eq!(fault.cause, "1073741824 records of 4 bytes are more than a stream can hold, which is 2 GB");
}

#[test]
fn loops_do_not_leak() {
    let subject = subject(
        "let kept: [i32];
        for i in 0..k {
            let t: [i32];
            t = x[i % 50..];
            if i % 3 == 0 { continue; }
            kept = t.step(1 + i % 2);
            kept = kept[1..];
        }
        y = kept;",
    );
    let inputs = [&int(120)[..], &noise(400)];
    let expected = flow_eval::run(&subject.compiled.program, &inputs, u64::MAX).unwrap();
    assert_eq!(subject.run(&inputs, Room { arena: Some(5 * 448), ..Room::default() }), Ok(expected));
}

fn refusal(source: &str) -> String {
    let program = flow_front::check_text(source).unwrap();
    compile(program, &machine("default", ""), Level::Overlapped).map(drop).unwrap_err().to_string()
}

#[test]
fn what_does_not_fit_is_refused_with_the_size_needed() {
    let message = refusal(
        "kernel first(in x: [i32; 5000], out y: i32) { y = x[0]; }
        program main(in x: [[i32; 5000]], out y: [i32]) { first(x, y); }",
    );
    assert!(message.contains("takes 20000 bytes, but a lane's SRF has 16384"), "{message}");
    let message = refusal("program main(k: i32, out y: i32) { let t = [k; 5000]; y = t[k]; }");
    assert!(message.contains("`controller_kb = 64`"), "{message}");
}

#[test]
fn an_image_describes_itself_and_inputs_are_checked() {
    let subject = subject("add(x, x, y);");
    let bytes = &subject.compiled.bytes;
    let manifest = Manifest::of(&Image::from_bytes(&subject.machine, bytes).unwrap()).unwrap();
    assert_eq!(manifest, subject.compiled.manifest);
    let error = |inputs: &[&[u8]]| manifest.job(bytes, inputs, Room::default()).unwrap_err();
    assert!(matches!(error(&[&int(1)]), JobError::Inputs { expected: 2, given: 1, .. }));
    assert!(matches!(error(&[&[1], &[]]), JobError::Value { size: 4, bytes: 1, .. }));
    assert!(matches!(error(&[&int(1), &[0; 6]]), JobError::Records { size: 4, bytes: 6, .. }));
    let room = Room { arena: Some(u32::MAX), ..Room::default() };
    assert!(matches!(manifest.job(bytes, &[&int(1), &[]], room), Err(JobError::TooLarge { .. })));
}

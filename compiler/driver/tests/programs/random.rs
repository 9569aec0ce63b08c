//! Random statements on four streams that overlap each other in every way.

use fastrand::Rng;
use flow_compiler::Level;

use crate::support::{Subject, int, machine, noise};

const PROGRAMS: u64 = 40;
const STREAMS: [&str; 4] = ["x", "y", "z", "t"];
const KERNELS: &str = "
kernel one(k: i32, in a: i16, in b: [i16; 3], out c: i16) { c = a * 3 + b[0] - b[2] + k as i16; }
kernel two(in a: i16, out b: i16, out c: [i16; 3]) { b = a + 1; c = [a, !a, a >> 1]; }";

fn stream(random: &mut Rng) -> &'static str {
    STREAMS[random.usize(..STREAMS.len())]
}

/// A view of single records.
fn singles(random: &mut Rng) -> String {
    (0..random.usize(..3)).fold(stream(random).to_owned(), |view, _| match random.u8(..3) {
        0 => format!("{view}[{view}.len() / {}..]", random.u8(2..30)),
        1 => format!("{view}[min({view}.len(), {})..]", random.u8(1..4)),
        _ => format!("{view}.step({})", ["2", "3", "k"][random.usize(..3)]),
    })
}

fn triples(random: &mut Rng) -> String {
    format!(
        "{}.{}(3){}",
        singles(random),
        ["window", "chunks"][random.usize(..2)],
        ["", ".step(2)"][random.usize(..2)]
    )
}

/// A statement on views that are cut to the length of the shortest.
fn on_views<const N: usize>(views: [String; N], statement: impl FnOnce([String; N]) -> String) -> String {
    let shortest = views.iter().fold("500".to_owned(), |least, view| format!("min({least}, {view}.len())"));
    format!("n = {shortest}; {}", statement(views.map(|view| format!("{view}[..n]"))))
}

fn statement(random: &mut Rng) -> String {
    let (whole, [a, b], [c, d]) =
        (stream(random), [(); 2].map(|()| singles(random)), [(); 2].map(|()| triples(random)));
    match random.u8(..8) {
        0 => format!("{whole} = {a};"),
        1 => format!("{whole} = [{}; {a}.len() + 5];", random.u8(..)),
        2 => format!("if {c}.len() > 1 {{ {c}[1][k % 3] += {c}[0][1]; }}"),
        3 => on_views([c, d], |[to, from]| format!("{to} = {from};")),
        4 => on_views([a, c], |[a, c]| format!("one(n, {a}, {c}, {whole});")),
        5 => on_views([a, c, b], |[a, c, b]| format!("one(k, {a}, {c}, {b});")),
        6 => on_views([a, b, c], |[a, b, c]| format!("two({a}, {b}, {c});")),
        _ => format!("for i in 0..2 {{ {} }}", statement(random)),
    }
}

#[test]
fn random_programs_agree_with_the_evaluator() {
    for seed in 0..PROGRAMS {
        let random = &mut Rng::with_seed(seed);
        let body: Vec<_> = (0..4).map(|_| statement(random)).collect();
        let source = format!(
            "{KERNELS}
            program main(k: i32, in x: [i16], out y: [i16], out z: [i16], out last_x: [i16], out last_t: [i16]) {{
                let t: [i16]; let mut n = 0; y = x; z = x.step(2); t = x.step(1);\n{}\nlast_x = x; last_t = t;
            }}",
            body.join("\n")
        );
        let changes =
            format!("lanes = {}\nbus_bits = {}\nsrf_lane_kb = 1", random.u8(1..6), 32 << random.u8(..5));
        let level = if seed % 8 == 0 { Level::Naive } else { Level::Overlapped };
        let subject = Subject::new(&source, &machine("default", &changes), level);
        for length in [random.usize(..12), random.usize(200..900)] {
            subject.check(&[&int(random.i32(1..5)), &noise(2 * length)]);
        }
    }
}

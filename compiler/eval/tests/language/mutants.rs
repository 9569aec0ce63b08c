//! Whatever a slip of the hand does to a program, it is refused with a reason or it runs to an end.

use flow_lang::Mode;

#[test]
fn mutants_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, mut ran) = (0, 0);
    let sources = crate::samples::SOURCES.iter().chain([&crate::streams::CALLS, &crate::values::SIZES]);
    let sources: Vec<Vec<_>> = sources.map(|source| words(source)).collect();
    for _ in 0..10_000 {
        let mut words = sources[random.usize(..sources.len())].clone();
        let donors = if random.bool() { &words } else { &sources[random.usize(..sources.len())] };
        let (at, other) = (random.usize(..words.len()), donors[random.usize(..donors.len())]);
        words[at] = if random.u8(..8) == 0 { " " } else { other };
        match flow_front::check_text(&words.concat()) {
            Ok(program) => {
                let parameters =
                    program.main.interface().parameters.into_iter().filter(|p| p.mode != Mode::Out);
                let sizes = parameters.map(|p| p.ty.size() * if p.stream { 12 } else { 1 });
                let inputs: Vec<Vec<u8>> =
                    sizes.map(|size| (0..size).map(|_| random.u8(..)).collect()).collect();
                let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
                ran += usize::from(flow_eval::run(&program, &inputs, 100_000).is_ok());
            }
            Err(refusal) => {
                assert!(refusal.to_string().starts_with("error["), "{}", words.concat());
                refused += 1;
            }
        }
    }
    assert!(refused > 1000 && ran > 1000, "{refused} refused, {ran} ran");
}

/// Cuts text into names, numbers and single other characters, each with the spaces after it.
fn words(text: &str) -> Vec<&str> {
    let (bytes, mut start, mut words) = (text.as_bytes(), 0, vec![]);
    for at in 1..bytes.len() {
        if bytes[at] != b' ' && !(bytes[at].is_ascii_alphanumeric() && bytes[at - 1].is_ascii_alphanumeric())
        {
            words.push(&text[start..at]);
            start = at;
        }
    }
    words.push(&text[start..]);
    words
}

//! Writing traces, reading them in each dialect and format, and the rules of a comparison.

mod dialects;
mod fst;
mod rules;

use flow_waves::{Comparison, Error, Rules, Signal, Writer};

const HEADER: &str = "$timescale 1ns $end\n$scope module top $end\n$var wire 8 ! data [7:0] $end\n\
                      $upscope $end\n$enddefinitions $end\n";

fn trace(changes: &str) -> String {
    format!("{HEADER}{changes}\n")
}

/// Each declaration is a type, a width, a code and a name.
fn declaring(scopes: &str, declarations: &[&str], changes: &str) -> String {
    let scopes = scopes.split('.').map(|scope| format!("$scope module {scope} $end\n"));
    let variables = declarations.iter().map(|declaration| format!("$var {declaration} $end\n"));
    format!("{}$enddefinitions $end\n{changes}\n", scopes.chain(variables).collect::<String>())
}

/// The files are called `a` and `b` in reports and errors.
fn diff_by(rules: &Rules, a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> Result<Comparison, String> {
    let folder = tempfile::tempdir().unwrap();
    let paths = [("a", a.as_ref()), ("b", b.as_ref())].map(|(name, bytes)| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name)
    });
    let shorten = |error: Error| error.to_string().replace(&format!("{}/", folder.path().display()), "");
    let comparison = flow_waves::compare([&paths[0], &paths[1]], rules).map_err(shorten)?;
    Ok(Comparison { files: ["a".into(), "b".into()], ..comparison })
}

fn diff(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> Result<Comparison, String> {
    diff_by(&Rules::default(), a, b)
}

#[track_caller]
fn assert_equal(found: Result<Comparison, String>) {
    let found = found.unwrap();
    assert!(found.is_equal(), "{found}");
}

#[track_caller]
fn assert_differs(found: Result<Comparison, String>, reason: &str) {
    let found = found.unwrap();
    assert!(!found.is_equal() && found.to_string().contains(reason), "{found}");
}

#[test]
fn the_writer_dumps_changes_across_words_and_unknown_bits() {
    let signal = |path: &str, word, bit, width| Signal { path: path.into(), word, bit, width };
    let signals = [signal("lane.wide", 0, 30, 4), signal("valid", 0, 0, 1)];
    let mut writer = Writer::new(Vec::new(), "top", &signals).unwrap();
    writer.frame(2, &[0x4000_0001, 2], None).unwrap();
    writer.frame(3, &[0x4000_0003, 6], None).unwrap();
    writer.frame(4, &[0x4000_0001, 2], Some(&[0, 1])).unwrap();
    let text = String::from_utf8(writer.finish().unwrap()).unwrap();
    let (header, changes) = text.split_once("$enddefinitions $end\n").unwrap();
    assert!(header.contains("$scope module lane $end\n$var wire 4 # wide $end"), "{header}");
    assert_eq!(
        changes.replace('\n', ","),
        "#20,1!,1\",b1001 #,#25,0!,#30,1!,#35,0!,#40,1!,b1x01 #,#45,0!,#50,"
    );
    assert_equal(diff(&text, &text));
}

#[test]
fn the_first_difference_comes_with_its_context() {
    let a = trace("#2 b10 ! #5 b11111 ! #7 b1 ! #8 b10 ! #10 b11 ! #11 b100 !");
    let found = diff(a, trace("#2 b10 ! #5 b0x1 ! #7 b1 ! #11")).unwrap();
    let report = "\
at 5 ns, top.data is 8'h1f in a but 8'b0x1 in b
     2 ns   8'h2 == 8'h2
     5 ns  8'h1f != 8'b0x1
     7 ns   8'h1 == 8'h1
     8 ns   8'h2 != 8'h1
    10 ns   8'h3 != 8'h1
    it differs at 1 later change
different: compared 6 values of 1 signal up to 11 ns";
    assert_eq!(found.to_string(), report);
}

#[test]
fn what_was_not_compared_is_never_equal() {
    let whole = trace("#0 b0 ! #5 b1 ! #9");
    for (other, reason) in [
        (trace("#0 b0 ! #5 b1 !"), "a ends at 9 ns but b at 5 ns"),
        (whole.replace("data", "other"), "no signal in common"),
        (whole.replace("$upscope", "$var wire 1 ? extra $end $upscope"), "top.extra is only in b"),
        (whole.replace("8 ! data [7:0]", "9 ! data"), "8 bits wide in a but 9 bits wide in b"),
    ] {
        assert_differs(diff(&whole, other), reason);
    }
    assert_differs(diff(HEADER, HEADER), "no values");
}

#[test]
fn a_file_cut_at_any_byte_is_not_equal() {
    let whole = trace("#0\nb0 !\n$comment a b $end\n#5\nb1 !\n#19\nb11 !");
    for length in 0..whole.len() {
        assert!(!diff(&whole, &whole[..length]).is_ok_and(|found| found.is_equal()), "{length}");
    }
    for end in ["#1", "b1", "b1 ", "b1 !", "$comment a\n"] {
        let cut = trace("#0 b0 !") + end;
        assert_differs(diff(&cut, &cut), "b is cut off");
    }
}

#[test]
fn malformed_files_are_refused_with_their_line() {
    let long = "b1 !\n".repeat(100_000);
    for (bad, message) in [
        (String::new(), "b:1: the file ends before `$enddefinitions $end`"),
        ("x,y\n1,2\n".into(), "b:1: neither VCD nor FST: expected a command such as `$var`"),
        (HEADER.replace("1ns", "1 hour"), "b:1: expected a time scale such as `1 ns`"),
        (HEADER.replace("8 !", "-8 !"), "b:3: `-8` is not a width"),
        (trace("#0\nb12 !"), "b:7: `b12` is not a value change"),
        (trace(&(long + "1?")), "b:100006: no `$var` declares the code `?`"),
        (trace("#5\n#4"), "b:7: time goes back from 5 ns to 4 ns"),
        (trace(&"1".repeat(40 << 20)), "b:6: a word is over 16 MB long"),
    ] {
        assert_eq!(diff(trace("#0"), bad).unwrap_err(), message);
    }
}

/// Values of every width cross the reader's chunks and batches, and the one that changed is found.
#[test]
fn one_flipped_bit_in_a_long_trace_is_found() {
    let mut rng = fastrand::Rng::with_seed(1);
    let signals: Vec<_> = (1..=130)
        .map(|width| Signal { path: format!("s{width}"), word: 5 * width as usize, bit: 0, width })
        .collect();
    let frames: Vec<Vec<u32>> = (0..100).map(|_| (0..660).map(|_| rng.u32(..)).collect()).collect();
    let write = |frames: &[Vec<u32>]| {
        let mut writer = Writer::new(Vec::new(), "top", &signals).unwrap();
        (0..).zip(frames).for_each(|(cycle, frame)| writer.frame(cycle, frame, None).unwrap());
        writer.finish().unwrap()
    };
    let right = write(&frames);
    for signal in &signals {
        let (mut frames, cycle) = (frames.clone(), rng.usize(..100));
        let bit = if rng.bool() { signal.width - 1 } else { rng.u32(..signal.width) };
        frames[cycle][signal.word + bit as usize / 32] ^= 1 << (bit % 32);
        let found = diff(&right, write(&frames)).unwrap().differences;
        let found: Vec<_> =
            found.iter().map(|found| format!("{} {} {}", found.signal, found.time, found.count)).collect();
        assert_eq!(found, [format!("top.{} {} ns 1", signal.path, 10 * cycle)]);
    }
}

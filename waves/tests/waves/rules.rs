//! Scopes, filters, clocks, glitches and unknown bits.

use flow_waves::{Clock, Edge, Rules, Unknowns};

use crate::{assert_differs, assert_equal, declaring, diff, diff_by, trace};

fn paths(a: &str, b: &str) -> Vec<[String; 2]> {
    vec![[a.into(), b.into()]]
}

#[test]
fn scopes_and_names_map() {
    let a = declaring("tb", &["wire 1 o own $end $scope module dut", "wire 1 ! p", "wire 1 ? q"], "1o 0! 1?");
    let b = |changes| declaring("TOP.core", &["wire 1 ! p", "wire 1 ? q_o"], changes);
    for core in ["core", "TOP.core"] {
        let scoped = Rules { scopes: paths("tb.dut", core), ..Rules::default() };
        assert_differs(diff_by(&scoped, &a, b("0! 1?")), "tb.dut.q_o is only in b");
        let rules = Rules { renames: paths("tb.dut.q", &format!("{core}.q_o")), ..scoped };
        assert_equal(diff_by(&rules, &a, b("0! 1?")));
        assert_differs(diff_by(&rules, &a, b("0! 0?")), "tb.dut.q is 1 in a but 0 in b");
    }
    let mistyped = Rules { scopes: paths("tb.du", "core"), ..Rules::default() };
    let complaint = "a: it has no scope or signal `tb.du`; its first signal is `tb.own`";
    assert_eq!(diff_by(&mistyped, &a, b("")).unwrap_err(), complaint);
}

#[test]
fn filters_choose_signals() {
    let with = |changes| declaring("top", &["wire 1 ! good", "wire 1 ? bad[3]"], changes);
    let by = |only: &[&str], ignored: &[&str]| {
        let [only, ignored] =
            [only, ignored].map(|patterns| patterns.iter().map(|&text| text.into()).collect());
        diff_by(&Rules { only, ignored, ..Rules::default() }, with("0! 0?"), with("0! 1?"))
    };
    assert_equal(by(&["*.g??d"], &[]));
    assert_equal(by(&[], &["top.bad[3]"]));
    assert_differs(by(&["top.*"], &["*good"]), "top.bad[3] is 0");
    assert_differs(by(&[], &["*"]), "no signal in common");
    assert!(by(&["*good", "*typo"], &[]).unwrap_err().contains("no signal that matches `*typo`"));
}

#[test]
fn a_clock_compares_cycles_whatever_their_times() {
    let with = |changes| declaring("top", &["wire 1 c clk", "wire 2 ! d"], changes);
    let by = |edge, a, b| {
        let clock = Some(Clock { path: "top.clk".into(), edge });
        diff_by(&Rules { clock, ..Rules::default() }, with(a), with(b))
    };
    let ideal = "0c b0 ! #5 b1 ! 1c #10 0c #15 1c b10 ! #20 0c #25 1c";
    let delayed = "#0 b0 ! #1 0c #8 1c #9 b11 ! #10 b1 ! #16 0c #24 1c #33 0c #34 b10 ! #40 1c #99";
    assert_equal(by(Edge::Rising, ideal, delayed));
    assert_differs(by(Edge::Falling, ideal, delayed), "at edge 2 (20 ns), top.d is 2'h2 in a but 2'h1");
    assert_differs(by(Edge::Both, ideal, delayed), "at edge 4 (20 ns)");
    assert_differs(by(Edge::Rising, ideal, &ideal[..ideal.len() - 3]), "a has 3 clock edges but b has 2");
    assert_differs(by(Edge::Rising, "1c b0 !", "1c b0 !"), "the clock has no edge");
    let wide = Rules { clock: Some(Clock { path: "top.d".into(), edge: Edge::Rising }), ..Rules::default() };
    assert!(diff_by(&wide, with(ideal), with(ideal)).unwrap_err().contains("no one-bit signal `top.d`"));
}

#[test]
fn glitches_count_when_asked_for() {
    let (calm, glitching) = (trace("b0 ! #1 b1 ! b1 !"), trace("b0 ! #1 b11 ! b1 !"));
    let rules = Rules { glitches: true, ..Rules::default() };
    assert_equal(diff(&calm, &glitching));
    assert_equal(diff_by(&rules, &calm, trace("b0 ! #1 b1 !")));
    assert_differs(diff_by(&rules, &calm, &glitching), "8'h1 in a but 8'h3 then 8'h1 in b");
}

#[test]
fn each_rule_for_unknown_bits_accepts_its_own_cases() {
    use Unknowns::*;
    for (a, b, accepting) in [
        ("1x", "1x", &[Exact, A, B, Any, Zero][..]),
        ("1x", "1z", &[A, B, Any, Zero]),
        ("1x", "10", &[A, Any, Zero]),
        ("11", "1x", &[B, Any]),
        ("x", "11000000", &[A, Any]),
        ("0x", "11", &[]),
        ("1x", "z1", &[Any]),
        ("0hl", "10", &[A, B, Any, Zero, Never]),
    ] {
        for unknowns in [Exact, A, B, Any, Zero, Never] {
            let [x, y] = [a, b].map(|bits| trace(&format!("b0 ! #1 b{bits} !")));
            let found = diff_by(&Rules { unknowns, ..Rules::default() }, x, y).unwrap();
            assert_eq!(found.is_equal(), accepting.contains(&unknowns), "{a} and {b} by {unknowns:?}");
        }
    }
    let any = Rules { unknowns: Any, ..Rules::default() };
    assert_differs(diff_by(&any, trace("bx !"), trace("b1 !")), "every value has unknown bits");
}

//! The ways in which tools spell the same trace.

use crate::{assert_differs, assert_equal, declaring, diff, trace};

#[test]
fn spelling_glitches_time_scale_and_verilators_top_do_not_matter() {
    let other = "\u{feff}$timescale 100 ps $end\r\n$scope module TOP $end $scope module top $end\r\n\
                 $var reg 8 long%code! \\data $end $upscope $end $upscope $end $enddefinitions $end\r\n\
                 #0 $dumpvars bXXXXXXXX long%code! $end #50 b1 long%code! #50.0 B00000101 long%code! #90\r\n";
    assert_equal(diff(trace("#5\nb101 !\n#9"), other));
    assert_differs(diff(trace("#5\nb101 !\n#9"), other.replace("100 ps", "10 ps")), "at 500 ps, top.data");
}

#[test]
fn a_short_vector_extends_to_the_left() {
    let with = |bits: &str| trace(&format!("b{bits} !"));
    for (short, long) in [("x1", "xxxxxxx1"), ("0z", "0000000Z"), ("U", "UUUUUUUU"), ("10x", "0000010x")] {
        assert_equal(diff(with(short), with(long)));
    }
    for (a, b) in [("x1", "0x1"), ("1", "11"), ("z", "x"), ("h", "1")] {
        assert_differs(diff(with(a), with(b)), "top.data");
    }
}

#[test]
fn reals_strings_and_events_compare_by_meaning() {
    let with = |changes| declaring("top", &["real 64 r gain", "string 1 s state", "event 1 e go"], changes);
    let right = with("#0 r0.5 r sA\\040B s 1e #3 1e #4");
    assert_equal(diff(&right, with("#0 r5e-1 r sA\\x20B s 1e #3 1e #4").replace("real 64", "real 1")));
    assert_differs(diff(&right, with("#0 r0.25 r sA\\040B s 1e #3 1e #4")), "0.5 in a but 0.25");
    assert_differs(diff(&right, with("#0 r0.5 r sa\\040B s 1e #3 1e #4")), "A B in a but a B");
    assert_differs(diff(&right, with("#0 r0.5 r sA\\040B s 1e #4")), "at 3 ns, top.go is fired at 3 ns");
    assert_differs(diff(&right, with("#0 r0.5 r sA\\040B s 1e #3 0e #4")), "at 3 ns, top.go");
}

#[test]
fn aliases_need_not_be_shared_alike() {
    let shared = |changes| declaring("top", &["wire 1 ! p", "wire 1 ! q"], changes);
    let apart = |changes| declaring("top", &["wire 1 ! q", "wire 1 ? p"], changes);
    assert_equal(diff(shared("0! #1 1!"), apart("0! 0? #1 1? 1!")));
    assert_differs(diff(shared("0! #1 1!"), apart("0! 0? #1 1?")), "top.q is 1 in a but 0 in b");
    assert_differs(diff(shared("0!"), shared("1!")), "top.p is 0 in a but 1 in b\n    also called top.q");
}

#[test]
fn a_vector_matches_its_bits_and_parts() {
    let whole = |range, changes| declaring("top", &[&format!("wire 4 ! v {range}")], changes);
    let pieces = ["wire 1 a v [0]", "wire 2 b v[2:1]", "wire 1 c v [3]"];
    let in_pieces = declaring("top", &pieces, "1a b10 b 0c #1 xc bx0 b");
    assert_equal(diff(whole("[3:0]", "b101 ! #1 bx01 !"), &in_pieces));
    assert_equal(diff(&in_pieces, whole("", "b101 ! #1 bx01 !")));
    assert_equal(diff(whole("[0:3]", "b1010 ! #1 b10xx !"), &in_pieces));
    assert_differs(diff(whole("[3:0]", "b11 ! #1 bx01 !"), &in_pieces), "top.v[2:1] is 2'h1 in a but 2'h2");
    let without_one = declaring("top", &[pieces[0], pieces[2]], "1a 0c");
    assert_differs(diff(whole("[3:0]", "b101 !"), without_one), "top.v[1] is only in a");
    assert_differs(diff(whole("[3:0]", "b1 !"), whole("[7:4]", "b1 !")), "no signal in common");
}

#[test]
fn the_elements_of_an_array_stay_apart() {
    let a = declaring("top", &["reg 8 ! mem[0] [7:0]", "reg 8 ? mem[1] [7:0]"], "b1 ! b10 ?");
    let b = |changes| declaring("top", &["reg 8 ! \\mem[1]", "reg 8 ? \\mem[0]"], changes);
    assert_equal(diff(&a, b("b10 ! b1 ?")));
    assert_differs(diff(&a, b("b1 ! b10 ?")), "top.mem[0] is 8'h1");
}

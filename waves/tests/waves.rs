use flow_waves::{Comparison, ReadError, Signal, Writer, compare};

const HEADER: &str = "$timescale 1ns $end\n$scope module top $end\n$var wire 8 ! data [7:0] $end\n\
                      $upscope $end\n$enddefinitions $end\n";

fn diff(a: &str, b: &str) -> Result<Comparison, ReadError> {
    compare([("a".into(), a.as_bytes()), ("b".into(), b.as_bytes())])
}

fn trace(changes: &str) -> String {
    format!("{HEADER}{changes}")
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
    assert!(diff(&text, &text).unwrap().is_equal());
}

#[test]
fn spelling_glitches_time_scale_and_verilators_top_do_not_matter() {
    let other = "\u{feff}$timescale 100 ps $end\r\n$scope module TOP $end $scope module top $end\r\n\
                 $var reg 8 %a data $end $upscope $end $upscope $end $enddefinitions $end\r\n\
                 #0 $dumpvars bXXXXXXXX %a $end #50 b1 %a #50 b00000101 %a #90\r\n";
    assert!(diff(&trace("#5\nb101 !\n#9\n"), other).unwrap().is_equal());
}

#[test]
fn the_first_difference_has_time_signal_and_values() {
    let found = diff(&trace("#0 b0 ! #5 b11111 ! #7 b1 !"), &trace("#0 b0 ! #5 b0x1 ! #7 b0 !")).unwrap();
    assert_eq!(
        found.to_string(),
        "at 5 ns, top.data is 8'h1f in a but 8'b0x1 in b\ndifferent: compared 3 values of 1 signals up to 7 ns"
    );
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
        let found = diff(&whole, &other).unwrap();
        assert!(!found.is_equal() && found.to_string().contains(reason), "{found}");
    }
    assert!(!diff(HEADER, HEADER).unwrap().is_equal());
}

#[test]
fn malformed_files_are_refused_with_their_line() {
    for (bad, message) in [
        (String::new(), "b:1: the file ends before `$enddefinitions`"),
        (trace("#0\nb10"), "b:7: the file ends in the middle of a value change"),
        (trace("#0\nb12 !"), "b:7: `b12` is not a value change"),
        (trace("#0\n1?"), "b:7: no `$var` declares the code `?`"),
        (trace("#5\n#4"), "b:7: time goes back from 5 ns to 4 ns"),
        (trace("$comment\n#4"), "b:6: the file ends before the `$end` of `$comment`"),
    ] {
        assert_eq!(diff(&trace("#0"), &bad).unwrap_err().to_string(), message);
    }
}

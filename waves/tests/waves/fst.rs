//! One simulation, as Icarus dumps it in each format.

use std::process::Command;

use crate::{assert_differs, assert_equal, diff};

const BENCH: &str = "
module top;
  reg clk = 0;
  reg [99:0] wide = 1;
  reg [3:0] floating;
  real gain = 0.5;
  wire also_clk = clk;
  initial begin
    $dumpfile(\"waves.dump\");
    $dumpvars;
    repeat (260) #5 clk = !clk;
    #3 $finish;
  end
  always @(posedge clk) begin
    wide <= wide * 3 + ($time == `WRONG_AT);
    floating <= {wide[1:0], 2'bz1};
    gain <= gain * 1.25;
  end
endmodule";

fn dump(format: &str, wrong_at: u32) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("top.v"), BENCH).unwrap();
    let line = format!("iverilog -DWRONG_AT={wrong_at} top.v && vvp a.out -{format}");
    let output = Command::new("sh").args(["-c", &line]).current_dir(folder.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    std::fs::read(folder.path().join("waves.dump")).unwrap()
}

#[test]
fn fst_compares_with_vcd() {
    for format in ["fst", "fst-speed", "fst-space"] {
        assert_equal(diff(dump("vcd", 0), dump(format, 0)));
        assert_differs(diff(dump(format, 1235), dump("vcd", 0)), "at 1235000000000 ns, top.wide");
    }
}

#[test]
fn a_cut_or_damaged_file_is_an_error_and_no_panic() {
    let whole = dump("fst", 0);
    for length in (4..whole.len()).step_by(7) {
        assert!(diff(&whole, &whole[..length]).unwrap_err().starts_with("b: the FST file is"), "{length}");
    }
    let damaged = (0..whole.len()).step_by(11).filter(|&place| {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        diff(&whole, bytes).is_err_and(|error| error.contains("damaged"))
    });
    assert!(damaged.count() > 10);
}

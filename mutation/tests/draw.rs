use flow_machine::Machine;
use flow_mutation::draw;
use flow_rtlgen::File;
use itertools::Itertools;

const MODULE: &str = "\
module m (input wire clk_i, input wire [7:0] a_i, output reg [7:0] b_o);
  localparam WIDTH = 4 + 4;  // not + this
  wire unused = &a_i;
  always @(posedge clk_i) begin
    if (a_i[3]) b_o <= {WIDTH - 6{a_i[7:4]}} + 8'd2;
`ifndef SYNTHESIS
    if (a_i == 0) b_o <= 8'bx;
`endif
  end
  other o (.clk_i(clk_i), .x_i(!b_o), .y_o(y));
endmodule";

#[test]
fn faults_go_in_the_logic_and_nowhere_else() {
    let faults = draw(&[File::new(("m.v", MODULE))], 100, 1);
    let (stuck, others): (Vec<_>, Vec<_>) =
        faults.iter().map(ToString::to_string).sorted().partition(|f| f.contains("stuck"));
    assert!(stuck.len() == 1 && stuck[0].starts_with("m.v:5:24: bit "), "{stuck:?}");
    assert_eq!(
        others,
        [
            "m.v:10:32: `!` becomes `|`",
            "m.v:10:33: `b_o` becomes `(~b_o)`",
            "m.v:5:17: the assignment is left out",
            "m.v:5:35: `a_i[7:4]` becomes `(~a_i[7:4])`",
            "m.v:5:35: `a_i[7:4]` becomes `a_i[6:3]`",
            "m.v:5:46: `+` becomes `-`",
            "m.v:5:48: `8'd2` becomes `8'd3`",
            "m.v:5:9: `a_i[3]` becomes `(~a_i[3])`",
            "m.v:5:9: `a_i[3]` becomes `a_i[2]`",
            "m.v:5:9: the condition always holds",
            "m.v:5:9: the condition never holds",
        ]
    );
}

#[test]
fn a_draw_follows_its_seed_and_takes_from_every_module() {
    for name in ["tiny", "default", "imagine", "imagine-central"] {
        let files = flow_rtlgen::processor(&Machine::load(name).unwrap());
        let faults = draw(&files, 300, 1);
        assert!(faults.len() == 300 && faults == draw(&files, 300, 1) && faults != draw(&files, 300, 2));
        assert_eq!(faults.iter().map(|fault| &fault.file).unique().count(), files.len());
        assert_eq!(faults.iter().map(|fault| fault.kind).unique().count(), 7);
    }
}

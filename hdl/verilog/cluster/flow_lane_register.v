`default_nettype none

// A lane's own copy of the control word. One register for all lanes cannot be routed on a full chip, so the
// attribute keeps synthesis from merging the copies.
(* keep_hierarchy *)
module flow_lane_register #(
    parameter WIDTH = 32
) (
    input  wire             clk_i,
    input  wire [WIDTH-1:0] data_i,
    output reg  [WIDTH-1:0] data_o
);
  always @(posedge clk_i) data_o <= data_i;
endmodule

`default_nettype wire

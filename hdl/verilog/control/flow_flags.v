`default_nettype none

// Gathers the lanes' conditions for `test` and `trap`. Their effect shows four cycles after their issue.
module flow_flags #(
    parameter LANES = 8
) (
    input  wire             clk_i,
    // At issue.
    input  wire             test_i,
    input  wire             trap_i,
    input  wire [     15:0] site_i,
    // Three cycles later; clear in lanes that are not active.
    input  wire [LANES-1:0] conditions_i,
    output reg              any_o,
    output reg              trap_o,
    output reg  [     15:0] site_o
);
  wire test, trap;
  wire [15:0] site;

  flow_delay #(
      .WIDTH (18),
      .CYCLES(3)
  ) to_conditions (
      .clk_i (clk_i),
      .data_i({test_i, trap_i, site_i}),
      .data_o({test, trap, site})
  );

  always @(posedge clk_i) begin
    if (test) any_o <= |conditions_i;
    trap_o <= trap && |conditions_i;
    site_o <= site;
  end
endmodule

`default_nettype wire

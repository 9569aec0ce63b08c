`default_nettype none

// Takes bursts from an AXI address channel, and steps through the rows of each.
module flow_burst_counter #(
    parameter OFFSET_BITS = 4,
    parameter ROW_BITS    = 13
) (
    input  wire                clk_i,
    input  wire                rst_ni,
    input  wire [        31:0] address_i,
    input  wire [         7:0] length_i,
    input  wire                valid_i,
    output wire                ready_o,
    input  wire                step_i,
    output reg                 busy_o,
    output reg  [ROW_BITS-1:0] row_o,
    output reg                 last_o,
    output reg                 outside_o   // the burst lies past the last row
);
  reg [7:0] left_q;
  wire unused_offset = &address_i[OFFSET_BITS-1:0];

  always @(posedge clk_i) begin
    if (ready_o) begin
      {busy_o, left_q, last_o} <= {valid_i, length_i, length_i == 0};
      {outside_o, row_o}       <= {address_i[31:OFFSET_BITS+ROW_BITS] != 0, address_i[OFFSET_BITS+:ROW_BITS]};
    end else if (step_i) begin
      {left_q, last_o, row_o} <= {left_q - 1'b1, left_q == 1, row_o + 1'b1};
    end
    if (!rst_ni) busy_o <= 1'b0;
  end

  assign ready_o = !busy_o || step_i && last_o;
endmodule

`default_nettype wire

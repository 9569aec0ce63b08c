`default_nettype none

// Shifts a run of rows by whole bytes, as `flow_stepper` says. A step's row shows three cycles after it,
// with zero in the bytes that have no strobe.
module flow_aligner #(
    parameter ROW_BYTES = 16
) (
    input  wire                         clk_i,
    input  wire                         step_i,
    input  wire                         gives_i,
    input  wire                         alone_i,
    input  wire [$clog2(ROW_BYTES)-1:0] rotation_i,
    input  wire [$clog2(ROW_BYTES)-1:0] first_byte_i,
    input  wire [$clog2(ROW_BYTES)-1:0] last_byte_i,
    input  wire [      8*ROW_BYTES-1:0] data_i,
    output reg  [        ROW_BYTES-1:0] strobes_o,
    output reg  [      8*ROW_BYTES-1:0] data_o
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES), BITS = 8 * ROW_BYTES;
  localparam [ROW_BYTES-1:0] ALL = {ROW_BYTES{1'b1}};

  function [BITS-1:0] rotate(input [BITS-1:0] row, input [OFFSET_BITS-1:0] bytes);
    integer level;
    begin
      rotate = row;
      for (level = 0; level < OFFSET_BITS; level = level + 1)
        if (bytes[level]) rotate = rotate << (8 << level) | rotate >> (BITS - (8 << level));
    end
  endfunction

  reg [BITS-1:0] taken_q, present_q, previous_q;
  reg [OFFSET_BITS-1:0] rotation_q, first_byte_q, last_byte_q;
  reg [ROW_BYTES-1:0] strobes_q, from_present_q;
  reg step_q, gives_q, alone_q;
  integer index;

  always @(posedge clk_i) begin
    {step_q, gives_q, alone_q} <= {step_i, step_i && gives_i, alone_i};
    {taken_q, rotation_q, first_byte_q, last_byte_q} <= {data_i, rotation_i, first_byte_i, last_byte_i};

    if (step_q) begin
      present_q  <= rotate(taken_q, rotation_q);
      previous_q <= present_q;
    end
    strobes_q      <= gives_q ? ALL << first_byte_q & ALL >> ~last_byte_q : {ROW_BYTES{1'b0}};
    from_present_q <= alone_q ? ALL : ALL << rotation_q;

    strobes_o <= strobes_q;
    for (index = 0; index < ROW_BYTES; index = index + 1)
      data_o[8*index+:8] <= !strobes_q[index] ? 8'd0 : from_present_q[index] ? present_q[8*index+:8] : previous_q[8*index+:8];
  end
endmodule

`default_nettype wire

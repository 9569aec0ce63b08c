`default_nettype none

// Steps through bursts, one row a cycle, saying how `flow_aligner` moves each from its source offset to its
// destination offset. The first step may only take a row, and the last may only give one; a burst within
// one source row that moves down takes a single step, `alone`.
module flow_stepper #(
    parameter ROW_BYTES = 16
) (
    input  wire                         clk_i,
    input  wire                         rst_ni,
    // The next burst.
    input  wire                         empty_i,
    output wire                         pop_o,
    input  wire [$clog2(ROW_BYTES)-1:0] source_offset_i,
    input  wire [$clog2(ROW_BYTES)-1:0] destination_offset_i,
    input  wire [$clog2(ROW_BYTES)+5:0] last_byte_i,
    // The present step.
    output reg                          valid_o,
    input  wire                         step_i,
    output wire                         takes_o,
    output wire                         gives_o,
    output reg                          last_o,
    output reg                          alone_o,
    output reg  [$clog2(ROW_BYTES)-1:0] rotation_o,
    output wire [$clog2(ROW_BYTES)-1:0] first_byte_o,
    output wire [$clog2(ROW_BYTES)-1:0] last_byte_o
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES);

  reg [6:0] rows_left_q;  // to give, less one
  reg [OFFSET_BITS-1:0] first_byte_q, last_byte_q;
  reg primes_q, last_takes_q;

  wire [OFFSET_BITS+6:0] destination_end = {1'b0, last_byte_i} + {7'd0, destination_offset_i};
  wire [OFFSET_BITS-1:0] source_end = last_byte_i[OFFSET_BITS-1:0] + source_offset_i;

  wire moves_down = source_offset_i > destination_offset_i;
  wire from_one_row = last_byte_i <= {6'd0, ~source_offset_i};
  wire to_one_row = last_byte_i <= {6'd0, ~destination_offset_i};
  wire primes = moves_down && !from_one_row;

  always @(posedge clk_i) begin
    if (pop_o) begin
      valid_o      <= 1'b1;
      primes_q     <= primes;
      last_o       <= to_one_row && !primes;
      alone_o      <= moves_down && from_one_row;
      // A last byte that moves down within its row comes from the row taken before.
      last_takes_q <= from_one_row && moves_down || destination_end[OFFSET_BITS-1:0] >= source_end;
      rotation_o   <= destination_offset_i - source_offset_i;
      first_byte_q <= destination_offset_i;
      {rows_left_q, last_byte_q} <= destination_end;
    end else if (step_i) begin
      valid_o  <= !last_o;
      primes_q <= 1'b0;
      last_o   <= rows_left_q == {6'd0, gives_o};
      if (gives_o) begin
        rows_left_q  <= rows_left_q - 1'b1;
        first_byte_q <= 0;
      end
    end
    if (!rst_ni) valid_o <= 1'b0;
  end

  assign pop_o        = !empty_i && (!valid_o || step_i && last_o);
  assign gives_o      = !primes_q;
  assign takes_o      = !last_o || last_takes_q;
  assign first_byte_o = first_byte_q;
  assign last_byte_o  = last_o ? last_byte_q : {OFFSET_BITS{1'b1}};
endmodule

`default_nettype wire

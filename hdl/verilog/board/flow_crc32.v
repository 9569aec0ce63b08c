`default_nettype none

// The CRC-32 of Ethernet and zlib, a byte a cycle.
module flow_crc32 (
    input  wire        clk_i,
    input  wire        clear_i,
    input  wire        valid_i,
    input  wire [ 7:0] data_i,
    output wire [31:0] crc_o
);
  reg [31:0] remainder_q, remainder_d;
  integer step;
  always @* begin
    remainder_d = remainder_q ^ {24'd0, data_i};
    for (step = 0; step < 8; step = step + 1) remainder_d = remainder_d >> 1 ^ {32{remainder_d[0]}} & 32'hedb88320;
  end

  always @(posedge clk_i)
    if (clear_i) remainder_q <= 32'hffffffff;
    else if (valid_i) remainder_q <= remainder_d;

  assign crc_o = ~remainder_q;
endmodule

`default_nettype wire

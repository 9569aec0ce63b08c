`default_nettype none

// Brings an exact result into a float's range, and rounds it. It shows two cycles later.
module flow_float_fit (
    input  wire               clk_i,
    input  wire               nan_i,
    input  wire               infinite_i,
    input  wire               zero_i,
    input  wire               sign_i,
    input  wire signed [ 9:0] exponent_i,     // as the field would be if it had room
    input  wire        [25:0] significand_i,  // a leading one, 24 more bits, and whether any below those is set
    output wire        [31:0] out_o
);
  wire        subnormal = exponent_i < 1;
  wire [ 4:0] shift = !subnormal ? 5'd0 : exponent_i < -25 ? 5'd26 : 5'd1 - exponent_i[4:0];
  wire [51:0] shifted = {significand_i, 26'd0} >> shift;

  reg nan_q, infinite_q, sign_q;
  reg [ 7:0] exponent_q;
  reg [25:0] significand_q;
  always @(posedge clk_i) begin
    nan_q         <= nan_i;
    infinite_q    <= infinite_i || !zero_i && exponent_i > 254;
    sign_q        <= sign_i;
    exponent_q    <= subnormal || zero_i ? 8'd0 : exponent_i[7:0] - 8'd1;
    significand_q <= zero_i ? 26'd0 : {shifted[51:27], |shifted[26:0]};
  end

  flow_float_round round (
      .clk_i        (clk_i),
      .nan_i        (nan_q),
      .infinite_i   (infinite_q),
      .sign_i       (sign_q),
      .exponent_i   (exponent_q),
      .significand_i(significand_q),
      .out_o        (out_o)
  );
endmodule

`default_nettype wire

`default_nettype none

// IEEE 754 single-precision products. The result shows five cycles after the operands.
module flow_float_multiplier (
    input  wire        clk_i,
    input  wire [31:0] a_i,
    input  wire [31:0] b_i,
    output wire [31:0] out_o
);
  reg [31:0] a_q, b_q;
  always @(posedge clk_i) {a_q, b_q} <= {a_i, b_i};

  // Cycle 1: unpack.
  wire a_nan, a_infinite, a_zero;
  wire signed [9:0] a_exponent;
  wire [23:0] a_significand;
  flow_float_unpack a_parts (
      .size_i       (a_q[30:0]),
      .nan_o        (a_nan),
      .infinite_o   (a_infinite),
      .zero_o       (a_zero),
      .exponent_o   (a_exponent),
      .significand_o(a_significand)
  );
  wire b_nan, b_infinite, b_zero;
  wire signed [9:0] b_exponent;
  wire [23:0] b_significand;
  flow_float_unpack b_parts (
      .size_i       (b_q[30:0]),
      .nan_o        (b_nan),
      .infinite_o   (b_infinite),
      .zero_o       (b_zero),
      .exponent_o   (b_exponent),
      .significand_o(b_significand)
  );

  reg [23:0] x_q, y_q;
  reg signed [9:0] exponent1_q, exponent2_q;
  reg [3:0] class1_q, class2_q;  // NaN, infinite, zero, sign
  reg [47:0] product_q;
  wire infinite = a_infinite || b_infinite, zero = a_zero || b_zero;
  always @(posedge clk_i) begin
    {x_q, y_q}  <= {a_significand, b_significand};
    exponent1_q <= a_exponent + b_exponent - 10'sd127;
    class1_q    <= {a_nan || b_nan || infinite && zero, infinite, zero, a_q[31] ^ b_q[31]};
    // Cycle 2: multiply.
    product_q   <= x_q * y_q;
    exponent2_q <= exponent1_q;
    class2_q    <= class1_q;
  end

  // Cycles 3 and 4.
  flow_float_fit fit (
      .clk_i        (clk_i),
      .nan_i        (class2_q[3]),
      .infinite_i   (class2_q[2]),
      .zero_i       (class2_q[1]),
      .sign_i       (class2_q[0]),
      .exponent_i   (exponent2_q + {9'd0, product_q[47]}),
      .significand_i(product_q[47] ? {product_q[47:23], |product_q[22:0]} : {product_q[46:22], |product_q[21:0]}),
      .out_o        (out_o)
  );
endmodule

`default_nettype wire

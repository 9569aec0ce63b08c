`default_nettype none

// IEEE 754 single-precision sums and differences. The result shows five cycles after the operands.
module flow_float_adder (
    input  wire        clk_i,
    input  wire        subtract_i,
    input  wire [31:0] a_i,
    input  wire [31:0] b_i,
    output wire [31:0] out_o
);
  // Cycle 0: put the larger first.
  wire swap = a_i[30:0] < b_i[30:0];
  wire b_sign = b_i[31] ^ subtract_i;
  reg [30:0] big_q, small_q;
  reg sign0_q, opposed0_q;
  always @(posedge clk_i) begin
    {big_q, small_q} <= swap ? {b_i[30:0], a_i[30:0]} : {a_i[30:0], b_i[30:0]};
    sign0_q          <= swap ? b_sign : a_i[31];
    opposed0_q       <= a_i[31] != b_sign;
  end

  // Cycle 1: align the smaller, keeping three bits below the last place. The lowest stands for all that are lost.
  wire        big_normal = big_q[30:23] != 0, small_normal = small_q[30:23] != 0;
  wire [ 7:0] big_exponent = {big_q[30:24], big_q[23] || !big_normal};
  wire [ 7:0] distance = big_exponent - {small_q[30:24], small_q[23] || !small_normal};
  wire [53:0] aligned = {small_normal, small_q[22:0], 30'd0} >> (distance > 27 ? 5'd27 : distance[4:0]);
  reg [26:0] x_q, y_q;
  reg [ 7:0] exponent1_q;
  reg sign1_q, opposed1_q, nan1_q, infinite1_q;
  always @(posedge clk_i) begin
    x_q         <= {big_normal, big_q[22:0], 3'd0};
    y_q         <= {aligned[53:28], |aligned[27:0]};
    exponent1_q <= big_exponent;
    sign1_q     <= sign0_q;
    opposed1_q  <= opposed0_q;
    nan1_q      <= big_q > 31'h7f800000 || &small_q[30:23] && opposed0_q;
    infinite1_q <= &big_q[30:23];
  end

  // Cycle 2: add.
  reg [27:0] sum_q;
  reg [ 7:0] exponent2_q;
  reg sign2_q, nan2_q, infinite2_q;
  always @(posedge clk_i) begin
    sum_q       <= opposed1_q ? {1'b0, x_q} - {1'b0, y_q} : {1'b0, x_q} + {1'b0, y_q};
    exponent2_q <= exponent1_q;
    sign2_q     <= sign1_q && !(opposed1_q && x_q == y_q);
    nan2_q      <= nan1_q;
    infinite2_q <= infinite1_q;
  end

  // Cycle 3: shift left until there is a leading one, or the exponent is the least.
  reg [27:0] shifted;
  reg [ 7:0] exponent;
  integer step;
  always @* begin
    {shifted, exponent} = {sum_q, exponent2_q};
    for (step = 16; step > 0; step = step / 2)
    if (shifted >> (28 - step) == 0 && exponent >= step[7:0]) {shifted, exponent} = {shifted << step, exponent - step[7:0]};
  end

  reg [25:0] significand_q;
  reg [ 7:0] exponent3_q;
  reg sign3_q, nan3_q, infinite3_q;
  always @(posedge clk_i) begin
    significand_q <= {shifted[27:3], |shifted[2:0]};
    exponent3_q   <= shifted[27] ? exponent : 8'd0;
    sign3_q       <= sign2_q;
    nan3_q        <= nan2_q;
    infinite3_q   <= infinite2_q || shifted[27] && exponent > 253;
  end

  // Cycle 4.
  flow_float_round round (
      .clk_i        (clk_i),
      .nan_i        (nan3_q),
      .infinite_i   (infinite3_q),
      .sign_i       (sign3_q),
      .exponent_i   (exponent3_q),
      .significand_i(significand_q),
      .out_o        (out_o)
  );
endmodule

`default_nettype wire

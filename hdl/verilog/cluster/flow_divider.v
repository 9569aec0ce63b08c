`default_nettype none

// IEEE 754 single-precision quotients and square roots, one each cycle. Both find a bit at a time, by a trial
// subtraction. The result shows 15 cycles after the operands.
module flow_divider #(
    // Each operation's code. Those left at 64 or more never occur, and synthesis drops their logic.
    // @generate divider operations
) (
    input  wire        clk_i,
    input  wire [ 5:0] op_i,
    input  wire [31:0] a_i,
    input  wire [31:0] b_i,
    output wire [31:0] out_o
);
  localparam BITS = 25, STAGES = 11;

  reg [31:0] a_q, b_q;
  reg root_q, divide_q;
  always @(posedge clk_i) {a_q, b_q, root_q, divide_q} <= {a_i, b_i, {1'b0, op_i} == FSQRT, {1'b0, op_i} == FDIV};

  // Cycle 1: unpack, and scale so that the result's first bit is one.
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

  wire doubled = root_q ? !a_exponent[0] : a_significand < b_significand;
  wire infinite = a_infinite || !root_q && b_zero, zero = a_zero || !root_q && b_infinite;
  wire nan = a_nan || (root_q ? a_q[31] && !a_zero : b_nan || infinite && zero);
  wire signed [9:0] exponent = root_q ? (a_exponent + 10'sd127) >>> 1 : a_exponent - b_exponent + (doubled ? 10'sd126 : 10'sd127);

  // NaN, infinite, zero, sign, exponent.
  wire [13:0] facts;
  flow_delay #(
      .WIDTH (14),
      .CYCLES(STAGES + 1)
  ) facts_delay (
      .clk_i (clk_i),
      .data_i({nan, infinite, zero, a_q[31] ^ (b_q[31] && !root_q), exponent}),
      .data_o(facts)
  );

  // Cycles 2 to 12. A stage holds whether it is at work, whether on a root, the divisor, the bits so far and the rest.
  // One that is idle does no sums, which saves a simulator's time.
  genvar number;
  generate
    for (number = 0; number <= STAGES; number = number + 1) begin : stage
      reg busy_q, is_root_q;
      reg [23:0] divisor_q;
      reg [BITS-1:0] bits_q;
      reg [BITS+2:0] rest_q;
      if (number == 0) begin : first
        always @(posedge clk_i) begin
          {busy_q, is_root_q, divisor_q} <= {root_q || divide_q, root_q, b_significand};
          bits_q <= 0;
          rest_q <= {4'd0, a_significand} << (doubled ? 2 : 1);
        end
      end else begin : later
        localparam FIRST_BIT = BITS - 1 - BITS * (number - 1) / STAGES, LAST_BIT = BITS - BITS * number / STAGES;
        reg [BITS-1:0] bits;
        reg [BITS+2:0] rest, trial;
        integer place;
        always @* begin
          {bits, rest, trial} = {stage[number-1].bits_q, stage[number-1].rest_q, {(BITS + 3) {1'b0}}};
          if (stage[number-1].busy_q)
            for (place = FIRST_BIT; place >= LAST_BIT; place = place - 1) begin
              trial       = stage[number-1].is_root_q ? {2'd0, bits, 1'b0} | 28'd1 << place : {3'd0, stage[number-1].divisor_q, 1'b0};
              bits[place] = rest >= trial;
              rest        = (bits[place] ? rest - trial : rest) << 1;
            end
        end
        always @(posedge clk_i) begin
          {busy_q, is_root_q, divisor_q} <= {stage[number-1].busy_q, stage[number-1].is_root_q, stage[number-1].divisor_q};
          {bits_q, rest_q} <= {bits, rest};
        end
      end
    end
  endgenerate
  wire unused = &{stage[STAGES].busy_q, stage[STAGES].is_root_q, stage[STAGES].divisor_q};

  // Cycles 13 and 14.
  flow_float_fit fit (
      .clk_i        (clk_i),
      .nan_i        (facts[13]),
      .infinite_i   (facts[12]),
      .zero_i       (facts[11]),
      .sign_i       (facts[10]),
      .exponent_i   (facts[9:0]),
      .significand_i({stage[STAGES].bits_q, |stage[STAGES].rest_q}),
      .out_o        (out_o)
  );
endmodule

`default_nettype wire

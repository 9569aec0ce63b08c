`default_nettype none

// Four 16x16 multipliers and an adder tree: dot products, or the low word of a 32x32 product.
// The result shows four cycles after the operands. Operands that an operation does not have are zero.
module flow_multiplier #(
    // Each operation's code. Those left at 64 or more never occur, and synthesis drops their logic.
    // @generate multiplier operations
) (
    input  wire        clk_i,
    input  wire [ 5:0] op_i,
    input  wire [31:0] a_i,
    input  wire [31:0] b_i,
    input  wire [31:0] acc_i,
    input  wire [31:0] c_i,
    input  wire [31:0] d_i,
    output reg  [31:0] out_o
);
  // Cycle 0: steer halves to the multipliers. Dot products need none of it. A word product takes its low
  // halves unsigned, and its two cross terms from the second pair, which is then shifted up; so is `mul16`'s high half.
  wire [6:0] op = {1'b0, op_i};
  wire word = op == MUL || op == MAC;
  wire halves = op == MUL16;
  wire unused_dots = &{DOT2, DOT2A, DOT4A};

  reg signed [16:0] x0_q, y0_q;
  reg signed [15:0] x1_q, y1_q, x2_q, y2_q, x3_q, y3_q;
  reg [31:0] addend0_q;
  reg shifted0_q, halves0_q;
  always @(posedge clk_i) begin
    x0_q       <= {a_i[15] & ~word, a_i[15:0]};
    y0_q       <= {b_i[15] & ~word, b_i[15:0]};
    x1_q       <= a_i[31:16];
    y1_q       <= b_i[31:16];
    x2_q       <= word || halves ? a_i[31:16] : c_i[15:0];
    y2_q       <= word ? b_i[15:0] : halves ? b_i[31:16] : d_i[15:0];
    x3_q       <= word ? a_i[15:0] : c_i[31:16];
    y3_q       <= word ? b_i[31:16] : d_i[31:16];
    addend0_q  <= op == MOV ? a_i : acc_i;
    shifted0_q <= word || halves;
    halves0_q  <= halves;
  end

  // Cycle 1: multiply.
  wire signed [31:0] product0 = x0_q * y0_q;
  wire signed [31:0] product1 = x1_q * y1_q;
  wire signed [31:0] product2 = x2_q * y2_q;
  wire signed [31:0] product3 = x3_q * y3_q;
  reg [31:0] product0_q, product1_q, product2_q, product3_q, addend1_q;
  reg shifted1_q;
  always @(posedge clk_i) begin
    product0_q <= {halves0_q ? 16'd0 : product0[31:16], product0[15:0]};
    product1_q <= shifted0_q ? 32'd0 : product1;
    product2_q <= product2;
    product3_q <= product3;
    addend1_q  <= addend0_q;
    shifted1_q <= shifted0_q;
  end

  // Cycles 2 and 3: add. Two carry chains in a row are smaller than a three-input adder, hence `keep`.
  (* keep *) wire [31:0] first_pair;
  assign first_pair = product0_q + product1_q;
  wire [31:0] second_pair = product2_q + product3_q;
  reg [31:0] first_q, second_q;
  always @(posedge clk_i) begin
    first_q  <= first_pair + addend1_q;
    second_q <= shifted1_q ? {second_pair[15:0], 16'd0} : second_pair;
    out_o    <= first_q + second_q;
  end
endmodule

`default_nettype wire

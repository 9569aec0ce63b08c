`default_nettype none

// An integer ALU for one word, two halves or four bytes. The result shows two cycles after the operands.
// Operands that an operation does not have are zero.
module flow_alu #(
    // Each operation's code. Those left at 64 or more never occur, and synthesis drops their logic.
    // @generate alu operations
) (
    input  wire        clk_i,
    input  wire [ 5:0] op_i,
    input  wire [31:0] a_i,
    input  wire [31:0] b_i,
    input  wire [15:0] c_i,
    output reg  [31:0] out_o
);
  // What makes the result, one bit each.
  localparam [8:0] SUM = 9'h001, SATURATE = 9'h002, EXTREME = 9'h004, COMPARE = 9'h008, CHOOSE = 9'h010;
  localparam [8:0] BITWISE = 9'h020, SHIFT = 9'h040, PERMUTE = 9'h080, PACK = 9'h100;
  // Where the adder's carries stop: {after bytes 0 and 2, after byte 1}.
  localparam [1:0] WORD = 2'b00, HALVES = 2'b01, BYTES = 2'b11;
  localparam PLUS = 1'b0, MINUS = 1'b1, UNSIGNED = 1'b0, SIGNED = 1'b1;
  // Variants, each for the makers that it names.
  localparam [1:0] PLAIN = 2'b00, BIT_AND = 2'b01, BIT_OR = 2'b10, BIT_XOR = 2'b11, LEFT = 2'b01, RIGHT = 2'b00;
  localparam [1:0] LESS = 2'b00, NOT_LESS = 2'b01, EQUAL = 2'b10, NOT_EQUAL = 2'b11;

  // Cycle 0: decode.
  reg [14:0] decoded;
  always @*
    case ({1'b0, op_i})
      MOV, OR: decoded = {BITWISE, WORD, PLUS, UNSIGNED, BIT_OR};
      AND:     decoded = {BITWISE, WORD, PLUS, UNSIGNED, BIT_AND};
      XOR:     decoded = {BITWISE, WORD, PLUS, UNSIGNED, BIT_XOR};
      ADD:     decoded = {SUM, WORD, PLUS, UNSIGNED, PLAIN};
      SUB:     decoded = {SUM, WORD, MINUS, UNSIGNED, PLAIN};
      SHL:     decoded = {SHIFT, WORD, PLUS, UNSIGNED, LEFT};
      SHR:     decoded = {SHIFT, WORD, PLUS, UNSIGNED, RIGHT};
      SRA:     decoded = {SHIFT, WORD, PLUS, SIGNED, RIGHT};
      EQ:      decoded = {COMPARE, WORD, MINUS, UNSIGNED, EQUAL};
      NE:      decoded = {COMPARE, WORD, MINUS, UNSIGNED, NOT_EQUAL};
      LT:      decoded = {COMPARE, WORD, MINUS, SIGNED, LESS};
      LTU:     decoded = {COMPARE, WORD, MINUS, UNSIGNED, LESS};
      GE:      decoded = {COMPARE, WORD, MINUS, SIGNED, NOT_LESS};
      GEU:     decoded = {COMPARE, WORD, MINUS, UNSIGNED, NOT_LESS};
      MIN:     decoded = {EXTREME, WORD, MINUS, SIGNED, LESS};
      MAX:     decoded = {EXTREME, WORD, MINUS, SIGNED, NOT_LESS};
      MINU:    decoded = {EXTREME, WORD, MINUS, UNSIGNED, LESS};
      MAXU:    decoded = {EXTREME, WORD, MINUS, UNSIGNED, NOT_LESS};
      SELECT:  decoded = {CHOOSE, WORD, PLUS, UNSIGNED, PLAIN};
      PERM:    decoded = {PERMUTE, WORD, PLUS, UNSIGNED, PLAIN};
      ADD16:   decoded = {SUM, HALVES, PLUS, UNSIGNED, PLAIN};
      SUB16:   decoded = {SUM, HALVES, MINUS, UNSIGNED, PLAIN};
      ADDS16:  decoded = {SATURATE, HALVES, PLUS, SIGNED, PLAIN};
      SUBS16:  decoded = {SATURATE, HALVES, MINUS, SIGNED, PLAIN};
      MIN16:   decoded = {EXTREME, HALVES, MINUS, SIGNED, LESS};
      MAX16:   decoded = {EXTREME, HALVES, MINUS, SIGNED, NOT_LESS};
      ADD8:    decoded = {SUM, BYTES, PLUS, UNSIGNED, PLAIN};
      SUB8:    decoded = {SUM, BYTES, MINUS, UNSIGNED, PLAIN};
      ADDUS8:  decoded = {SATURATE, BYTES, PLUS, UNSIGNED, PLAIN};
      SUBUS8:  decoded = {SATURATE, BYTES, MINUS, UNSIGNED, PLAIN};
      MINU8:   decoded = {EXTREME, BYTES, MINUS, UNSIGNED, LESS};
      MAXU8:   decoded = {EXTREME, BYTES, MINUS, UNSIGNED, NOT_LESS};
      PACKS16: decoded = {PACK, WORD, PLUS, SIGNED, PLAIN};
      default: decoded = 15'd0;
    endcase

  // Flipping both sign bits turns a signed comparison into an unsigned one.
  wire        minus = decoded[3];
  wire [31:0] signs = {decoded[2], 15'd0, decoded[2] & decoded[4], 15'd0};

  reg [31:0] a_q, b_q, x_q, y_q;
  reg [15:0] c_q;
  reg [1:0] stops_q, variant_q;
  reg pack_q, permute_q, shift_q, bitwise_q, choose_q, compare_q, extreme_q, saturate_q, sum_q, minus_q, signed_q;
  always @(posedge clk_i) begin
    {pack_q, permute_q, shift_q, bitwise_q, choose_q, compare_q, extreme_q, saturate_q, sum_q} <= decoded[14:6];
    {stops_q, minus_q, signed_q, variant_q} <= decoded[5:0];
    a_q <= a_i;
    b_q <= b_i;
    c_q <= c_i;
    x_q <= a_i ^ signs;
    y_q <= b_i ^ signs ^ {32{minus}};
  end

  // Cycle 1: execute. First, the results that need no adder.
  // This module has no function, since with one Verilator would not share its code between lanes.
  wire [63:0] bytes = {b_q, a_q};
  wire [62:0] funnel = variant_q[0] ? {a_q, 31'd0} : {{31{signed_q & a_q[31]}}, a_q};

  // `keep` makes synthesis finish this part early, and leave the last two gates to the carries.
  (* keep *) reg [31:0] early;
  reg [7:0] byte0, byte1, byte2;
  always @* begin
    {early, byte0, byte1, byte2} = 56'd0;
    if (permute_q) begin
      byte0 = c_q[3] ? 8'd0 : bytes[{c_q[2:0], 3'd0}+:8];
      byte1 = c_q[7] ? {8{byte0[7] & |c_q[6:4]}} : bytes[{c_q[6:4], 3'd0}+:8];
      byte2 = c_q[11] ? {8{byte1[7] & |c_q[10:8]}} : bytes[{c_q[10:8], 3'd0}+:8];
      early = {c_q[15] ? {8{byte2[7] & |c_q[14:12]}} : bytes[{c_q[14:12], 3'd0}+:8], byte2, byte1, byte0};
    end
    if (bitwise_q) early = early | (variant_q == BIT_AND ? a_q & b_q : variant_q == BIT_OR ? a_q | b_q : a_q ^ b_q);
    if (shift_q) early = early | funnel[{1'b0, b_q[4:0] ^ {5{variant_q[0]}}}+:32];
    if (pack_q)
      early = early | {&b_q[31:15] || ~|b_q[31:15] ? b_q[15:0] : {b_q[31], {15{~b_q[31]}}},
                       &a_q[31:15] || ~|a_q[31:15] ? a_q[15:0] : {a_q[31], {15{~a_q[31]}}}};
    if (compare_q && variant_q[1]) early[0] = early[0] | (a_q == b_q) ^ variant_q[0];
  end

  // One carry chain serves all widths. A gap after each byte either passes the carry on, or shows it and starts
  // the next element.
  wire [ 1:0] x_gap = ~stops_q | {2{minus_q}};
  wire [ 1:0] y_gap = stops_q & {2{minus_q}};
  wire [36:0] chain = {1'b0, x_q[31:24], x_gap[1], x_q[23:16], x_gap[0], x_q[15:8], x_gap[1], x_q[7:0], minus_q}
                    + {1'b0, y_q[31:24], y_gap[1], y_q[23:16], y_gap[0], y_q[15:8], y_gap[1], y_q[7:0], minus_q};
  wire [31:0] sum = {chain[35:28], chain[26:19], chain[17:10], chain[8:1]};
  wire        unused_carry_in = chain[0];

  // For each byte, the carry out of its element: after a subtraction, a >= b.
  wire        low_carry = stops_q[0] ? chain[18] : chain[36];
  wire [ 3:0] carry = {chain[36], stops_q[1] ? chain[27] : chain[36], low_carry, stops_q[1] ? chain[9] : low_carry};

  // Signed halves and unsigned bytes saturate. Either way a carry means too large, and none too small.
  wire [3:0] over = {4{saturate_q}} & (signed_q ? carry ~^ {{2{sum[31]}}, {2{sum[15]}}} : carry ^ {4{minus_q}});
  wire [3:0] prefer_a = choose_q ? {4{c_q[0]}} : carry ~^ {4{variant_q[0]}};

  // Each byte takes the sum, or a, or b; taking both a and b gives all ones.
  (* keep *) wire [3:0] take_sum, take_a, take_b;
  assign take_sum = {4{sum_q || saturate_q}} & ~over;
  assign take_a   = {4{choose_q || extreme_q}} & prefer_a | over & carry;
  assign take_b   = {4{choose_q || extreme_q}} & ~prefer_a | over & carry;

  wire [31:0] of_sum = {{8{take_sum[3]}}, {8{take_sum[2]}}, {8{take_sum[1]}}, {8{take_sum[0]}}};
  wire [31:0] of_a = {{8{take_a[3]}}, {8{take_a[2]}}, {8{take_a[1]}}, {8{take_a[0]}}};
  wire [31:0] of_b = {{8{take_b[3]}}, {8{take_b[2]}}, {8{take_b[1]}}, {8{take_b[0]}}};
  wire [31:0] taken = a_q & of_a | b_q & of_b | of_a & of_b;
  wire [31:0] saturated_signs = {signed_q & over[3], 15'd0, signed_q & over[1], 15'd0};
  wire        ordered = compare_q && !variant_q[1] && carry[3] == variant_q[0];

  always @(posedge clk_i) out_o <= early | sum & of_sum | taken ^ saturated_signs | {31'd0, ordered};
endmodule

`default_nettype wire

`default_nettype none

// The last stage of every float unit: rounds to nearest even, and packs.
module flow_float_round (
    input  wire        clk_i,
    input  wire        nan_i,
    input  wire        infinite_i,
    input  wire        sign_i,
    input  wire [ 7:0] exponent_i,     // the field less one; 0 for a subnormal
    input  wire [25:0] significand_i,  // 24 bits, the next, and whether any below that is set
    output reg  [31:0] out_o
);
  wire up = significand_i[1] && (significand_i[0] || significand_i[2]);
  // The leading one, and a carry out of the fraction, each add one to the exponent.
  wire [30:0] size = {exponent_i, 23'd0} + {7'd0, significand_i[25:2]} + {30'd0, up};

  always @(posedge clk_i) out_o <= nan_i ? 32'h7fc00000 : {sign_i, infinite_i ? 31'h7f800000 : size};
endmodule

`default_nettype wire

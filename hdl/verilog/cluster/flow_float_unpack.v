`default_nettype none

// Takes a float's size apart. A subnormal is shifted until it has a leading one too.
module flow_float_unpack (
    input  wire        [30:0] size_i,
    output wire               nan_o,
    output wire               infinite_o,
    output wire               zero_o,
    output wire signed [ 9:0] exponent_o,
    output reg         [23:0] significand_o
);
  wire normal = size_i[30:23] != 0;
  reg [4:0] zeros;
  integer step;
  always @* begin
    significand_o = {normal, size_i[22:0]};
    for (step = 4; step >= 0; step = step - 1) begin
      zeros[step] = significand_o >> (24 - (1 << step)) == 0;
      if (zeros[step]) significand_o = significand_o << (1 << step);
    end
  end

  assign nan_o      = size_i > 31'h7f800000;
  assign infinite_o = size_i == 31'h7f800000;
  assign zero_o     = size_i == 0;
  assign exponent_o = {2'b00, size_i[30:24], size_i[23] || !normal} - {5'd0, zeros};
endmodule

`default_nettype wire

`default_nettype none

// Delays a value by one or more cycles.
module flow_delay #(
    parameter WIDTH  = 32,
    parameter CYCLES = 1
) (
    input  wire             clk_i,
    input  wire [WIDTH-1:0] data_i,
    output wire [WIDTH-1:0] data_o
);
  reg  [    CYCLES*WIDTH-1:0] line_q;
  wire [(CYCLES+1)*WIDTH-1:0] taps = {line_q, data_i};

  always @(posedge clk_i) line_q <= taps[CYCLES*WIDTH-1:0];

  assign data_o = taps[CYCLES*WIDTH+:WIDTH];
endmodule

`default_nettype wire

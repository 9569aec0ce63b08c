`default_nettype none

// Chooses one of four or more buses with one four-input LUT a bit for each two of them, where a tree needs one and
// a half or more. The choice within a pair travels down a chain of LUTs, until the chosen pair's puts data there.
module flow_bus_select #(
    parameter BUSES = 4
) (
    input  wire [$clog2(BUSES)-1:0] select_i,
    input  wire [     32*BUSES-1:0] buses_i,
    output wire [             31:0] data_o
);
  localparam PAIRS = (BUSES + 1) / 2;

  wire [31:0] links[0:PAIRS]  /* verilator split_var */;
  assign links[0] = {32{select_i[0]}};

  genvar number;
  generate
    for (number = 0; number < PAIRS; number = number + 1) begin : pair
      localparam [$clog2(BUSES)-2:0] NUMBER = number;
      localparam EVEN = 2 * number, ODD = EVEN + 1 < BUSES ? EVEN + 1 : EVEN;
      flow_select_pair link (
          .chosen_i(select_i[$clog2(BUSES)-1:1] == NUMBER),
          .even_i  (buses_i[32*EVEN+:32]),
          .odd_i   (buses_i[32*ODD+:32]),
          .link_i  (links[number]),
          .link_o  (links[number+1])
      );
    end
  endgenerate

  assign data_o = links[PAIRS];
endmodule

`default_nettype wire

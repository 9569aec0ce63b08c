`default_nettype none

// The microcode, in columns as wide as the memory bus. The instruction shows two cycles after its address.
module flow_microcode_store #(
    parameter WIDTH        = 256,
    parameter COLUMN_BITS  = 128,
    parameter ADDRESS_BITS = 10
) (
    input  wire                                        clk_i,
    input  wire [(WIDTH+COLUMN_BITS-1)/COLUMN_BITS-1:0] write_i,
    input  wire [                    ADDRESS_BITS-1:0] write_address_i,
    input  wire [                     COLUMN_BITS-1:0] write_data_i,
    input  wire [                    ADDRESS_BITS-1:0] address_i,
    output reg  [                           WIDTH-1:0] instruction_o
);
  // A store narrower than the bus ignores the rest.
  wire unused_data = &write_data_i;

  genvar first;
  generate
    for (first = 0; first < WIDTH; first = first + COLUMN_BITS) begin : column
      localparam BITS = WIDTH - first < COLUMN_BITS ? WIDTH - first : COLUMN_BITS;
      (* no_rw_check *)
      reg [BITS-1:0] rows[0:(1<<ADDRESS_BITS)-1];
      reg [BITS-1:0] read_q;

      always @(posedge clk_i) begin
        if (write_i[first/COLUMN_BITS]) rows[write_address_i] <= write_data_i[BITS-1:0];
        read_q <= rows[address_i];
`ifndef SYNTHESIS
        if (write_i[first/COLUMN_BITS] && write_address_i == address_i) read_q <= {BITS{1'bx}};
`endif
        instruction_o[first+:BITS] <= read_q;
      end
    end
  endgenerate
endmodule

`default_nettype wire

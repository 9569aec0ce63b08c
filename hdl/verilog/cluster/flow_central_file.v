`default_nettype none

// One register file for all of a lane's units, with a port for each input and each result.
// No two ports write one register in the same cycle.
module flow_central_file #(
    parameter ADDRESS_BITS = 6,
    parameter WRITES       = 2,
    parameter READS        = 2
) (
    input  wire                           clk_i,
    input  wire [             WRITES-1:0] write_i,
    input  wire [WRITES*ADDRESS_BITS-1:0] write_address_i,
    input  wire [          WRITES*32-1:0] write_data_i,
    input  wire [ READS*ADDRESS_BITS-1:0] read_address_i,
    output wire [           READS*32-1:0] read_data_o
);
  reg [31:0] registers[0:(1<<ADDRESS_BITS)-1];

  integer write;
  always @(posedge clk_i)
    for (write = 0; write < WRITES; write = write + 1)
      if (write_i[write]) registers[write_address_i[write*ADDRESS_BITS+:ADDRESS_BITS]] <= write_data_i[write*32+:32];

  genvar port;
  generate
    for (port = 0; port < READS; port = port + 1) begin : read
      assign read_data_o[port*32+:32] = registers[read_address_i[port*ADDRESS_BITS+:ADDRESS_BITS]];
    end
  endgenerate
endmodule

`default_nettype wire

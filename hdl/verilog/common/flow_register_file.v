`default_nettype none

// Registers in LUT RAM: one write port, and READS ports that read without a clock.
// A read of the register being written gives its old value.
module flow_register_file #(
    parameter WIDTH        = 32,
    parameter ADDRESS_BITS = 4,
    parameter READS        = 1
) (
    input  wire                          clk_i,
    input  wire                          write_i,
    input  wire [      ADDRESS_BITS-1:0] write_address_i,
    input  wire [             WIDTH-1:0] write_data_i,
    input  wire [READS*ADDRESS_BITS-1:0] read_address_i,
    output wire [       READS*WIDTH-1:0] read_data_o
);
  (* ram_style = "distributed" *)
  reg [WIDTH-1:0] registers[0:(1<<ADDRESS_BITS)-1];

  always @(posedge clk_i) if (write_i) registers[write_address_i] <= write_data_i;

  genvar port;
  generate
    for (port = 0; port < READS; port = port + 1) begin : read
      assign read_data_o[port*WIDTH+:WIDTH] = registers[read_address_i[port*ADDRESS_BITS+:ADDRESS_BITS]];
    end
  endgenerate
endmodule

`default_nettype wire

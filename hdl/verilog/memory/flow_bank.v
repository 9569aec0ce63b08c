`default_nettype none

// One bank of the SRF, or the controller's memory: block RAM with a port for its owner and one for transfers.
// A row shows one cycle after its address for the owner, and two for transfers. Reading a row that is being
// written gives nothing to rely on, and in simulation X.
module flow_bank #(
    parameter ROW_BYTES = 16,
    parameter ROW_BITS  = 10
) (
    input  wire                   clk_i,
    input  wire [   ROW_BITS-1:0] owner_row_i,
    input  wire [  ROW_BYTES-1:0] owner_strobes_i,
    input  wire [8*ROW_BYTES-1:0] owner_data_i,
    output reg  [8*ROW_BYTES-1:0] owner_data_o,
    // A load that selects this bank has the transfer port; otherwise a store may read.
    input  wire                   load_i,
    input  wire [   ROW_BITS-1:0] load_row_i,
    input  wire [  ROW_BYTES-1:0] load_strobes_i,
    input  wire [8*ROW_BYTES-1:0] load_data_i,
    input  wire                   store_i,
    input  wire [   ROW_BITS-1:0] store_row_i,
    output reg  [8*ROW_BYTES-1:0] store_data_o      // zero unless this bank was read
);
  (* no_rw_check *)
  reg [8*ROW_BYTES-1:0] rows[0:(1<<ROW_BITS)-1];

  integer owner_byte;
  always @(posedge clk_i) begin
    for (owner_byte = 0; owner_byte < ROW_BYTES; owner_byte = owner_byte + 1)
      if (owner_strobes_i[owner_byte]) rows[owner_row_i][8*owner_byte+:8] <= owner_data_i[8*owner_byte+:8];
    owner_data_o <= rows[owner_row_i];
`ifndef SYNTHESIS
    if (owner_strobes_i != 0 || load_i && load_row_i == owner_row_i) owner_data_o <= {8 * ROW_BYTES{1'bx}};
`endif
  end

  wire [ROW_BITS-1:0] transfer_row = load_i ? load_row_i : store_row_i;
  reg [8*ROW_BYTES-1:0] read_q;
  reg stored_q;
  integer load_byte;
  always @(posedge clk_i) begin
    if (load_i)
      for (load_byte = 0; load_byte < ROW_BYTES; load_byte = load_byte + 1)
        if (load_strobes_i[load_byte]) rows[transfer_row][8*load_byte+:8] <= load_data_i[8*load_byte+:8];
    read_q <= rows[transfer_row];
`ifndef SYNTHESIS
    if (load_i || owner_strobes_i != 0 && owner_row_i == transfer_row) read_q <= {8 * ROW_BYTES{1'bx}};
`endif
    stored_q     <= store_i;
    store_data_o <= stored_q ? read_q : {8 * ROW_BYTES{1'b0}};
  end
endmodule

`default_nettype wire

`default_nettype none

// Block RAM as the processor's main memory, a beat a cycle each way. It takes the part of AXI4 that `flow_top` uses:
// incrementing bursts of whole beats, whose write answers never wait. An address past its end gets an error.
module flow_ram #(
    parameter ROW_BYTES    = 16,
    parameter ADDRESS_BITS = 17   // at least 12
) (
    input  wire                    clk_i,
    input  wire                    rst_ni,
    input  wire [            31:0] awaddr_i,
    input  wire [             7:0] awlen_i,
    input  wire                    awvalid_i,
    output wire                    awready_o,
    input  wire [ 8*ROW_BYTES-1:0] wdata_i,
    input  wire [   ROW_BYTES-1:0] wstrb_i,
    input  wire                    wvalid_i,
    output wire                    wready_o,
    output reg                     berror_o,
    output reg                     bvalid_o,
    input  wire [            31:0] araddr_i,
    input  wire [             7:0] arlen_i,
    input  wire                    arvalid_i,
    output wire                    arready_o,
    output wire [ 8*ROW_BYTES-1:0] rdata_o,
    output wire                    rerror_o,
    output wire                    rlast_o,
    output wire                    rvalid_o,
    input  wire                    rready_i,
    // A port for single bytes, which goes first. A read's address must stay until its data is valid.
    input  wire [ADDRESS_BITS-1:0] byte_address_i,
    input  wire                    byte_write_i,
    input  wire [             7:0] byte_data_i,
    input  wire                    byte_read_i,
    output wire                    byte_valid_o,
    output reg  [             7:0] byte_data_o
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES), ROW_BITS = ADDRESS_BITS - OFFSET_BITS, BITS = 8 * ROW_BYTES;
  localparam [ROW_BYTES-1:0] FIRST_BYTE = 1;

  wire [ROW_BITS-1:0] byte_row = byte_address_i[ADDRESS_BITS-1:OFFSET_BITS];
  wire [OFFSET_BITS-1:0] byte_offset = byte_address_i[OFFSET_BITS-1:0];

  (* no_rw_check *)
  reg [BITS-1:0] rows[0:(1<<ROW_BITS)-1];

  // ---- Writes ----

  wire writing, write_last, write_outside;
  wire [ROW_BITS-1:0] next_write_row;
  wire beat = wvalid_i && wready_o;
  assign wready_o = writing && !byte_write_i;

  flow_burst_counter #(
      .OFFSET_BITS(OFFSET_BITS),
      .ROW_BITS   (ROW_BITS)
  ) writes (
      .clk_i    (clk_i),
      .rst_ni   (rst_ni),
      .address_i(awaddr_i),
      .length_i (awlen_i),
      .valid_i  (awvalid_i),
      .ready_o  (awready_o),
      .step_i   (beat),
      .busy_o   (writing),
      .row_o    (next_write_row),
      .last_o   (write_last),
      .outside_o(write_outside)
  );

  reg [ROW_BITS-1:0] write_row_q;
  reg [ROW_BYTES-1:0] strobes_q;
  reg [BITS-1:0] write_data_q;
  integer index;
  always @(posedge clk_i) begin
    write_row_q  <= byte_write_i ? byte_row : next_write_row;
    write_data_q <= byte_write_i ? {ROW_BYTES{byte_data_i}} : wdata_i;
    strobes_q    <= byte_write_i ? FIRST_BYTE << byte_offset : beat && !write_outside ? wstrb_i : {ROW_BYTES{1'b0}};
    bvalid_o     <= rst_ni && beat && write_last;
    berror_o     <= write_outside;
    for (index = 0; index < ROW_BYTES; index = index + 1)
      if (strobes_q[index]) rows[write_row_q][8*index+:8] <= write_data_q[8*index+:8];
  end

  // ---- Reads: a row is fetched only when the queue of beats is sure to have room for it ----

  wire reading, read_last, read_outside, beats_empty, unused_beats_full;
  wire [ROW_BITS-1:0] next_read_row;
  reg [4:0] promised_q;
  wire fetch = reading && !promised_q[4] && !byte_read_i;
  wire taken = rvalid_o && rready_i;

  flow_burst_counter #(
      .OFFSET_BITS(OFFSET_BITS),
      .ROW_BITS   (ROW_BITS)
  ) reads (
      .clk_i    (clk_i),
      .rst_ni   (rst_ni),
      .address_i(araddr_i),
      .length_i (arlen_i),
      .valid_i  (arvalid_i),
      .ready_o  (arready_o),
      .step_i   (fetch),
      .busy_o   (reading),
      .row_o    (next_read_row),
      .last_o   (read_last),
      .outside_o(read_outside)
  );

  reg [ROW_BITS-1:0] read_row_q;
  reg [BITS-1:0] read_q, read_data_q;
  reg [2:0] fetches_q, lasts_q, errors_q;  // beside those three
  reg [3:0] byte_reads_q;
  always @(posedge clk_i) begin
    read_row_q <= byte_read_i ? byte_row : next_read_row;
    read_q     <= rows[read_row_q];
`ifndef SYNTHESIS
    if (strobes_q != 0 && write_row_q == read_row_q) read_q <= {BITS{1'bx}};
`endif
    read_data_q  <= read_q;
    byte_data_o  <= read_data_q[{byte_offset, 3'd0}+:8];
    fetches_q    <= rst_ni ? {fetches_q[1:0], fetch} : 3'd0;
    lasts_q      <= {lasts_q[1:0], read_last};
    errors_q     <= {errors_q[1:0], read_outside};
    byte_reads_q <= {byte_reads_q[2:0], byte_read_i};
    promised_q   <= rst_ni ? promised_q + {4'd0, fetch} - {4'd0, taken} : 5'd0;
  end

  flow_fifo #(
      .WIDTH     (BITS + 2),
      .DEPTH_BITS(4)
  ) beats (
      .clk_i  (clk_i),
      .rst_ni (rst_ni),
      .push_i (fetches_q[2]),
      .data_i ({lasts_q[2], errors_q[2], read_data_q}),
      .full_o (unused_beats_full),
      .pop_i  (taken),
      .data_o ({rlast_o, rerror_o, rdata_o}),
      .empty_o(beats_empty)
  );

  assign rvalid_o     = !beats_empty;
  assign byte_valid_o = byte_reads_q[3];
endmodule

`default_nettype wire

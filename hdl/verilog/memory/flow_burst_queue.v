`default_nettype none

// The front of a load or store engine. It sends each burst's address to memory, and keeps the rest of the burst
// until the engine moves its data.
module flow_burst_queue #(
    parameter ROW_BYTES    = 16,
    parameter ADDRESS_BITS = 14,
    parameter DEPTH_BITS   = 5
) (
    input  wire                         clk_i,
    input  wire                         rst_ni,
    input  wire                         stop_i,
    output wire                         busy_o,
    input  wire                         queue_empty_i,
    input  wire [                 31:0] queue_word_i,
    output wire                         queue_pop_o,
    input  wire [                 15:0] ready_slots_i,
    // An AXI address channel.
    output wire [                 31:0] axi_address_o,
    output wire [                  7:0] axi_length_o,
    output wire                         axi_valid_o,
    input  wire                         axi_ready_i,
    // The oldest burst whose data has not moved.
    output wire                         empty_o,
    input  wire                         pop_i,
    output wire [$clog2(ROW_BYTES)-1:0] memory_offset_o,
    output wire [$clog2(ROW_BYTES)+5:0] last_byte_o,
    output wire [                  8:0] bank_o,
    output wire [     ADDRESS_BITS-1:0] bank_address_o,
    output wire                         final_o,
    output wire [                  3:0] slot_o
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES);

  wire generating, valid, final_burst, requests_full, requests_empty, bursts_full;
  wire [31:0] address;
  wire [5:0] last_beat;
  wire [OFFSET_BITS+5:0] last_byte;
  wire [8:0] bank;
  wire [ADDRESS_BITS-1:0] bank_address;
  wire [3:0] slot;
  wire ready = !requests_full && !bursts_full;

  flow_address_generator #(
      .ROW_BYTES   (ROW_BYTES),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) generator (
      .clk_i         (clk_i),
      .rst_ni        (rst_ni),
      .stop_i        (stop_i),
      .busy_o        (generating),
      .queue_empty_i (queue_empty_i),
      .queue_word_i  (queue_word_i),
      .queue_pop_o   (queue_pop_o),
      .ready_slots_i (ready_slots_i),
      .valid_o       (valid),
      .ready_i       (ready),
      .address_o     (address),
      .last_beat_o   (last_beat),
      .last_byte_o   (last_byte),
      .bank_o        (bank),
      .bank_address_o(bank_address),
      .final_o       (final_burst),
      .slot_o        (slot)
  );

  flow_fifo #(
      .WIDTH     (32 - OFFSET_BITS + 6),
      .DEPTH_BITS(2)
  ) requests (
      .clk_i  (clk_i),
      .rst_ni (rst_ni),
      .push_i (valid && ready),
      .data_i ({address[31:OFFSET_BITS], last_beat}),
      .full_o (requests_full),
      .pop_i  (axi_valid_o && axi_ready_i),
      .data_o ({axi_address_o[31:OFFSET_BITS], axi_length_o[5:0]}),
      .empty_o(requests_empty)
  );

  flow_fifo #(
      .WIDTH     (2 * OFFSET_BITS + 6 + 9 + ADDRESS_BITS + 1 + 4),
      .DEPTH_BITS(DEPTH_BITS)
  ) bursts (
      .clk_i  (clk_i),
      .rst_ni (rst_ni),
      .push_i (valid && ready),
      .data_i ({address[OFFSET_BITS-1:0], last_byte, bank, bank_address, final_burst, slot}),
      .full_o (bursts_full),
      .pop_i  (pop_i),
      .data_o ({memory_offset_o, last_byte_o, bank_o, bank_address_o, final_o, slot_o}),
      .empty_o(empty_o)
  );

  assign axi_address_o[OFFSET_BITS-1:0] = 0;
  assign axi_length_o[7:6] = 2'd0;
  assign axi_valid_o = !requests_empty;
  assign busy_o = generating || !empty_o;
endmodule

`default_nettype wire

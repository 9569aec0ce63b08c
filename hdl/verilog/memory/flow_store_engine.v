`default_nettype none

// Carries out stores: reads the banks and writes bursts to memory. It waits while a load writes the same bank.
module flow_store_engine #(
    parameter ROW_BYTES    = 16,
    parameter ADDRESS_BITS = 14,
    parameter BANKS        = 9    // lanes, then the controller's memory
) (
    input  wire                                      clk_i,
    input  wire                                      rst_ni,
    input  wire                                      stop_i,
    output wire                                      busy_o,
    input  wire                                      queue_empty_i,
    input  wire [                              31:0] queue_word_i,
    output wire                                      queue_pop_o,
    input  wire [                              15:0] ready_slots_i,
    output wire                                      done_o,
    output wire [                               3:0] slot_o,
    output wire [                              31:0] awaddr_o,
    output wire [                               7:0] awlen_o,
    output wire                                      awvalid_o,
    input  wire                                      awready_i,
    output wire [                   8*ROW_BYTES-1:0] wdata_o,
    output wire [                     ROW_BYTES-1:0] wstrb_o,
    output wire                                      wlast_o,
    output wire                                      wvalid_o,
    input  wire                                      wready_i,
    input  wire                                      bvalid_i,
    // The read from the banks, whose data comes two cycles later.
    input  wire [                         BANKS-1:0] next_loaded_banks_i,
    output reg  [                         BANKS-1:0] banks_o,
    output reg  [ADDRESS_BITS-$clog2(ROW_BYTES)-1:0] row_o,
    input  wire [                   8*ROW_BYTES-1:0] data_i
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES), ROW_BITS = ADDRESS_BITS - OFFSET_BITS;
  localparam [BANKS-1:0] FIRST_BANK = 1;

  wire bursts_busy, burst_empty, burst_pop, burst_final, answers_full, answers_empty, answer_final;
  wire [3:0] burst_slot;
  wire [8:0] burst_bank;
  wire [ROW_BITS-1:0] burst_row;
  wire [OFFSET_BITS-1:0] bank_offset, memory_offset;
  wire [OFFSET_BITS+5:0] burst_last_byte;

  flow_burst_queue #(
      .ROW_BYTES   (ROW_BYTES),
      .ADDRESS_BITS(ADDRESS_BITS),
      .DEPTH_BITS  (4)
  ) bursts (
      .clk_i          (clk_i),
      .rst_ni         (rst_ni),
      .stop_i         (stop_i),
      .busy_o         (bursts_busy),
      .queue_empty_i  (queue_empty_i),
      .queue_word_i   (queue_word_i),
      .queue_pop_o    (queue_pop_o),
      .ready_slots_i  (ready_slots_i),
      .axi_address_o  (awaddr_o),
      .axi_length_o   (awlen_o),
      .axi_valid_o    (awvalid_o),
      .axi_ready_i    (awready_i),
      .empty_o        (burst_empty),
      .pop_i          (burst_pop),
      .memory_offset_o(memory_offset),
      .last_byte_o    (burst_last_byte),
      .bank_o         (burst_bank),
      .bank_address_o ({burst_row, bank_offset}),
      .final_o        (burst_final),
      .slot_o         (burst_slot)
  );

  // The bursts that memory has yet to answer.
  flow_fifo #(
      .WIDTH     (5),
      .DEPTH_BITS(6)
  ) answers (
      .clk_i  (clk_i),
      .rst_ni (rst_ni),
      .push_i (burst_pop),
      .data_i ({burst_final, burst_slot}),
      .full_o (answers_full),
      .pop_i  (bvalid_i),
      .data_o ({answer_final, slot_o}),
      .empty_o(answers_empty)
  );

  // A step starts only when the queue of beats is sure to have room for it.
  reg [ROW_BITS-1:0] row_q;
  reg [BANKS-1:0] bank_q;
  reg [4:0] promised_q;
  reg [5:0] gives_q;  // beside the banks' and the aligner's three stages each
  wire stepping, takes, gives, last, alone;
  wire [OFFSET_BITS-1:0] rotation, first_byte, last_byte;
  wire step = stepping && !promised_q[4] && (bank_q & next_loaded_banks_i) == 0;
  wire sent = wvalid_o && wready_i;

  flow_stepper #(
      .ROW_BYTES(ROW_BYTES)
  ) stepper (
      .clk_i               (clk_i),
      .rst_ni              (rst_ni),
      .empty_i             (burst_empty || answers_full),
      .pop_o               (burst_pop),
      .source_offset_i     (bank_offset),
      .destination_offset_i(memory_offset),
      .last_byte_i         (burst_last_byte),
      .valid_o             (stepping),
      .step_i              (step),
      .takes_o             (takes),
      .gives_o             (gives),
      .last_o              (last),
      .alone_o             (alone),
      .rotation_o          (rotation),
      .first_byte_o        (first_byte),
      .last_byte_o         (last_byte)
  );

  always @(posedge clk_i) begin
    if (burst_pop) {row_q, bank_q} <= {burst_row, FIRST_BANK << burst_bank};
    else if (step) row_q <= row_q + 1'b1;
    banks_o    <= step && takes ? bank_q : {BANKS{1'b0}};
    row_o      <= row_q;
    gives_q    <= rst_ni ? {gives_q[4:0], step && gives} : 6'd0;
    promised_q <= rst_ni ? promised_q + {4'd0, step && gives} - {4'd0, sent} : 5'd0;
  end

  wire read_step, read_last, read_alone, aligned_last, beats_empty, unused_beats_full;
  wire [OFFSET_BITS-1:0] read_rotation, read_first_byte, read_last_byte;
  wire [ROW_BYTES-1:0] strobes;
  wire [8*ROW_BYTES-1:0] data;

  flow_delay #(
      .WIDTH (3 * OFFSET_BITS + 3),
      .CYCLES(3)
  ) beside_banks (
      .clk_i (clk_i),
      .data_i({step, last, alone, rotation, first_byte, last_byte}),
      .data_o({read_step, read_last, read_alone, read_rotation, read_first_byte, read_last_byte})
  );

  flow_aligner #(
      .ROW_BYTES(ROW_BYTES)
  ) aligner (
      .clk_i       (clk_i),
      .step_i      (read_step),
      .gives_i     (gives_q[2]),
      .alone_i     (read_alone),
      .rotation_i  (read_rotation),
      .first_byte_i(read_first_byte),
      .last_byte_i (read_last_byte),
      .data_i      (data_i),
      .strobes_o   (strobes),
      .data_o      (data)
  );

  flow_delay #(
      .WIDTH (1),
      .CYCLES(3)
  ) beside_aligner (
      .clk_i (clk_i),
      .data_i(read_last),
      .data_o(aligned_last)
  );

  flow_fifo #(
      .WIDTH     (9 * ROW_BYTES + 1),
      .DEPTH_BITS(4)
  ) beats (
      .clk_i  (clk_i),
      .rst_ni (rst_ni),
      .push_i (gives_q[5]),
      .data_i ({aligned_last, strobes, data}),
      .full_o (unused_beats_full),
      .pop_i  (sent),
      .data_o ({wlast_o, wstrb_o, wdata_o}),
      .empty_o(beats_empty)
  );

  assign wvalid_o = !beats_empty;
  assign done_o   = bvalid_i && answer_final;
  assign busy_o   = bursts_busy || !answers_empty;
endmodule

`default_nettype wire

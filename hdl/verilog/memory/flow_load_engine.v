`default_nettype none

// Carries out loads: asks memory for bursts, and writes what comes back to the banks. It never waits for a bank.
module flow_load_engine #(
    parameter ROW_BYTES    = 16,
    parameter ADDRESS_BITS = 14,
    parameter LANES        = 8,
    parameter BANKS        = 16   // lanes, the controller's memory, then the microcode's columns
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
    output wire [                              31:0] araddr_o,
    output wire [                               7:0] arlen_o,
    output wire                                      arvalid_o,
    input  wire                                      arready_i,
    input  wire [                   8*ROW_BYTES-1:0] rdata_i,
    input  wire                                      rvalid_i,
    output wire                                      rready_o,
    // The write to the banks, and the banks of the next cycle's.
    output reg  [                         BANKS-1:0] next_banks_o,
    output reg  [                         BANKS-1:0] banks_o,
    output wire [ADDRESS_BITS-$clog2(ROW_BYTES)-1:0] row_o,
    output wire [                     ROW_BYTES-1:0] strobes_o,
    output wire [                   8*ROW_BYTES-1:0] data_o
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES), ROW_BITS = ADDRESS_BITS - OFFSET_BITS;
  localparam [BANKS-1:0] ALL_LANES = ~({BANKS{1'b1}} << LANES), FIRST_BANK = 1;

  wire bursts_busy, burst_empty, burst_pop, burst_final;
  wire [3:0] burst_slot;
  wire [8:0] burst_bank;
  wire [ROW_BITS-1:0] burst_row;
  wire [OFFSET_BITS-1:0] bank_offset, memory_offset;
  wire [OFFSET_BITS+5:0] burst_last_byte;

  flow_burst_queue #(
      .ROW_BYTES   (ROW_BYTES),
      .ADDRESS_BITS(ADDRESS_BITS),
      .DEPTH_BITS  (5)
  ) bursts (
      .clk_i          (clk_i),
      .rst_ni         (rst_ni),
      .stop_i         (stop_i),
      .busy_o         (bursts_busy),
      .queue_empty_i  (queue_empty_i),
      .queue_word_i   (queue_word_i),
      .queue_pop_o    (queue_pop_o),
      .ready_slots_i  (ready_slots_i),
      .axi_address_o  (araddr_o),
      .axi_length_o   (arlen_o),
      .axi_valid_o    (arvalid_o),
      .axi_ready_i    (arready_i),
      .empty_o        (burst_empty),
      .pop_i          (burst_pop),
      .memory_offset_o(memory_offset),
      .last_byte_o    (burst_last_byte),
      .bank_o         (burst_bank),
      .bank_address_o ({burst_row, bank_offset}),
      .final_o        (burst_final),
      .slot_o         (burst_slot)
  );

  wire stepping, takes, gives, last, alone;
  wire [OFFSET_BITS-1:0] rotation, first_byte, last_byte;
  wire step = stepping && (rvalid_i || !takes);

  flow_stepper #(
      .ROW_BYTES(ROW_BYTES)
  ) stepper (
      .clk_i               (clk_i),
      .rst_ni              (rst_ni),
      .empty_i             (burst_empty),
      .pop_o               (burst_pop),
      .source_offset_i     (memory_offset),
      .destination_offset_i(bank_offset),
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

  flow_aligner #(
      .ROW_BYTES(ROW_BYTES)
  ) aligner (
      .clk_i       (clk_i),
      .step_i      (step),
      .gives_i     (gives),
      .alone_i     (alone),
      .rotation_i  (rotation),
      .first_byte_i(first_byte),
      .last_byte_i (last_byte),
      .data_i      (rdata_i),
      .strobes_o   (strobes_o),
      .data_o      (data_o)
  );

  reg [ROW_BITS-1:0] row_q;
  reg [8:0] bank_q, step_bank_q;
  reg [3:0] slot_q;
  reg [2:0] writes_q, finishes_q;  // beside the aligner's three stages
  reg final_q;

  always @(posedge clk_i) begin
    if (burst_pop) {row_q, bank_q, final_q, slot_q} <= {burst_row, burst_bank, burst_final, burst_slot};
    else if (step && gives) row_q <= row_q + 1'b1;
    step_bank_q  <= bank_q;
    writes_q     <= rst_ni ? {writes_q[1:0], step && gives} : 3'd0;
    finishes_q   <= rst_ni ? {finishes_q[1:0], step && last && final_q} : 3'd0;
    next_banks_o <= !writes_q[0] ? {BANKS{1'b0}} : step_bank_q[8] ? ALL_LANES : FIRST_BANK << step_bank_q[7:0];
    banks_o      <= next_banks_o;
  end

  flow_delay #(
      .WIDTH (ROW_BITS + 4),
      .CYCLES(3)
  ) beside_aligner (
      .clk_i (clk_i),
      .data_i({row_q, slot_q}),
      .data_o({row_o, slot_o})
  );

  assign rready_o = stepping && takes;
  assign done_o   = finishes_q[2];
  assign busy_o   = bursts_busy || stepping || writes_q != 0;
endmodule

`default_nettype wire

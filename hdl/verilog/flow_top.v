`default_nettype none

// A flow stream processor. The host starts it over AXI4-Lite; it fetches its image and data over AXI4.
// One clock; the reset is synchronous and must last 16 cycles.
module flow_top #(
    // These describe the generated modules, so they are not to be overridden.
    // @generate machine
) (
    input  wire                   aclk,
    input  wire                   aresetn,
    output wire                   irq,
    // The host's registers.
    input  wire [            7:0] s_axil_awaddr,
    input  wire [            2:0] s_axil_awprot,
    input  wire                   s_axil_awvalid,
    output wire                   s_axil_awready,
    input  wire [           31:0] s_axil_wdata,
    input  wire [            3:0] s_axil_wstrb,
    input  wire                   s_axil_wvalid,
    output wire                   s_axil_wready,
    output wire [            1:0] s_axil_bresp,
    output wire                   s_axil_bvalid,
    input  wire                   s_axil_bready,
    input  wire [            7:0] s_axil_araddr,
    input  wire [            2:0] s_axil_arprot,
    input  wire                   s_axil_arvalid,
    output wire                   s_axil_arready,
    output wire [           31:0] s_axil_rdata,
    output wire [            1:0] s_axil_rresp,
    output wire                   s_axil_rvalid,
    input  wire                   s_axil_rready,
    // Memory: incrementing bursts of up to 64 whole beats, all with ID 0.
    output wire [            0:0] m_axi_awid,
    output wire [           31:0] m_axi_awaddr,
    output wire [            7:0] m_axi_awlen,
    output wire [            2:0] m_axi_awsize,
    output wire [            1:0] m_axi_awburst,
    output wire [            3:0] m_axi_awcache,
    output wire [            2:0] m_axi_awprot,
    output wire                   m_axi_awvalid,
    input  wire                   m_axi_awready,
    output wire [8*BUS_BYTES-1:0] m_axi_wdata,
    output wire [  BUS_BYTES-1:0] m_axi_wstrb,
    output wire                   m_axi_wlast,
    output wire                   m_axi_wvalid,
    input  wire                   m_axi_wready,
    input  wire [            0:0] m_axi_bid,
    input  wire [            1:0] m_axi_bresp,
    input  wire                   m_axi_bvalid,
    output wire                   m_axi_bready,
    output wire [            0:0] m_axi_arid,
    output wire [           31:0] m_axi_araddr,
    output wire [            7:0] m_axi_arlen,
    output wire [            2:0] m_axi_arsize,
    output wire [            1:0] m_axi_arburst,
    output wire [            3:0] m_axi_arcache,
    output wire [            2:0] m_axi_arprot,
    output wire                   m_axi_arvalid,
    input  wire                   m_axi_arready,
    input  wire [            0:0] m_axi_rid,
    input  wire [8*BUS_BYTES-1:0] m_axi_rdata,
    input  wire [            1:0] m_axi_rresp,
    input  wire                   m_axi_rlast,
    input  wire                   m_axi_rvalid,
    output wire                   m_axi_rready
);
  localparam OFFSET_BITS = $clog2(BUS_BYTES), BUS_BITS = 8 * BUS_BYTES;
  localparam BANKS = LANES + 1 + MICROCODE_COLUMNS;
  localparam LOAD = 0, KERNEL = 1, STORE = 2;  // the queues

  // Whole beats, incrementing, in normal bufferable memory, as an unprivileged and non-secure data access.
  localparam [12:0] BURST_KIND = {1'b0, OFFSET_BITS[2:0], 2'b01, 4'b0011, 3'b010};
  assign {m_axi_awid, m_axi_awsize, m_axi_awburst, m_axi_awcache, m_axi_awprot} = BURST_KIND;
  assign {m_axi_arid, m_axi_arsize, m_axi_arburst, m_axi_arcache, m_axi_arprot} = BURST_KIND;
  assign m_axi_bready = 1'b1;
  assign s_axil_wready = s_axil_awready;
  assign {s_axil_bresp, s_axil_rresp} = 4'd0;
  wire unused = &{s_axil_awprot, s_axil_wstrb, s_axil_arprot, m_axi_bid, m_axi_bresp[0], m_axi_rid, m_axi_rresp[0], m_axi_rlast};

  wire run, stop, halt, trap, issue;
  wire [31:0] image_address, job_address, controller_top;
  wire [15:0] trap_site, busy_slots, ready_slots;
  wire [2:0] queue_push, queue_full, queue_pop, queue_empty, engine_busy, engine_done;
  wire [31:0] queue_word[0:2];
  wire [3:0] load_slot, kernel_slot, store_slot;

  flow_host #(
      .MACHINE_HASH(MACHINE_HASH)
  ) host (
      .clk_i           (aclk),
      .rst_ni          (aresetn),
      .awaddr_i        (s_axil_awaddr),
      .awvalid_i       (s_axil_awvalid),
      .wdata_i         (s_axil_wdata),
      .wvalid_i        (s_axil_wvalid),
      .write_ready_o   (s_axil_awready),
      .bvalid_o        (s_axil_bvalid),
      .bready_i        (s_axil_bready),
      .araddr_i        (s_axil_araddr),
      .arvalid_i       (s_axil_arvalid),
      .arready_o       (s_axil_arready),
      .rdata_o         (s_axil_rdata),
      .rvalid_o        (s_axil_rvalid),
      .rready_i        (s_axil_rready),
      .interrupt_o     (irq),
      .run_o           (run),
      .stop_o          (stop),
      .image_address_o (image_address),
      .job_address_o   (job_address),
      .halt_i          (halt),
      .halt_code_i     (controller_top[15:0]),
      .trap_i          (trap),
      .trap_site_i     (trap_site),
      .read_error_i    (m_axi_rvalid && m_axi_rready && m_axi_rresp[1]),
      .write_error_i   (m_axi_bvalid && m_axi_bresp[1]),
      .kernel_busy_i   (engine_busy[KERNEL]),
      .transfers_busy_i(engine_busy[LOAD] || engine_busy[STORE]),
      .beat_read_i     (m_axi_rvalid && m_axi_rready),
      .beat_written_i  (m_axi_wvalid && m_axi_wready)
  );

  // ---- The memory system ----

  wire [BANKS-1:0] load_banks, next_load_banks;
  wire [LANES:0] store_banks;
  wire [ROW_BITS-1:0] load_row, store_row;
  wire [BUS_BYTES-1:0] load_strobes;
  wire [BUS_BITS-1:0] load_data;
  wire unused_banks = &{next_load_banks[BANKS-1:LANES+1], store_row};

  // Only the bank that a store reads gives anything but zero.
  localparam GROUPS = LANES / 3 + 1;
  wire [BUS_BITS-1:0] stored_from[0:3*GROUPS-1], stored_so_far[0:GROUPS]  /* verilator split_var */;
  assign stored_so_far[0] = {BUS_BITS{1'b0}};

  genvar number;
  generate
    for (number = LANES + 1; number < 3 * GROUPS; number = number + 1) begin : no_bank
      assign stored_from[number] = {BUS_BITS{1'b0}};
    end
    for (number = 0; number < GROUPS; number = number + 1) begin : group
      wire [BUS_BITS-1:0] stored;
      flow_bank_merge #(
          .BITS(BUS_BITS)
      ) merge (
          .first_i (stored_from[3*number]),
          .second_i(stored_from[3*number+1]),
          .third_i (stored_from[3*number+2]),
          .data_o  (stored)
      );
      assign stored_so_far[number+1] = stored_so_far[number] | stored;
    end
  endgenerate

  flow_load_engine #(
      .ROW_BYTES   (BUS_BYTES),
      .ADDRESS_BITS(ROW_BITS + OFFSET_BITS),
      .LANES       (LANES),
      .BANKS       (BANKS)
  ) load_engine (
      .clk_i        (aclk),
      .rst_ni       (run),
      .stop_i       (stop),
      .busy_o       (engine_busy[LOAD]),
      .queue_empty_i(queue_empty[LOAD]),
      .queue_word_i (queue_word[LOAD]),
      .queue_pop_o  (queue_pop[LOAD]),
      .ready_slots_i(ready_slots),
      .done_o       (engine_done[LOAD]),
      .slot_o       (load_slot),
      .araddr_o     (m_axi_araddr),
      .arlen_o      (m_axi_arlen),
      .arvalid_o    (m_axi_arvalid),
      .arready_i    (m_axi_arready),
      .rdata_i      (m_axi_rdata),
      .rvalid_i     (m_axi_rvalid),
      .rready_o     (m_axi_rready),
      .next_banks_o (next_load_banks),
      .banks_o      (load_banks),
      .row_o        (load_row),
      .strobes_o    (load_strobes),
      .data_o       (load_data)
  );

  flow_store_engine #(
      .ROW_BYTES   (BUS_BYTES),
      .ADDRESS_BITS(ROW_BITS + OFFSET_BITS),
      .BANKS       (LANES + 1)
  ) store_engine (
      .clk_i              (aclk),
      .rst_ni             (run),
      .stop_i             (stop),
      .busy_o             (engine_busy[STORE]),
      .queue_empty_i      (queue_empty[STORE]),
      .queue_word_i       (queue_word[STORE]),
      .queue_pop_o        (queue_pop[STORE]),
      .ready_slots_i      (ready_slots),
      .done_o             (engine_done[STORE]),
      .slot_o             (store_slot),
      .awaddr_o           (m_axi_awaddr),
      .awlen_o            (m_axi_awlen),
      .awvalid_o          (m_axi_awvalid),
      .awready_i          (m_axi_awready),
      .wdata_o            (m_axi_wdata),
      .wstrb_o            (m_axi_wstrb),
      .wlast_o            (m_axi_wlast),
      .wvalid_o           (m_axi_wvalid),
      .wready_i           (m_axi_wready),
      .bvalid_i           (m_axi_bvalid),
      .next_loaded_banks_i(next_load_banks[LANES:0]),
      .banks_o            (store_banks),
      .row_o              (store_row),
      .data_i             (stored_so_far[GROUPS])
  );

  // ---- The stream controller ----

  wire [CONTROLLER_ROW_BITS-1:0] controller_row;
  wire [BUS_BYTES-1:0] controller_strobes;
  wire [BUS_BITS-1:0] controller_write_data, controller_read_data;

  flow_controller #(
      .ROW_BYTES(BUS_BYTES),
      .ROW_BITS (CONTROLLER_ROW_BITS)
  ) controller (
      .clk_i          (aclk),
      .rst_ni         (run),
      .stop_i         (stop),
      .image_address_i(image_address),
      .job_address_i  (job_address),
      .halt_o         (halt),
      .top_o          (controller_top),
      .issue_o        (issue),
      .busy_slots_i   (busy_slots),
      .queue_push_o   (queue_push),
      .queue_full_i   (queue_full),
      .bank_row_o     (controller_row),
      .bank_strobes_o (controller_strobes),
      .bank_data_o    (controller_write_data),
      .bank_data_i    (controller_read_data)
  );

  flow_bank #(
      .ROW_BYTES(BUS_BYTES),
      .ROW_BITS (CONTROLLER_ROW_BITS)
  ) controller_bank (
      .clk_i          (aclk),
      .owner_row_i    (controller_row),
      .owner_strobes_i(controller_strobes),
      .owner_data_i   (controller_write_data),
      .owner_data_o   (controller_read_data),
      .load_i         (load_banks[LANES]),
      .load_row_i     (load_row[CONTROLLER_ROW_BITS-1:0]),
      .load_strobes_i (load_strobes),
      .load_data_i    (load_data),
      .store_i        (store_banks[LANES]),
      .store_row_i    (store_row[CONTROLLER_ROW_BITS-1:0]),
      .store_data_o   (stored_from[LANES])
  );

  flow_scoreboard scoreboard (
      .clk_i       (aclk),
      .rst_ni      (run),
      .issue_i     (issue),
      .slot_i      (controller_top[3:0]),
      .mask_i      (controller_top[23:8]),
      .done_i      (engine_done),
      .done_slots_i({store_slot, kernel_slot, load_slot}),
      .busy_o      (busy_slots),
      .ready_o     (ready_slots)
  );

  generate
    for (number = 0; number < 3; number = number + 1) begin : queue
      flow_fifo #(
          .DEPTH_BITS(QUEUE_BITS)
      ) words (
          .clk_i  (aclk),
          .rst_ni (run),
          .push_i (queue_push[number]),
          .data_i (controller_top),
          .full_o (queue_full[number]),
          .pop_i  (queue_pop[number]),
          .data_o (queue_word[number]),
          .empty_o(queue_empty[number])
      );
    end
  endgenerate

  // ---- The microcontroller, and the lanes: each a cluster and its bank of the SRF ----

  wire [CONTROL_BITS-1:0] control;
  wire [LANES-1:0] active, conditions;

  flow_microcontroller microcontroller (
      .clk_i        (aclk),
      .rst_ni       (run),
      .stop_i       (stop),
      .busy_o       (engine_busy[KERNEL]),
      .queue_empty_i(queue_empty[KERNEL]),
      .queue_word_i (queue_word[KERNEL]),
      .queue_pop_o  (queue_pop[KERNEL]),
      .ready_slots_i(ready_slots),
      .done_o       (engine_done[KERNEL]),
      .slot_o       (kernel_slot),
      .trap_o       (trap),
      .trap_site_o  (trap_site),
      .load_i       (load_banks[BANKS-1:LANES+1]),
      .load_row_i   (load_row[MICROCODE_ROW_BITS-1:0]),
      .load_data_i  (load_data),
      .control_o    (control),
      .active_o     (active),
      .conditions_i (conditions)
  );

  generate
    for (number = 0; number < LANES; number = number + 1) begin : lane
      wire [SRF_ROW_BITS-1:0] row;
      wire [BUS_BYTES-1:0] strobes;
      wire [BUS_BITS-1:0] write_data, read_data;

      flow_cluster cluster (
          .clk_i         (aclk),
          .control_i     (control),
          .active_i      (active[number]),
          .condition_o   (conditions[number]),
          .bank_row_o    (row),
          .bank_strobes_o(strobes),
          .bank_data_o   (write_data),
          .bank_data_i   (read_data)
      );

      flow_bank #(
          .ROW_BYTES(BUS_BYTES),
          .ROW_BITS (SRF_ROW_BITS)
      ) bank (
          .clk_i          (aclk),
          .owner_row_i    (row),
          .owner_strobes_i(strobes),
          .owner_data_i   (write_data),
          .owner_data_o   (read_data),
          .load_i         (load_banks[number]),
          .load_row_i     (load_row[SRF_ROW_BITS-1:0]),
          .load_strobes_i (load_strobes),
          .load_data_i    (load_data),
          .store_i        (store_banks[number]),
          .store_row_i    (store_row[SRF_ROW_BITS-1:0]),
          .store_data_o   (stored_from[number])
      );
    end
  endgenerate
endmodule

`default_nettype wire

`default_nettype none

// All of a board but its clock: the processor, its memory, and the serial link through which a host reaches both.
module flow_system #(
    // @generate bus
    parameter MEMORY_BYTES = 131072,
    parameter CLOCK_HZ     = 75000000,
    parameter BAUD         = 3000000
) (
    input  wire clk_i,
    input  wire ready_i,     // asynchronous; everything is reset while it is low
    input  wire receive_i,
    output wire transmit_o,
    output wire heartbeat_o
);
  localparam CYCLES_A_BIT = (CLOCK_HZ + BAUD / 2) / BAUD;

  // ---- Resets. The host can restart the processor and the memory's queues without the link. ----

  (* async_reg = "true" *)
  reg [1:0] ready_q;
  reg [5:0] age_q;
  reg [25:0] heartbeat_q;
  reg link_rst_n, rst_n;
  wire restart;
  always @(posedge clk_i) begin
    ready_q     <= {ready_q[0], ready_i};
    link_rst_n  <= ready_q[1];
    age_q       <= !link_rst_n || restart ? 6'd0 : age_q + {5'd0, !age_q[5]};
    rst_n       <= age_q[5];
    heartbeat_q <= link_rst_n ? heartbeat_q + 1'b1 : 26'd0;
  end
  assign heartbeat_o = heartbeat_q[25];

  // ---- The link ----

  wire received, start, stop, request_valid, intact, answer_valid, answer_last, answer_ready, send, may_send;
  wire [7:0] received_byte, request_byte, answer_byte, sent_byte, written_byte, read_byte;
  wire register_write, register_written, register_read, register_valid, memory_write, memory_read, memory_valid;
  wire [31:0] address, value, register_data;
  wire unused_address = &address;

  flow_uart_receiver #(
      .CYCLES_A_BIT(CYCLES_A_BIT)
  ) receiver (
      .clk_i  (clk_i),
      .rst_ni (link_rst_n),
      .line_i (receive_i),
      .valid_o(received),
      .data_o (received_byte)
  );

  flow_deframer deframer (
      .clk_i   (clk_i),
      .valid_i (received),
      .data_i  (received_byte),
      .start_o (start),
      .stop_o  (stop),
      .valid_o (request_valid),
      .data_o  (request_byte),
      .intact_o(intact)
  );

  flow_link #(
      .MEMORY_BYTES(MEMORY_BYTES),
      .CLOCK_HZ    (CLOCK_HZ)
  ) link (
      .clk_i             (clk_i),
      .rst_ni            (link_rst_n),
      .start_i           (start),
      .stop_i            (stop),
      .valid_i           (request_valid),
      .data_i            (request_byte),
      .intact_i          (intact),
      .valid_o           (answer_valid),
      .data_o            (answer_byte),
      .last_o            (answer_last),
      .ready_i           (answer_ready),
      .restart_o         (restart),
      .address_o         (address),
      .value_o           (value),
      .register_write_o  (register_write),
      .register_written_i(register_written),
      .register_read_o   (register_read),
      .register_valid_i  (register_valid),
      .register_data_i   (register_data),
      .memory_write_o    (memory_write),
      .memory_read_o     (memory_read),
      .memory_data_o     (written_byte),
      .memory_valid_i    (memory_valid),
      .memory_data_i     (read_byte)
  );

  flow_framer framer (
      .clk_i  (clk_i),
      .rst_ni (link_rst_n && !start),
      .valid_i(answer_valid),
      .data_i (answer_byte),
      .last_i (answer_last),
      .ready_o(answer_ready),
      .valid_o(send),
      .data_o (sent_byte),
      .ready_i(may_send)
  );

  flow_uart_transmitter #(
      .CYCLES_A_BIT(CYCLES_A_BIT)
  ) transmitter (
      .clk_i  (clk_i),
      .rst_ni (link_rst_n),
      .valid_i(send),
      .data_i (sent_byte),
      .ready_o(may_send),
      .line_o (transmit_o)
  );

  // ---- The processor and its memory ----

  wire awvalid, awready, wvalid, wready, berror, bvalid, arvalid, arready, rerror, rlast, rvalid, rready;
  wire [31:0] awaddr, araddr;
  wire [7:0] awlen, arlen;
  wire [8*BUS_BYTES-1:0] wdata, rdata;
  wire [BUS_BYTES-1:0] wstrb;
  wire [12:0] unused_write_kind, unused_read_kind;
  wire [1:0] unused_bresp, unused_rresp;
  wire unused_irq, unused_wready, unused_bvalid, unused_arready, unused_wlast, unused_bready;

  flow_top processor (
      .aclk          (clk_i),
      .aresetn       (rst_n),
      .irq           (unused_irq),
      .s_axil_awaddr (address[7:0]),
      .s_axil_awprot (3'd0),
      .s_axil_awvalid(register_write),
      .s_axil_awready(register_written),
      .s_axil_wdata  (value),
      .s_axil_wstrb  (4'hf),
      .s_axil_wvalid (register_write),
      .s_axil_wready (unused_wready),
      .s_axil_bresp  (unused_bresp),
      .s_axil_bvalid (unused_bvalid),
      .s_axil_bready (1'b1),
      .s_axil_araddr (address[7:0]),
      .s_axil_arprot (3'd0),
      .s_axil_arvalid(register_read && !register_valid),
      .s_axil_arready(unused_arready),
      .s_axil_rdata  (register_data),
      .s_axil_rresp  (unused_rresp),
      .s_axil_rvalid (register_valid),
      .s_axil_rready (1'b1),
      .m_axi_awid    (unused_write_kind[12]),
      .m_axi_awaddr  (awaddr),
      .m_axi_awlen   (awlen),
      .m_axi_awsize  (unused_write_kind[11:9]),
      .m_axi_awburst (unused_write_kind[8:7]),
      .m_axi_awcache (unused_write_kind[6:3]),
      .m_axi_awprot  (unused_write_kind[2:0]),
      .m_axi_awvalid (awvalid),
      .m_axi_awready (awready),
      .m_axi_wdata   (wdata),
      .m_axi_wstrb   (wstrb),
      .m_axi_wlast   (unused_wlast),
      .m_axi_wvalid  (wvalid),
      .m_axi_wready  (wready),
      .m_axi_bid     (1'b0),
      .m_axi_bresp   ({2{berror}}),
      .m_axi_bvalid  (bvalid),
      .m_axi_bready  (unused_bready),
      .m_axi_arid    (unused_read_kind[12]),
      .m_axi_araddr  (araddr),
      .m_axi_arlen   (arlen),
      .m_axi_arsize  (unused_read_kind[11:9]),
      .m_axi_arburst (unused_read_kind[8:7]),
      .m_axi_arcache (unused_read_kind[6:3]),
      .m_axi_arprot  (unused_read_kind[2:0]),
      .m_axi_arvalid (arvalid),
      .m_axi_arready (arready),
      .m_axi_rid     (1'b0),
      .m_axi_rdata   (rdata),
      .m_axi_rresp   ({2{rerror}}),
      .m_axi_rlast   (rlast),
      .m_axi_rvalid  (rvalid),
      .m_axi_rready  (rready)
  );

  flow_ram #(
      .ROW_BYTES   (BUS_BYTES),
      .ADDRESS_BITS($clog2(MEMORY_BYTES))
  ) memory (
      .clk_i         (clk_i),
      .rst_ni        (rst_n),
      .awaddr_i      (awaddr),
      .awlen_i       (awlen),
      .awvalid_i     (awvalid),
      .awready_o     (awready),
      .wdata_i       (wdata),
      .wstrb_i       (wstrb),
      .wvalid_i      (wvalid),
      .wready_o      (wready),
      .berror_o      (berror),
      .bvalid_o      (bvalid),
      .araddr_i      (araddr),
      .arlen_i       (arlen),
      .arvalid_i     (arvalid),
      .arready_o     (arready),
      .rdata_o       (rdata),
      .rerror_o      (rerror),
      .rlast_o       (rlast),
      .rvalid_o      (rvalid),
      .rready_i      (rready),
      .byte_address_i(address[$clog2(MEMORY_BYTES)-1:0]),
      .byte_write_i  (memory_write),
      .byte_data_i   (written_byte),
      .byte_read_i   (memory_read),
      .byte_valid_o  (memory_valid),
      .byte_data_o   (read_byte)
  );
endmodule

`default_nettype wire

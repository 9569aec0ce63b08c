`default_nettype none
`include "flow_places.vh"

// The processor under test. A stimulus drives its inputs, and at each rising edge the probe copies what is valid
// in that cycle into a frame. The driver clears the frame between cycles.
module flow_bench (
    input wire                               clk_i,
    input wire                               sample_i,
    input wire [32*`FLOW_STIMULUS_WORDS-1:0] stimulus_i
);
  // Outputs are left open: the probe reads them by name.
  flow_top dut (
      .aclk          (clk_i),
      .aresetn       (stimulus_i[`FLOW_RUNNING]),
      .s_axil_awaddr (stimulus_i[`FLOW_HOST_ADDRESS+:8]),
      .s_axil_awprot (3'd0),
      .s_axil_awvalid(stimulus_i[`FLOW_HOST_WRITES]),
      .s_axil_wdata  (stimulus_i[`FLOW_HOST_DATA+:32]),
      .s_axil_wstrb  (4'hf),
      .s_axil_wvalid (stimulus_i[`FLOW_HOST_WRITES]),
      .s_axil_bready (1'b1),
      .s_axil_araddr (stimulus_i[`FLOW_HOST_ADDRESS+:8]),
      .s_axil_arprot (3'd0),
      .s_axil_arvalid(stimulus_i[`FLOW_HOST_READS]),
      .s_axil_rready (1'b1),
      .m_axi_awready (stimulus_i[`FLOW_WRITE_ADDRESS_READY]),
      .m_axi_wready  (stimulus_i[`FLOW_WRITE_READY]),
      .m_axi_bid     (1'b0),
      .m_axi_bresp   ({2{stimulus_i[`FLOW_ANSWER_ERROR]}}),
      .m_axi_bvalid  (stimulus_i[`FLOW_ANSWER_VALID]),
      .m_axi_arready (stimulus_i[`FLOW_READ_ADDRESS_READY]),
      .m_axi_rid     (1'b0),
      .m_axi_rdata   (stimulus_i[`FLOW_READ_DATA+:`FLOW_BUS_BITS]),
      .m_axi_rresp   ({2{stimulus_i[`FLOW_READ_ERROR]}}),
      .m_axi_rlast   (stimulus_i[`FLOW_READ_LAST]),
      .m_axi_rvalid  (stimulus_i[`FLOW_READ_VALID])
  );

  // Each simulator gets the form that it handles fastest.
`ifdef VERILATOR
  reg [31:0] frame[0:`FLOW_FRAME_WORDS-1]  /* verilator public_flat_rd */;
  `define FLOW_FRAME(word, first, bits) frame[word][first+:bits]
`else
  reg [32*`FLOW_FRAME_WORDS-1:0] frame;
  `define FLOW_FRAME(word, first, bits) frame[32*word+first+:bits]
`endif

  always @(posedge clk_i)
    if (sample_i && stimulus_i[`FLOW_RUNNING]) begin
      `include "flow_probe.vh"
    end
endmodule

`default_nettype wire

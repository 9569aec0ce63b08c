`default_nettype none

// Finds the start, the bytes and the stop of each frame among the received bytes.
module flow_deframer (
    input  wire       clk_i,
    input  wire       valid_i,
    input  wire [7:0] data_i,
    output reg        start_o,
    output reg        stop_o,
    output reg        valid_o,
    output reg  [7:0] data_o,
    // From the cycle after a byte: whether the last four are the CRC of all before them.
    output wire       intact_o
);
  // @generate link marks
  localparam [31:0] CRC_WITH_ITSELF = 32'h2144df1c;

  reg escaped_q;
  always @(posedge clk_i) begin
    start_o <= valid_i && data_i == START;
    stop_o  <= valid_i && data_i == STOP;
    valid_o <= valid_i && data_i != START && data_i != STOP && data_i != ESCAPE;
    data_o  <= escaped_q ? data_i ^ FLIP : data_i;
    if (valid_i) escaped_q <= data_i == ESCAPE;
  end

  wire [31:0] crc;
  flow_crc32 checksum (
      .clk_i  (clk_i),
      .clear_i(start_o),
      .valid_i(valid_o),
      .data_i (data_o),
      .crc_o  (crc)
  );

  assign intact_o = crc == CRC_WITH_ITSELF;
endmodule

`default_nettype wire

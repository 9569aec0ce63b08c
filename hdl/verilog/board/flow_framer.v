`default_nettype none

// Makes a frame of some bytes: the start mark, the bytes, their CRC, and the stop mark.
module flow_framer (
    input  wire       clk_i,
    input  wire       rst_ni,
    input  wire       valid_i,
    input  wire [7:0] data_i,
    input  wire       last_i,
    output wire       ready_o,
    output reg        valid_o,
    output reg  [7:0] data_o,
    input  wire       ready_i
);
  // @generate link marks
  localparam [2:0] IDLE = 3'd0, BODY = 3'd1, END = 3'd2, CRC = 3'd4;  // CRC is the first of four

  reg [2:0] state_q;
  reg [7:0] byte_q;  // waits here to be escaped
  reg held_q, escaped_q;
  wire [31:0] crc;
  wire is_mark = byte_q == START || byte_q == STOP || byte_q == ESCAPE;

  flow_crc32 checksum (
      .clk_i  (clk_i),
      .clear_i(state_q == IDLE),
      .valid_i(valid_i && ready_o),
      .data_i (data_i),
      .crc_o  (crc)
  );

  always @(posedge clk_i) begin
    if (valid_o) begin
      valid_o <= !ready_i;
    end else if (held_q) begin
      {valid_o, data_o}   <= {1'b1, !is_mark ? byte_q : escaped_q ? byte_q ^ FLIP : ESCAPE};
      {held_q, escaped_q} <= {2{is_mark && !escaped_q}};
    end else
      case (state_q)
        IDLE:    if (valid_i) {state_q, valid_o, data_o} <= {BODY, 1'b1, START};
        BODY:    if (valid_i) {state_q, held_q, byte_q} <= {last_i ? CRC : BODY, 1'b1, data_i};
        END:     {state_q, valid_o, data_o} <= {IDLE, 1'b1, STOP};
        default: {state_q, held_q, byte_q} <= {&state_q ? END : state_q + 1'b1, 1'b1, crc[{state_q[1:0], 3'd0}+:8]};
      endcase
    if (!rst_ni) {state_q, valid_o, held_q, escaped_q} <= {IDLE, 3'd0};
  end

  assign ready_o = state_q == BODY && !valid_o && !held_q;
endmodule

`default_nettype wire

`default_nettype none

// Receives bytes with no parity and one stop bit. A byte whose stop bit is low is dropped.
module flow_uart_receiver #(
    parameter CYCLES_A_BIT = 25  // at least 4
) (
    input  wire       clk_i,
    input  wire       rst_ni,
    input  wire       line_i,
    output reg        valid_o,
    output reg  [7:0] data_o
);
  localparam BITS = $clog2(CYCLES_A_BIT + 1);
  localparam [31:0] HALF = CYCLES_A_BIT / 2 - 1, WHOLE = CYCLES_A_BIT - 1;
  localparam [3:0] IDLE = 4'd0, STOP_BIT = 4'd1, START_BIT = 4'd10;

  (* async_reg = "true" *)
  reg [1:0] line_q;
  reg previous_q;
  reg [BITS-1:0] wait_q;
  reg [3:0] bits_left_q;
  wire line = line_q[1];

  always @(posedge clk_i) begin
    {previous_q, line_q} <= {line_q, line_i};
    valid_o <= 1'b0;
    wait_q  <= wait_q - 1'b1;
    if (bits_left_q == IDLE) begin
      wait_q <= HALF[BITS-1:0];
      if (previous_q && !line) bits_left_q <= START_BIT;
    end else if (wait_q == 0) begin
      wait_q      <= WHOLE[BITS-1:0];
      bits_left_q <= bits_left_q == START_BIT && line ? IDLE : bits_left_q - 1'b1;
      if (bits_left_q == STOP_BIT) valid_o <= line;
      else data_o <= {line, data_o[7:1]};
    end
    if (!rst_ni) {valid_o, bits_left_q} <= {1'b0, IDLE};
  end
endmodule

`default_nettype wire

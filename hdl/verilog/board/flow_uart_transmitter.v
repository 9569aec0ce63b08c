`default_nettype none

// Sends bytes with no parity and one stop bit.
module flow_uart_transmitter #(
    parameter CYCLES_A_BIT = 25
) (
    input  wire       clk_i,
    input  wire       rst_ni,
    input  wire       valid_i,
    input  wire [7:0] data_i,
    output wire       ready_o,
    output reg        line_o
);
  localparam BITS = $clog2(CYCLES_A_BIT + 1);
  localparam [31:0] WHOLE = CYCLES_A_BIT - 1;

  reg [7:0] data_q;
  reg [BITS-1:0] wait_q;
  reg [3:0] bits_left_q;

  always @(posedge clk_i) begin
    wait_q <= ready_o || wait_q == 0 ? WHOLE[BITS-1:0] : wait_q - 1'b1;
    if (ready_o) begin
      if (valid_i) {bits_left_q, data_q, line_o} <= {4'd10, data_i, 1'b0};
    end else if (wait_q == 0) begin
      {bits_left_q, data_q, line_o} <= {bits_left_q - 1'b1, 1'b1, data_q};
    end
    if (!rst_ni) {bits_left_q, line_o} <= {4'd0, 1'b1};
  end

  assign ready_o = bits_left_q == 0;
endmodule

`default_nettype wire

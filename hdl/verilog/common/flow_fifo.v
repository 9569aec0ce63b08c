`default_nettype none

// A first-in, first-out queue in LUT RAM. A word shows at the head in the cycle after its push.
// The user never pushes while it is full or pops while it is empty.
module flow_fifo #(
    parameter WIDTH      = 32,
    parameter DEPTH_BITS = 4
) (
    input  wire             clk_i,
    input  wire             rst_ni,
    input  wire             push_i,
    input  wire [WIDTH-1:0] data_i,
    output wire             full_o,
    input  wire             pop_i,
    output wire [WIDTH-1:0] data_o,
    output wire             empty_o
);
  reg [DEPTH_BITS-1:0] head_q, tail_q;
  reg [  DEPTH_BITS:0] count_q;
  reg                  empty_q;

  flow_register_file #(
      .WIDTH       (WIDTH),
      .ADDRESS_BITS(DEPTH_BITS)
  ) words (
      .clk_i          (clk_i),
      .write_i        (push_i),
      .write_address_i(tail_q),
      .write_data_i   (data_i),
      .read_address_i (head_q),
      .read_data_o    (data_o)
  );

  always @(posedge clk_i) begin
    if (push_i) tail_q <= tail_q + 1'b1;
    if (pop_i) head_q <= head_q + 1'b1;
    if (push_i != pop_i) begin
      count_q <= count_q + {{DEPTH_BITS{pop_i}}, 1'b1};
      empty_q <= pop_i && count_q == 1;
    end
    if (!rst_ni) begin
      head_q  <= 0;
      tail_q  <= 0;
      count_q <= 0;
      empty_q <= 1'b1;
    end
  end

  assign full_o  = count_q[DEPTH_BITS];
  assign empty_o = empty_q;
endmodule

`default_nettype wire

`default_nettype none

// A lane's private memory of words. A load's result shows three cycles after the operands.
module flow_scratchpad #(
    parameter ADDRESS_BITS = 9,
    // Each operation's code. Those left at 64 or more never occur.
    // @generate scratchpad operations
) (
    input  wire                    clk_i,
    input  wire                    active_i,
    input  wire [             5:0] op_i,
    input  wire [ADDRESS_BITS-1:0] base_i,
    input  wire [ADDRESS_BITS-1:0] index_i,
    input  wire [            31:0] data_i,
    output reg  [            31:0] out_o
);
  (* no_rw_check *)
  reg [31:0] words[0:(1<<ADDRESS_BITS)-1];

  reg [ADDRESS_BITS-1:0] base_q, index_q;
  reg [31:0] data_q, read_q;
  reg write_q;
  wire [ADDRESS_BITS-1:0] address = base_q + index_q;
  wire unused_load = &PADLD;

  always @(posedge clk_i) begin
    write_q <= active_i && {1'b0, op_i} == PADST;
    base_q  <= base_i;
    index_q <= index_i;
    data_q  <= data_i;
    if (write_q) words[address] <= data_q;
    read_q <= words[address];
`ifndef SYNTHESIS
    if (write_q) read_q <= 32'bx;
`endif
    out_o <= read_q;
  end
endmodule

`default_nettype wire

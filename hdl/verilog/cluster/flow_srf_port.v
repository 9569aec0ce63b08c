`default_nettype none

// A lane's loads and stores on its SRF bank. The bank is reached two cycles after the operands, and a load's
// results show five cycles after them. Addresses are rounded down to the size of the access.
module flow_srf_port #(
    parameter ROW_BYTES    = 16,
    parameter ADDRESS_BITS = 14,
    // Each operation's code. Those left at 64 or more never occur, and synthesis drops their logic.
    // @generate srf operations
) (
    input  wire                                      clk_i,
    input  wire                                      active_i,
    input  wire [                               5:0] op_i,
    input  wire [                  ADDRESS_BITS-1:0] base_i,
    input  wire [                  ADDRESS_BITS-1:0] index_i,
    input  wire [                              31:0] lo_i,
    input  wire [                              31:0] hi_i,
    output reg  [                              31:0] lo_o,
    output reg  [                              31:0] hi_o,
    output reg  [ADDRESS_BITS-$clog2(ROW_BYTES)-1:0] bank_row_o,
    output reg  [                     ROW_BYTES-1:0] bank_strobes_o,
    output wire [                   8*ROW_BYTES-1:0] bank_data_o,
    input  wire [                   8*ROW_BYTES-1:0] bank_data_i
);
  localparam OFFSET_BITS = $clog2(ROW_BYTES);
  // A size is the mask of the address bits that lie inside the access.
  localparam [2:0] BYTE = 3'b000, HALF = 3'b001, WORD = 3'b011, PAIR = 3'b111;
  localparam [1:0] LOAD = 2'b00, LOAD_SIGNED = 2'b01, STORE = 2'b10;

  // Cycle 0: decode.
  reg [4:0] decoded;
  always @*
    case ({1'b0, op_i})
      LD8:     decoded = {LOAD, BYTE};
      LD8S:    decoded = {LOAD_SIGNED, BYTE};
      LD16:    decoded = {LOAD, HALF};
      LD16S:   decoded = {LOAD_SIGNED, HALF};
      LD:      decoded = {LOAD, WORD};
      LD64:    decoded = {LOAD, PAIR};
      ST8:     decoded = {STORE, BYTE};
      ST16:    decoded = {STORE, HALF};
      ST:      decoded = {STORE, WORD};
      ST64:    decoded = {STORE, PAIR};
      default: decoded = {LOAD, WORD};
    endcase

  reg [ADDRESS_BITS-1:0] base_q, index_q;
  reg [31:0] lo_q, hi_q;
  reg [2:0] size0_q;
  reg store_q, signed0_q;
  always @(posedge clk_i) begin
    {store_q, signed0_q, size0_q} <= decoded & {active_i, 4'b1111};
    base_q  <= base_i;
    index_q <= index_i;
    lo_q    <= lo_i;
    hi_q    <= hi_i;
  end

  // Cycle 1: form the address, and repeat the data along the row.
  wire [ADDRESS_BITS-1:0] address = base_q + index_q;
  wire [5:0] inside_access = {3'd0, size0_q};
  wire [5:0] offset = address[5:0] & ~inside_access & ~(6'h3f << OFFSET_BITS);
  wire [7:0] covered = {{4{size0_q[2]}}, {2{size0_q[1]}}, size0_q[0], 1'b1};
  wire [ROW_BYTES+7:0] strobes = {{ROW_BYTES{1'b0}}, covered} << offset;
  wire [31:0] repeated = size0_q[1] ? lo_q : size0_q[0] ? {2{lo_q[15:0]}} : {4{lo_q[7:0]}};

  reg [63:0] data_q;
  reg [5:0] offset1_q, offset2_q;
  reg [1:0] size1_q, size2_q, size3_q, offset3_q;
  reg signed1_q, signed2_q, signed3_q;
  always @(posedge clk_i) begin
    bank_row_o     <= address[ADDRESS_BITS-1:OFFSET_BITS];
    bank_strobes_o <= store_q ? strobes[ROW_BYTES-1:0] : {ROW_BYTES{1'b0}};
    data_q         <= {size0_q[2] ? hi_q : repeated, repeated};
    {offset1_q, size1_q, signed1_q} <= {offset, size0_q[1:0], signed0_q};
    {offset2_q, size2_q, signed2_q} <= {offset1_q, size1_q, signed1_q};
    {offset3_q, size3_q, signed3_q} <= {offset2_q[1:0], size2_q, signed2_q};
  end

  // Cycle 2: the bank. Cycle 3: pick the pair of words from its row.
  reg [63:0] pair_q;
  reg        upper_q;
  always @(posedge clk_i) upper_q <= offset2_q[2];
  generate
    if (ROW_BYTES == 4) begin : narrow_row
      assign bank_data_o = data_q[31:0];
      always @(posedge clk_i) pair_q <= {32'd0, bank_data_i};
      wire unused_pair = &{data_q[63:32], offset2_q[5:3]};
    end else begin : wide_row
      wire [8:0] first_bit = {offset2_q[5:3], 6'd0};
      assign bank_data_o = {(ROW_BYTES / 8) {data_q}};
      always @(posedge clk_i) pair_q <= bank_data_i[first_bit[OFFSET_BITS+2:0]+:64];
      wire unused_first_bit = &first_bit;
    end
  endgenerate
  wire unused_strobes = &strobes[ROW_BYTES+:8];

  // Cycle 4: pick the word, half or byte, and extend it.
  wire [31:0] word = upper_q ? pair_q[63:32] : pair_q[31:0];
  wire [15:0] half = offset3_q[1] ? word[31:16] : word[15:0];
  wire [ 7:0] low = offset3_q[0] ? half[15:8] : half[7:0];
  wire        sign = signed3_q & (size3_q[0] ? half[15] : low[7]);
  always @(posedge clk_i) begin
    lo_o <= {size3_q[1] ? word[31:16] : {16{sign}}, size3_q[0] ? half[15:8] : {8{sign}}, low};
    hi_o <= pair_q[63:32];
  end
endmodule

`default_nettype wire

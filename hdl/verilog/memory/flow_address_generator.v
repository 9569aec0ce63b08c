`default_nettype none

// Takes transfers from a queue and cuts them into bursts, one a cycle. A transfer deals records to banks; a record
// is some evenly spaced segments; a burst is the part of a segment within one aligned block of 64 beats.
// An indexed transfer takes each further record's address from the queue.
module flow_address_generator #(
    parameter ROW_BYTES    = 16,
    parameter ADDRESS_BITS = 14   // within a bank
) (
    input  wire                         clk_i,
    input  wire                         rst_ni,
    input  wire                         stop_i,          // start no more transfers
    output wire                         busy_o,
    input  wire                         queue_empty_i,
    input  wire [                 31:0] queue_word_i,
    output wire                         queue_pop_o,
    input  wire [                 15:0] ready_slots_i,
    // The burst.
    output reg                          valid_o,
    input  wire                         ready_i,
    output reg  [                 31:0] address_o,
    output wire [                  5:0] last_beat_o,
    output wire [$clog2(ROW_BYTES)+5:0] last_byte_o,     // its size less one
    output reg  [                  8:0] bank_o,          // the top bit means all lanes
    output reg  [     ADDRESS_BITS-1:0] bank_address_o,
    output wire                         final_o,         // of its transfer
    output reg  [                  3:0] slot_o
);
  // @generate transfer words
  localparam [3:0] WAIT = BANKS + 4'd1, WALK = WAIT + 4'd1, NEXT_ADDRESS = WALK + 4'd1;
  localparam OFFSET_BITS = $clog2(ROW_BYTES), BLOCK_BITS = OFFSET_BITS + 6;

  // The walker: takes the transfer's words, waits for the scoreboard, then offers one segment after another.
  reg [3:0] state_q, slot_q;
  reg [31:0] segment_address_q, record_address_q, segment_stride_q, record_stride_q, row_stride_q;
  reg [23:0] segment_bytes_q, segments_q, row_records_q, records_q;
  reg [23:0] segments_left_q, row_left_q, records_left_q;
  reg ends_record_q, ends_row_q, ends_bank_q;  // each says that its count above is 1
  reg [ADDRESS_BITS-1:0] first_bank_address_q, bank_address_q;
  reg [8:0] bank_q;
  reg [7:0] banks_left_q;
  reg indexed_q;

  wire        ends_segment;
  wire        take = state_q == WALK && (!valid_o || ready_i && ends_segment);
  wire        ends_transfer = ends_record_q && ends_bank_q && banks_left_q == 1;
  wire [31:0] next_record = record_address_q + (ends_row_q ? row_stride_q : record_stride_q);
  wire [23:0] count = queue_word_i[23:0];

  always @(posedge clk_i) begin
    if (queue_pop_o || state_q == WAIT && ready_slots_i[slot_q] && !stop_i) state_q <= state_q + 1'b1;
    if (queue_pop_o && state_q == NEXT_ADDRESS) state_q <= WALK;
    case (state_q)
      SLOT:              slot_q <= queue_word_i[3:0];
      ADDRESS,
      NEXT_ADDRESS:      {segment_address_q, record_address_q} <= {2{queue_word_i}};
      SEGMENT_BYTES:     segment_bytes_q <= count;
      SEGMENTS:          segments_q <= count;
      SEGMENT_STRIDE:    segment_stride_q <= queue_word_i;
      RECORD_STRIDE:     record_stride_q <= queue_word_i;
      FIRST_ROW_RECORDS: row_left_q <= count;
      ROW_RECORDS:       row_records_q <= count;
      ROW_STRIDE:        row_stride_q <= queue_word_i;
      RECORDS:           records_q <= count;
      BANK_ADDRESS:      first_bank_address_q <= queue_word_i[ADDRESS_BITS-1:0];
      BANKS:             {indexed_q, bank_q, banks_left_q} <= queue_word_i[17:0];
      default:           ;
    endcase
    if (state_q == WAIT) ends_row_q <= row_left_q == 1;

    if (take) begin
      segment_address_q <= ends_record_q ? next_record : segment_address_q + segment_stride_q;
      bank_address_q    <= bank_address_q + segment_bytes_q[ADDRESS_BITS-1:0];
      {segments_left_q, ends_record_q} <= {segments_left_q - 1'b1, segments_left_q == 2};
      if (ends_record_q) begin
        record_address_q <= next_record;
        if (indexed_q) state_q <= NEXT_ADDRESS;
        {row_left_q, ends_row_q} <= ends_row_q ? {row_records_q, row_records_q == 1} : {row_left_q - 1'b1, row_left_q == 2};
        {records_left_q, ends_bank_q} <= {records_left_q - 1'b1, records_left_q == 2};
        if (ends_bank_q) {bank_q, banks_left_q} <= {bank_q + 1'b1, banks_left_q - 1'b1};
      end
      if (ends_transfer) state_q <= SLOT;
    end
    if (state_q == WAIT || take && ends_record_q) begin
      {segments_left_q, ends_record_q} <= {segments_q, segments_q == 1};
      if (state_q == WAIT || ends_bank_q) begin
        {records_left_q, ends_bank_q} <= {records_q, records_q == 1};
        bank_address_q <= first_bank_address_q;
      end
    end
    if (!rst_ni) state_q <= SLOT;
  end

  // The cutter: holds what is left of one segment.
  reg [24:0] end_q;  // its last byte, counted from the start of the present block
  reg final_segment_q;
  wire [BLOCK_BITS-1:0] first = address_o[BLOCK_BITS-1:0];
  wire [BLOCK_BITS-1:0] last = ends_segment ? end_q[BLOCK_BITS-1:0] : {BLOCK_BITS{1'b1}};
  wire [24:0] rest_of_block = {{(25 - BLOCK_BITS) {1'b0}}, ~first} + 1'b1;
  wire unused = &rest_of_block;

  always @(posedge clk_i) begin
    if (take) begin
      valid_o         <= 1'b1;
      address_o       <= segment_address_q;
      end_q           <= {{(25 - BLOCK_BITS) {1'b0}}, segment_address_q[BLOCK_BITS-1:0]} + {1'b0, segment_bytes_q} - 1'b1;
      bank_o          <= bank_q;
      bank_address_o  <= bank_address_q;
      final_segment_q <= ends_transfer;
      slot_o          <= slot_q;
    end else if (valid_o && ready_i) begin
      valid_o              <= !ends_segment;
      address_o            <= {address_o[31:BLOCK_BITS] + 1'b1, {BLOCK_BITS{1'b0}}};
      end_q[24:BLOCK_BITS] <= end_q[24:BLOCK_BITS] - 1'b1;
      bank_address_o       <= bank_address_o + rest_of_block[ADDRESS_BITS-1:0];
    end
    if (!rst_ni) valid_o <= 1'b0;
  end

  assign ends_segment = end_q[24:BLOCK_BITS] == 0;
  assign last_beat_o  = last[BLOCK_BITS-1:OFFSET_BITS] - first[BLOCK_BITS-1:OFFSET_BITS];
  assign last_byte_o  = last - first;
  assign final_o      = final_segment_q && ends_segment;
  assign queue_pop_o  = (state_q < WAIT || state_q == NEXT_ADDRESS && !stop_i) && !queue_empty_i;
  assign busy_o       = state_q == WALK || valid_o;
endmodule

`default_nettype wire

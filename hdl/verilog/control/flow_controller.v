`default_nettype none

// The stream controller: a stack machine that runs the program and issues operations to three queues.
// Each instruction is fetched, decoded and executed in turn; some take further cycles.
module flow_controller #(
    parameter ROW_BYTES = 16,
    parameter ROW_BITS  = 10
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire                   stop_i,
    input  wire [           31:0] image_address_i,
    input  wire [           31:0] job_address_i,
    output wire                   halt_o,
    // The top of the stack: the code of a halt, or the word for the scoreboard and the queues.
    output reg  [           31:0] top_o,
    output wire                   issue_o,
    input  wire [           15:0] busy_slots_i,
    output wire [            2:0] queue_push_o,
    input  wire [            2:0] queue_full_i,
    // Its own bank, which holds code and data.
    output wire [   ROW_BITS-1:0] bank_row_o,
    output wire [  ROW_BYTES-1:0] bank_strobes_o,
    output wire [8*ROW_BYTES-1:0] bank_data_o,
    input  wire [8*ROW_BYTES-1:0] bank_data_i
);
  // @generate opcodes
  localparam [2:0] FETCH = 3'd0, DECODE = 3'd1, EXECUTE = 3'd2, READ = 3'd3, TAKE = 3'd4;
  localparam [2:0] SHIFT = 3'd5, DIVIDE = 3'd6, FINISH = 3'd7;
  localparam WORD_BITS = $clog2(ROW_BYTES / 4);
  localparam [4:0] IN_ROW = ~(5'h1f << WORD_BITS);

  reg [ 2:0] state_q;
  reg [20:0] pc_q;  // its top bit selects the boot ROM
  reg [ 4:0] opcode_q;
  reg [23:0] immediate_q;
  reg [ 3:0] below_q;  // where the stack holds the word below the top
  reg [31:0] next_q;  // that word, from the decode cycle on
  reg [31:0] work_q, remainder_q, low_product_q;
  reg [15:0] cross0_q, cross1_q;
  reg [ 4:0] steps_q, word_in_row_q;

  // Memory.
  wire        execute = state_q == EXECUTE && !stop_i;
  wire        indirect = opcode_q == OP_FETCH || opcode_q == OP_PUT;
  wire        relay = opcode_q == OP_RELAY;
  wire [20:0] address = state_q != EXECUTE || relay ? pc_q : indirect ? top_o[20:0] : immediate_q[20:0];
  wire [ 4:0] word_in_row = address[4:0] & IN_ROW;
  wire        store = execute && opcode_q == OP_STORE, put = execute && opcode_q == OP_PUT;
  wire        write = store || put;
  wire [31:0] write_data = indirect ? next_q : top_o;
  wire [ 9:0] first_bit = {word_in_row_q, 5'd0};
  wire [31:0] read_data = bank_data_i[first_bit[WORD_BITS+4:0]+:32];
  wire [ROW_BYTES+3:0] strobes = {{ROW_BYTES{1'b0}}, {4{store}}} << {immediate_q[4:0] & IN_ROW, 2'd0}
                               | {{ROW_BYTES{1'b0}}, {4{put}}} << {top_o[4:0] & IN_ROW, 2'd0};
  assign bank_row_o     = address[WORD_BITS+:ROW_BITS];
  assign bank_strobes_o = strobes[ROW_BYTES-1:0];
  assign bank_data_o    = {(ROW_BYTES / 4) {write_data}};

  wire [31:0] boot_word;
  flow_boot_rom boot_rom (
      .address_i(pc_q[6:0]),
      .word_o   (boot_word)
  );
  reg  [31:0] boot_word_q, read_q;
  wire [31:0] instruction = pc_q[20] ? boot_word_q : read_data;
  wire unused = &{write, address, first_bit, strobes[ROW_BYTES+:4], instruction[7:5]};

  // Issue. These instructions repeat their execute cycle until they can go on. They see the queues and the scoreboard
  // a cycle late, which is still before the next instruction could see its own effect.
  reg [2:0] full_q;
  reg slot_busy_q, mask_busy_q;
  reg just_decoded_q;  // a relay waits a cycle for the first word behind it
  wire       to_queue = opcode_q == OP_ISSUE || opcode_q == OP_SEND || relay;
  wire [2:0] queue = 3'd1 << immediate_q[1:0];
  wire blocked = to_queue && (full_q & queue) != 0 || opcode_q == OP_ISSUE && slot_busy_q
              || opcode_q == OP_WAIT && mask_busy_q || relay && just_decoded_q;
  wire retire = execute && !blocked;
  assign issue_o      = retire && opcode_q == OP_ISSUE;
  assign queue_push_o = retire && to_queue ? queue : 3'd0;
  assign halt_o       = execute && opcode_q == OP_HALT;

  // What an instruction does to the stack: its new top, and whether it grows or shrinks.
  wire [32:0] difference = {1'b0, next_q} - {1'b0, top_o};
  reg  [31:0] result;
  reg grows, shrinks;
  always @* begin
    {grows, shrinks} = 2'b01;
    case (opcode_q)
      OP_PUSH:   {grows, shrinks, result} = {2'b10, {8{immediate_q[23]}}, immediate_q};
      OP_HOST:   {grows, shrinks, result} = {2'b10, immediate_q[0] ? job_address_i : image_address_i};
      OP_CALL:   {grows, shrinks, result} = {2'b10, 11'd0, pc_q};
      OP_EXTEND: {grows, shrinks, result} = {2'b00, top_o[23:0], immediate_q[7:0]};
      OP_DUP, OP_LOAD:   {grows, shrinks, result} = {2'b10, top_o};
      OP_JUMP, OP_FETCH, OP_RELAY: {grows, shrinks, result} = {2'b00, top_o};
      OP_MUL, OP_DIVU, OP_REMU, OP_SHL, OP_SHR, OP_SRA: result = top_o;
      OP_ADD:    result = next_q + top_o;
      OP_SUB:    result = difference[31:0];
      OP_AND:    result = next_q & top_o;
      OP_OR:     result = next_q | top_o;
      OP_XOR:    result = next_q ^ top_o;
      OP_EQ:     result = {31'd0, next_q == top_o};
      OP_LT:     result = {31'd0, difference[32] ^ next_q[31] ^ top_o[31]};
      OP_LTU:    result = {31'd0, difference[32]};
      OP_DROP:   result = next_q;
      default:   result = next_q;
    endcase
  end

  wire [31:0] below;
  flow_register_file #(
      .ADDRESS_BITS(4)
  ) stack (
      .clk_i          (clk_i),
      .write_i        (execute && grows),
      .write_address_i(below_q + 4'd1),
      .write_data_i   (top_o),
      .read_address_i (below_q),
      .read_data_o    (below)
  );

  wire [32:0] trial = {remainder_q, work_q[31]};
  wire [33:0] reduced = {1'b0, trial} - {2'b00, top_o};
  wire unused_reduced = reduced[32];

  always @(posedge clk_i) begin
    next_q        <= below;
    word_in_row_q <= word_in_row;
    boot_word_q   <= boot_word;
    read_q        <= read_data;
    full_q        <= queue_full_i;
    slot_busy_q   <= busy_slots_i[top_o[3:0]];
    mask_busy_q   <= (busy_slots_i & top_o[15:0]) != 0;
    low_product_q <= next_q[15:0] * top_o[15:0];
    cross0_q      <= next_q[31:16] * top_o[15:0];
    cross1_q      <= next_q[15:0] * top_o[31:16];
    just_decoded_q <= state_q == DECODE;
    case (state_q)
      FETCH: state_q <= DECODE;
      // This fetches too, while it takes the word that was read.
      TAKE: begin
        {top_o, state_q} <= {read_q, relay ? EXECUTE : DECODE};
        if (relay && &read_q) opcode_q <= OP_DROP;
      end
      DECODE: begin
        {immediate_q, opcode_q} <= {instruction[31:8], instruction[4:0]};
        pc_q    <= pc_q + 1'b1;
        state_q <= EXECUTE;
      end
      EXECUTE: begin
        work_q      <= opcode_q == OP_MUL ? {low_product_q[31:16] + cross0_q + cross1_q, low_product_q[15:0]} : next_q;
        remainder_q <= 32'd0;
        steps_q     <= opcode_q == OP_DIVU || opcode_q == OP_REMU ? 5'd31 : top_o[4:0];
        if (retire) begin
          top_o   <= result;
          below_q <= below_q + {{3{shrinks}}, shrinks || grows};
          if (opcode_q == OP_JUMP || opcode_q == OP_CALL || opcode_q == OP_JUMPZ && top_o == 0) pc_q <= immediate_q[20:0];
          if (opcode_q == OP_RETURN) pc_q <= top_o[20:0];
          if (relay) pc_q <= pc_q + 1'b1;
          // Synthesis would make a ROM of a `case`, and move it onto the slow path from the bank.
          state_q <= opcode_q == OP_LOAD || opcode_q == OP_FETCH ? READ : relay ? TAKE
                   : opcode_q == OP_SHL || opcode_q == OP_SHR || opcode_q == OP_SRA ? SHIFT
                   : opcode_q == OP_DIVU || opcode_q == OP_REMU ? DIVIDE : opcode_q == OP_MUL ? FINISH : FETCH;
        end
      end
      READ: state_q <= TAKE;
      SHIFT: begin
        work_q  <= opcode_q == OP_SHL ? work_q << 1 : {opcode_q == OP_SRA && work_q[31], work_q[31:1]};
        steps_q <= steps_q - 1'b1;
        top_o   <= work_q;
        if (steps_q == 0) state_q <= FETCH;
      end
      DIVIDE: begin
        remainder_q <= reduced[33] ? trial[31:0] : reduced[31:0];
        work_q      <= {work_q[30:0], !reduced[33]};
        steps_q     <= steps_q - 1'b1;
        if (steps_q == 0) state_q <= FINISH;
      end
      default: begin
        top_o   <= opcode_q == OP_REMU ? remainder_q : work_q;
        state_q <= FETCH;
      end
    endcase
    if (!rst_ni) begin
      state_q <= FETCH;
      pc_q    <= BOOT_ADDRESS;
      below_q <= 4'd0;
    end
  end
endmodule

`default_nettype wire

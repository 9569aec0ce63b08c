`default_nettype none

// Carries out the host's requests, and answers each. A request and an answer both start with a header: a command or
// a status, a tag, an address and a value. Nothing is done on the word of a header whose CRC is wrong.
module flow_link #(
    parameter [31:0] MEMORY_BYTES = 32'd0,
    parameter [31:0] CLOCK_HZ     = 32'd0
) (
    input  wire        clk_i,
    input  wire        rst_ni,
    // From `flow_deframer`. A start ends whatever is under way.
    input  wire        start_i,
    input  wire        stop_i,
    input  wire        valid_i,
    input  wire [ 7:0] data_i,
    input  wire        intact_i,
    // To `flow_framer`.
    output wire        valid_o,
    output wire [ 7:0] data_o,
    output wire        last_o,
    input  wire        ready_i,
    // To the processor and the memory. Each request lasts until it is done.
    output wire        restart_o,
    output wire [31:0] address_o,
    output wire [31:0] value_o,
    output wire        register_write_o,
    input  wire        register_written_i,
    output wire        register_read_o,
    input  wire        register_valid_i,
    input  wire [31:0] register_data_i,
    // These two last a cycle.
    output reg         memory_write_o,
    output reg         memory_read_o,
    output reg  [ 7:0] memory_data_o,
    input  wire        memory_valid_i,
    input  wire [ 7:0] memory_data_i
);
  // @generate link commands
  localparam [2:0] IDLE = 3'd0, TAKE_HEADER = 3'd1, TAKE_DATA = 3'd2, TAKE_REST = 3'd3;
  localparam [2:0] ACT = 3'd4, GIVE_HEADER = 3'd5, FETCH = 3'd6, GIVE_DATA = 3'd7;
  localparam [3:0] HEADER_BYTES = 4'd10, CRC_BYTES = 4'd4;

  reg [2:0] state_q;
  reg [3:0] count_q;
  reg [7:0] command_q, tag_q;  // an answer has its status in place of the command
  reg [31:0] address_q, value_q;
  reg greeted_q, gives_data_q, exhausted_q;
  wire advance = memory_write_o || memory_valid_i && state_q == FETCH;
  wire given = valid_o && ready_i;

  always @(posedge clk_i) begin
    {memory_write_o, memory_read_o} <= 2'b00;
    exhausted_q <= value_q == 0;
    if (advance) {value_q, address_q} <= {value_q - 1'b1, address_q + 1'b1};
    case (state_q)
      TAKE_HEADER:
      if (valid_i) begin
        count_q <= count_q + 1'b1;
        if (count_q < HEADER_BYTES) {value_q, address_q, tag_q, command_q} <= {data_i, value_q, address_q, tag_q};
      end else if (count_q == HEADER_BYTES + CRC_BYTES) begin
        state_q <= !intact_i ? IDLE : command_q == WRITE_MEMORY && greeted_q ? TAKE_DATA : TAKE_REST;
      end
      TAKE_DATA:
      if (exhausted_q) state_q <= TAKE_REST;
      else {memory_write_o, memory_data_o} <= {valid_i, data_i};
      ACT:
      if (!(register_write_o && !register_written_i || register_read_o && !register_valid_i)) begin
        if (command_q == HELLO) {greeted_q, value_q, address_q} <= {1'b1, CLOCK_HZ, MEMORY_BYTES};
        if (register_read_o) value_q <= register_data_i;
        gives_data_q <= command_q == READ_MEMORY && greeted_q && !exhausted_q;
        command_q    <= greeted_q || command_q == HELLO ? DONE : WAS_RESET;
        state_q      <= GIVE_HEADER;
      end
      GIVE_HEADER:
      if (given) begin
        {value_q, address_q, tag_q, command_q} <= {command_q, value_q, address_q, tag_q};
        count_q <= count_q + 1'b1;
        if (count_q == HEADER_BYTES - 1'b1) {state_q, memory_read_o} <= gives_data_q ? {FETCH, 1'b1} : {IDLE, 1'b0};
      end
      FETCH: if (memory_valid_i) {state_q, memory_data_o} <= {GIVE_DATA, memory_data_i};
      GIVE_DATA: if (given) {state_q, memory_read_o} <= last_o ? {IDLE, 1'b0} : {FETCH, 1'b1};
      default: ;
    endcase
    if (stop_i && state_q < ACT) begin
      {count_q, gives_data_q} <= 5'd0;
      if (state_q == TAKE_REST && intact_i) state_q <= ACT;
      else {state_q, command_q} <= {GIVE_HEADER, DAMAGED};
    end
    if (start_i) {state_q, count_q} <= {TAKE_HEADER, 4'd0};
    if (!rst_ni) {state_q, greeted_q, memory_write_o, value_q, address_q, tag_q} <= {IDLE, 74'd0};
  end

  assign valid_o          = state_q == GIVE_HEADER || state_q == GIVE_DATA;
  assign data_o           = state_q == GIVE_HEADER ? command_q : memory_data_o;
  assign last_o           = state_q == GIVE_HEADER ? count_q == HEADER_BYTES - 1'b1 && !gives_data_q : value_q == 0;
  assign restart_o        = state_q == ACT && command_q == HELLO;
  assign register_write_o = state_q == ACT && command_q == WRITE_REGISTER && greeted_q;
  assign register_read_o  = state_q == ACT && command_q == READ_REGISTER && greeted_q;
  assign address_o        = address_q;
  assign value_o          = value_q;
endmodule

`default_nettype wire

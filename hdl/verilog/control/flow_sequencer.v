`default_nettype none

// Takes kernel calls from its queue and steps through their microcode, one instruction a cycle.
// An instruction issues two cycles after its fetch, so a jump has two delay slots.
module flow_sequencer #(
    parameter LANES       = 8,
    parameter PC_BITS     = 10,
    parameter SCALAR_BITS = 5
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire                   stop_i,             // start no more calls
    output wire                   busy_o,
    // The queue and the scoreboard.
    input  wire                   queue_empty_i,
    input  wire [           31:0] queue_word_i,
    output wire                   queue_pop_o,
    input  wire [           15:0] ready_slots_i,
    output wire                   done_o,
    output reg  [            3:0] slot_o,
    // The fetch, and the sequencer's fields of the instruction at issue.
    output reg  [    PC_BITS-1:0] fetch_pc_o,
    output reg                    issue_o,
    input  wire [            2:0] control_i,
    input  wire [    PC_BITS-1:0] jump_i,
    input  wire                   advance_i,
    input  wire [           31:0] control_scalar_i,
    input  wire [SCALAR_BITS-1:0] scalar_to_i,
    input  wire [           31:0] scalar_sum_i,
    input  wire                   any_i,
    input  wire                   trap_i,
    // Bit 0 is always set, and bit s + 1 while stage s holds an iteration.
    output wire [           31:0] stages_o,
    output reg  [      LANES-1:0] active_o,
    output wire                   scalar_write_o,
    output wire [SCALAR_BITS-1:0] scalar_address_o,
    output wire [           31:0] scalar_data_o
);
  // @generate controls
  localparam [2:0] TAKE_SLOT = 3'd0, TAKE_CALL = 3'd1, TAKE_ARGUMENTS = 3'd2, WAIT = 3'd3, RUN = 3'd4, DRAIN = 3'd5;
  localparam [PC_BITS-1:0] PAST_DELAY_SLOTS = 3;

  reg [2:0] state_q;
  reg [7:0] arguments_q, argument_q;
  reg [1:0] drained_q;  // a store reaches its bank four cycles after its issue
  reg [PC_BITS-1:0] read_pc_q, issue_pc_q;
  reg fetched_q;
  reg [30:0] stages_q, iterations_q;  // iterations_q counts the one in stage 0 and those still to come

  wire positive = !control_scalar_i[31] && control_scalar_i != 0;
  wire halt = issue_o && (control_i == HALT || trap_i);
  reg  taken;
  always @*
    case (control_i)
      JUMP, CALL, RETURN: taken = 1'b1;
      IF_POSITIVE:        taken = positive;
      IF_ANY:             taken = any_i;
      NEXT, START, HALT:  taken = 1'b0;
    endcase

  always @(posedge clk_i) begin
    case (state_q)
      TAKE_SLOT: begin
        slot_o     <= queue_word_i[3:0];
        argument_q <= 8'd0;
        if (!queue_empty_i) state_q <= TAKE_CALL;
      end
      TAKE_CALL:
      if (!queue_empty_i) begin
        fetch_pc_o  <= queue_word_i[PC_BITS-1:0];
        arguments_q <= queue_word_i[23:16];
        active_o    <= ~({LANES{1'b1}} << queue_word_i[31:24]);
        argument_q  <= 8'd1;
        state_q     <= queue_word_i[23:16] == 0 ? WAIT : TAKE_ARGUMENTS;
      end
      TAKE_ARGUMENTS:
      if (!queue_empty_i) begin
        argument_q <= argument_q + 1'b1;
        if (argument_q == arguments_q) state_q <= WAIT;
      end
      WAIT: begin
        stages_q     <= 31'd0;
        iterations_q <= 31'd0;
        drained_q    <= 2'd0;
        if (ready_slots_i[slot_o] && !stop_i) state_q <= RUN;
      end
      RUN: begin
        if (!(issue_o && taken)) fetch_pc_o <= fetch_pc_o + 1'b1;
        else fetch_pc_o <= control_i == RETURN ? control_scalar_i[PC_BITS-1:0] : issue_pc_q + jump_i;
        if (issue_o && control_i == START) begin
          stages_q     <= {30'd0, positive};
          iterations_q <= control_scalar_i[31] ? 31'd0 : control_scalar_i[30:0];
        end else if (issue_o && advance_i) begin
          stages_q <= {stages_q[29:0], iterations_q[30:1] != 0};
          if (iterations_q[30:1] != 0) iterations_q <= iterations_q - 1'b1;
        end
        if (halt) state_q <= DRAIN;
      end
      default: begin
        drained_q <= drained_q + 1'b1;
        if (done_o) state_q <= TAKE_SLOT;
      end
    endcase
    read_pc_q  <= fetch_pc_o;
    issue_pc_q <= read_pc_q;
    fetched_q  <= state_q == RUN && !halt;
    issue_o    <= fetched_q && !halt;
    if (!rst_ni) begin
      state_q   <= TAKE_SLOT;
      fetched_q <= 1'b0;
      issue_o   <= 1'b0;
    end
  end

  assign busy_o      = state_q == RUN || state_q == DRAIN;
  assign done_o      = state_q == DRAIN && drained_q == 2'd3;
  assign queue_pop_o = state_q < WAIT && !queue_empty_i;
  assign stages_o    = {stages_q, 1'b1};

  // Taking a call clears scalar 0, and its arguments fill the next ones.
  wire [31:0] return_address = {{(32 - PC_BITS) {1'b0}}, issue_pc_q + PAST_DELAY_SLOTS};
  wire [31:0] other_data = issue_o ? return_address : state_q == TAKE_CALL ? 32'd0 : queue_word_i;
  assign scalar_write_o   = issue_o ? scalar_to_i != 0 : queue_pop_o && state_q != TAKE_SLOT;
  assign scalar_address_o = issue_o ? scalar_to_i : argument_q[SCALAR_BITS-1:0];
  assign scalar_data_o    = issue_o && control_i != CALL ? scalar_sum_i : other_data;
endmodule

`default_nettype wire

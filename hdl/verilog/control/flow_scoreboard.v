`default_nettype none

// Tracks 16 operations under way. Each waits for those of the slots in its mask that were busy at its issue.
module flow_scoreboard (
    input  wire        clk_i,
    input  wire        rst_ni,
    input  wire        issue_i,
    input  wire [ 3:0] slot_i,
    input  wire [15:0] mask_i,
    // One for each queue.
    input  wire [ 2:0] done_i,
    input  wire [11:0] done_slots_i,
    output reg  [15:0] busy_o,
    output wire [15:0] ready_o
);
  function [15:0] one_hot(input valid, input [3:0] slot);
    one_hot = valid ? 16'd1 << slot : 16'd0;
  endfunction

  wire [15:0] issued = one_hot(issue_i, slot_i);
  wire [15:0] finished = one_hot(done_i[0], done_slots_i[3:0]) | one_hot(done_i[1], done_slots_i[7:4])
                       | one_hot(done_i[2], done_slots_i[11:8]);

  always @(posedge clk_i) busy_o <= rst_ni ? busy_o & ~finished | issued : 16'd0;

  genvar number;
  generate
    for (number = 0; number < 16; number = number + 1) begin : slot
      reg [15:0] waits_q;  // follows the mask for as long as the slot is free
      always @(posedge clk_i) waits_q <= (busy_o[number] ? waits_q : mask_i) & busy_o;
      assign ready_o[number] = waits_q == 0;
    end
  endgenerate
endmodule

`default_nettype wire

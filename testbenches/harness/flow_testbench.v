`timescale 1ns / 1ps
`include "flow_places.vh"

// Replays a run's stimuli into `flow_top`, and checks its outputs on every cycle. It prints PASS or FAIL.
// +vectors=FILE names the vectors, and +vcd=FILE writes a trace that `flow diff` compares with reference.vcd.
module flow;
  localparam STIMULUS_BITS = 32 * `FLOW_STIMULUS_WORDS, FRAME_BITS = 32 * `FLOW_PIN_WORDS;

  reg clk;
  integer cycle;
  reg [8*1024-1:0] path;
  // Each is a cycle's number, counted from 1, then its stimulus and its frame.
  reg [32+STIMULUS_BITS+FRAME_BITS-1:0] vectors[0:`FLOW_CYCLES-1], now;
  wire running = now[FRAME_BITS+`FLOW_RUNNING];

  flow_bench bench (
      .clk_i     (clk),
      .sample_i  (1'b0),
      .stimulus_i(now[FRAME_BITS+:STIMULUS_BITS])
  );

  task check(input [8*16-1:0] name, input [511:0] found, input [511:0] wanted);
    if (found !== wanted) begin
      $display("FAIL at cycle %0d: %0s is %0h, and should be %0h", cycle, name, found, wanted);
      $fatal(1);
    end
  endtask

  `include "flow_signals.vh"

  always @(posedge clk) now <= vectors[cycle];

  initial begin
    if (!$value$plusargs("vectors=%s", path)) path = "testbench/vectors.hex";
    $readmemh(path, vectors);
    if ($value$plusargs("vcd=%s", path)) begin
      $dumpfile(path);
      $dumpvars(1, clk, host, s_axil, m_axi);
    end
    now = vectors[0];
    for (cycle = 0; cycle < `FLOW_CYCLES; cycle = cycle + 1) begin
      clk = 1'b1;
      #5 clk = 1'b0;
      check("vector number", now[FRAME_BITS+STIMULUS_BITS+:32], cycle + 1);
      check_outputs;
      #5;
    end
    $display("PASS: %0d cycles compared", cycle);
    $finish;
  end
endmodule

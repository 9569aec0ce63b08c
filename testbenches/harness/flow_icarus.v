`default_nettype none
`include "flow_places.vh"

// Reads a stimulus in hexadecimal from each line of standard input, and answers with the frame in binary.
module flow_icarus;
  localparam STDIN = 32'h8000_0000, STDOUT = 32'h8000_0001;

  reg clk = 1'b0;
  reg [32*`FLOW_STIMULUS_WORDS-1:0] stimulus;

  flow_bench bench (
      .clk_i     (clk),
      .sample_i  (1'b1),
      .stimulus_i(stimulus)
  );

  // The format has no trailing newline, which would wait for the next line.
  initial begin
    while ($fscanf(STDIN, "%h", stimulus) == 1) begin
      bench.frame = 0;
      #1 clk = 1'b1;
      #1 clk = 1'b0;
      $fdisplay(STDOUT, "flow-frame %b", bench.frame);
      $fflush(STDOUT);
    end
    $finish;
  end
endmodule

`default_nettype wire

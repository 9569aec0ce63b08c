`default_nettype none
`include "flow_pins.vh"

// A board under test. The bits of a stimulus are the receiving line, a finger on the reset button, and the PLL's lock.
// A frame is the transmitting line.
module flow_bench (
    input wire        clk_i,
    input wire        sample_i,
    input wire [31:0] stimulus_i
);
  wire transmit;

  flow_board dut (
`ifdef FLOW_HAS_reset_i
      .reset_i   (stimulus_i[1]),
`endif
`ifdef FLOW_HAS_reset_ni
      .reset_ni  (!stimulus_i[1]),
`endif
      .clock_i   (clk_i),
      .receive_i (stimulus_i[0]),
      .transmit_o(transmit)
  );

  reg [31:0] frame[0:0]  /* verilator public_flat_rd */;
  always @(posedge clk_i) if (sample_i) frame[0] = {31'd0, transmit};
endmodule

// The PLLs pass their input on, so the bench clocks the board at the processor's rate.
module EHXPLLL #(
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, CLKOP_DIV = 1, CLKOP_CPHASE = 0, CLKOP_ENABLE = "", FEEDBK_PATH = ""
) (
    input wire CLKI, CLKFB, RST, STDBY, PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG, PLLWAKESYNC, ENCLKOP,
    output wire CLKOP, LOCK
);
  assign CLKOP = CLKI;
  assign LOCK  = flow_bench.stimulus_i[2] && !RST && !STDBY;
endmodule

module PLLE2_BASE #(
    parameter CLKIN1_PERIOD = 0.0, DIVCLK_DIVIDE = 1, CLKFBOUT_MULT = 1, CLKOUT0_DIVIDE = 1
) (
    input wire CLKIN1, CLKFBIN, RST, PWRDWN,
    output wire CLKFBOUT, CLKOUT0, LOCKED
);
  assign CLKFBOUT = CLKIN1;
  assign CLKOUT0  = CLKIN1;
  assign LOCKED   = flow_bench.stimulus_i[2] && !RST && !PWRDWN;
endmodule

module BUFG (
    input  wire I,
    output wire O
);
  assign O = I;
endmodule

`default_nettype wire

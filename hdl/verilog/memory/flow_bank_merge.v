`default_nettype none

// Joins what three neighbouring banks give a store. Synthesis would group the banks as it pleased if it saw across
// this module, and all their wires would then meet in the middle of the chip.
(* keep_hierarchy *)
module flow_bank_merge #(
    parameter BITS = 128
) (
    input  wire [BITS-1:0] first_i,
    input  wire [BITS-1:0] second_i,
    input  wire [BITS-1:0] third_i,
    output wire [BITS-1:0] data_o
);
  assign data_o = first_i | second_i | third_i;
endmodule

`default_nettype wire

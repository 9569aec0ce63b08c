`default_nettype none

// One link of `flow_bus_select`: a LUT a bit. Synthesis would rebuild the chain as a tree if it saw across links.
(* keep_hierarchy *)
module flow_select_pair (
    input  wire        chosen_i,
    input  wire [31:0] even_i,
    input  wire [31:0] odd_i,
    input  wire [31:0] link_i,
    output wire [31:0] link_o
);
  assign link_o = chosen_i ? link_i & odd_i | ~link_i & even_i : link_i;
endmodule

`default_nettype wire

`default_nettype none

// The cells of an ECP5, as far as Yosys uses them for one clock with a synchronous reset. They are unkinder than the
// chip: what has no initial value starts unknown, and so is a read of a word that the other port is writing.

module LUT4 #(
    parameter [15:0] INIT = 0
) (
    input wire A, B, C, D,
    output wire Z
);
  assign Z = INIT[{D, C, B, A}];
endmodule

// Two bits of a carry chain. Each LUT says whether the carry passes; if not, its first four entries make one.
module CCU2C #(
    parameter [15:0] INIT0 = 0, INIT1 = 0,
    parameter INJECT1_0 = "YES", INJECT1_1 = "YES"
) (
    input wire CIN, A0, B0, C0, D0, A1, B1, C1, D1,
    output wire S0, S1, COUT
);
  localparam ADDS0 = INJECT1_0 != "YES", ADDS1 = INJECT1_1 != "YES";
  wire passes0 = INIT0[{D0, C0, B0, A0}], passes1 = INIT1[{D1, C1, B1, A1}];
  wire middle = passes0 ? CIN : ADDS0 && INIT0[{2'b00, B0, A0}];
  assign COUT = passes1 ? middle : ADDS1 && INIT1[{2'b00, B1, A1}];
  assign S0   = passes0 ^ (ADDS0 && CIN);
  assign S1   = passes1 ^ (ADDS1 && middle);
endmodule

module TRELLIS_FF #(
    parameter [127:0] GSR = "", CEMUX = "1", CLKMUX = "CLK", LSRMUX = "LSR", SRMODE = "LSR_OVER_CE", REGSET = "RESET"
) (
    input wire CLK, LSR, CE, DI,
    output reg Q
);
  generate
    if (CLKMUX != "CLK" || SRMODE == "ASYNC") begin : refused
      initial $fatal(1, "the netlist has a falling clock edge or an asynchronous reset");
    end
  endgenerate
  always @(posedge CLK)
    if (LSR ^ (LSRMUX == "INV")) Q <= REGSET == "SET";
    else if (CEMUX == "1" || CEMUX != "0" && CE ^ (CEMUX == "INV")) Q <= DI;
endmodule

module TRELLIS_DPR16X4 #(
    parameter [63:0] INITVAL = 0,
    parameter [127:0] WCKMUX = "WCK", WREMUX = "WRE"
) (
    input wire WCK, WRE,
    input wire [3:0] WAD, DI, RAD,
    output wire [3:0] DO
);
  reg [3:0] words[0:15];
  integer word;
  initial if (INITVAL != 0) for (word = 0; word < 16; word = word + 1) words[word] = INITVAL[4*word+:4];
  always @(posedge WCK) if (WRE ^ (WREMUX == "INV")) words[WAD] <= DI;
  assign DO = words[RAD];
endmodule

module MULT18X18D (
    input wire A0, A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11, A12, A13, A14, A15, A16, A17,
    input wire B0, B1, B2, B3, B4, B5, B6, B7, B8, B9, B10, B11, B12, B13, B14, B15, B16, B17,
    input wire C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, C12, C13, C14, C15, C16, C17,
    input wire SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
    output wire P0, P1, P2, P3, P4, P5, P6, P7, P8, P9, P10, P11, P12, P13, P14, P15, P16, P17, P18, P19, P20, P21, P22,
        P23, P24, P25, P26, P27, P28, P29, P30, P31, P32, P33, P34, P35
);
  wire [35:0] a = {{18{SIGNEDA && A17}}, A17, A16, A15, A14, A13, A12, A11, A10, A9, A8, A7, A6, A5, A4, A3, A2, A1,
                   A0};
  wire [35:0] b = {{18{SIGNEDB && B17}}, B17, B16, B15, B14, B13, B12, B11, B10, B9, B8, B7, B6, B5, B4, B3, B2, B1,
                   B0};
  assign {P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, P17, P16, P15, P14,
          P13, P12, P11, P10, P9, P8, P7, P6, P5, P4, P3, P2, P1, P0} = a * b;
endmodule

// 2,048 bytes of 9 bits, of which ports narrower than 9 bits use 8. With a width of 36, A writes and B reads, each
// through the data pins of both.
module DP16KD #(
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18,
    parameter [127:0] WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL", REGMODE_A = "", REGMODE_B = "", RESETMODE = "",
    parameter [127:0] ASYNC_RESET_RELEASE = "", CSDECODE_A = "", CSDECODE_B = "", CLKAMUX = "", CLKBMUX = "", GSR = "",
    parameter [319:0] INITVAL_00=0, INITVAL_01=0, INITVAL_02=0, INITVAL_03=0, INITVAL_04=0, INITVAL_05=0, INITVAL_06=0,
        INITVAL_07=0, INITVAL_08=0, INITVAL_09=0, INITVAL_0A=0, INITVAL_0B=0, INITVAL_0C=0, INITVAL_0D=0, INITVAL_0E=0,
        INITVAL_0F=0, INITVAL_10=0, INITVAL_11=0, INITVAL_12=0, INITVAL_13=0, INITVAL_14=0, INITVAL_15=0, INITVAL_16=0,
        INITVAL_17=0, INITVAL_18=0, INITVAL_19=0, INITVAL_1A=0, INITVAL_1B=0, INITVAL_1C=0, INITVAL_1D=0, INITVAL_1E=0,
        INITVAL_1F=0, INITVAL_20=0, INITVAL_21=0, INITVAL_22=0, INITVAL_23=0, INITVAL_24=0, INITVAL_25=0, INITVAL_26=0,
        INITVAL_27=0, INITVAL_28=0, INITVAL_29=0, INITVAL_2A=0, INITVAL_2B=0, INITVAL_2C=0, INITVAL_2D=0, INITVAL_2E=0,
        INITVAL_2F=0, INITVAL_30=0, INITVAL_31=0, INITVAL_32=0, INITVAL_33=0, INITVAL_34=0, INITVAL_35=0, INITVAL_36=0,
        INITVAL_37=0, INITVAL_38=0, INITVAL_39=0, INITVAL_3A=0, INITVAL_3B=0, INITVAL_3C=0, INITVAL_3D=0, INITVAL_3E=0,
        INITVAL_3F=0
) (
    input wire CLKA, CEA, OCEA, WEA, RSTA, CSA0, CSA1, CSA2, ADA0, ADA1, ADA2, ADA3, ADA4, ADA5, ADA6, ADA7, ADA8, ADA9,
        ADA10, ADA11, ADA12, ADA13, DIA0, DIA1, DIA2, DIA3, DIA4, DIA5, DIA6, DIA7, DIA8, DIA9, DIA10, DIA11, DIA12,
        DIA13, DIA14, DIA15, DIA16, DIA17,
    input wire CLKB, CEB, OCEB, WEB, RSTB, CSB0, CSB1, CSB2, ADB0, ADB1, ADB2, ADB3, ADB4, ADB5, ADB6, ADB7, ADB8, ADB9,
        ADB10, ADB11, ADB12, ADB13, DIB0, DIB1, DIB2, DIB3, DIB4, DIB5, DIB6, DIB7, DIB8, DIB9, DIB10, DIB11, DIB12,
        DIB13, DIB14, DIB15, DIB16, DIB17,
    output wire DOA0, DOA1, DOA2, DOA3, DOA4, DOA5, DOA6, DOA7, DOA8, DOA9, DOA10, DOA11, DOA12, DOA13, DOA14, DOA15,
        DOA16, DOA17, DOB0, DOB1, DOB2, DOB3, DOB4, DOB5, DOB6, DOB7, DOB8, DOB9, DOB10, DOB11, DOB12, DOB13, DOB14,
        DOB15, DOB16, DOB17
);
  localparam [20479:0] INITIAL = {INITVAL_3F, INITVAL_3E, INITVAL_3D, INITVAL_3C, INITVAL_3B, INITVAL_3A, INITVAL_39,
      INITVAL_38, INITVAL_37, INITVAL_36, INITVAL_35, INITVAL_34, INITVAL_33, INITVAL_32, INITVAL_31, INITVAL_30,
      INITVAL_2F, INITVAL_2E, INITVAL_2D, INITVAL_2C, INITVAL_2B, INITVAL_2A, INITVAL_29, INITVAL_28, INITVAL_27,
      INITVAL_26, INITVAL_25, INITVAL_24, INITVAL_23, INITVAL_22, INITVAL_21, INITVAL_20, INITVAL_1F, INITVAL_1E,
      INITVAL_1D, INITVAL_1C, INITVAL_1B, INITVAL_1A, INITVAL_19, INITVAL_18, INITVAL_17, INITVAL_16, INITVAL_15,
      INITVAL_14, INITVAL_13, INITVAL_12, INITVAL_11, INITVAL_10, INITVAL_0F, INITVAL_0E, INITVAL_0D, INITVAL_0C,
      INITVAL_0B, INITVAL_0A, INITVAL_09, INITVAL_08, INITVAL_07, INITVAL_06, INITVAL_05, INITVAL_04, INITVAL_03,
      INITVAL_02, INITVAL_01, INITVAL_00};
  localparam WIDEST = DATA_WIDTH_A > DATA_WIDTH_B ? DATA_WIDTH_A : DATA_WIDTH_B;

  reg [8:0] bytes[0:2047];
  integer index;
  initial if (INITIAL != 0) for (index = 0; index < 2048; index = index + 1) bytes[index] = INITIAL[index/2*20+index%2*9+:9];

  wire [13:0] address_a = {ADA13, ADA12, ADA11, ADA10, ADA9, ADA8, ADA7, ADA6, ADA5, ADA4, ADA3, ADA2, ADA1, ADA0};
  wire [13:0] address_b = {ADB13, ADB12, ADB11, ADB10, ADB9, ADB8, ADB7, ADB6, ADB5, ADB4, ADB3, ADB2, ADB1, ADB0};
  wire [35:0] data = {DIB17, DIB16, DIB15, DIB14, DIB13, DIB12, DIB11, DIB10, DIB9, DIB8, DIB7, DIB6, DIB5, DIB4, DIB3,
                      DIB2, DIB1, DIB0, DIA17, DIA16, DIA15, DIA14, DIA13, DIA12, DIA11, DIA10, DIA9, DIA8, DIA7, DIA6,
                      DIA5, DIA4, DIA3, DIA2, DIA1, DIA0};
  wire writes_a = CEA && WEA && (DATA_WIDTH_A < 18 || |address_a[DATA_WIDTH_A/36*2+1:0]);
  wire writes_b = WIDEST < 36 && CEB && WEB && (DATA_WIDTH_B < 18 || |address_b[1:0]);
  wire collides = (address_a ^ address_b) >> $clog2(WIDEST - WIDEST / 9) == 0;

  function [35:0] read(input integer width, input [13:0] at);
    read = width == 36 ? {bytes[{at[13:5], 2'd3}], bytes[{at[13:5], 2'd2}], bytes[{at[13:5], 2'd1}], bytes[{at[13:5], 2'd0}]}
         : width == 18 ? {bytes[{at[13:4], 1'd1}], bytes[{at[13:4], 1'd0}]}
         : width == 9 ? bytes[at[13:3]] : bytes[at[13:3]][7:0] >> at[2:0] / width * width & ~(-1 << width);
  endfunction

  // From a width of 18 on, the address's low bits enable the bytes.
  task write(input integer width, input [13:0] at, input [35:0] value);
    integer part;
    for (part = 0; part < 4; part = part + 1)
      if (width < 9) begin
        if (part < width) bytes[at[13:3]][at[2:0]/width*width+part] <= value[part];
      end else if (part < width / 9 && (width == 9 || at[part])) begin
        bytes[at[13:3]&-(width/9)|part] <= value[9*part+:9];
      end
  endtask

  reg [35:0] read_a, read_b;
  always @(posedge CLKA) begin
    if (writes_a) write(DATA_WIDTH_A, address_a, data);
    if (CEA && (!WEA || WRITEMODE_A != "NORMAL"))
      read_a <= RSTA ? 0 : writes_b && collides ? 36'bx : WEA && WRITEMODE_A == "WRITETHROUGH" ? data : read(DATA_WIDTH_A, address_a);
  end
  always @(posedge CLKB) begin
    if (writes_b) write(DATA_WIDTH_B, address_b, data[35:18]);
    if (CEB && (!writes_b || WRITEMODE_B != "NORMAL"))
      read_b <= RSTB ? 0 : writes_a && collides ? 36'bx : writes_b && WRITEMODE_B == "WRITETHROUGH" ? data[35:18] : read(DATA_WIDTH_B, address_b);
  end

  assign {DOB17, DOB16, DOB15, DOB14, DOB13, DOB12, DOB11, DOB10, DOB9, DOB8, DOB7, DOB6, DOB5, DOB4, DOB3, DOB2, DOB1,
          DOB0, DOA17, DOA16, DOA15, DOA14, DOA13, DOA12, DOA11, DOA10, DOA9, DOA8, DOA7, DOA6, DOA5, DOA4, DOA3, DOA2,
          DOA1, DOA0} = DATA_WIDTH_B == 36 ? read_b : {read_b[17:0], read_a[17:0]};
endmodule

`default_nettype wire

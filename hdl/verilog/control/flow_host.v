`default_nettype none

// The host's registers on AXI4-Lite, and the life of a run: start, stop at a halt or the first fault, drain, done.
// Writes take the whole word, whatever their strobes.
module flow_host #(
    parameter [31:0] MACHINE_HASH = 32'd0
) (
    input  wire        clk_i,
    input  wire        rst_ni,
    input  wire [ 7:0] awaddr_i,
    input  wire        awvalid_i,
    input  wire [31:0] wdata_i,
    input  wire        wvalid_i,
    output reg         write_ready_o,    // for address and data alike
    output reg         bvalid_o,
    input  wire        bready_i,
    input  wire [ 7:0] araddr_i,
    input  wire        arvalid_i,
    output wire        arready_o,
    output reg  [31:0] rdata_o,
    output reg         rvalid_o,
    input  wire        rready_i,
    output wire        interrupt_o,
    // The rest of the processor is held in reset between runs.
    output reg         run_o,
    output reg         stop_o,
    output reg  [31:0] image_address_o,
    output reg  [31:0] job_address_o,
    input  wire        halt_i,
    input  wire [15:0] halt_code_i,
    input  wire        trap_i,
    input  wire [15:0] trap_site_i,
    input  wire        read_error_i,
    input  wire        write_error_i,
    input  wire        kernel_busy_i,
    input  wire        transfers_busy_i,
    input  wire        beat_read_i,
    input  wire        beat_written_i
);
  // @generate host registers

  reg done_q, interrupt_enable_q;
  reg [15:0] fault_q;
  reg [31:0] cycles_q, kernel_cycles_q, beats_read_q, beats_written_q;

  wire command = write_ready_o && awaddr_i == CONTROL;
  wire start = command && wdata_i[0] && !run_o;

  always @(posedge clk_i) begin
    write_ready_o <= awvalid_i && wvalid_i && !write_ready_o && !bvalid_o;
    bvalid_o      <= write_ready_o || bvalid_o && !bready_i;
    if (write_ready_o && awaddr_i == IMAGE_ADDRESS && !run_o) image_address_o <= wdata_i;
    if (write_ready_o && awaddr_i == JOB_ADDRESS && !run_o) job_address_o <= wdata_i;
    if (write_ready_o && awaddr_i == INTERRUPT_ENABLE) interrupt_enable_q <= wdata_i[0];
    if (command && wdata_i[1]) done_q <= 1'b0;

    rvalid_o <= rvalid_o ? !rready_i : arvalid_i;
    if (arvalid_i && !rvalid_o)
      case (araddr_i)
        IDENTITY:         rdata_o <= MAGIC;
        VERSION:          rdata_o <= IMAGE_VERSION;
        HASH:             rdata_o <= MACHINE_HASH;
        STATUS:           rdata_o <= {30'd0, done_q, run_o};
        FAULT:            rdata_o <= {16'd0, fault_q};
        IMAGE_ADDRESS:    rdata_o <= image_address_o;
        JOB_ADDRESS:      rdata_o <= job_address_o;
        INTERRUPT_ENABLE: rdata_o <= {31'd0, interrupt_enable_q};
        CYCLES:           rdata_o <= cycles_q;
        KERNEL_CYCLES:    rdata_o <= kernel_cycles_q;
        BEATS_READ:       rdata_o <= beats_read_q;
        BEATS_WRITTEN:    rdata_o <= beats_written_q;
        default:          rdata_o <= 32'd0;
      endcase

    if (run_o) begin
      cycles_q <= cycles_q + 1'b1;
      if (kernel_busy_i) kernel_cycles_q <= kernel_cycles_q + 1'b1;
      if (beat_read_i) beats_read_q <= beats_read_q + 1'b1;
      if (beat_written_i) beats_written_q <= beats_written_q + 1'b1;
      if (halt_i || trap_i || read_error_i || write_error_i) stop_o <= 1'b1;
      if (fault_q == 0)
        fault_q <= read_error_i ? READ_ERROR : write_error_i ? WRITE_ERROR : trap_i ? trap_site_i
                 : halt_i ? halt_code_i : 16'd0;
      if (stop_o && !kernel_busy_i && !transfers_busy_i) {run_o, done_q} <= 2'b01;
    end
    if (start || !rst_ni) begin
      {run_o, done_q, stop_o} <= {rst_ni, 2'b00};
      fault_q         <= 16'd0;
      cycles_q        <= 32'd0;
      kernel_cycles_q <= 32'd0;
      beats_read_q    <= 32'd0;
      beats_written_q <= 32'd0;
    end
    if (!rst_ni) begin
      {write_ready_o, bvalid_o, rvalid_o, interrupt_enable_q} <= 4'd0;
      image_address_o <= 32'd0;
      job_address_o   <= 32'd0;
    end
  end

  assign arready_o   = !rvalid_o;
  assign interrupt_o = done_q && interrupt_enable_q;
endmodule

`default_nettype wire

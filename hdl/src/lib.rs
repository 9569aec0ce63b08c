//! The hand-written Verilog of the flow processor, a module a file.
//!
//! Encodings stand once, in the machine description. Where a module needs some, it has a line
//! `// @generate NAME`, which the generator replaces with parameters.

macro_rules! modules {
    ($($path:literal)*) => {
        /// Each file's relative path and text.
        pub const MODULES: &[(&str, &str)] = &[$(($path, include_str!(concat!("../verilog/", $path)))),*];
    };
}

modules! {
    "board/flow_burst_counter.v"
    "board/flow_crc32.v"
    "board/flow_deframer.v"
    "board/flow_framer.v"
    "board/flow_link.v"
    "board/flow_ram.v"
    "board/flow_system.v"
    "board/flow_uart_receiver.v"
    "board/flow_uart_transmitter.v"
    "common/flow_delay.v"
    "common/flow_fifo.v"
    "common/flow_register_file.v"
    "cluster/flow_alu.v"
    "cluster/flow_bus_select.v"
    "cluster/flow_central_file.v"
    "cluster/flow_divider.v"
    "cluster/flow_float_adder.v"
    "cluster/flow_float_fit.v"
    "cluster/flow_float_multiplier.v"
    "cluster/flow_float_round.v"
    "cluster/flow_float_unpack.v"
    "cluster/flow_lane_register.v"
    "cluster/flow_multiplier.v"
    "cluster/flow_scratchpad.v"
    "cluster/flow_select_pair.v"
    "cluster/flow_srf_port.v"
    "control/flow_controller.v"
    "control/flow_flags.v"
    "control/flow_host.v"
    "control/flow_microcode_store.v"
    "control/flow_scoreboard.v"
    "control/flow_sequencer.v"
    "memory/flow_address_generator.v"
    "memory/flow_aligner.v"
    "memory/flow_bank.v"
    "memory/flow_bank_merge.v"
    "memory/flow_burst_queue.v"
    "memory/flow_load_engine.v"
    "memory/flow_stepper.v"
    "memory/flow_store_engine.v"
    "flow_top.v"
}

//! A board's top module.

use itertools::Itertools;

use super::{Board, TOP};
use crate::verilog::{Module, named};

pub fn module(board: &Board) -> String {
    let ports = board
        .pins
        .all()
        .map(|pin| (if pin.is_output() { "output wire" } else { "input  wire" }, 1, pin.port));
    let comment = format!("A flow processor on an FPGA ({}), behind a serial link.", board.device);
    let mut module = Module::new(TOP, &comment, &ports.collect_vec());

    module.section(format!("{} MHz, from the oscillator's {} MHz.", board.pll.mhz, board.pll.oscillator_mhz));
    module.declare(1, "clk, locked");
    board.pll.instantiate(&mut module, &board.device);

    let has = |port| board.pins.all().any(|pin| pin.port == port);
    let released =
        [("reset_i", "!reset_i"), ("reset_ni", "reset_ni")].into_iter().filter(|(port, _)| has(*port));
    let heartbeat = if has("led_o") { "led_o" } else { "unused_heartbeat" };
    module.section("The processor, its memory and the link.");
    if !has("led_o") {
        module.declare(1, heartbeat);
    }
    let sizes = named![
        "MEMORY_BYTES" => board.memory_bytes,
        "CLOCK_HZ" => board.pll.hz(), "BAUD" => board.baud,
    ];
    let ports = named![
        "clk_i" => "clk", "ready_i" => ["locked"].into_iter().chain(released.map(|(_, level)| level)).join(" && "),
        "receive_i" => "receive_i", "transmit_o" => "transmit_o", "heartbeat_o" => heartbeat,
    ];
    module.unclocked_instance("flow_system", "system", sizes, ports);
    module.finish()
}

//! A board's pins and clock, for the tools of its FPGA.

use itertools::Itertools;

use super::{Board, Device, Pin, TOP};
use crate::File;

/// nextpnr's router stops once its own estimate meets the clock, and the final analysis is up to 1.3% worse.
const MARGIN: f64 = 1.02;

impl Board {
    pub fn constraints(&self) -> File {
        let (extension, text) = match self.device {
            Device::Ecp5(_) => ("lpf", self.lpf()),
            Device::Xilinx7(_) => ("xdc", self.xdc()),
        };
        File { path: format!("board/{TOP}.{extension}"), text }
    }

    fn lpf(&self) -> String {
        let pin = |Pin { port, site, idle, .. }| {
            let pull = idle.map_or("NONE", |high| if high { "UP" } else { "DOWN" });
            let (site, standard) = (site.to_uppercase(), self.pins.standard.to_uppercase());
            format!(
                "LOCATE COMP \"{port}\" SITE \"{site}\";\nIOBUF PORT \"{port}\" IO_TYPE={standard} PULLMODE={pull};\n"
            )
        };
        let pins = self.pins.all().map(pin).join("");
        let (real, aim) = (self.pll.oscillator_mhz, self.pll.oscillator_mhz * MARGIN);
        format!(
            "{pins}# The oscillator has {real} MHz; the rest is a margin for the router.\nFREQUENCY PORT \"clock_i\" {aim:.3} MHZ;\n"
        )
    }

    fn xdc(&self) -> String {
        let pin = |pin: Pin| {
            let (port, site, standard) =
                (pin.port, pin.site.to_uppercase(), self.pins.standard.to_uppercase());
            let pull =
                pin.idle.map_or("", |high| if high { " PULLTYPE PULLUP" } else { " PULLTYPE PULLDOWN" });
            let timing = match port {
                "clock_i" => format!("create_clock -period {:.3}", 1000.0 / self.pll.oscillator_mhz),
                _ if pin.is_output() => "set_false_path -to".into(),
                _ => "set_false_path -from".into(),
            };
            format!(
                "set_property -dict {{PACKAGE_PIN {site} IOSTANDARD {standard}{pull}}} [get_ports {port}]\n\
                 {timing} [get_ports {port}]\n"
            )
        };
        self.pins.all().map(pin).collect()
    }
}

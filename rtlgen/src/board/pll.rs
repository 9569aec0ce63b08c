//! The PLL that makes the processor's clock from a board's oscillator.

use itertools::iproduct;

use super::Device;
use crate::verilog::{Module, named};

/// The clock is `oscillator / input * feedback`, and on Xilinx further divided by `output`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pll {
    pub oscillator_mhz: f64,
    pub mhz: f64,
    input: u32,
    feedback: u32,
    output: u32,
}

impl Pll {
    /// The fastest setting that is not above `mhz`. Of equals, it divides the oscillator least, for least jitter.
    pub fn find(device: &Device, oscillator_mhz: f64, mhz: f64) -> Option<Pll> {
        let settings = iproduct!(1..=56, 1..=80, 1..=128).filter_map(|(input, feedback, output)| {
            let compared = oscillator_mhz / f64::from(input);
            let (multiplied, divider) = (compared * f64::from(feedback), f64::from(output));
            // Each is the clock, and how far the PLL's own oscillator is from the middle of its range.
            let (mhz, off_centre) = match device {
                Device::Ecp5(_) if compared >= 3.125 => {
                    (multiplied, (multiplied * divider - 600.0).abs() / 200.0)
                }
                Device::Xilinx7(_) if compared >= 19.0 && (2..=64).contains(&feedback) => {
                    (multiplied / divider, (multiplied - 1200.0).abs() / 400.0)
                }
                _ => return None,
            };
            (off_centre <= 1.0).then_some((Pll { oscillator_mhz, mhz, input, feedback, output }, off_centre))
        });
        let rank =
            |(pll, off_centre): &(Pll, f64)| (-i64::from(pll.hz()), pll.input, (off_centre * 1e3) as u32);
        settings.filter(|(pll, _)| pll.mhz <= mhz + 1e-6).min_by_key(rank).map(|(pll, _)| pll)
    }

    pub fn hz(&self) -> u32 {
        (self.mhz * 1e6).round() as u32
    }

    /// Drives `clk` and `locked` from `clock_i`.
    pub(super) fn instantiate(&self, module: &mut Module, device: &Device) {
        let Pll { oscillator_mhz, mhz, input, feedback, output } = *self;
        match device {
            Device::Ecp5(_) => {
                module.line(format!(
                    r#"(* FREQUENCY_PIN_CLKI = "{oscillator_mhz}", FREQUENCY_PIN_CLKOP = "{mhz}" *)"#
                ));
                module.line(
                    r#"(* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)"#,
                );
                let dividers = named![
                    "CLKI_DIV" => input, "CLKFB_DIV" => feedback, "CLKOP_DIV" => output, "CLKOP_CPHASE" => output / 2,
                    "CLKOP_ENABLE" => r#""ENABLED""#, "FEEDBK_PATH" => r#""CLKOP""#,
                ];
                let ports = named![
                    "CLKI" => "clock_i", "CLKFB" => "clk", "CLKOP" => "clk", "LOCK" => "locked", "RST" => "1'b0",
                    "STDBY" => "1'b0", "PHASESEL0" => "1'b0", "PHASESEL1" => "1'b0", "PHASEDIR" => "1'b1",
                    "PHASESTEP" => "1'b1", "PHASELOADREG" => "1'b1", "PLLWAKESYNC" => "1'b0", "ENCLKOP" => "1'b0",
                ];
                module.unclocked_instance("EHXPLLL", "pll", dividers, ports);
            }
            Device::Xilinx7(_) => {
                module.declare(1, "feedback, unbuffered");
                let dividers = named![
                    "CLKIN1_PERIOD" => format!("{:.3}", 1000.0 / oscillator_mhz), "DIVCLK_DIVIDE" => input,
                    "CLKFBOUT_MULT" => feedback, "CLKOUT0_DIVIDE" => output,
                ];
                let ports = named![
                    "CLKIN1" => "clock_i", "CLKFBIN" => "feedback", "CLKFBOUT" => "feedback",
                    "CLKOUT0" => "unbuffered", "LOCKED" => "locked", "RST" => "1'b0", "PWRDWN" => "1'b0",
                ];
                module.unclocked_instance("PLLE2_BASE", "pll", dividers, ports);
                module.line("BUFG clock_buffer (.I(unbuffered), .O(clk));");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dividers(device: &Device, oscillator_mhz: f64, mhz: f64) -> (f64, [u32; 3]) {
        let pll = Pll::find(device, oscillator_mhz, mhz).unwrap();
        (pll.mhz, [pll.input, pll.feedback, pll.output])
    }

    /// The ECP5's are those that Project Trellis's `ecppll` gives.
    #[test]
    fn known_settings() {
        assert_eq!(dividers(&Device::yardstick(), 25.0, 75.0), (75.0, [1, 3, 8]));
        assert_eq!(dividers(&Device::yardstick(), 12.0, 16.0), (16.0, [3, 4, 37]));
        assert_eq!(dividers(&Device::yardstick(), 25.0, 76.0).0, 75.0);
        assert_eq!(dividers(&Device::Xilinx7(String::new()), 100.0, 75.0), (75.0, [1, 12, 16]));
    }
}

//! A board: its description, and the files that put a processor on it.

mod constraints;
mod device;
pub mod link;
mod pll;
mod top;

use flow_machine::catalogue::{Catalogue, Invalid, invalid, power_of_two};
use flow_machine::{DescriptionError, Machine};
use itertools::Itertools;
use serde::Deserialize;

pub use self::device::{Device, Ecp5};
use self::pll::Pll;
use crate::File;

/// The top module of a board.
pub const TOP: &str = "flow_board";
/// The UART needs this many cycles for a bit.
pub const LEAST_CYCLES_A_BIT: u32 = 4;
/// How far the UART's rate may be from the host's.
const BAUD_TOLERANCE: f64 = 0.02;

pub const BOARDS: Catalogue = Catalogue {
    what: "board",
    presets: &[
        ("ulx3s", include_str!("../../boards/ulx3s.toml")),
        ("ulx3s-25f", include_str!("../../boards/ulx3s-25f.toml")),
        ("arty-a7", include_str!("../../boards/arty-a7.toml")),
    ],
};

#[derive(Clone, Debug, PartialEq)]
pub struct Board {
    pub name: String,
    pub device: Device,
    pub pll: Pll,
    pub memory_bytes: u32,
    pub baud: u32,
    pub pins: Pins,
}

/// Settings that go before those of the board's file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub mhz: Option<f64>,
    pub memory_kb: Option<u32>,
    pub baud: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BoardFile {
    device: String,
    oscillator_mhz: f64,
    mhz: f64,
    memory_kb: u32,
    baud: u32,
    pins: Pins,
}

/// Each is the name of a ball or pin of the package.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    clock: String,
    receive: String,
    transmit: String,
    /// A button that gives a high level while pressed, and one that gives a low level.
    reset: Option<String>,
    reset_n: Option<String>,
    led: Option<String>,
    /// The I/O standard of them all.
    #[serde(default = "usual_standard")]
    standard: String,
}

fn usual_standard() -> String {
    "LVCMOS33".into()
}

/// A port of the top module.
pub struct Pin<'a> {
    key: &'static str,
    pub port: &'static str,
    site: &'a str,
    /// The level that it is pulled to.
    idle: Option<bool>,
}

impl Pin<'_> {
    fn is_output(&self) -> bool {
        self.port.ends_with("_o")
    }
}

impl Pins {
    pub fn all(&self) -> impl Iterator<Item = Pin<'_>> {
        let pins = [
            ("clock", "clock_i", Some(&self.clock), None),
            ("reset", "reset_i", self.reset.as_ref(), Some(false)),
            ("reset_n", "reset_ni", self.reset_n.as_ref(), Some(true)),
            ("receive", "receive_i", Some(&self.receive), Some(true)),
            ("transmit", "transmit_o", Some(&self.transmit), None),
            ("led", "led_o", self.led.as_ref(), None),
        ];
        pins.into_iter().filter_map(|(key, port, site, idle)| Some(Pin { key, port, site: site?, idle }))
    }

    fn check(&self) -> Result<(), Invalid> {
        let is_word =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut words =
            self.all().map(|pin| (pin.key, pin.site)).chain([("standard", self.standard.as_str())]);
        if let Some((key, text)) = words.find(|(_, text)| !is_word(text)) {
            return invalid(format!("pins.{key}"), format!("{text:?} is not made of letters and digits"));
        }
        match self.all().duplicates_by(|pin| pin.site.to_uppercase()).next() {
            Some(pin) => invalid(format!("pins.{}", pin.key), format!("pin {} is used twice", pin.site)),
            None => Ok(()),
        }
    }
}

impl Board {
    /// A preset by its name, or else a board file by its path.
    pub fn load(name_or_path: &str, overrides: Overrides) -> Result<Board, DescriptionError> {
        BOARDS
            .parse(name_or_path, &BOARDS.read(name_or_path)?, |name, file| Board::new(name, file, overrides))
    }

    fn new(name: &str, file: BoardFile, overrides: Overrides) -> Result<Board, Invalid> {
        // An override has no place in the file.
        let key =
            |key: &str, given: bool| if given { format!("--{}", key.replace('_', "-")) } else { key.into() };
        let Some(device) = Device::parse(&file.device) else {
            let cause = "flow knows ECP5 parts, such as LFE5U-85F-6BG381C, and 7-series ones, such as xc7a100tcsg324-1";
            return invalid("device", cause);
        };
        let (oscillator, mhz) = (file.oscillator_mhz, overrides.mhz.unwrap_or(file.mhz));
        if !(8.0..=400.0).contains(&oscillator) {
            return invalid("oscillator_mhz", format!("{oscillator} is not from 8 to 400"));
        }
        let pll = Pll::find(&device, oscillator, mhz.min(400.0)).filter(|pll| pll.mhz >= 0.95 * mhz);
        let Some(pll) = pll else {
            let cause = format!("the PLL cannot make {mhz} MHz, or up to 5% less, from {oscillator} MHz");
            return invalid(key("mhz", overrides.mhz.is_some()), cause);
        };
        let memory_key = key("memory_kb", overrides.memory_kb.is_some());
        let memory_kb = power_of_two(&memory_key, overrides.memory_kb.or(Some(file.memory_kb)), 4..=16_384)?;
        file.pins.check()?;
        let baud = overrides.baud.unwrap_or(file.baud);
        let board =
            Board { name: name.into(), device, pll, memory_bytes: memory_kb << 10, baud, pins: file.pins };
        let cycles = board.cycles_a_bit().max(LEAST_CYCLES_A_BIT);
        let nearest = f64::from(pll.hz()) / f64::from(cycles);
        if (nearest / f64::from(baud) - 1.0).abs() > BAUD_TOLERANCE {
            let cause =
                format!("a clock of {} MHz cannot make {baud} baud; the nearest is {nearest:.0}", pll.mhz);
            return invalid(key("baud", overrides.baud.is_some()), cause);
        }
        Ok(board)
    }

    pub fn cycles_a_bit(&self) -> u32 {
        (f64::from(self.pll.hz()) / f64::from(self.baud.max(1))).round() as u32
    }

    /// The Verilog around `flow_top`, with the top [`TOP`].
    pub fn verilog(&self, machine: &Machine) -> Vec<File> {
        let top = File { path: format!("board/{TOP}.v"), text: top::module(self) };
        crate::written(machine).filter(|file| file.path.starts_with("board/")).chain([top]).collect()
    }
}

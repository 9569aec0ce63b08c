//! An FPGA, by the part number on its package.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Device {
    Ecp5(Ecp5),
    /// Artix, Kintex, Spartan or Virtex 7, as Vivado names it.
    Xilinx7(String),
}

/// In nextpnr's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ecp5 {
    pub size: String,
    pub package: &'static str,
    pub speed: char,
}

const FAMILIES: [(&str, &str); 3] = [("LFE5U", ""), ("LFE5UM", "um-"), ("LFE5UM5G", "um5g-")];
const PACKAGES: [(&str, &str); 6] = [
    ("TG144", "TQFP144"),
    ("BG256", "CABGA256"),
    ("MG285", "CSFBGA285"),
    ("BG381", "CABGA381"),
    ("BG554", "CABGA554"),
    ("BG756", "CABGA756"),
];

impl Device {
    /// The device that figures are taken on when there is no board.
    pub fn yardstick() -> Device {
        Device::Ecp5(Ecp5 { size: "85k".into(), package: "CABGA381", speed: '6' })
    }

    pub fn parse(part: &str) -> Option<Device> {
        let plain = part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if plain && part.to_lowercase().starts_with("xc7") {
            return Some(Device::Xilinx7(part.to_lowercase()));
        }
        let part = part.to_uppercase();
        let [family, size, rest] = part.split('-').collect::<Vec<_>>()[..] else { return None };
        let prefix = FAMILIES.iter().find(|known| known.0 == family)?.1;
        let size = size.strip_suffix('F').filter(|size| ["12", "25", "45", "85"].contains(size))?;
        let speed = rest.chars().next().filter(|speed| ('6'..='8').contains(speed))?;
        let package = PACKAGES.iter().find(|known| known.0 == rest[1..].trim_end_matches(['C', 'I']))?.1;
        Some(Device::Ecp5(Ecp5 { size: format!("{prefix}{size}k"), package, speed }))
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Device::Ecp5(Ecp5 { size, speed, .. }) => {
                write!(f, "ECP5-{}, speed grade {speed}", size.replace('k', "F").to_uppercase())
            }
            Device::Xilinx7(part) => f.write_str(part),
        }
    }
}

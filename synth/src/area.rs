//! What a netlist takes of its chip.

use std::collections::BTreeMap;
use std::iter::Sum;

use flow_rtlgen::recipe::PARTS;
use serde::Serialize;

use crate::netlist::{Netlist, source_name};

/// On an ECP5, `lut4` counts logic, carry and RAM as nextpnr does. On a 7-series chip it counts six-input LUTs, and
/// `bram` blocks of 18 kbit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Area {
    pub lut4: u32,
    pub ff: u32,
    pub dsp: u32,
    pub bram: u32,
}

/// All instances of one module, less the parts inside them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Part {
    pub module: String,
    pub instances: u32,
    #[serde(flatten)]
    pub area: Area,
}

impl Area {
    fn of_cell(kind: &str) -> Area {
        let (none, luts) = (Area::default(), |lut4| Area { lut4, ..Area::default() });
        match kind {
            "LUT1" | "LUT2" | "LUT3" | "LUT4" | "LUT5" | "LUT6" | "INV" | "SRL16E" | "SRLC32E"
            | "RAM64X1S" => luts(1),
            "CCU2C" | "RAM32X1D" | "RAM64X1D" => luts(2),
            "RAM32M" | "RAM64M" | "RAM128X1D" | "RAM256X1S" => luts(4),
            "TRELLIS_DPR16X4" => luts(6),
            "TRELLIS_FF" | "FDRE" | "FDSE" | "FDCE" | "FDPE" => Area { ff: 1, ..none },
            "MULT18X18D" | "DSP48E1" => Area { dsp: 1, ..none },
            "DP16KD" | "RAMB18E1" => Area { bram: 1, ..none },
            "RAMB36E1" => Area { bram: 2, ..none },
            _ => none,
        }
    }

    /// Each figure, with what it counts.
    pub fn figures(self) -> [(u32, &'static str); 4] {
        [(self.lut4, "LUTs"), (self.ff, "flip-flops"), (self.dsp, "multipliers"), (self.bram, "block RAMs")]
    }
}

impl Sum for Area {
    fn sum<I: Iterator<Item = Area>>(areas: I) -> Area {
        areas.fold(Area::default(), |a, b| Area {
            lut4: a.lut4 + b.lut4,
            ff: a.ff + b.ff,
            dsp: a.dsp + b.dsp,
            bram: a.bram + b.bram,
        })
    }
}

impl Netlist {
    pub fn area(&self) -> Area {
        self.parts().iter().map(|part| part.area).sum()
    }

    /// The largest first.
    pub fn parts(&self) -> Vec<Part> {
        let mut parts = BTreeMap::new();
        self.count(&self.top, None, &mut parts);
        let mut parts: Vec<_> =
            parts.into_iter().map(|(module, part)| Part { module: module.into(), ..part }).collect();
        parts.sort_by_key(|part| std::cmp::Reverse(part.area.lut4));
        parts
    }

    fn count<'a>(&'a self, module: &'a str, outer: Option<&'a str>, parts: &mut BTreeMap<&'a str, Part>) {
        let name = source_name(module);
        let owner = outer.filter(|_| !PARTS.contains(&name)).unwrap_or(name);
        let part = parts.entry(owner).or_default();
        part.instances += u32::from(owner == name);
        part.area = self.modules[module]
            .cells
            .values()
            .map(|cell| Area::of_cell(&cell.kind))
            .chain([part.area])
            .sum();
        self.instances(module).for_each(|(_, kind)| self.count(kind, Some(owner), parts));
    }
}

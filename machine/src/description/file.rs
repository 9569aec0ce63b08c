//! The keys of a machine file, and how they lie over those of its base.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::UnitKind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MachineFile {
    pub base: Option<String>,
    pub lanes: Option<u32>,
    pub bus_bits: Option<u32>,
    pub srf_lane_kb: Option<u32>,
    pub scratchpad_words: Option<u32>,
    pub microcode_words: Option<u32>,
    pub controller_kb: Option<u32>,
    pub scalars: Option<u32>,
    pub central_registers: Option<u32>,
    #[serde(default)]
    pub units: BTreeMap<String, UnitEntry>,
    pub buses: Option<BTreeMap<String, BusEntry>>,
    /// The buses are a base's, so they were laid for units that may have changed.
    #[serde(skip)]
    pub inherits_buses: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnitEntry {
    pub kind: Option<UnitKind>,
    pub count: Option<u32>,
    pub ops: Option<Vec<String>>,
    pub floats: Option<bool>,
    pub latency: Option<u32>,
    pub registers: Option<u32>,
    pub files: Option<Vec<String>>,
    pub immediates: Option<Vec<String>>,
    pub scalars: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BusEntry {
    pub from: Vec<String>,
    pub to: Vec<String>,
}

impl MachineFile {
    /// Units merge key by key; a `buses` table replaces the base's whole.
    pub fn over(self, base: MachineFile) -> MachineFile {
        let mut units = base.units;
        for (name, entry) in self.units {
            let below = units.remove(&name).unwrap_or_default();
            units.insert(name, entry.over(below));
        }
        MachineFile {
            base: None,
            lanes: self.lanes.or(base.lanes),
            bus_bits: self.bus_bits.or(base.bus_bits),
            srf_lane_kb: self.srf_lane_kb.or(base.srf_lane_kb),
            scratchpad_words: self.scratchpad_words.or(base.scratchpad_words),
            microcode_words: self.microcode_words.or(base.microcode_words),
            controller_kb: self.controller_kb.or(base.controller_kb),
            scalars: self.scalars.or(base.scalars),
            central_registers: self.central_registers.or(base.central_registers),
            units,
            inherits_buses: self.buses.is_none(),
            buses: self.buses.or(base.buses),
        }
    }
}

impl UnitEntry {
    fn over(self, base: UnitEntry) -> UnitEntry {
        UnitEntry {
            kind: self.kind.or(base.kind),
            count: self.count.or(base.count),
            ops: self.ops.or(base.ops),
            floats: self.floats.or(base.floats),
            latency: self.latency.or(base.latency),
            registers: self.registers.or(base.registers),
            files: self.files.or(base.files),
            immediates: self.immediates.or(base.immediates),
            scalars: self.scalars.or(base.scalars),
        }
    }
}

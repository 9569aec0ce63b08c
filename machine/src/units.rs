//! The kinds of unit: what the hand-written Verilog of each one offers.

use serde::Deserialize;

use crate::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnitKind {
    Alu,
    Multiplier,
    /// Float quotients and square roots.
    Divider,
    /// The kernel's port on its lane's SRF bank. Accesses act in the order of their issue.
    Srf,
    /// A small private memory. Accesses act in the order of their issue.
    Scratchpad,
    /// Reports a condition of any lane to the sequencer.
    Flag,
}

impl UnitKind {
    pub const fn name(self) -> &'static str {
        match self {
            UnitKind::Alu => "alu",
            UnitKind::Multiplier => "multiplier",
            UnitKind::Divider => "divider",
            UnitKind::Srf => "srf",
            UnitKind::Scratchpad => "scratchpad",
            UnitKind::Flag => "flag",
        }
    }

    pub fn offers(self, op: Op) -> bool {
        op.kind() == self || (op == Op::Mov && self == UnitKind::Multiplier)
    }

    /// Whether a float module beside the integer one does the operation.
    pub fn has_beside(self, op: Op) -> bool {
        op.is_float() && self != UnitKind::Divider
    }

    pub const fn input_names(self) -> &'static [&'static str] {
        match self {
            UnitKind::Alu => &["a", "b", "c"],
            UnitKind::Multiplier => &["a", "b", "acc", "c", "d"],
            UnitKind::Divider => &["a", "b"],
            UnitKind::Srf => &["base", "index", "lo", "hi"],
            UnitKind::Scratchpad => &["base", "index", "data"],
            UnitKind::Flag => &["a", "site"],
        }
    }

    pub const fn result_names(self) -> &'static [&'static str] {
        match self {
            UnitKind::Alu | UnitKind::Multiplier | UnitKind::Divider | UnitKind::Scratchpad => &["out"],
            UnitKind::Srf => &["lo", "hi"],
            UnitKind::Flag => &[],
        }
    }

    /// The input that only ever takes an immediate.
    pub const fn uniform_input(self) -> Option<&'static str> {
        match self {
            UnitKind::Alu | UnitKind::Multiplier | UnitKind::Divider => None,
            UnitKind::Srf | UnitKind::Scratchpad => Some("base"),
            UnitKind::Flag => Some("site"),
        }
    }

    /// The depth of its pipeline, with or without float operations. A machine may lengthen it.
    pub const fn least_latency(self, floats: bool) -> u32 {
        match self {
            UnitKind::Alu | UnitKind::Multiplier if floats => 6,
            UnitKind::Alu => 3,
            UnitKind::Scratchpad | UnitKind::Flag => 4,
            UnitKind::Multiplier => 5,
            UnitKind::Srf => 6,
            UnitKind::Divider => 16,
        }
    }
}

//! A machine with every unit, register file and bus spelled out.
//!
//! In a lane, a value goes from a unit's *result* onto a *bus*, through a *write port* into a *register file*,
//! and from there to a unit's *input*. All lanes are alike.

use oxc_index::{IndexVec, define_index_type};

use crate::{Op, UnitKind};

define_index_type! { pub struct UnitId = u16; }
define_index_type! { pub struct ResultId = u16; }
define_index_type! { pub struct BusId = u16; }
define_index_type! { pub struct PortId = u16; }
define_index_type! { pub struct FileId = u16; }

pub const MAX_LANES: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub name: String,
    pub lanes: u32,
    /// The width of the memory bus, and of a row of every bank.
    pub bus_bytes: u32,
    /// The size of one lane's SRF bank.
    pub bank_bytes: u32,
    pub scratchpad_words: u32,
    pub microcode_words: u32,
    pub controller_bytes: u32,
    /// The sequencer's scalar registers, counting register 0, which is always zero.
    pub scalars: u32,
    pub units: IndexVec<UnitId, Unit>,
    pub results: IndexVec<ResultId, UnitResult>,
    pub buses: IndexVec<BusId, Bus>,
    pub ports: IndexVec<PortId, WritePort>,
    pub files: IndexVec<FileId, RegisterFile>,
}

/// A fully pipelined unit: it starts one operation a cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: String,
    pub kind: UnitKind,
    pub ops: Vec<Op>,
    /// An operation issued in cycle `t` offers its results to the buses in cycle `t + latency - 1` only, so
    /// that another can read them in cycle `t + latency`.
    pub latency: u32,
    pub inputs: Vec<Input>,
    pub results: Vec<ResultId>,
}

/// Where an operand can come from. Every input can also read zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub name: &'static str,
    pub file: Option<FileId>,
    pub immediate: Immediate,
    /// How many low bits the unit looks at. An immediate has no more.
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Immediate {
    None,
    Literal,
    /// A literal plus one of the sequencer's scalar registers.
    Scalar,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnitResult {
    /// As in `srf.lo`, or `alu0` for a unit's only result.
    pub name: String,
    pub unit: UnitId,
    pub index: usize,
}

/// Carries one of its drivers' results a cycle, to any number of its ports.
#[derive(Clone, Debug, PartialEq)]
pub struct Bus {
    pub name: String,
    pub drivers: Vec<ResultId>,
}

/// Writes one register a cycle, from one of its buses.
#[derive(Clone, Debug, PartialEq)]
pub struct WritePort {
    /// The file's name, with a number if it has several ports.
    pub name: String,
    pub file: FileId,
    pub buses: Vec<BusId>,
}

/// Has a read port for each input that names it.
#[derive(Clone, Debug, PartialEq)]
pub struct RegisterFile {
    /// As in `alu0.a`, or `central`.
    pub name: String,
    pub registers: u32,
    pub ports: Vec<PortId>,
}

impl Machine {
    pub fn has(&self, op: Op) -> bool {
        self.units_for(op).next().is_some()
    }

    pub fn units_for(&self, op: Op) -> impl Iterator<Item = UnitId> + '_ {
        self.units.indices().filter(move |&id| self.units[id].ops.contains(&op))
    }

    /// The first unit of a kind. Every machine has exactly one SRF unit and one flag unit.
    pub fn unit_of(&self, kind: UnitKind) -> Option<UnitId> {
        self.units.position(|unit| unit.kind == kind)
    }

    /// The ways in which a result gets into a file with no copy.
    pub fn routes(&self, result: ResultId, file: FileId) -> impl Iterator<Item = (BusId, PortId)> + '_ {
        let ports = self.files[file].ports.iter();
        let links = ports.flat_map(|&port| self.ports[port].buses.iter().map(move |&bus| (bus, port)));
        links.filter(move |&(bus, _)| self.buses[bus].drivers.contains(&result))
    }

    /// The bank number by which transfers reach the stream controller's memory. Lanes come before it.
    pub fn controller_bank(&self) -> u32 {
        self.lanes
    }

    /// The bank number of the microcode store's first column.
    pub fn microcode_bank(&self) -> u32 {
        self.lanes + 1
    }
}

/// The bits needed to tell `count` things apart.
pub fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().trailing_zeros()
}

//! Where each field lies in a machine's microinstruction.

use oxc_index::IndexVec;

use super::{Control, MAX_STAGES};
use crate::{BusId, FileId, Immediate, Machine, PortId, UnitId, bits_for};

/// A run of at most 32 bits. A choice among one thing has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u32,
    pub bits: u32,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub control: Field,
    pub control_scalar: Field,
    pub jump: Field,
    pub advance: Field,
    pub scalar_to: Field,
    pub scalar_from: Field,
    pub scalar_literal: Field,
    pub units: IndexVec<UnitId, UnitFields>,
    pub buses: IndexVec<BusId, BusFields>,
    pub ports: IndexVec<PortId, PortFields>,
    pub bits: u32,
    /// The store is made of columns as wide as the memory bus, each a bank of its own to a load.
    pub columns: u32,
    pub column_bytes: u32,
}

#[derive(Clone, Debug)]
pub struct UnitFields {
    /// 0 for none, else 1 + the place in the unit's list.
    pub op: Field,
    /// 0 for always, else 1 + the stage.
    pub stage: Field,
    pub inputs: Vec<InputFields>,
}

#[derive(Clone, Debug)]
pub struct InputFields {
    pub from_file: Field,
    /// Shares its bits with the literal.
    pub register: Field,
    pub literal: Field,
    pub scalar: Field,
}

#[derive(Clone, Debug)]
pub struct BusFields {
    pub driver: Field,
    pub stage: Field,
}

#[derive(Clone, Debug)]
pub struct PortFields {
    pub enable: Field,
    pub bus: Field,
    pub register: Field,
}

impl Layout {
    pub fn of(machine: &Machine) -> Layout {
        let mut bits = 0;
        let mut field = |width: u32| {
            bits += width;
            Field { offset: bits - width, bits: width }
        };
        let only = |present: bool, width: u32| if present { width } else { 0 };
        let (scalar_bits, stage_bits) = (machine.scalars.ilog2(), bits_for(MAX_STAGES + 1));
        let register_bits = |file: FileId| machine.files[file].registers.ilog2();

        let control = field(bits_for(Control::NAMES.len()));
        let (control_scalar, jump, advance) =
            (field(scalar_bits), field(machine.microcode_words.ilog2() + 1), field(1));
        let (scalar_to, scalar_from, scalar_literal) = (field(scalar_bits), field(scalar_bits), field(32));
        let units = machine.units.iter().map(|unit| {
            let op = field(bits_for(unit.ops.len() + 1));
            let stage = field(only(unit.ops.iter().any(|op| op.has_effect()), stage_bits));
            let inputs = unit.inputs.iter().map(|input| {
                let from_file = field(only(input.file.is_some(), 1));
                let register = input.file.map_or(0, register_bits);
                let literal = only(input.immediate != Immediate::None, input.bits);
                let offset = field(register.max(literal)).offset;
                InputFields {
                    from_file,
                    register: Field { offset, bits: register },
                    literal: Field { offset, bits: literal },
                    scalar: field(only(input.immediate == Immediate::Scalar, scalar_bits)),
                }
            });
            UnitFields { op, stage, inputs: inputs.collect() }
        });
        let units = units.collect();
        let buses = machine.buses.iter();
        let buses = buses
            .map(|bus| BusFields { driver: field(bits_for(bus.drivers.len())), stage: field(stage_bits) });
        let buses = buses.collect();
        let ports = machine.ports.iter().map(|port| PortFields {
            enable: field(1),
            bus: field(bits_for(port.buses.len())),
            register: field(register_bits(port.file)),
        });
        let ports = ports.collect();
        Layout {
            control,
            control_scalar,
            jump,
            advance,
            scalar_to,
            scalar_from,
            scalar_literal,
            units,
            buses,
            ports,
            bits,
            columns: bits.div_ceil(8 * machine.bus_bytes),
            column_bytes: machine.bus_bytes,
        }
    }

    /// The size of an encoded instruction: whole columns.
    pub fn bytes(&self) -> usize {
        (self.columns * self.column_bytes) as usize
    }
}

impl Field {
    pub fn mask(self) -> u32 {
        ((1u64 << self.bits) - 1) as u32
    }

    pub fn get(self, bytes: &[u8]) -> u32 {
        let bit = |index: u32| u32::from(bytes[index as usize / 8] >> (index % 8) & 1);
        (0..self.bits).fold(0, |value, index| value | bit(self.offset + index) << index)
    }

    /// Sets the field, which must be clear, to the low bits of `value`.
    pub fn set(self, bytes: &mut [u8], value: u32) {
        for index in (0..self.bits).filter(|index| value >> index & 1 == 1) {
            bytes[(self.offset + index) as usize / 8] |= 1 << ((self.offset + index) % 8);
        }
    }
}

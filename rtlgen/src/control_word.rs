//! What the microcontroller sends to the lanes: an instruction with its stages and scalars resolved.

use flow_machine::microcode::{Field, InputFields, Layout};
use flow_machine::{Input, Machine, Unit, UnitKind};

use crate::verilog::{identifier, resize, slice};

pub struct ControlWord {
    pub signals: Vec<ControlSignal>,
}

pub struct ControlSignal {
    pub name: String,
    pub bits: u32,
    /// In the microcontroller's terms.
    pub value: String,
}

impl ControlWord {
    pub fn of(machine: &Machine) -> ControlWord {
        let (layout, mut word) = (Layout::of(machine), ControlWord { signals: Vec::new() });
        let field = |field: Field| if field.bits == 0 { String::new() } else { slice("instruction", field) };
        for (unit, fields) in machine.units.iter().zip(&layout.units) {
            if unit.kind != UnitKind::Flag {
                let op = field(fields.op);
                let op = if fields.stage.bits > 0 { format!("{}_acts ? {op} : 0", unit.name) } else { op };
                word.add(format!("{}_op", unit.name), fields.op.bits, op);
            }
            for (input, fields) in lane_inputs(unit).zip(&fields.inputs) {
                let name = input_name(unit, input);
                word.add(format!("{name}_from_file"), fields.from_file.bits, field(fields.from_file));
                let payload = Field { bits: payload_bits(fields), ..fields.register };
                let sum = match fields.scalar.bits {
                    0 => String::new(),
                    _ => format!(" + {}", resize(&format!("{name}_scalar"), 32, payload.bits)),
                };
                word.add(format!("{name}_field"), payload.bits, field(payload) + &sum);
            }
        }
        for (bus, fields) in machine.buses.iter().zip(&layout.buses) {
            word.add(format!("bus_{}_driver", bus.name), fields.driver.bits, field(fields.driver));
        }
        for (port, fields) in machine.ports.iter().zip(&layout.ports) {
            let name = identifier(&port.name);
            word.add(
                format!("{name}_write"),
                1,
                format!("issue && {} && {name}_staged", field(fields.enable)),
            );
            word.add(format!("{name}_bus"), fields.bus.bits, field(fields.bus));
            word.add(format!("{name}_address"), fields.register.bits, field(fields.register));
        }
        word
    }

    fn add(&mut self, name: String, bits: u32, value: String) {
        if bits > 0 {
            self.signals.push(ControlSignal { name, bits, value });
        }
    }

    pub fn bits(&self) -> u32 {
        self.signals.iter().map(|signal| signal.bits).sum()
    }

    pub fn placed(&self) -> impl Iterator<Item = (&ControlSignal, Field)> {
        self.signals.iter().scan(0, |end, signal| {
            *end += signal.bits;
            Some((signal, Field { offset: *end - signal.bits, bits: signal.bits }))
        })
    }
}

/// A unit's inputs but for a trap's site, which stays in the microcontroller.
pub fn lane_inputs(unit: &Unit) -> impl Iterator<Item = &Input> {
    unit.inputs.iter().take(if unit.kind == UnitKind::Flag { 1 } else { usize::MAX })
}

pub fn input_name(unit: &Unit, input: &Input) -> String {
    format!("{}_{}", unit.name, input.name)
}

/// The bits that hold an input's register number or its literal.
pub fn payload_bits(fields: &InputFields) -> u32 {
    fields.register.bits.max(fields.literal.bits)
}

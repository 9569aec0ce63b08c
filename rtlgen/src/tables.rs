//! Fills the `// @generate` lines of the hand-written modules from the machine description.

use flow_machine::controller::{BOOT_ADDRESS, Opcode, QUEUE_WORDS, Transfer};
use flow_machine::host::{Fault, Register};
use flow_machine::microcode::{Control, Layout};
use flow_machine::{Machine, Op, UnitKind, image};
use itertools::Itertools;

use crate::board::link;
use crate::control_word::ControlWord;

pub fn fill(text: &str, machine: &Machine, control: &ControlWord) -> String {
    let fill_line = |line: &str| match line.split_once("// @generate ") {
        Some((indent, name)) => {
            table(name, machine, control).lines().map(|line| format!("{indent}{line}\n")).collect()
        }
        None => format!("{line}\n"),
    };
    text.lines().map(fill_line).collect()
}

fn table(name: &str, machine: &Machine, control: &ControlWord) -> String {
    match name {
        "machine" => sizes(machine, control),
        "bus" => format!("parameter BUS_BYTES    = {},", machine.bus_bytes),
        "alu operations" => operations(UnitKind::Alu),
        "multiplier operations" => operations(UnitKind::Multiplier),
        "divider operations" => operations(UnitKind::Divider),
        "srf operations" => operations(UnitKind::Srf),
        "scratchpad operations" => operations(UnitKind::Scratchpad),
        "controls" => constants(3, Control::NAMES.into_iter().zip(0..)),
        "opcodes" => {
            let opcodes = Opcode::ALL.iter().map(|&opcode| (format!("op_{}", opcode.name()), opcode as u32));
            constants(5, opcodes) + &constants(21, [("boot_address", BOOT_ADDRESS)])
        }
        "transfer words" => constants(4, ["slot"].into_iter().chain(Transfer::WORD_NAMES).zip(0..)),
        "host registers" => host_registers(),
        "link marks" => constants(8, link::MARKS.map(|(name, code)| (name, code.into()))),
        "link commands" => constants(8, link::CODES.map(|(name, code)| (name, code.into()))),
        _ => unreachable!("no table is called `{name}`"),
    }
}

fn constants(bits: u32, values: impl IntoIterator<Item = (impl AsRef<str>, u32)>) -> String {
    let definition = |(name, value): (_, u32)| {
        format!("{} = {bits}'h{value:x}", AsRef::<str>::as_ref(&name).to_uppercase())
    };
    let definitions = values.into_iter().map(definition).collect_vec();
    definitions.chunks(4).map(|line| format!("localparam [{}:0] {};\n", bits - 1, line.join(", "))).collect()
}

fn operations(kind: UnitKind) -> String {
    let offered = Op::ALL.iter().filter(|&&op| kind.offers(op) && !kind.has_beside(op)).zip(64..);
    offered.map(|(op, code)| format!("parameter [6:0] {} = 7'd{code}", op.name().to_uppercase())).join(",\n")
}

/// The width of a row's number in the deepest bank.
pub fn row_bits(machine: &Machine) -> u32 {
    (machine.bank_bytes.max(machine.controller_bytes) / machine.bus_bytes)
        .max(machine.microcode_words)
        .ilog2()
}

fn sizes(machine: &Machine, control: &ControlWord) -> String {
    let sizes = [
        ("LANES", machine.lanes),
        ("BUS_BYTES", machine.bus_bytes),
        ("SRF_ROW_BITS", (machine.bank_bytes / machine.bus_bytes).ilog2()),
        ("CONTROLLER_ROW_BITS", (machine.controller_bytes / machine.bus_bytes).ilog2()),
        ("MICROCODE_ROW_BITS", machine.microcode_words.ilog2()),
        ("ROW_BITS", row_bits(machine)),
        ("MICROCODE_COLUMNS", Layout::of(machine).columns),
        ("CONTROL_BITS", control.bits()),
        ("QUEUE_BITS", QUEUE_WORDS.ilog2()),
    ];
    let sizes = sizes.iter().map(|(name, size)| format!("parameter {name:<19} = {size},\n")).join("");
    format!("{sizes}parameter [31:0] MACHINE_HASH = 32'h{:08x}", machine.hash())
}

fn host_registers() -> String {
    constants(8, Register::ALL.iter().map(|&register| (register.name(), register as u32)))
        + &constants(16, [("read_error", Fault::ReadError as u32), ("write_error", Fault::WriteError as u32)])
        + &constants(32, [("magic", image::MAGIC), ("image_version", image::VERSION)])
}

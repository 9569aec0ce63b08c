//! The microcontroller: microcode store, sequencer, scalars, and the decoder of this machine's instructions.

use flow_machine::microcode::{Field, Layout};
use flow_machine::{Machine, Op, UnitKind};
use itertools::Itertools;

use crate::control_word::{ControlWord, input_name};
use crate::verilog::{Module, choose, concatenate, constant, identifier, named, slice};

const COMMENT: &str =
    "Runs kernels: fetches each instruction, resolves its stages and scalars, and sends it to the lanes.
The lanes act on an instruction two cycles after its issue.";

pub fn module(machine: &Machine, control: &ControlWord) -> String {
    let layout = Layout::of(machine);
    let (input, output) = ("input  wire", "output wire");
    let ports = [
        (input, 1, "clk_i"),
        (input, 1, "rst_ni"),
        (input, 1, "stop_i"),
        (output, 1, "busy_o"),
        (input, 1, "queue_empty_i"),
        (input, 32, "queue_word_i"),
        (output, 1, "queue_pop_o"),
        (input, 16, "ready_slots_i"),
        (output, 1, "done_o"),
        (output, 4, "slot_o"),
        (output, 1, "trap_o"),
        (output, 16, "trap_site_o"),
        (input, layout.columns, "load_i"),
        (input, machine.microcode_words.ilog2(), "load_row_i"),
        (input, 8 * machine.bus_bytes, "load_data_i"),
        ("output reg", control.bits(), "control_o"),
        (output, machine.lanes, "active_o"),
        (input, machine.lanes, "conditions_i"),
    ];
    let mut module = Module::new("flow_microcontroller", COMMENT, &ports);
    fetch(&mut module, machine, &layout);
    scalars(&mut module, machine, &layout);
    sequencer(&mut module, machine, &layout);
    stages(&mut module, machine, &layout);
    flags(&mut module, machine, &layout);

    module.section("The lanes' control word.");
    module.line("always @(posedge clk_i) begin");
    for (signal, place) in control.placed() {
        module.line(format!("  {} <= {};  // {}", slice("control_o", place), signal.value, signal.name));
    }
    module.line("end");
    module.finish()
}

fn field(field: Field) -> String {
    slice("instruction", field)
}

fn fetch(module: &mut Module, machine: &Machine, layout: &Layout) {
    let pc_bits = machine.microcode_words.ilog2();
    module.section("The instruction at issue, and what the sequencer says of it.");
    module.declare(layout.bits, "instruction");
    module.declare(pc_bits, "fetch_pc");
    module.declare(1, "issue, any, scalar_write");
    module.declare(32, "stages, scalar_data");
    module.declare(layout.scalar_to.bits, "scalar_address");
    module.instance(
        "flow_microcode_store",
        "store",
        named!["WIDTH" => layout.bits, "COLUMN_BITS" => 8 * machine.bus_bytes, "ADDRESS_BITS" => pc_bits],
        named![
            "write_i" => "load_i", "write_address_i" => "load_row_i", "write_data_i" => "load_data_i",
            "address_i" => "fetch_pc", "instruction_o" => "instruction",
        ],
    );
}

fn scalars(module: &mut Module, machine: &Machine, layout: &Layout) {
    let mut reads =
        vec![("tested".to_owned(), layout.control_scalar), ("addend".to_owned(), layout.scalar_from)];
    let mut narrow = Vec::new();
    for (unit, fields) in machine.units.iter().zip(&layout.units) {
        for (input, fields) in
            unit.inputs.iter().zip(&fields.inputs).filter(|(_, fields)| fields.scalar.bits > 0)
        {
            let name = format!("{}_scalar", input_name(unit, input));
            narrow.extend((input.bits < 32).then(|| name.clone()));
            reads.push((name, fields.scalar));
        }
    }
    module.section("The scalars, with a read port for each field that names one.");
    module.declare(32, reads.iter().map(|(name, _)| name).join(", "));
    module.wire(1, "unused_scalar_bits", format!("&{}", concatenate(narrow)));
    module.instance(
        "flow_register_file",
        "scalars",
        named!["ADDRESS_BITS" => layout.scalar_to.bits, "READS" => reads.len()],
        named![
            "write_i" => "scalar_write", "write_address_i" => "scalar_address", "write_data_i" => "scalar_data",
            "read_address_i" => concatenate(reads.iter().map(|&(_, number)| field(number))),
            "read_data_o" => concatenate(reads.iter().map(|(name, _)| name.clone())),
        ],
    );
}

fn sequencer(module: &mut Module, machine: &Machine, layout: &Layout) {
    let pc_bits = machine.microcode_words.ilog2();
    let shared = [
        "rst_ni",
        "stop_i",
        "busy_o",
        "queue_empty_i",
        "queue_word_i",
        "queue_pop_o",
        "ready_slots_i",
        "done_o",
        "slot_o",
        "active_o",
    ];
    let own = named![
        "fetch_pc_o" => "fetch_pc", "issue_o" => "issue", "control_i" => field(layout.control),
        "jump_i" => field(Field { bits: pc_bits, ..layout.jump }), "advance_i" => field(layout.advance),
        "control_scalar_i" => "tested", "scalar_to_i" => field(layout.scalar_to),
        "scalar_sum_i" => format!("addend + {}", field(layout.scalar_literal)),
        "any_i" => "any", "trap_i" => "trap_o", "stages_o" => "stages",
        "scalar_write_o" => "scalar_write", "scalar_address_o" => "scalar_address", "scalar_data_o" => "scalar_data",
    ];
    module.section("The sequencer. Addresses wrap, so a jump's sign makes no difference.");
    module.wire(1, "unused_jump_sign", field(Field { offset: layout.jump.offset + pc_bits, bits: 1 }));
    module.instance(
        "flow_sequencer",
        "sequencer",
        named!["LANES" => machine.lanes, "PC_BITS" => pc_bits, "SCALAR_BITS" => layout.scalar_to.bits],
        shared.iter().map(|name| (name.to_string(), name.to_string())).chain(own).collect(),
    );
}

fn stages(module: &mut Module, machine: &Machine, layout: &Layout) {
    module.section("A write or an effect acts only while its stage holds an iteration.");
    for (unit, fields) in machine.units.iter().zip(&layout.units).filter(|(_, fields)| fields.stage.bits > 0)
    {
        module.wire(1, format!("{}_acts", unit.name), format!("issue && stages[{}]", field(fields.stage)));
    }
    for (bus, fields) in machine.buses.iter().zip(&layout.buses) {
        module.wire(1, format!("bus_{}_staged", bus.name), format!("stages[{}]", field(fields.stage)));
    }
    for (port, fields) in machine.ports.iter().zip(&layout.ports) {
        let name = identifier(&port.name);
        let buses =
            port.buses.iter().map(|&bus| format!("bus_{}_staged", machine.buses[bus].name)).collect_vec();
        if fields.bus.bits > 0 {
            module.wire(fields.bus.bits, format!("{name}_bus"), field(fields.bus));
        }
        module.wire(1, format!("{name}_staged"), choose(&format!("{name}_bus"), fields.bus.bits, &buses));
    }
}

fn flags(module: &mut Module, machine: &Machine, layout: &Layout) {
    let Some(id) = machine.unit_of(UnitKind::Flag) else { return };
    let (unit, fields) = (&machine.units[id], &layout.units[id]);
    let issued = |op| match unit.ops.iter().position(|&listed| listed == op) {
        Some(place) => {
            format!("{}_acts && {} == {}", unit.name, field(fields.op), constant(fields.op.bits, place + 1))
        }
        None => constant(1, 0),
    };
    module.section("The lanes' conditions.");
    module.instance(
        "flow_flags",
        "flags",
        named!["LANES" => machine.lanes],
        named![
            "test_i" => issued(Op::Test), "trap_i" => issued(Op::Trap),
            "site_i" => fields.inputs.get(1).map_or(constant(16, 0), |site| field(site.literal)),
            "conditions_i" => "conditions_i", "any_o" => "any", "trap_o" => "trap_o", "site_o" => "trap_site_o",
        ],
    );
}

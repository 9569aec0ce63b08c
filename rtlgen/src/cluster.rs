//! A lane's datapath: buses, register files and units.

use flow_machine::microcode::{InputFields, Layout, UnitFields};
use flow_machine::{FileId, Immediate, Input, Machine, Op, Unit, UnitKind, bits_for};
use itertools::Itertools;

use crate::control_word::{ControlWord, input_name, lane_inputs, payload_bits};
use crate::verilog::{Module, Named, choose, concatenate, constant, identifier, named, resize, slice};

const COMMENT: &str =
    "One lane's datapath. In each cycle, results go over the buses into the register files, and every unit
takes its operands from its files or from the control word.";
/// The width of a unit's `op_i`.
const OP_BITS: u32 = 6;

pub fn module(machine: &Machine, control: &ControlWord) -> String {
    let layout = Layout::of(machine);
    let (input, output) = ("input  wire", "output wire");
    let ports = [
        (input, 1, "clk_i"),
        (input, control.bits(), "control_i"),
        (input, 1, "active_i"),
        ("output reg", 1, "condition_o"),
        (output, (machine.bank_bytes / machine.bus_bytes).ilog2(), "bank_row_o"),
        (output, machine.bus_bytes, "bank_strobes_o"),
        (output, 8 * machine.bus_bytes, "bank_data_o"),
        (input, 8 * machine.bus_bytes, "bank_data_i"),
    ];
    let mut module = Module::new("flow_cluster", COMMENT, &ports);

    module.section("This lane's copy of the control word.");
    module.declare(control.bits(), "control");
    module.declare(1, "active");
    let connections = named!["data_i" => "{active_i, control_i}", "data_o" => "{active, control}"];
    module.instance("flow_lane_register", "control_copy", named!["WIDTH" => control.bits() + 1], connections);
    for (signal, place) in control.placed() {
        module.wire(signal.bits, &signal.name, slice("control", place));
    }

    module.section("Results, and the buses that they drive.");
    let result_name =
        |result: &flow_machine::ResultId| format!("{}_result", identifier(&machine.results[*result].name));
    module.declare(32, machine.results.indices().map(|result| result_name(&result)).join(", "));
    for bus in &machine.buses {
        let drivers = bus.drivers.iter().map(result_name).collect_vec();
        select(&mut module, &format!("bus_{}", bus.name), &format!("bus_{}_driver", bus.name), drivers, true);
    }

    for file in machine.files.indices() {
        register_file(&mut module, machine, &layout, file);
    }
    for (unit, fields) in machine.units.iter().zip(&layout.units) {
        module.section(format!("Unit {}.", unit.name));
        for (input, fields) in lane_inputs(unit).zip(&fields.inputs) {
            operand(&mut module, unit, input, fields);
        }
        match unit.kind {
            UnitKind::Flag => {
                let condition = input_name(unit, &unit.inputs[0]);
                module.line(format!("always @(posedge clk_i) condition_o <= active && {condition}_operand;"));
            }
            _ => instantiate(&mut module, machine, unit, fields),
        }
    }
    module.finish()
}

/// Declares a word that is one of several. Synthesis can trim a tree, not a chain, to the bits that are used.
fn select(module: &mut Module, name: &str, selector: &str, choices: Vec<String>, all_bits_used: bool) {
    if choices.len() < 4 || !all_bits_used {
        return module.wire(32, name, choose(selector, bits_for(choices.len()), &choices));
    }
    module.declare(32, name);
    let size = named!["BUSES" => choices.len()];
    let ports = named!["select_i" => selector, "buses_i" => concatenate(choices), "data_o" => name];
    module.unclocked_instance("flow_bus_select", format!("{name}_select"), size, ports);
}

fn register_file(module: &mut Module, machine: &Machine, layout: &Layout, id: FileId) {
    let file = &machine.files[id];
    let address_bits = file.registers.ilog2();
    let mut inputs = machine.units.iter().flat_map(|unit| &unit.inputs);
    let all_bits_used = inputs.any(|input| input.file == Some(id) && input.bits == 32);
    module.section(format!("Register file {}.", file.name));
    let (mut writes, mut addresses, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for &port in &file.ports {
        let name = identifier(&machine.ports[port].name);
        let buses = machine.ports[port]
            .buses
            .iter()
            .map(|&bus| format!("bus_{}", machine.buses[bus].name))
            .collect_vec();
        module.wire(1, format!("{name}_enable"), format!("active && {name}_write"));
        select(module, &format!("{name}_data"), &format!("{name}_bus"), buses, all_bits_used);
        writes.push(format!("{name}_enable"));
        addresses.push(format!("{name}_address"));
        values.push(format!("{name}_data"));
    }
    let (mut read_addresses, mut reads) = (Vec::new(), Vec::new());
    for (unit, fields) in machine.units.iter().zip(&layout.units) {
        for (input, fields) in
            unit.inputs.iter().zip(&fields.inputs).filter(|(input, _)| input.file == Some(id))
        {
            let name = input_name(unit, input);
            module.declare(32, format!("{name}_stored"));
            read_addresses.push(resize(&format!("{name}_field"), payload_bits(fields), address_bits));
            reads.push(format!("{name}_stored"));
        }
    }
    let (kind, sizes) = match (writes.len(), reads.len()) {
        (1, 1) => ("flow_register_file", named!["ADDRESS_BITS" => address_bits]),
        (writes, reads) => (
            "flow_central_file",
            named!["ADDRESS_BITS" => address_bits, "WRITES" => writes, "READS" => reads],
        ),
    };
    let ports = named![
        "write_i" => concatenate(writes), "write_address_i" => concatenate(addresses), "write_data_i" => concatenate(values),
        "read_address_i" => concatenate(read_addresses), "read_data_o" => concatenate(reads),
    ];
    module.instance(kind, format!("{}_file", identifier(&file.name)), sizes, ports);
}

fn operand(module: &mut Module, unit: &Unit, input: &Input, fields: &InputFields) {
    let name = input_name(unit, input);
    let immediate = match input.immediate {
        Immediate::None => constant(input.bits, 0),
        _ => resize(&format!("{name}_field"), payload_bits(fields), input.bits),
    };
    let stored = resize(&format!("{name}_stored"), 32, input.bits);
    let value =
        if input.file.is_some() { format!("{name}_from_file ? {stored} : {immediate}") } else { immediate };
    module.wire(input.bits, format!("{name}_operand"), value);
    if input.file.is_some() && input.bits < 32 {
        module.wire(1, format!("{name}_unused"), format!("&{name}_stored[31:{}]", input.bits));
    }
}

fn instantiate(module: &mut Module, machine: &Machine, unit: &Unit, fields: &UnitFields) {
    let name = &unit.name;
    let (kind, mut parameters, mut ports): (_, Named, Named) = match unit.kind {
        UnitKind::Srf => (
            "flow_srf_port",
            named!["ROW_BYTES" => machine.bus_bytes, "ADDRESS_BITS" => machine.bank_bytes.ilog2()],
            named![
                "active_i" => "active", "bank_row_o" => "bank_row_o", "bank_strobes_o" => "bank_strobes_o",
                "bank_data_o" => "bank_data_o", "bank_data_i" => "bank_data_i",
            ],
        ),
        UnitKind::Scratchpad => (
            "flow_scratchpad",
            named!["ADDRESS_BITS" => machine.scratchpad_words.ilog2()],
            named!["active_i" => "active"],
        ),
        UnitKind::Multiplier => ("flow_multiplier", Vec::new(), Vec::new()),
        UnitKind::Divider => ("flow_divider", Vec::new(), Vec::new()),
        _ => ("flow_alu", Vec::new(), Vec::new()),
    };
    let own = unit.ops.iter().zip(1..).filter(|&(&op, _)| !unit.kind.has_beside(op));
    parameters.extend(own.map(|(op, code)| (op.name().to_uppercase(), constant(OP_BITS + 1, code))));
    ports.extend(named!["op_i" => resize(&format!("{name}_op"), fields.op.bits, OP_BITS)]);
    for (index, &input) in unit.kind.input_names().iter().enumerate() {
        let absent_bits = if unit.kind == UnitKind::Alu && input == "c" { 16 } else { 32 };
        let value = if index < unit.inputs.len() {
            format!("{name}_{input}_operand")
        } else {
            constant(absent_bits, 0)
        };
        ports.push((format!("{input}_i"), value));
    }
    let extra_cycles = unit.latency - unit.kind.least_latency(false);
    for (index, output) in unit.kind.result_names().iter().enumerate() {
        let result = unit
            .results
            .get(index)
            .map(|&result| format!("{}_result", identifier(&machine.results[result].name)));
        let wire = match result {
            Some(result) if extra_cycles == 0 => result,
            Some(result) => {
                let (early, result) =
                    (format!("{name}_{output}_early"), beside_floats(module, unit, fields, result));
                module.declare(32, &early);
                delay(module, &early, &result, 32, extra_cycles);
                early
            }
            None => {
                module.declare(32, format!("{name}_{output}_unused_result"));
                format!("{name}_{output}_unused_result")
            }
        };
        ports.push((format!("{output}_o"), wire));
    }
    module.instance(kind, format!("{name}_unit"), parameters, ports);
}

fn delay(module: &mut Module, from: &str, to: &str, bits: u32, cycles: u32) {
    module.instance(
        "flow_delay",
        format!("{to}_delay"),
        named!["WIDTH" => bits, "CYCLES" => cycles],
        named!["data_i" => from, "data_o" => to],
    );
}

/// Adds an ALU's or multiplier's float module, if it has one. Gives the wire that the integer result must drive.
fn beside_floats(module: &mut Module, unit: &Unit, fields: &UnitFields, result: String) -> String {
    let name = &unit.name;
    let is = |wanted: fn(Op) -> bool| {
        let codes = unit.ops.iter().zip(1..).filter(|&(&op, _)| wanted(op) && unit.kind.has_beside(op));
        codes
            .map(|(_, code)| format!("{name}_op == {}", constant(fields.op.bits, code)))
            .reduce(|a, b| format!("{a} || {b}"))
    };
    let Some(is_float) = is(Op::is_float) else { return result };
    let [integer, early, mut float, chosen] =
        ["integer", "float_early", "float", "gives_float"].map(|part| format!("{name}_{part}"));
    let mut ports =
        named!["a_i" => format!("{name}_a_operand"), "b_i" => format!("{name}_b_operand"), "out_o" => early];
    let kind = if unit.kind == UnitKind::Alu {
        ports.extend(named!["subtract_i" => is(|op| op == Op::Fsub).unwrap_or(constant(1, 0))]);
        "flow_float_adder"
    } else {
        "flow_float_multiplier"
    };
    module.declare(32, format!("{integer}, {early}"));
    module.instance(kind, format!("{name}_float_unit"), Vec::new(), ports);
    match unit.latency - unit.kind.least_latency(true) {
        0 => float = early,
        cycles => {
            module.declare(32, &float);
            delay(module, &early, &float, 32, cycles);
        }
    }
    module.declare(1, &chosen);
    delay(module, &is_float, &chosen, 1, unit.latency - 1);
    module.line(format!("assign {result} = {chosen} ? {float} : {integer};"));
    integer
}

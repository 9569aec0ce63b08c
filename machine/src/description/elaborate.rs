//! Checks a machine file's sizes and spells out its units and register files.

use itertools::Itertools;
use oxc_index::IndexVec;

use super::file::{MachineFile, UnitEntry};
use super::wiring;
use crate::catalogue::{Invalid, invalid, power_of_two, unknown, within};
use crate::*;

const MAX_UNITS: usize = 24;
const MAX_LATENCY: u32 = 16;
const DEFAULT_REGISTERS: u32 = 16;

pub fn machine(name: &str, file: &MachineFile) -> Result<Machine, Invalid> {
    let mut machine = Machine {
        name: name.to_owned(),
        lanes: within("lanes", file.lanes, 1..=MAX_LANES as u32)?,
        bus_bytes: power_of_two("bus_bits", file.bus_bits, 32..=512)? / 8,
        bank_bytes: power_of_two("srf_lane_kb", file.srf_lane_kb, 1..=1024)? * 1024,
        scratchpad_words: power_of_two("scratchpad_words", file.scratchpad_words, 16..=16384)?,
        microcode_words: power_of_two("microcode_words", file.microcode_words, 64..=16384)?,
        controller_bytes: power_of_two("controller_kb", file.controller_kb, 2..=1024)? * 1024,
        scalars: power_of_two("scalars", file.scalars, 8..=128)?,
        units: IndexVec::new(),
        results: IndexVec::new(),
        buses: IndexVec::new(),
        ports: IndexVec::new(),
        files: IndexVec::new(),
    };
    let central = match file.central_registers {
        None => None,
        registers => {
            let registers = power_of_two("central_registers", registers, 8..=1024)?;
            Some(machine.files.push(RegisterFile { name: "central".into(), registers, ports: Vec::new() }))
        }
    };
    let mut families = IndexVec::new();
    for (family, entry) in &file.units {
        let key = format!("units.{family}");
        // Digits number a family's members, and `_` joins the parts of a name in Verilog.
        if family.is_empty() || family.len() > 16 || !family.bytes().all(|c| c.is_ascii_lowercase()) {
            return invalid(
                key,
                "a unit's name is 1 to 16 letters from a to z; `count` makes numbered copies",
            );
        }
        for number in 0..within(&format!("{key}.count"), entry.count.or(Some(1)), 0..=MAX_UNITS as u32)? {
            if machine.units.len() == MAX_UNITS {
                return invalid(key, format!("there are more units than the limit of {MAX_UNITS}"));
            }
            let name = if entry.count.is_some() { format!("{family}{number}") } else { family.clone() };
            add_unit(&mut machine, &key, name, entry, central)?;
            families.push(family.as_str());
        }
    }
    check_unit_mix(&machine)?;
    wiring::connect(&mut machine, &families, file)?;
    Ok(machine)
}

fn add_unit(
    machine: &mut Machine,
    key: &str,
    name: String,
    entry: &UnitEntry,
    central: Option<FileId>,
) -> Result<(), Invalid> {
    let Some(kind) = entry.kind else {
        return invalid(key, "needs a `kind`: alu, multiplier, divider, srf, scratchpad or flag");
    };
    let ops = operations(machine, &format!("{key}.ops"), kind, entry)?;
    let least = kind.least_latency(ops.iter().any(|op| op.is_float()));
    let most = if kind == UnitKind::Flag { least } else { MAX_LATENCY };
    let latency = within(&format!("{key}.latency"), entry.latency.or(Some(least)), least..=most)?;
    let registers = entry.registers.or(Some(DEFAULT_REGISTERS));
    let registers = power_of_two(&format!("{key}.registers"), registers, 4..=256)?;
    check_input_names(key, kind, entry)?;

    let mut inputs = Vec::new();
    for &input in &kind.input_names()[..ops.iter().map(|op| op.operands()).max().unwrap_or(0)] {
        let names = |list: &Option<Vec<String>>| list.iter().flatten().any(|name| name == input);
        let uniform = kind.uniform_input() == Some(input);
        let immediate = if names(&entry.scalars) || (uniform && kind == UnitKind::Srf) {
            Immediate::Scalar
        } else if names(&entry.immediates) || uniform {
            Immediate::Literal
        } else {
            Immediate::None
        };
        let file = (!uniform && (entry.files.is_none() || names(&entry.files))).then(|| {
            let own = RegisterFile { name: format!("{name}.{input}"), registers, ports: Vec::new() };
            central.unwrap_or_else(|| machine.files.push(own))
        });
        if file.is_none() && immediate == Immediate::None && input != "index" {
            return invalid(format!("{key}.files"), format!("input `{input}` needs a file or an immediate"));
        }
        inputs.push(Input { name: input, file, immediate, bits: input_bits(machine, kind, input) });
    }

    let unit = machine.units.next_idx();
    let results = (0..ops.iter().map(|op| op.results()).max().unwrap_or(0)).map(|index| {
        let name = match kind.result_names() {
            [_] => name.clone(),
            names => format!("{name}.{}", names[index]),
        };
        machine.results.push(UnitResult { name, unit, index })
    });
    let results = results.collect();
    machine.units.push(Unit { name, kind, ops, latency, inputs, results });
    Ok(())
}

fn operations(machine: &Machine, key: &str, kind: UnitKind, entry: &UnitEntry) -> Result<Vec<Op>, Invalid> {
    let offered = Op::ALL.iter().copied().filter(|&op| kind.offers(op));
    let fits = |op: &Op| op.access_bytes().is_none_or(|bytes| bytes <= machine.bus_bytes);
    let has_floats = entry.floats.unwrap_or(kind == UnitKind::Divider);
    let Some(names) = &entry.ops else {
        return Ok(offered.filter(|op| fits(op) && (has_floats || !op.is_float())).collect());
    };
    let floats = offered.clone().filter(|op| entry.floats == Some(true) && op.is_float()).map(Ok);
    if names.is_empty() {
        return invalid(key, "a unit needs at least one operation; `count = 0` removes it");
    }
    let named = names.iter().map(|name| match Op::named(name).filter(|&op| kind.offers(op)) {
        Some(op) if fits(&op) => Ok(op),
        Some(op) => invalid(key, format!("`{op}` needs `bus_bits` of 64 or more")),
        None => {
            invalid(key, unknown(&format!("{} operation", kind.name()), name, offered.clone().map(Op::name)))
        }
    });
    named.chain(floats).process_results(|ops| ops.sorted().dedup().collect())
}

fn check_input_names(key: &str, kind: UnitKind, entry: &UnitEntry) -> Result<(), Invalid> {
    let known = || kind.input_names().iter().copied().filter(|&name| kind.uniform_input() != Some(name));
    for (list, names) in
        [("files", &entry.files), ("immediates", &entry.immediates), ("scalars", &entry.scalars)]
    {
        if let Some(name) = names.iter().flatten().find(|&name| !known().contains(name.as_str())) {
            return invalid(format!("{key}.{list}"), unknown("configurable input", name, known()));
        }
    }
    Ok(())
}

fn input_bits(machine: &Machine, kind: UnitKind, input: &str) -> u32 {
    match (kind, input) {
        (UnitKind::Alu, "c") | (UnitKind::Flag, "site") => 16,
        (UnitKind::Flag, _) => 1,
        (UnitKind::Srf, "base" | "index") => machine.bank_bytes.ilog2(),
        (UnitKind::Scratchpad, "base" | "index") => machine.scratchpad_words.ilog2(),
        _ => 32,
    }
}

fn check_unit_mix(machine: &Machine) -> Result<(), Invalid> {
    let rules = [
        (UnitKind::Alu, 1..=MAX_UNITS, "at least one"),
        (UnitKind::Srf, 1..=1, "exactly one"),
        (UnitKind::Flag, 1..=1, "exactly one"),
        (UnitKind::Scratchpad, 0..=1, "at most one"),
    ];
    for (kind, allowed, rule) in rules {
        let count = machine.units.iter().filter(|unit| unit.kind == kind).count();
        if !allowed.contains(&count) {
            return invalid(
                "units",
                format!("a machine has {rule} unit of kind {}, not {count}", kind.name()),
            );
        }
    }
    match [Op::Mov, Op::Ld, Op::St].into_iter().find(|&op| !machine.has(op)) {
        Some(op) => invalid("units", format!("no unit has `{op}`, which every kernel needs")),
        None => Ok(()),
    }
}

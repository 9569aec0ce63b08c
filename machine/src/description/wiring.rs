//! Lays the buses between results and register files, and checks that every value can get everywhere.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use itertools::Itertools;

use super::file::BusEntry;
use super::{Invalid, invalid, unknown};
use crate::*;

const MAX_BUSES: usize = 64;

/// A result or a file, under every name by which a bus may mean it.
struct Endpoint<Id> {
    id: Id,
    names: [String; 4],
}

/// A result that no bus names gets a bus of its own to every file; a file that no bus names hears every bus.
pub fn connect(
    machine: &mut Machine,
    families: &IndexVec<UnitId, &str>,
    entries: Option<&BTreeMap<String, BusEntry>>,
    central: bool,
) -> Result<(), Invalid> {
    let (results, files) = endpoints(machine, families);
    let mut heard: IndexVec<FileId, Vec<BusId>> = machine.files.iter().map(|_| Vec::new()).collect();
    for (name, entry) in entries.filter(|_| !central).into_iter().flatten() {
        let key = format!("buses.{name}");
        if !name.starts_with(|c: char| c.is_ascii_lowercase())
            || !name.bytes().all(|c| c.is_ascii_alphanumeric())
        {
            return invalid(key, "a bus's name is a small letter, then letters and digits");
        }
        if machine.buses.len() == MAX_BUSES {
            return invalid(key, format!("there are more buses than the limit of {MAX_BUSES}"));
        }
        let drivers = select(&format!("{key}.from"), "result", &entry.from, &results)?;
        let bus = machine.buses.push(Bus { name: name.clone(), drivers });
        for file in select(&format!("{key}.to"), "register file", &entry.to, &files)? {
            heard[file].push(bus);
        }
    }
    let named = machine.buses.indices().collect_vec();
    heard.iter_mut().filter(|buses| buses.is_empty()).for_each(|buses| buses.clone_from(&named));
    for (id, result) in machine.results.iter_enumerated() {
        if !machine.buses.iter().any(|bus| bus.drivers.contains(&id)) {
            let port = machine.units[result.unit].kind.result_names()[result.index];
            let name = format!("{}_{port}", machine.units[result.unit].name);
            let bus = machine.buses.push(Bus { name, drivers: vec![id] });
            heard.iter_mut().for_each(|buses| buses.push(bus));
        }
    }
    for (file, buses) in heard.into_iter_enumerated() {
        let name = &machine.files[file].name;
        let ports = if central {
            buses
                .iter()
                .map(|&bus| WritePort { name: format!("{name}{}", bus.index()), file, buses: vec![bus] })
                .collect()
        } else {
            vec![WritePort { name: name.clone(), file, buses }]
        };
        machine.files[file].ports = ports.into_iter().map(|port| machine.ports.push(port)).collect();
    }
    check_reach(machine)
}

fn endpoints(
    machine: &Machine,
    families: &IndexVec<UnitId, &str>,
) -> (Vec<Endpoint<ResultId>>, Vec<Endpoint<FileId>>) {
    let (mut results, mut files) = (Vec::new(), Vec::new());
    for (unit, family) in machine.units.iter().zip(families) {
        let names = |port: &str| {
            [
                family.to_string(),
                unit.name.clone(),
                format!("{family}.{port}"),
                format!("{}.{port}", unit.name),
            ]
        };
        let own = unit.results.iter().zip(unit.kind.result_names());
        results.extend(own.map(|(&id, port)| Endpoint { id, names: names(port) }));
        files.extend(
            unit.inputs
                .iter()
                .filter_map(|input| Some(Endpoint { id: input.file?, names: names(input.name) })),
        );
    }
    (results, files)
}

fn select<Id: Copy>(
    key: &str,
    what: &str,
    names: &[String],
    all: &[Endpoint<Id>],
) -> Result<Vec<Id>, Invalid> {
    if names.is_empty() {
        return invalid(key, format!("names no {what}"));
    }
    if let Some(name) = names.iter().find(|name| !all.iter().any(|endpoint| endpoint.names.contains(name))) {
        let cause = unknown(what, name, all.iter().map(|endpoint| &endpoint.names[3]));
        return invalid(
            key,
            format!("{cause}\nAn empty `[buses]` table connects everything, in place of a base's buses."),
        );
    }
    let chosen = all.iter().filter(|endpoint| names.iter().any(|name| endpoint.names.contains(name)));
    Ok(chosen.map(|endpoint| endpoint.id).collect())
}

/// Every result must reach every file, directly or through `mov`s.
fn check_reach(machine: &Machine) -> Result<(), Invalid> {
    let reaches =
        |from: &[ResultId], file| from.iter().any(|&result| machine.routes(result, file).next().is_some());
    for (start, result) in machine.results.iter_enumerated() {
        let mut holders = vec![start];
        while let Some(mover) = machine.units_for(Op::Mov).map(|id| &machine.units[id]).find(|unit| {
            !holders.contains(&unit.results[0])
                && unit.inputs[0].file.is_some_and(|file| reaches(&holders, file))
        }) {
            holders.push(mover.results[0]);
        }
        if let Some(file) = machine.files.indices().find(|&file| !reaches(&holders, file)) {
            let (from, to) = (&result.name, &machine.files[file].name);
            return invalid("buses", format!("no route leads from `{from}` to `{to}`, even through copies"));
        }
    }
    Ok(())
}

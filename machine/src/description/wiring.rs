//! Lays the buses between results and register files, and checks that every value can get everywhere.

use itertools::Itertools;
use oxc_index::IndexVec;

use super::file::MachineFile;
use crate::catalogue::{Invalid, invalid, unknown};
use crate::*;

const MAX_BUSES: usize = 64;

/// A result or a file, under every name by which a bus may mean it.
struct Endpoint<Id> {
    id: Id,
    names: [String; 4],
}

/// A result that no bus names gets a bus of its own to every file; a file that no bus names hears every bus.
/// A base's buses adapt: they lose the ends that no longer exist, and a file that they cut off hears every bus.
pub fn connect(
    machine: &mut Machine,
    families: &IndexVec<UnitId, &str>,
    description: &MachineFile,
) -> Result<(), Invalid> {
    let (central, inherited) = (description.central_registers.is_some(), description.inherits_buses);
    let (results, files) = endpoints(machine, families);
    let mut heard: IndexVec<FileId, Vec<BusId>> = machine.files.iter().map(|_| Vec::new()).collect();
    for (name, entry) in description.buses.iter().flatten().filter(|_| !central) {
        let key = format!("buses.{name}");
        if !name.starts_with(|c: char| c.is_ascii_lowercase())
            || name.len() > 16
            || !name.bytes().all(|c| c.is_ascii_alphanumeric())
        {
            return invalid(key, "a bus's name is a small letter, then up to 15 letters and digits");
        }
        if machine.buses.len() == MAX_BUSES {
            return invalid(key, format!("there are more buses than the limit of {MAX_BUSES}"));
        }
        if !inherited {
            check_names(&format!("{key}.from"), "result", &entry.from, &results)?;
            check_names(&format!("{key}.to"), "register file", &entry.to, &files)?;
        }
        let (drivers, listeners) = (select(&entry.from, &results), select(&entry.to, &files));
        if !drivers.is_empty() && !listeners.is_empty() {
            let bus = machine.buses.push(Bus { name: name.clone(), drivers });
            listeners.into_iter().for_each(|file| heard[file].push(bus));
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
    while let Some((result, file)) = missing_route(machine) {
        if !inherited {
            let (from, to) = (&machine.results[result].name, &machine.files[file].name);
            return invalid("buses", format!("no route leads from `{from}` to `{to}`, even through copies"));
        }
        machine.ports[machine.files[file].ports[0]].buses = machine.buses.indices().collect();
    }
    Ok(())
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

fn check_names<Id>(key: &str, what: &str, names: &[String], all: &[Endpoint<Id>]) -> Result<(), Invalid> {
    match names.iter().find(|name| !all.iter().any(|endpoint| endpoint.names.contains(name))) {
        Some(name) => {
            let known = all.iter().flat_map(|endpoint| [1, 3].map(|form| &endpoint.names[form]));
            invalid(key, unknown(what, name, known.unique()))
        }
        None if names.is_empty() => invalid(key, format!("names no {what}")),
        None => Ok(()),
    }
}

fn select<Id: Copy>(names: &[String], all: &[Endpoint<Id>]) -> Vec<Id> {
    let chosen = all.iter().filter(|endpoint| names.iter().any(|name| endpoint.names.contains(name)));
    chosen.map(|endpoint| endpoint.id).collect()
}

/// A result that cannot reach some file, directly or through `mov`s.
fn missing_route(machine: &Machine) -> Option<(ResultId, FileId)> {
    let reaches =
        |from: &[ResultId], file| from.iter().any(|&result| machine.routes(result, file).next().is_some());
    machine.results.indices().find_map(|start| {
        let mut holders = vec![start];
        while let Some(mover) = machine.units_for(Op::Mov).map(|id| &machine.units[id]).find(|unit| {
            !holders.contains(&unit.results[0])
                && unit.inputs[0].file.is_some_and(|file| reaches(&holders, file))
        }) {
            holders.push(mover.results[0]);
        }
        Some((start, machine.files.indices().find(|&file| !reaches(&holders, file))?))
    })
}

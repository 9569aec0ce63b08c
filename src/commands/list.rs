use flow_machine::{Machine, PRESETS, UnitKind};
use flow_rtlgen::board::BOARDS;
use flow_scenario::{Result, counted};

use crate::terminal::{BOLD, PLAIN};

pub fn execute() -> Result<()> {
    say!("{BOLD}Applications{PLAIN} (flow run NAME)");
    for application in flow_apps::applications() {
        say!("  {:<17}{}", application.name, application.description.join(&format!("\n{:21}", "")));
    }
    say!("\n{BOLD}Machines{PLAIN} (--machine NAME)");
    for machine in presets() {
        let units =
            |kind, noun| counted(machine.units.iter().filter(|unit| unit.kind == kind).count() as u64, noun);
        say!(
            "  {:<17}{} of {} and {}, {}, {} KB SRF, {}-bit memory bus",
            machine.name,
            counted(machine.lanes.into(), "lane"),
            units(UnitKind::Alu, "ALU"),
            units(UnitKind::Multiplier, "multiplier"),
            counted(machine.files.len() as u64, "register file"),
            machine.lanes * machine.bank_bytes / 1024,
            machine.bus_bytes * 8,
        );
    }
    say!("\n{BOLD}Boards{PLAIN} (--board NAME)");
    for (name, text) in BOARDS.presets {
        say!("  {name:<17}{}", text.lines().next().unwrap_or_default().trim_start_matches("# "));
    }
    Ok(())
}

pub fn presets() -> impl Iterator<Item = Machine> {
    PRESETS.iter().map(|(name, _)| Machine::load(name).expect("presets are well-formed"))
}

//! Every schedule made here is proved against its graph by the separate checker.

mod draft;
mod figures;
mod limits;
mod random;
mod transforms;

use flow_ir::{Kernel, Schedule};
use flow_machine::Machine;
use flow_schedule::ScheduleError;

fn checked(kernel: &Kernel, machine: &Machine) -> Result<Schedule, ScheduleError> {
    let schedule = flow_schedule::schedule(kernel, machine)?;
    if let Err(fault) = flow_verify::check(kernel, &schedule.microcode, machine) {
        panic!("on {}, {fault}\n{kernel}", machine.name);
    }
    Ok(schedule)
}

fn machine(text: &str) -> Machine {
    Machine::parse("custom.toml", text).unwrap()
}

fn preset(name: &str) -> Machine {
    Machine::load(name).unwrap()
}

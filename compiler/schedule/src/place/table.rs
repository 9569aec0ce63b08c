//! Who holds each unit, bus and write port in each cycle, and how full each register file is.

use flow_machine::{BusId, FileId, Machine, PortId, UnitId};
use oxc_index::IndexVec;

use crate::fabric::Route;
use crate::graph::{NodeId, ValueId};

/// A time's place in a table that grows into the past. The last time is 1, when exits are read.
fn age(time: i32) -> usize {
    (1 - time) as usize
}

#[derive(Clone)]
pub struct Row {
    pub units: IndexVec<UnitId, Option<NodeId>>,
    /// With the number of ports that listen.
    pub buses: IndexVec<BusId, Option<(ValueId, u32)>>,
    pub ports: IndexVec<PortId, Option<ValueId>>,
}

impl Row {
    pub fn claim(&mut self, (bus, port): Route, value: ValueId) {
        self.buses[bus].get_or_insert((value, 0)).1 += 1;
        self.ports[port] = Some(value);
    }

    pub fn release(&mut self, (bus, port): Route) {
        self.buses[bus] =
            self.buses[bus].map(|(value, ports)| (value, ports - 1)).filter(|&(_, ports)| ports > 0);
        self.ports[port] = None;
    }
}

/// With an initiation interval, times that are a multiple of it apart share a row.
pub struct Table {
    ii: Option<i32>,
    rows: Vec<Row>,
    empty: Row,
}

impl Table {
    pub fn new(machine: &Machine, ii: Option<i32>) -> Table {
        let empty = Row {
            units: machine.units.iter().map(|_| None).collect(),
            buses: machine.buses.iter().map(|_| None).collect(),
            ports: machine.ports.iter().map(|_| None).collect(),
        };
        Table { ii, rows: Vec::new(), empty }
    }

    pub fn slot(&self, time: i32) -> usize {
        self.ii.map_or_else(|| age(time), |ii| time.rem_euclid(ii) as usize)
    }

    pub fn row(&self, slot: usize) -> &Row {
        self.rows.get(slot).unwrap_or(&self.empty)
    }

    pub fn at(&mut self, time: i32) -> &mut Row {
        let slot = self.slot(time);
        if slot >= self.rows.len() {
            self.rows.resize(slot + 1, self.empty.clone());
        }
        &mut self.rows[slot]
    }
}

/// The registers that a value takes in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Charge {
    /// One from a write to a last read. While the write is unplaced, it is held through all earlier times.
    During(Option<i32>, i32),
    /// This many throughout.
    Always(i32),
}

impl Charge {
    pub fn always(self) -> i32 {
        if let Charge::Always(registers) = self { registers } else { 0 }
    }
}

/// The registers in use in one file, over one iteration's time, as if iterations did not overlap.
#[derive(Clone, Default)]
pub struct Pressure {
    by_age: Vec<i32>,
    /// The values that wait for their producers, and so are all there is before the oldest time in `by_age`.
    pub open: Vec<ValueId>,
    pub always: i32,
}

pub type Pressures = IndexVec<FileId, Pressure>;

impl Pressure {
    pub fn add(&mut self, value: ValueId, charge: Charge, sign: i32) {
        match charge {
            Charge::Always(registers) => self.always += sign * registers,
            Charge::During(write, read) => {
                let oldest = age(write.unwrap_or(read).min(read));
                if oldest >= self.by_age.len() {
                    self.by_age.resize(oldest + 1, self.open.len() as i32);
                }
                let end = if write.is_some() { oldest + 1 } else { self.by_age.len() };
                self.by_age[age(read)..end].iter_mut().for_each(|level| *level += sign);
                match write {
                    None if sign > 0 => self.open.push(value),
                    None => self.open.retain(|&other| other != value),
                    Some(_) => {}
                }
            }
        }
    }

    /// Whether one more value could wait for its producer.
    pub fn has_opening(&self, room: i32) -> bool {
        self.open.len() as i32 + self.always < room
    }

    /// The last time, up to `until`, to which one more value could stay from `from`.
    pub fn roomy_until(&self, from: Option<i32>, until: i32, room: i32) -> i32 {
        let end = from.map_or(usize::MAX, |from| age(from.min(1)) + 1).min(self.by_age.len());
        let full = (age(until)..end).rev().find(|&age| self.by_age[age] + self.always >= room);
        full.map_or(until, |age| -(age as i32))
    }
}

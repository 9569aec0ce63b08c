//! Checks a kernel's microcode against its operation graph. It shares nothing with the scheduler.
//!
//! Both are run on symbols in place of data, and must make the same stores and traps. A load or store is named
//! after the stores before it that it may overlap, so equal names also mean a safe order. No write, effect or
//! branch may depend on state that the kernel has not set. A routine is checked by itself, and here stands for a store
//! that follows loads.
//!
//! A run covers all data, but one path. The paths taken are:
//! - every record count from 1 until the pipeline has been full in each unrolled copy, or the bank is;
//! - `while` loops of every length from 1 until each copy of a branch has gone both ways;
//! - counted loops in full, unless a record takes over 50,000 operations in the first run or 2,000 in a later
//!   one. Then each loop loses whole rounds from its middle, on both sides (see `shorten`).
//!
//! So it does not see an overlap of SRF accesses that arises only in an iteration that it does not run.
//! Nor does it say which of several traps fires first.

mod graph;
mod lane;
mod memory;
mod sequencer;
mod shorten;
mod terms;

use std::fmt;

use flow_ir::{Kernel, Loop, Node, Trips};
use flow_machine::Machine;
use flow_machine::microcode::{Control, Instruction, Layout};

use crate::graph::Path;
use crate::sequencer::Sequencer;
use crate::shorten::Cuts;

/// The operations a record up to which the first run, and the later ones, cut no loop short.
const FIRST_IN_FULL: u64 = 50_000;
const LATER_IN_FULL: u64 = 2_000;

/// A way in which microcode is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub instruction: usize,
    /// The unit or write port at fault, if it is not the sequencer or the instruction as a whole.
    pub unit: Option<String>,
    pub cause: String,
    /// The record count and cycle of the run that showed it.
    pub run: Option<(u32, u64)>,
}

impl Fault {
    fn at(instruction: usize, cause: impl Into<String>) -> Fault {
        Fault { instruction, unit: None, cause: cause.into(), run: None }
    }

    fn on(self, unit: &str) -> Fault {
        Fault { unit: Some(unit.to_owned()), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "instruction {}", self.instruction)?;
        self.unit.iter().try_for_each(|unit| write!(f, ", {unit}"))?;
        write!(f, ": {}", self.cause)?;
        self.run.iter().try_for_each(|(records, cycle)| write!(f, " (records: {records}, cycle: {cycle})"))
    }
}

impl std::error::Error for Fault {}

/// Finds the first way in which `code` does not do what `kernel` says.
pub fn check(kernel: &Kernel, code: &[Instruction], machine: &Machine) -> Result<(), Fault> {
    let code = &as_stored(code, machine)?;
    let (first_cuts, later_cuts) =
        (Cuts::find(kernel, code, FIRST_IN_FULL)?, Cuts::find(kernel, code, LATER_IN_FULL)?);
    let branches = code.iter().filter(|instruction| matches!(instruction.control, Control::IfAny(_))).count();
    let longest_while = if branches == 0 { 1 } else { branches as u32 + 2 };
    let (mut most_records, mut round) = (most_records(kernel, code), 1);
    while round <= most_records.max(longest_while) {
        let cuts = if round == 1 { &first_cuts } else { &later_cuts };
        let records = round.min(most_records);
        let expected = graph::run(kernel, machine, Path { records, first_while: round, longest_while, cuts });
        if records > 1 && expected.overflows_bank {
            most_records = records - 1;
            continue;
        }
        lane::run(code, machine, Sequencer::new(code, kernel.arguments, records), cuts.any(), expected)?;
        round += 1;
    }
    Ok(())
}

/// The code as the processor will see it: through its bits.
fn as_stored(code: &[Instruction], machine: &Machine) -> Result<Vec<Instruction>, Fault> {
    let layout = Layout::of(machine);
    let stored = code.iter().enumerate().map(|(index, instruction)| {
        let bits = layout.encode(machine, instruction);
        bits.and_then(|bits| layout.decode(machine, &bits))
            .map_err(|error| Fault::at(index, error.to_string()))
    });
    stored.collect()
}

/// A record count past which the code does nothing new.
fn most_records(kernel: &Kernel, code: &[Instruction]) -> u32 {
    let mut over_records = loops(&kernel.body).filter(|inner| inner.trips == Trips::Records).peekable();
    if over_records.peek().is_none() {
        return 1;
    }
    if over_records.all(|inner| loops(&inner.body).next().is_some()) {
        return 3;
    }
    stages(code) + code.iter().filter(|instruction| instruction.advance).count() as u32 + 2
}

/// Of the deepest pipelined loop.
fn stages(code: &[Instruction]) -> u32 {
    let named = code.iter().flat_map(|instruction| {
        let issues = instruction.issues.iter().flatten().map(|issue| issue.stage);
        issues.chain(instruction.writes.iter().flatten().map(|write| write.stage)).flatten()
    });
    u32::from(named.max().unwrap_or(0)) + 1
}

fn loops(body: &[Node]) -> impl Iterator<Item = &Loop> {
    body.iter().filter_map(|node| match node {
        Node::Loop(inner) => Some(inner),
        Node::Operation(_) | Node::Call(_) => None,
    })
}

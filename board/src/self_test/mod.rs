//! Tests a board step by step. Each step needs only those before it to work.

mod script;
mod units;

use fastrand::Rng;
use flow_machine::controller::{Queue, banks};
use flow_machine::host::{Fault, Register};
use flow_machine::{Machine, UnitId, UnitKind};
use flow_rtlgen::board::link::Command;
use itertools::Itertools;

use self::script::Script;
use crate::{Connection, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Link,
    Registers,
    Memory,
    Srf,
    Unit(UnitId),
}

/// The SRF's unit comes first, and then the ALUs, since the tests of the others go through them.
pub fn steps(machine: &Machine) -> impl Iterator<Item = Step> {
    let rank =
        |&id: &UnitId| (machine.units[id].kind != UnitKind::Srf, machine.units[id].kind != UnitKind::Alu);
    let units = machine.units.indices().sorted_by_key(rank).map(Step::Unit);
    [Step::Link, Step::Registers, Step::Memory, Step::Srf].into_iter().chain(units)
}

impl Step {
    pub fn name(self, machine: &Machine) -> String {
        match self {
            Step::Link => "link".into(),
            Step::Registers => "registers".into(),
            Step::Memory => "memory".into(),
            Step::Srf => "SRF".into(),
            Step::Unit(id) => format!("unit {}", machine.units[id].name),
        }
    }

    /// Says what it has checked.
    pub fn run(self, board: &mut Connection, machine: &Machine, seed: u64) -> Result<String> {
        board.despite_resets(|board| {
            let dice = &mut Rng::with_seed(seed);
            match self {
                Step::Link => link(board),
                Step::Registers => registers(board),
                Step::Memory => memory(board, dice),
                Step::Srf => srf(board, machine, dice),
                Step::Unit(id) => units::test(board, machine, id, dice),
            }
        })
    }
}

fn expect(what: impl FnOnce() -> String, found: u32, wanted: u32) -> Result<()> {
    if found == wanted {
        Ok(())
    } else {
        Err(Error::Wrong(format!("{} is {found:#x}, and should be {wanted:#x}", what())))
    }
}

/// `place` names a byte by its offset.
fn expect_bytes(found: &[u8], wanted: &[u8], place: impl Fn(usize) -> String) -> Result<()> {
    found
        .iter()
        .zip(wanted)
        .enumerate()
        .try_for_each(|(at, (&found, &wanted))| expect(|| place(at), found.into(), wanted.into()))
}

fn noise(dice: &mut Rng, length: u32) -> Vec<u8> {
    (0..length).map(|_| dice.u8(..)).collect()
}

fn link(board: &mut Connection) -> Result<String> {
    let (bytes, before) = ((0..=255).collect_vec(), board.retries());
    for (&address, &value) in bytes.as_chunks().0.iter().tuples() {
        let [address, value] = [address, value].map(u32::from_le_bytes);
        let answer = board.link.ask(Command::Echo, address, value)?;
        expect(|| "an echo".into(), answer.address, address)?;
        expect(|| "an echo".into(), answer.value, value)?;
    }
    Ok(format!("every byte value comes back; frames sent again: {}", board.retries() - before))
}

fn registers(board: &mut Connection) -> Result<String> {
    for bit in 0..32 {
        let values = [(Register::ImageAddress, 1 << bit), (Register::JobAddress, !(1 << bit))];
        values.iter().try_for_each(|&(register, value)| board.set(register, value))?;
        for (register, value) in values {
            expect(|| format!("the register `{}`", register.name()), board.get(register)?, value)?;
        }
    }
    board.load(&[0; 64])?;
    for (address, fault) in [(0, Fault::NotAnImage), (board.identity.memory_bytes, Fault::ReadError)] {
        let found = board.execute(address, 0, 0)?.fault;
        expect(|| format!("the fault of a start with no image at {address:#x}"), found, fault as u32)?;
    }
    Ok("each address bit holds; a missing image and a bus error are faults".into())
}

fn memory(board: &mut Connection, dice: &mut Rng) -> Result<String> {
    let mut pattern = noise(dice, board.identity.memory_bytes);
    board.resident.clear();
    for _ in 0..2 {
        board.link.write(0, &pattern)?;
        expect_bytes(&board.link.read(0, pattern.len())?, &pattern, |at| format!("the byte at {at:#x}"))?;
        pattern.iter_mut().for_each(|byte| *byte = !*byte);
    }
    Ok(format!("{} KB hold a random pattern and its inverse", pattern.len() / 1024))
}

/// Each lane's bank gets a pattern from an offset of its own, so that no two hold the same.
fn srf(board: &mut Connection, machine: &Machine, dice: &mut Rng) -> Result<String> {
    let quarter = board.identity.memory_bytes / 4;
    let (piece, source, copy) = (machine.bank_bytes.min(quarter), quarter, 3 * quarter);
    let pieces =
        (0..machine.lanes).cartesian_product((0..machine.bank_bytes).step_by(piece as usize)).collect_vec();
    let pattern = noise(dice, piece + quarter.min(pieces.len() as u32));
    board.link.write(source, &pattern)?;
    let offset = |index: usize| index as u32 % quarter;
    for (index, &(lane, start)) in pieces.iter().enumerate() {
        let mut script = Script::default();
        // The next piece is loaded too, in case that it lands in the same place.
        for index in [index, (index + 1) % pieces.len()] {
            script.transfer(
                Queue::Load,
                source + offset(index),
                piece,
                pieces[index].1,
                banks(pieces[index].0, 1),
            );
        }
        script.transfer(Queue::Store, copy, piece, start, banks(lane, 1));
        board.load(&script.image(machine)?)?;
        expect(|| "the fault register".into(), board.execute(0, 0, piece.into())?.fault, 0)?;
        let place = |at: usize| format!("byte {:#x} of lane {lane}'s bank", start as usize + at);
        expect_bytes(&board.link.read(copy, piece as usize)?, &pattern[offset(index) as usize..], place)?;
    }
    Ok(format!("{} banks of {} KB hold a random pattern", machine.lanes, machine.bank_bytes / 1024))
}

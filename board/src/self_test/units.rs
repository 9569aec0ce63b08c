//! Runs each operation of one unit in every lane, and compares the results with the reference's.
//!
//! A compiler would choose the unit, so this writes the microcode itself, one thing after another. Each call works
//! on a record in every lane's bank: the operands, then a place for each result.

use std::collections::VecDeque;

use fastrand::Rng;
use flow_machine::controller::{Queue, banks};
use flow_machine::host::FIRST_SITE;
use flow_machine::microcode::{Control, DELAY_SLOTS, Instruction, Issue, Layout, Operand, Scalar, Write};
use flow_machine::{FileId, Immediate, MAX_OPERANDS, Machine, Op, ResultId, UnitId, UnitKind};
use flow_sim::Region;

use super::script::Script;
use super::{expect, expect_bytes, noise};
use crate::{Connection, Error, Result, reference};

/// The first has operands of all zeros, the second of all ones, and the rest random ones.
const CALLS: u32 = 6;
const SLOT_BYTES: u32 = 8;
const OPERAND_BYTES: u32 = 24;
/// A call's argument: where its record starts.
const RECORD: Scalar = Scalar(1);
/// The operations in one kernel, if the microcode has room.
const MOST_OPERATIONS: usize = 12;

pub fn test(board: &mut Connection, machine: &Machine, unit: UnitId, dice: &mut Rng) -> Result<String> {
    let memory = board.identity.memory_bytes;
    let room = (machine.microcode_words as usize).min(memory as usize / 3 / Layout::of(machine).bytes());
    let ops = &machine.units[unit].ops;
    // A trap ends the run, and the results of others with it.
    let most = if ops.contains(&Op::Trap) { 1 } else { MOST_OPERATIONS };
    let mut left = &ops[..];
    while !left.is_empty() {
        let fitting = (1..=left.len().min(most)).rev().find_map(|count| {
            let code = Writer::kernel(machine, unit, &left[..count], dice)?;
            let data_bytes = machine.lanes * CALLS * record_bytes(count);
            (code.len() <= room && data_bytes <= memory / 2).then_some((count, code))
        });
        let no_room =
            || Error::Input(format!("the machine or the board's memory is too small to test `{}`", left[0]));
        let (count, code) = fitting.ok_or_else(no_room)?;
        run(board, machine, &left[..count], code, dice)?;
        left = &left[count..];
    }
    Ok(format!("{} operations in each lane give the reference's results", ops.len()))
}

fn record_bytes(operations: usize) -> u32 {
    OPERAND_BYTES + SLOT_BYTES * operations as u32
}

fn run(
    board: &mut Connection,
    machine: &Machine,
    ops: &[Op],
    code: Vec<Instruction>,
    dice: &mut Rng,
) -> Result<()> {
    let (address, record) = (board.identity.memory_bytes / 2, record_bytes(ops.len()));
    let mut data = noise(dice, machine.lanes * CALLS * record);
    for lane in data.chunks_mut((CALLS * record) as usize) {
        lane[..OPERAND_BYTES as usize].fill(0);
        lane[record as usize..][..OPERAND_BYTES as usize].fill(0xff);
    }
    let mut script = Script::default();
    script.load_kernel(machine, code);
    script.transfer(Queue::Load, address, CALLS * record, 0, banks(0, machine.lanes));
    (0..CALLS).for_each(|call| script.call(machine, call * record));
    script.transfer(Queue::Store, address, CALLS * record, 0, banks(0, machine.lanes));
    let image = script.image(machine)?;

    let regions = [(0, &image), (address, &data)].map(|(address, bytes)| Region {
        address,
        bytes: bytes.clone(),
        capacity: 0,
    });
    let (outcome, simulator) = reference::run(machine, regions.into(), 0, 0)?;
    board.load(&image)?;
    board.link.write(address, &data)?;
    expect(|| "the fault register".into(), board.execute(0, 0, outcome.cycles)?.fault, outcome.fault)?;
    let wanted = simulator.memory().read(address, data.len()).expect("the data is a region");
    expect_bytes(&board.link.read(address, data.len())?, &wanted, |at| {
        let (lane, in_record) = (at as u32 / (CALLS * record), at as u32 % record);
        match in_record.checked_sub(OPERAND_BYTES) {
            Some(at) => format!(
                "in lane {lane}, byte {} of the result of `{}`",
                at % SLOT_BYTES,
                ops[(at / SLOT_BYTES) as usize]
            ),
            None => format!("in lane {lane}, a byte of an operand"),
        }
    })
}

/// A result, and the cycle in which the buses see it.
type Value = (ResultId, usize);

struct Writer<'a> {
    machine: &'a Machine,
    srf: UnitId,
    code: Vec<Instruction>,
    /// The cycle of the next issue.
    now: usize,
}

impl Writer<'_> {
    /// `None` if the machine has no way to bring the operands or to take the results.
    fn kernel(machine: &Machine, unit: UnitId, ops: &[Op], dice: &mut Rng) -> Option<Vec<Instruction>> {
        let mut writer = Writer { machine, srf: machine.unit_of(UnitKind::Srf)?, code: Vec::new(), now: 0 };
        let operands = writer.operands(unit, dice)?;
        for (index, &op) in ops.iter().enumerate() {
            writer.operation(unit, op, &operands, record_bytes(index))?;
        }
        writer.at(writer.now).control = Control::Halt;
        Some(writer.code)
    }

    /// Loads a word of the record for each input that has a register file.
    fn operands(&mut self, id: UnitId, dice: &mut Rng) -> Option<[Operand; MAX_OPERANDS]> {
        let (unit, mut operands) = (&self.machine.units[id], [Operand::ZERO; MAX_OPERANDS]);
        for (index, input) in
            unit.inputs.iter().enumerate().filter(|(_, input)| !["base", "index"].contains(&input.name))
        {
            operands[index] = match input.file {
                Some(file) => {
                    let register = (index as u32 % (self.machine.files[file].registers - 1)) as u16;
                    let loaded =
                        self.issue(self.srf, Op::Ld, &[in_record(4 * index as u32), Operand::ZERO])[0];
                    self.route(loaded, file, register)?
                }
                None if input.immediate == Immediate::None => Operand::ZERO,
                None => Operand::literal((dice.u32(..) | FIRST_SITE) & u32::MAX >> (32 - input.bits)),
            };
        }
        Some(operands)
    }

    /// Leaves what the operation gives at `slot` in the record.
    fn operation(&mut self, unit: UnitId, op: Op, given: &[Operand; MAX_OPERANDS], slot: u32) -> Option<()> {
        let mut operands = *given;
        match op.kind() {
            UnitKind::Srf => operands[0] = in_record(if op.has_effect() { slot } else { op.access_bytes()? }),
            UnitKind::Scratchpad => {
                operands[0] = Operand::literal(slot / SLOT_BYTES);
                self.issue(unit, Op::PadSt, &operands);
                let loaded = self.issue(unit, Op::PadLd, &operands)[0];
                return self.store(loaded, slot);
            }
            UnitKind::Flag if op == Op::Test => {
                // The store is skipped if the test finds a lane.
                self.issue(unit, op, &operands);
                let jump = self.now + self.machine.units[unit].latency as usize;
                self.now = jump + DELAY_SLOTS + 1;
                let loaded = self.issue(self.srf, Op::Ld, &[in_record(0), Operand::ZERO])[0];
                self.store(loaded, slot)?;
                self.at(jump).control = Control::IfAny((self.now - jump) as i32);
                return Some(());
            }
            _ => {}
        }
        for index in 0..op.results().max(1) {
            if let Some(&result) = self.issue(unit, op, &operands).get(index) {
                self.store(result, slot + 4 * index as u32)?;
            }
        }
        Some(())
    }

    fn at(&mut self, cycle: usize) -> &mut Instruction {
        self.code.resize(self.code.len().max(cycle + 1), Instruction::nop(self.machine));
        &mut self.code[cycle]
    }

    fn issue(&mut self, id: UnitId, op: Op, operands: &[Operand]) -> Vec<Value> {
        let (unit, now) = (&self.machine.units[id], self.now);
        self.at(now).issues[id] = Some(Issue { op, operands: operands[..op.operands()].into(), stage: None });
        self.now += 1;
        unit.results[..op.results()].iter().map(|&result| (result, now + unit.latency as usize - 1)).collect()
    }

    fn store(&mut self, value: Value, slot: u32) -> Option<()> {
        let file = self.machine.units[self.srf].inputs[2].file?;
        let word = self.route(value, file, self.spare(file))?;
        self.issue(self.srf, Op::St, &[in_record(slot), Operand::ZERO, word]);
        Some(())
    }

    /// The register of a file that no operand is in.
    fn spare(&self, file: FileId) -> u16 {
        self.machine.files[file].registers as u16 - 1
    }

    fn route(&mut self, mut value: Value, file: FileId, register: u16) -> Option<Operand> {
        for mover in movers(self.machine, value.0, file)? {
            let own = self.machine.units[mover].inputs[0].file?;
            let operand = self.write(value, own, self.spare(own))?;
            value = self.issue(mover, Op::Mov, &[operand])[0];
        }
        self.write(value, file, register)
    }

    fn write(&mut self, (result, cycle): Value, file: FileId, register: u16) -> Option<Operand> {
        let (bus, port) = self.machine.routes(result, file).next()?;
        self.at(cycle).writes[port] = Some(Write { result, bus, register, stage: None });
        self.now = cycle + 1;
        Some(Operand::Register(register))
    }
}

fn in_record(offset: u32) -> Operand {
    Operand::Immediate { scalar: RECORD, literal: offset }
}

/// The fewest units through which `mov`s take a result to a file.
fn movers(machine: &Machine, from: ResultId, to: FileId) -> Option<Vec<UnitId>> {
    let reaches = |result, file| machine.routes(result, file).next().is_some();
    let mut unused: Vec<_> = machine.units_for(Op::Mov).collect();
    let mut paths = VecDeque::from([(from, Vec::new())]);
    while let Some((result, path)) = paths.pop_front() {
        if reaches(result, to) {
            return Some(path);
        }
        let hears =
            |&mut id: &mut UnitId| machine.units[id].inputs[0].file.is_some_and(|file| reaches(result, file));
        paths.extend(
            unused
                .extract_if(.., hears)
                .map(|id| (machine.units[id].results[0], [&path[..], &[id]].concat())),
        );
    }
    None
}

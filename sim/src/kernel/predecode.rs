//! Turns an instruction into short lists of work on *cells*: vectors with a word for each lane.
//!
//! The cells are zero, then the registers, each result's values in flight, a cell for each input's scalar
//! operand, and the literals met so far.

use flow_machine::microcode::{self, Control, Operand, Scalar, ScalarOp, Stage};
use flow_machine::{FileId, MAX_OPERANDS, Machine, Op, PortId, ResultId, UnitId, UnitKind};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use crate::banks::UNWRITTEN;

pub type Cell = u32;
pub const ZERO: Cell = 0;
/// The cells of one result, taken in turn by cycle. No latency is longer.
pub const IN_FLIGHT: u32 = 16;

pub struct Instruction {
    pub control: Control,
    pub advance: bool,
    pub scalar: Option<ScalarOp>,
    /// Cells to fill with a scalar plus a literal.
    pub uniforms: Vec<(Cell, Scalar, u32)>,
    pub issues: Vec<Issue>,
    pub writes: Vec<Write>,
}

pub struct Issue {
    pub op: Op,
    pub operands: [Cell; MAX_OPERANDS],
    /// The operand that never comes from a file: a memory's base, or a trap's site.
    pub uniform: (Scalar, u32),
    /// The first cell of its first result, and the cycles until the buses see it.
    pub result: Cell,
    pub delay: u32,
    pub stage: u32,
    pub unit: UnitId,
    pub srf_bytes: u32,
}

pub struct Write {
    pub result: Cell,
    pub to: Cell,
    pub stage: u32,
    /// The unit to count an operation for: the result's in its first write, and one past the last in others.
    pub credit: UnitId,
    pub port: PortId,
    pub register: u16,
}

/// Aligned, so that moving one touches no more cache lines than it must.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Vector<const W: usize>(pub [u32; W]);

pub struct Cells<const W: usize> {
    pub values: Vec<Vector<W>>,
    files: IndexVec<FileId, Cell>,
    results: Cell,
    uniforms: Cell,
    literals: FxHashMap<u32, Cell>,
}

/// A stage as its bit in the sequencer's word of stages, whose bit 0 is always set.
fn stage_mask(stage: Stage) -> u32 {
    stage.map_or(1, |stage| 2 << stage)
}

impl<const W: usize> Cells<W> {
    pub fn new(machine: &Machine) -> Self {
        let mut values = vec![Vector([0; W])];
        let mut reserve = |count: usize| {
            values.resize(values.len() + count, Vector([UNWRITTEN; W]));
            (values.len() - count) as Cell
        };
        let files = machine.files.iter().map(|file| reserve(file.registers as usize)).collect();
        let results = reserve(machine.results.len() * IN_FLIGHT as usize);
        let uniforms = reserve(machine.units.len() * MAX_OPERANDS);
        Cells { values, files, results, uniforms, literals: FxHashMap::from_iter([(0, ZERO)]) }
    }

    fn result(&self, result: ResultId) -> Cell {
        self.results + result.index() as u32 * IN_FLIGHT
    }

    fn literal(&mut self, literal: u32) -> Cell {
        *self.literals.entry(literal).or_insert_with(|| {
            self.values.push(Vector([literal; W]));
            self.values.len() as Cell - 1
        })
    }

    pub fn predecode(&mut self, machine: &Machine, instruction: &microcode::Instruction) -> Instruction {
        let (mut uniforms, mut issues, mut writes) = (Vec::new(), Vec::new(), Vec::<Write>::new());
        for (id, issue) in instruction.issues.iter_enumerated() {
            issues.extend(issue.as_ref().map(|issue| self.issue(machine, id, issue, &mut uniforms)));
        }
        for (port, write) in instruction.writes.iter_enumerated() {
            let Some(write) = write else { continue };
            let unit = machine.results[write.result].unit;
            writes.push(Write {
                result: self.result(write.result),
                to: self.files[machine.ports[port].file] + Cell::from(write.register),
                stage: stage_mask(write.stage),
                credit: if writes.iter().any(|other| other.credit == unit) {
                    machine.units.next_idx()
                } else {
                    unit
                },
                port,
                register: write.register,
            });
        }
        let microcode::Instruction { control, advance, scalar, .. } = *instruction;
        Instruction { control, advance, scalar, uniforms, issues, writes }
    }

    fn issue(
        &mut self,
        machine: &Machine,
        id: UnitId,
        issue: &microcode::Issue,
        uniforms: &mut Vec<(Cell, Scalar, u32)>,
    ) -> Issue {
        let unit = &machine.units[id];
        let (mut operands, mut uniform) = ([ZERO; MAX_OPERANDS], (Scalar::ZERO, 0));
        for (index, (&operand, input)) in issue.operands.iter().zip(&unit.inputs).enumerate() {
            match operand {
                Operand::Register(register) => {
                    operands[index] = input.file.map_or(ZERO, |file| self.files[file] + Cell::from(register));
                }
                Operand::Immediate { scalar, literal } if unit.kind.uniform_input() == Some(input.name) => {
                    uniform = (scalar, literal);
                }
                Operand::Immediate { scalar: Scalar::ZERO, literal } => {
                    operands[index] = self.literal(literal)
                }
                Operand::Immediate { scalar, literal } => {
                    operands[index] = self.uniforms + (id.index() * MAX_OPERANDS + index) as Cell;
                    uniforms.push((operands[index], scalar, literal));
                }
            }
        }
        Issue {
            op: issue.op,
            operands,
            uniform,
            result: unit.results.first().map_or(ZERO, |&result| self.result(result)),
            delay: if unit.kind == UnitKind::Flag { unit.latency } else { unit.latency - 1 },
            stage: stage_mask(issue.stage),
            unit: id,
            srf_bytes: issue.op.access_bytes().filter(|_| unit.kind == UnitKind::Srf).unwrap_or(0),
        }
    }
}

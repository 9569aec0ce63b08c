//! Assigns the sequencer's registers: a counter for each counted loop, and a pointer for each way of stepping.
//!
//! Uniforms that differ only in offset share a pointer. It belongs to the innermost loop that it steps with, and
//! starts from the pointer that lacks that step.

use std::collections::BTreeSet;

use flow_ir::{Argument, Call, LoopId, Operand, Trips, Uniform};
use flow_machine::Machine;
use flow_machine::microcode::Scalar;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{End, Program};
use crate::ScheduleError;

#[derive(Clone, Copy)]
pub struct Pointer {
    pub scalar: Scalar,
    /// Holds its first value. The same register, where nothing else needs that argument.
    pub from: Scalar,
    pub step: i32,
}

pub struct LoopScalars {
    /// [`Scalar::ZERO`] for a `while` loop.
    pub counter: Scalar,
    pub pointers: Vec<Pointer>,
}

pub struct Scalars {
    pointers: FxHashMap<Uniform, Scalar>,
    loops: FxHashMap<LoopId, LoopScalars>,
}

impl Scalars {
    pub fn assign(program: &Program, machine: &Machine) -> Result<Scalars, ScheduleError> {
        let read = uniforms(program);
        let wanted: BTreeSet<_> = read.iter().flat_map(|uniform| ancestry(program, uniform)).collect();
        let mut scalars = Scalars { pointers: FxHashMap::default(), loops: FxHashMap::default() };
        // The first free register outside all loops, then within each loop around this block.
        let mut free = vec![program.kernel.arguments + 1];
        let mut needed = free[0];
        for block in &program.blocks {
            let End::Enter(entered) = block.end else { continue };
            free.truncate(block.within.len() + 1);
            let mut next = free[block.within.len()];
            let mut fresh = || {
                next += 1;
                Scalar((next - 1) as u8)
            };
            let counter = if matches!(entered.trips, Trips::While(_)) { Scalar::ZERO } else { fresh() };
            let mut pointers = Vec::new();
            for uniform in &wanted {
                let Some((parent, (_, step))) =
                    split(program, uniform).filter(|(_, (id, _))| *id == entered.id)
                else {
                    continue;
                };
                let from = scalars.holding(&parent);
                let relatives = read.iter().filter(|other| other.argument == uniform.argument);
                let in_place = block.within.is_empty()
                    && uniform.argument.is_some_and(|argument| argument != Argument::RECORDS)
                    && relatives.into_iter().all(|other| ancestry(program, other).contains(uniform));
                let scalar = if in_place { from } else { fresh() };
                scalars.pointers.insert(uniform.clone(), scalar);
                pointers.push(Pointer { scalar, from, step });
            }
            scalars.loops.insert(entered.id, LoopScalars { counter, pointers });
            free.push(next);
            needed = needed.max(next);
        }
        if program.blocks.iter().any(|block| matches!(block.end, End::Call(_))) {
            needed += Call::SCALARS as usize;
        }
        if needed > machine.scalars as usize {
            return Err(ScheduleError::Scalars { needed: needed as u32, available: machine.scalars });
        }
        Ok(scalars)
    }

    /// The register that holds a uniform less its offset.
    pub fn holding(&self, uniform: &Uniform) -> Scalar {
        if uniform.steps.is_empty() {
            uniform.argument.map_or(Scalar::ZERO, Argument::scalar)
        } else {
            self.pointers[&Uniform { offset: 0, ..uniform.clone() }]
        }
    }

    pub fn of(&self, id: LoopId) -> &LoopScalars {
        &self.loops[&id]
    }
}

/// Those that the kernel reads, without their offsets.
fn uniforms(program: &Program) -> Vec<Uniform> {
    let operands = program.blocks.iter().flat_map(|block| block.operands());
    let uniforms = operands.filter_map(|operand| match operand {
        Operand::Uniform(uniform) => Some(Uniform { offset: 0, ..uniform }),
        Operand::Value(_) => None,
    });
    uniforms.unique().collect()
}

/// A uniform without its innermost step, and that step.
fn split(program: &Program, uniform: &Uniform) -> Option<(Uniform, (LoopId, i32))> {
    let innermost = uniform.steps.iter().position_max_by_key(|(id, _)| *program.body(*id).start())?;
    let mut parent = uniform.clone();
    let step = parent.steps.remove(innermost);
    Some((parent, step))
}

fn ancestry(program: &Program, uniform: &Uniform) -> Vec<Uniform> {
    std::iter::successors(Some(uniform.clone()), |uniform| Some(split(program, uniform)?.0)).collect()
}

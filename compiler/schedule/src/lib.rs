//! Turns a kernel's graph into microcode: modulo scheduling, communication scheduling and register allocation.
//!
//! 1. `program` cuts the kernel into blocks, and assigns what they share: homes and scalar registers.
//! 2. `graph` gives each block a dependence graph, and orders for its nodes.
//! 3. `place` finds each node a unit and a cycle and each value a route, adding copies and spills.
//! 4. `allocate` numbers the registers, unrolling a loop whose values outlive an iteration's interval.
//! 5. `search` repeats 3 and 4 for the best result, and `blocks` has it do so for each block.
//! 6. `emit` writes the instructions.

mod allocate;
mod blocks;
mod emit;
mod error;
mod fabric;
mod graph;
mod place;
mod program;
mod search;

use flow_ir::{Kernel, Schedule};
use flow_machine::{FileId, Machine};
use oxc_index::IndexVec;

pub use crate::error::ScheduleError;
use crate::fabric::Fabric;
use crate::program::{Homes, Program, Scalars};

/// The same kernel and machine always give the same microcode.
pub fn schedule(kernel: &Kernel, machine: &Machine) -> Result<Schedule, ScheduleError> {
    unrolled_within(machine.microcode_words as i32, kernel, machine)
}

/// As [`schedule`], but loops are not unrolled for their registers' sake.
pub fn schedule_compactly(kernel: &Kernel, machine: &Machine) -> Result<Schedule, ScheduleError> {
    unrolled_within(0, kernel, machine)
}

fn unrolled_within(loop_words: i32, kernel: &Kernel, machine: &Machine) -> Result<Schedule, ScheduleError> {
    let (program, fabric) = (Program::new(kernel), Fabric::new(machine));
    let (homes, scalars) = (Homes::assign(&program, &fabric)?, Scalars::assign(&program, machine)?);
    let available = machine.microcode_words;
    let mut context = Context { program, fabric, homes, scalars, loop_words };
    loop {
        let schedule = blocks::schedule(&context)?;
        let needed = schedule.microcode.len() as u32;
        if needed <= available {
            return Ok(schedule);
        }
        // Loops give up their unrolling, the largest first, until the code should fit.
        let loops = schedule.loops.iter().map(|report| (report.code.len() as i32, report.ii as i32));
        let unrolled =
            loops.filter(|&(words, ii)| ii < words && words <= context.loop_words).collect::<Vec<_>>();
        let left = |most: i32| {
            let savings = unrolled.iter().map(|&(words, ii)| (words - (most / ii).max(1) * ii).max(0));
            needed - savings.sum::<i32>() as u32
        };
        let halves = std::iter::successors(unrolled.iter().map(|it| it.0 / 2).max(), |&most| {
            (most > 0).then_some(most / 2)
        });
        let enough = halves.into_iter().find(|&most| left(most) <= available);
        context.loop_words = enough.ok_or(ScheduleError::Microcode { needed: left(0), available })?;
    }
}

/// What every stage reads.
struct Context<'a> {
    program: Program<'a>,
    fabric: Fabric<'a>,
    homes: Homes,
    scalars: Scalars,
    /// The most instructions to which a loop may be unrolled for its registers' sake.
    loop_words: i32,
}

impl Context<'_> {
    fn room(&self) -> IndexVec<FileId, i32> {
        self.homes.registers.iter().map(|&registers| registers as i32).collect()
    }

    fn tightest_file(&self) -> FileId {
        self.homes
            .registers
            .indices()
            .min_by_key(|&file| self.homes.registers[file])
            .unwrap_or(FileId::new(0))
    }
}

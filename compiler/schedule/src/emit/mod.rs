//! Writes scheduled blocks as instructions, and joins them with the sequencer's control.

mod block;
mod link;

use flow_ir::{Loop, Trips};
use flow_machine::microcode::DELAY_SLOTS;

pub use self::block::{Code, Timing, emit};
pub use self::link::{link, scalar_ops};
use crate::Context;
use crate::search::Pipeline;

const BRANCH_WORDS: usize = DELAY_SLOTS + 1;

/// A loop's code ends with a branch, and with a scalar operation for its counter and each of its pointers.
pub fn least_loop_words(context: &Context, body: &Loop) -> usize {
    BRANCH_WORDS.max(context.scalars.of(body.id).pointers.len() + 1)
}

/// How a pipelined loop's times fall on its code.
///
/// An iteration's last cycle is the last of its stage, and the loop is entered by a jump to its first. So the
/// ramps take no longer than one iteration does.
#[derive(Clone, Copy)]
pub struct Shape {
    pub ii: i32,
    pub unroll: i32,
    pub stages: i32,
    /// Turns a placement's time into cycles from the start of stage 0.
    shift: i32,
    /// The instruction that runs first.
    entry: i32,
}

impl Shape {
    pub fn of(context: &Context, body: &Loop, pipeline: &Pipeline) -> Shape {
        let (ii, unroll) = (pipeline.ii, pipeline.scheduled.allocation.unroll);
        let (first, last) = pipeline.scheduled.placement.extent();
        let stages = (last - first).max(0) / ii + 1;
        let shift = stages * ii - 1 - last;
        // With a known count, the first copy is the one that leaves no surplus passes at the end.
        let first_copy = match body.trips {
            Trips::Fixed(trips) => {
                (1 - i64::from(trips) - i64::from(stages)).rem_euclid(unroll.into()) as i32
            }
            _ => 0,
        };
        // The first pass too must run the branch and every scalar operation.
        let latest = unroll * ii - least_loop_words(context, body) as i32;
        let entry = (first_copy.min(latest / ii) * ii + first.min(last) + shift).min(latest);
        Shape { ii, unroll, stages, shift, entry: if entry < BRANCH_WORDS as i32 { 0 } else { entry } }
    }

    /// The copy of the code in which the first iteration begins.
    fn first_copy(self) -> i32 {
        self.entry / self.ii
    }
}

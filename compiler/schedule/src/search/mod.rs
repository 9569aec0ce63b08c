//! Places a graph several times over, with different orders, weights and intervals, and keeps the best.
//!
//! Effort is counted in steps of the placer and chance is seeded, so the outcome never depends on the host.

mod pipeline;

use fastrand::Rng;

pub use self::pipeline::{Pipeline, pipeline};
use crate::allocate::{Allocation, Leases};
use crate::graph::{Graph, orders};
use crate::place::{Attempt, Failure, Placement, Weights, place};
use crate::{Context, ScheduleError};

pub struct Scheduled {
    pub placement: Placement,
    pub allocation: Allocation,
}

impl Scheduled {
    fn check_words(self, context: &Context) -> Result<Scheduled, ScheduleError> {
        let (needed, available) =
            (context.homes.words + self.allocation.words_used, context.fabric.machine.scratchpad_words);
        if needed > available { Err(ScheduleError::Scratchpad { needed, available }) } else { Ok(self) }
    }

    /// As straight-line code.
    pub fn cycles(&self) -> i32 {
        1 - self.placement.extent().0
    }
}

const STRAIGHT_STEPS: usize = 6_000;
const STRAIGHT_ATTEMPTS: usize = 24;

/// The shortest code found for a block that does not overlap itself.
pub fn straight(context: &Context, graph: &Graph) -> Result<Scheduled, ScheduleError> {
    let machine = context.fabric.machine;
    let orders = orders(graph);
    let room = context.room();
    let mut rng = Rng::with_seed(0);
    let (mut work, mut outcomes) = (0, Vec::new());
    for (number, order) in orders.iter().cycle().take(STRAIGHT_ATTEMPTS).enumerate() {
        if number >= orders.len() && work > STRAIGHT_STEPS {
            break;
        }
        let weights = if number < orders.len() { Weights::STEADY } else { Weights::random(&mut rng, 1.2) };
        let attempt = Attempt {
            order,
            ii: None,
            longest_stay: i32::MAX,
            room: room.clone(),
            pin_room: room.clone(),
            weights,
            seed: rng.u64(..),
        };
        outcomes.push(match place(graph, &context.fabric, &attempt, &mut work) {
            Ok(placement) => match Leases::new(&placement, None).allocate(1, &context.homes.registers) {
                Ok(allocation) => Scheduled { placement, allocation }.check_words(context),
                Err(shortages) => Err(ScheduleError::registers(machine, shortages[0].0)),
            },
            Err(Failure::Full(file)) => Err(ScheduleError::registers(machine, file)),
            Err(Failure::GaveUp) => Err(ScheduleError::registers(machine, context.tightest_file())),
        });
    }
    let best =
        outcomes.into_iter().min_by_key(|outcome| outcome.as_ref().map_or(i32::MAX, Scheduled::cycles));
    best.expect("there is always an order")
}

//! Searches for the software pipeline that runs a loop in the fewest cycles, ramps and code included.

use fastrand::Rng;
use flow_ir::{Loop, Trips};
use flow_machine::FileId;
use flow_machine::microcode::MAX_STAGES;
use itertools::Itertools;
use oxc_index::IndexVec;

use super::Scheduled;
use crate::allocate::Leases;
use crate::emit::least_loop_words;
use crate::graph::{Bound, Carrying, Graph, NodeId, orders};
use crate::place::{Attempt, Placement, Weights, place};
use crate::program::Block;
use crate::{Context, ScheduleError};

/// The records that a call is taken to have in each lane.
const TYPICAL_RECORDS: i64 = 100;
const MAX_UNROLL: i32 = 16;
/// Copies cannot shorten a value's wait below this.
const LEAST_STAY: i32 = 32;
/// The effort for one way of carrying a loop's values.
const STEPS: usize = 60_000;
const ATTEMPTS: usize = 160;
/// The effort spent on shortening a pipeline whose interval cannot be bettered.
const POLISHING_STEPS: usize = 8_000;
const POLISHING_ATTEMPTS: usize = 12;

pub struct Pipeline {
    pub scheduled: Scheduled,
    pub carrying: Carrying,
    pub ii: i32,
    cost: i64,
}

/// Gives the loop's bound, and a pipeline if one beats iterations of `unpipelined` cycles that do not overlap.
pub fn pipeline(
    context: &Context,
    body: &Loop,
    block: &Block,
    unpipelined: Option<i32>,
) -> Result<(Bound, Option<Pipeline>), ScheduleError> {
    let trips = if let Trips::Fixed(trips) = body.trips { trips.into() } else { TYPICAL_RECORDS };
    let mut cost = unpipelined.map_or(i64::MAX, |cycles| (trips + 1) * i64::from(cycles));
    let (mut bounds, mut best) = (Vec::new(), None::<Pipeline>);
    for carrying in carryings(context, body) {
        let graph = Graph::pipelined(context, body, block, carrying)?;
        let bound = Bound::of(&graph, &context.fabric);
        let search = Search::new(context, body, &graph, carrying, trips, cost);
        if let Some(found) = search.run(bound.with_transfers) {
            cost = found.cost;
            best = Some(found);
        }
        bounds.push(bound);
        if best.as_ref().is_some_and(|best| 16 * best.ii <= 17 * bounds[0].with_transfers) {
            break;
        }
    }
    Ok((bounds.swap_remove(0), best))
}

/// From the fastest to the most frugal with registers.
fn carryings(context: &Context, body: &Loop) -> Vec<Carrying> {
    let all = body.carried.len();
    let is_carried =
        |operand| body.carried.iter().any(|carried| operand == &flow_ir::Operand::Value(carried.value));
    let has_chains = body.carried.iter().any(|carried| is_carried(&carried.next));
    let delays = if has_chains { &[8, 3, 1][..] } else { &[1] };
    let fewer = [all / 2, 0].into_iter().filter(|_| context.fabric.pad.is_some());
    let carryings =
        delays.iter().map(|&delay| (all, delay)).chain(fewer.map(|in_registers| (in_registers, 1)));
    carryings.dedup().map(|(in_registers, longest_delay)| Carrying { in_registers, longest_delay }).collect()
}

struct Search<'a> {
    context: &'a Context<'a>,
    body: &'a Loop,
    graph: &'a Graph,
    carrying: Carrying,
    orders: Vec<Vec<NodeId>>,
    trips: i64,
    /// Lowered for the files that overlapping iterations have overfilled.
    room: IndexVec<FileId, i32>,
    pin_room: IndexVec<FileId, i32>,
    rng: Rng,
    work: usize,
    attempts: usize,
    /// What a pipeline must beat.
    cost: i64,
    best: Option<Pipeline>,
}

impl<'a> Search<'a> {
    fn new(
        context: &'a Context,
        body: &'a Loop,
        graph: &'a Graph,
        carrying: Carrying,
        trips: i64,
        cost: i64,
    ) -> Self {
        let (orders, room, rng) = (orders(graph), context.room(), Rng::with_seed(0));
        let pin_room = room.clone();
        Search {
            context,
            body,
            graph,
            carrying,
            orders,
            trips,
            room,
            pin_room,
            rng,
            work: 0,
            attempts: 0,
            cost,
            best: None,
        }
    }

    /// Climbs from the bound in growing strides to a first pipeline, then spends what is left on bettering it.
    fn run(mut self, bound: i32) -> Option<Pipeline> {
        let ceiling = (self.cost / self.trips).min(self.context.fabric.machine.microcode_words.into()) as i32;
        // A result that outlasts the loop has one register, which cannot be both written and read in every cycle.
        let bound = if self.graph.exits.is_empty() { bound } else { bound.max(2) };
        let mut ii = bound;
        let has_fallback = self.cost < i64::MAX;
        while ii <= ceiling && self.best.is_none() && !(has_fallback && self.work > 2 * STEPS) {
            (0..self.orders.len().max(2)).for_each(|_| self.attempt(ii, bound));
            ii += 1.max((ii - bound) / 2).max(bound / 50);
        }
        let mut polishing = 0..POLISHING_ATTEMPTS;
        while self.work < STEPS && self.attempts < ATTEMPTS && bound <= ceiling {
            let reached = self.best.as_ref().map_or(ceiling, |best| best.ii);
            if reached == bound && (polishing.next().is_none() || self.work > POLISHING_STEPS) {
                break;
            }
            // With few iterations, a shorter pipeline may be worth a longer interval.
            let highest =
                ((self.cost / self.trips) as i32).min(reached + i32::from(self.trips < TYPICAL_RECORDS));
            let below = self.rng.i32(0..=(highest - bound).max(0));
            let ii = (highest - self.rng.i32(below.min(1)..=below)).max(bound);
            self.attempt(ii, bound);
        }
        self.best
    }

    fn attempt(&mut self, ii: i32, bound: i32) {
        let is_first = self.attempts < self.orders.len();
        let order = if is_first || self.rng.u32(..4) == 0 { self.attempts % self.orders.len() } else { 0 };
        let weights =
            if is_first { Weights::STEADY } else { Weights::random(&mut self.rng, ii as f32 / bound as f32) };
        // Spills cost cycles too, so some attempts trust to luck instead.
        let room = if self.attempts % 3 == 2 { self.context.room() } else { self.room.clone() };
        let pin_room = self.pin_room.clone();
        let attempt = Attempt {
            order: &self.orders[order],
            ii: Some(ii),
            longest_stay: (self.context.loop_words / ii * ii).max(ii).max(LEAST_STAY),
            room,
            pin_room,
            weights,
            seed: self.rng.u64(..),
        };
        self.attempts += 1;
        let result = place(self.graph, &self.context.fabric, &attempt, &mut self.work);
        self.loosen();
        if let Ok(placement) = result {
            self.judge(placement, ii);
        }
    }

    /// Keeps a placement if its values fit the registers and it is the best so far.
    fn judge(&mut self, placement: Placement, ii: i32) {
        let context = self.context;
        let (first, last) = placement.extent();
        let length = (last - first + 1).max(1);
        let leases = Leases::new(&placement, Some(ii));
        let for_control = (least_loop_words(context, self.body) as i32 + ii - 1) / ii;
        let least = leases.least_unroll().max(for_control);
        let most =
            (least + 2).min(MAX_UNROLL.max(for_control)).min(context.loop_words.max(for_control * ii) / ii);
        if length > MAX_STAGES as i32 * ii || !self.can_hand_over(&placement) {
            return;
        }
        let mut shortages = Vec::new();
        for unroll in least..=most {
            let surplus = if self.body.trips == Trips::Records { (unroll - 1) * ii / 2 } else { 0 };
            let cost = (self.trips - 1) * i64::from(ii) + i64::from(length + surplus + unroll * ii);
            if cost >= self.cost {
                break;
            }
            match leases.allocate(unroll, &context.homes.registers) {
                Ok(allocation) => {
                    if let Ok(scheduled) = (Scheduled { placement, allocation }).check_words(context) {
                        self.cost = cost;
                        self.best = Some(Pipeline { scheduled, carrying: self.carrying, ii, cost });
                    }
                    return;
                }
                Err(lacking) => shortages = lacking,
            }
        }
        for (file, lacking) in shortages {
            self.tighten(&placement, file, lacking);
        }
    }

    /// Whether the block after the loop will have registers to work with, beside the loop's results.
    fn can_hand_over(&self, placement: &Placement) -> bool {
        let kept = placement.stays.iter().flatten().filter(|stay| stay.kept).counts_by(|stay| stay.file);
        kept.into_iter().all(|(file, count)| count as u32 + 2 <= self.context.homes.registers[file])
    }

    /// Slowly undoes [`Search::tighten`], whose cause may have been one unlucky attempt.
    fn loosen(&mut self) {
        for (file, &registers) in self.context.homes.registers.iter_enumerated() {
            for room in [&mut self.room[file], &mut self.pin_room[file]] {
                *room += i32::from(*room < registers as i32 && self.rng.u32(..4) == 0);
            }
        }
    }

    /// Has later attempts pin fewer invariants in a file, or else spill from it sooner.
    fn tighten(&mut self, placement: &Placement, file: FileId, lacking: i32) {
        let (pins, registers) =
            (placement.pins[file].len() as i32, self.context.homes.registers[file] as i32);
        let carries = placement.stays.iter().flatten().any(|stay| stay.file == file && stay.distance > 0);
        if 3 * pins >= registers || (pins > 0 && carries) {
            self.pin_room[file] = (pins - lacking).max(pins / 2);
        } else {
            self.room[file] = (self.room[file] - lacking.min(2)).max((registers + 1) / 2);
        }
    }
}

//! Cuts long counted loops short, by the same iterations in the microcode and in the graph.
//!
//! A loop of the microcode is a backward `if_positive` on a constant counter. Its first two rounds show how each
//! scalar moves in a round. The counter then skips all but the last few rounds, and once the loop has ended the
//! other scalars make up for them, so that the code after it finds what it would have found. The loop's full
//! trip count must equal that of its loop in the graph. Since whole rounds go, both ramps and every unrolled copy
//! stay as they are.

use std::collections::{BTreeMap, VecDeque};

use flow_ir::{Kernel, Loop, LoopId, Node, Trips};
use flow_machine::microcode::{Control, DELAY_SLOTS, Instruction, Scalar};
use rustc_hash::FxHashMap;

use crate::sequencer::{Held, Pipeline, Sequencer};
use crate::terms::Sum;
use crate::{Fault, loops, stages};

/// The operations, and the cycles, that one record may take after the cuts.
const LIMIT: u64 = 4_000_000;

/// The iterations that the graph's loops skip.
#[derive(Default)]
pub struct Cuts(FxHashMap<LoopId, u32>);

impl Cuts {
    /// There are none in a kernel of up to `in_full` operations a record.
    pub fn find(kernel: &Kernel, code: &[Instruction], in_full: u64) -> Result<Cuts, Fault> {
        let mut cuts = Cuts::default();
        if cuts.work(&kernel.body) <= in_full {
            return Ok(cuts);
        }
        let (mut sequencer, mut shortener) =
            (Sequencer::new(code, kernel.arguments, 1), Shortener::new(code));
        loop {
            shortener.before_cycle(&mut sequencer)?;
            if !sequencer.step(false)? {
                break;
            }
            if sequencer.cycle > LIMIT {
                return Err(sequencer.fault("it does not halt, even with its loops cut short"));
            }
        }
        let mut found = shortener.loops.into_iter().collect();
        cuts.pair(&kernel.body, &mut found);
        match found.into_iter().find_map(|(at, cut)| Some((at, cut?))) {
            Some((at, cut)) => Err(Fault::at(at, format!("the graph has no loop of {} trips", cut.trips))),
            None if cuts.work(&kernel.body) > LIMIT => {
                Err(Fault::at(0, format!("even cut short, the loops run over {LIMIT} operations a record")))
            }
            None => Ok(cuts),
        }
    }

    pub fn any(&self) -> bool {
        self.0.values().any(|&skipped| skipped > 0)
    }

    pub fn trips(&self, id: LoopId, in_full: u32) -> u32 {
        in_full - self.0.get(&id).unwrap_or(&0)
    }

    /// Pairs the counted loops with those of the microcode, both in the order of their ends.
    fn pair(&mut self, body: &[Node], found: &mut VecDeque<(usize, Option<Cut>)>) {
        for inner in loops(body) {
            self.pair(&inner.body, found);
            let Trips::Fixed(trips) = inner.trips else { continue };
            let agrees = |cut: Cut| cut.trips == i64::from(trips);
            if let Some((_, Some(cut))) = found.pop_front_if(|(_, cut)| cut.is_none_or(agrees)) {
                self.0.insert(inner.id, cut.skipped as u32);
            }
        }
    }

    fn work(&self, body: &[Node]) -> u64 {
        let of_loop = |inner: &Loop| {
            let trips = if let Trips::Fixed(trips) = inner.trips { self.trips(inner.id, trips) } else { 1 };
            self.work(&inner.body).saturating_mul(trips.into())
        };
        loops(body).map(of_loop).fold(body.len() as u64 + 1, u64::saturating_add)
    }
}

#[derive(Clone, Copy)]
struct Cut {
    trips: i64,
    skipped: i64,
}

/// A loop under way.
struct Open {
    rounds: i64,
    /// The state at the end of its first round.
    scalars: Vec<Held>,
    pipeline: Option<Pipeline>,
    /// `None` until it has a second round.
    cut: Option<Cut>,
    /// What each scalar lacks for the skipped rounds.
    owed: Vec<u32>,
}

pub struct Shortener {
    /// The iterations that a pipelined loop keeps after its first two rounds: enough to fill it.
    kept: i64,
    open: FxHashMap<usize, Open>,
    /// The cycle in which a loop that has ended makes up for its skipped rounds.
    due: Option<(u64, Vec<u32>)>,
    /// Each loop that has ended, by the place of its branch.
    loops: BTreeMap<usize, Option<Cut>>,
}

impl Shortener {
    pub fn new(code: &[Instruction]) -> Shortener {
        Shortener { kept: stages(code).into(), open: FxHashMap::default(), due: None, loops: BTreeMap::new() }
    }

    pub fn before_cycle(&mut self, sequencer: &mut Sequencer) -> Result<(), Fault> {
        if let Some((_, owed)) = self.due.take_if(|due| due.0 == sequencer.cycle) {
            sequencer.scalars.iter_mut().zip(owed).for_each(|(held, owed)| add(held, owed));
        }
        let Control::IfPositive(counter, ..=0) = sequencer.instruction()?.control else { return Ok(()) };
        let Held::Sum(Sum { argument: None, offset: count }) = sequencer.held(counter) else { return Ok(()) };
        let open = self.open.entry(sequencer.at).or_insert_with(|| Open {
            rounds: 0,
            scalars: sequencer.scalars.clone(),
            pipeline: sequencer.pipeline,
            cut: None,
            owed: Vec::new(),
        });
        open.rounds += 1;
        if open.rounds == 2 {
            open.skip(sequencer, counter, (count as i32).into(), self.kept)?;
        }
        if count as i32 <= 0 {
            let open = self.open.remove(&sequencer.at).expect("it was just entered");
            self.loops.insert(sequencer.at, open.cut);
            self.due = Some((sequencer.cycle + 1 + DELAY_SLOTS as u64, open.owed));
        }
        Ok(())
    }
}

impl Open {
    /// At the end of the second round.
    fn skip(
        &mut self,
        sequencer: &mut Sequencer,
        counter: Scalar,
        count: i64,
        kept: i64,
    ) -> Result<(), Fault> {
        let moved = |(before, now): (&Held, &Held)| match (before, now) {
            (Held::Sum(before), Held::Sum(now)) => now.offset.wrapping_sub(before.offset),
            _ => 0,
        };
        let moves: Vec<u32> = self.scalars.iter().zip(&sequencer.scalars).map(moved).collect();
        let counter = usize::from(counter.0);
        let step = -i64::from(moves[counter] as i32);
        if step <= 0 {
            let cause = format!("it does not halt: the counter s{counter} does not fall");
            return if count > 0 { Err(sequencer.fault(cause)) } else { Ok(()) };
        }
        let rounds_left = (count.max(0) + step - 1) / step;
        let mut rounds = (rounds_left - 1).max(0);
        self.cut = Some(Cut { trips: 2 + rounds_left, skipped: rounds });
        if let (Some(before), Some(now)) = (self.pipeline, &mut sequencer.pipeline)
            && before.began == now.began
            && now.newest > before.newest
        {
            let copies = now.newest - before.newest;
            rounds = ((now.trips - now.newest - kept) / copies).clamp(0, rounds);
            self.cut = Some(Cut { trips: now.trips, skipped: rounds * copies });
            now.trips -= rounds * copies;
        }
        self.owed = moves.iter().map(|moved| moved.wrapping_mul(rounds as u32)).collect();
        add(&mut sequencer.scalars[counter], std::mem::take(&mut self.owed[counter]));
        Ok(())
    }
}

fn add(held: &mut Held, literal: u32) {
    if let Held::Sum(sum) = held {
        *sum = sum.plus(literal);
    }
}

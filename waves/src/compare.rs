//! Walks through two traces together, in memory that does not grow with their length.

use std::path::Path;

use crate::judge::{Judge, Marks};
use crate::names::Names;
use crate::pairing::Pairing;
use crate::read::Trace;
use crate::report::Moment;
use crate::value::Value;
use crate::{Comparison, Edge, Error, Rules};

/// Compares every signal exactly.
pub fn compare_files(a: &Path, b: &Path) -> Result<Comparison, Error> {
    compare([a, b], &Rules::default())
}

/// Compares two VCD or FST files up to the earlier of their ends.
pub fn compare([a, b]: [&Path; 2], rules: &Rules) -> Result<Comparison, Error> {
    let mut traces = [Trace::open(a)?, Trace::open(b)?];
    let names = Names::new(rules, &traces);
    let mut judge = Judge::new(rules, Pairing::of(&names.chosen()?), &traces);
    let mut edges = None;
    if let Some(clock) = &rules.clock {
        let slots = [names.clock(0, &clock.path)?, names.clock(1, &clock.path)?];
        edges = Some(at_edges(&mut traces, slots, clock.edge, &mut judge)?);
    } else {
        at_moments(&mut traces, rules.glitches, &mut judge)?;
    }
    Ok(Comparison {
        ends: traces.each_ref().map(|trace| trace.now),
        are_cut: traces.each_ref().map(|trace| trace.is_cut),
        files: traces.map(|trace| trace.file),
        edges,
        ..judge.finish()
    })
}

fn at_moments(traces: &mut [Trace; 2], glitches: bool, judge: &mut Judge) -> Result<(), Error> {
    while let [Some(a), Some(b)] = traces.each_ref().map(|trace| trace.next) {
        let time = a.min(b);
        for (side, trace) in traces.iter_mut().enumerate().filter(|(_, trace)| trace.next == Some(time)) {
            trace.step(|slot, old| {
                judge.touch(side, slot);
                if glitches {
                    judge.remember(side, slot, old);
                }
            })?;
        }
        judge.check(Moment { time, edge: 0 }, [&traces[0].values, &traces[1].values]);
    }
    for trace in traces {
        while trace.next.is_some() {
            trace.step(|_, _| ())?;
        }
    }
    Ok(())
}

/// Compares the nth edge of one file with the nth of the other, whenever they come. Gives how many each has.
fn at_edges(
    traces: &mut [Trace; 2],
    clocks: [usize; 2],
    edge: Edge,
    judge: &mut Judge,
) -> Result<[u64; 2], Error> {
    let [a, b] = traces;
    let [mut a, mut b] = [(a, clocks[0]), (b, clocks[1])].map(|(trace, clock)| Sampler {
        held: trace.values.clone(),
        changed: Marks::new(trace.values.len()),
        edges: 0,
        trace,
        clock,
        edge,
    });
    while a.advance(|slot| judge.touch(0, slot))? && b.advance(|slot| judge.touch(1, slot))? {
        judge.check(Moment { time: a.trace.now, edge: a.edges }, [&a.held, &b.held]);
    }
    while a.advance(|_| ())? | b.advance(|_| ())? {}
    Ok([a.edges, b.edges])
}

/// Sees a trace as a flip-flop would.
struct Sampler<'t> {
    trace: &'t mut Trace,
    clock: usize,
    edge: Edge,
    /// Each slot's value just before the trace's present moment.
    held: Vec<Value>,
    /// The slots that changed in that moment.
    changed: Marks,
    edges: u64,
}

impl Sampler<'_> {
    /// Moves to the next edge, if there is one, and names the slots that may hold another value there.
    fn advance(&mut self, mut touched: impl FnMut(usize)) -> Result<bool, Error> {
        while self.trace.next.is_some() {
            for slot in self.changed.take() {
                self.held[slot] = self.trace.values[slot].clone();
                touched(slot);
            }
            self.trace.step(|slot, _| self.changed.mark(slot))?;
            if self.edge.is_between(&self.held[self.clock], &self.trace.values[self.clock]) {
                self.edges += 1;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

//! Finds a small case that fails in the same way.

use std::time::{Duration, Instant};

use flow_cosim::Model;
use rustc_hash::FxHashSet;

use crate::case::Case;
use crate::dice::{Dice, PartId};
use crate::judge::{Finding, Verdict, judge};
use crate::machines;

const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub enum MachineChoice {
    /// From this seed.
    Drawn(u64),
    /// The text of one that stays as it is.
    Fixed(String),
}

/// What a case is drawn from.
#[derive(Clone)]
pub struct Origin {
    pub machine: MachineChoice,
    pub program: u64,
}

impl Origin {
    /// Also gives the parts that it has.
    pub fn draw(&self, left_out: &FxHashSet<PartId>) -> (Case, Vec<PartId>) {
        let (machine, machine_parts) = match &self.machine {
            MachineChoice::Fixed(text) => (text.clone(), vec![]),
            MachineChoice::Drawn(seed) => {
                let mut dice = Dice::new(*seed, left_out.clone());
                (machines::draft(&mut dice), dice.taken)
            }
        };
        let mut dice = Dice::new(self.program, left_out.clone());
        (Case::random(&mut dice, machine), [dice.taken, machine_parts].concat())
    }

    /// Leaves out one part after another, for as long as `still_fails` gives a finding.
    pub fn shrink<F>(&self, mut finding: F, mut still_fails: impl FnMut(&Case) -> Option<F>) -> (Case, F) {
        let (mut left_out, mut tried, start) = (FxHashSet::default(), FxHashSet::default(), Instant::now());
        let ((mut best, mut parts), mut has_shrunk) = (self.draw(&left_out), false);
        while start.elapsed() < PATIENCE {
            let Some(&part) = parts.iter().find(|&&part| tried.insert(part)) else {
                if !std::mem::take(&mut has_shrunk) {
                    break;
                }
                tried.clear();
                continue;
            };
            left_out.insert(part);
            let (case, its_parts) = self.draw(&left_out);
            match (case.weight() < best.weight()).then(|| still_fails(&case)).flatten() {
                Some(found) => (best, parts, finding, has_shrunk) = (case, its_parts, found, true),
                None => _ = left_out.remove(&part),
            }
        }
        (best, finding)
    }

    /// The machine shrinks too unless the failure needs its RTL, which would have to be built each time.
    pub fn shrink_finding(mut self, finding: Finding, model: Option<&Model>) -> (Case, Finding) {
        let kind = finding.kind;
        let fails = |case: &Case, model| match judge(case, &machines::parse(&case.machine)?, model) {
            Ok(Verdict::Wrong(found)) if found.kind == kind => Some(found),
            _ => None,
        };
        let (whole, _) = self.draw(&FxHashSet::default());
        let model = model.filter(|_| fails(&whole, None).is_none());
        if model.is_some() {
            self.machine = MachineChoice::Fixed(whole.machine);
        }
        self.shrink(finding, |case| fails(case, model))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stands for a compiler that gets one operation wrong, but only on some data and a machine of several lanes.
    fn is_wrong(case: &Case) -> Option<()> {
        flow_front::check_text(&case.source).unwrap_or_else(|error| panic!("{}{error}", case.source));
        let has_data = case.streams.iter().any(|(_, bytes)| !bytes.is_empty());
        (case.source.contains("saturating_add") && has_data && machines::parse(&case.machine)?.lanes > 2)
            .then_some(())
    }

    #[test]
    fn large_failures_become_small_and_stay_well_formed() {
        let origins = (0..).map(|seed| Origin { machine: MachineChoice::Drawn(seed), program: seed });
        let large = origins.filter(|origin| {
            let (case, _) = origin.draw(&FxHashSet::default());
            case.source.lines().count() > 50 && is_wrong(&case).is_some()
        });
        for origin in large.take(5) {
            let (case, ()) = origin.shrink((), is_wrong);
            assert!(is_wrong(&case).is_some());
            assert!(case.source.lines().count() <= 20, "{}", case.source);
            assert!(case.machine.lines().count() <= 2, "{}", case.machine);
            assert!(case.streams.iter().all(|(_, bytes)| bytes.len() < 1000), "{:?}", case.streams);
        }
    }
}

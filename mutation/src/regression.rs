//! The runs that are to catch the faults, recorded once and replayed for each.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use flow_cosim::{Design, Error, Model, Recording, Tool};
use flow_fuzz::microcode::Case;
use flow_machine::Machine;
use flow_rtlgen::File;
use rayon::prelude::*;

use crate::{Coverage, Fault, coverage, switch};

/// More faults in one design would slow it down by more than a second build costs.
const FAULTS_A_BUILD: usize = 500;

pub struct Regression<'a> {
    machine: &'a Machine,
    pub files: Vec<File>,
    runs: Vec<Recording>,
}

/// How many faults have been tried, for another thread to show.
pub type Progress = AtomicUsize;

impl<'a> Regression<'a> {
    pub fn new(machine: &'a Machine) -> Regression<'a> {
        Regression { machine, files: flow_rtlgen::processor(machine), runs: Vec::new() }
    }

    /// Adds the machine's runs in lockstep that `work` makes. They count only if it passes.
    pub fn record<T, E>(&mut self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let (result, runs) = flow_cosim::record(self.machine, work);
        result.inspect(|_| self.runs.extend(runs))
    }

    /// Adds random microcode, as `flow fuzz` runs it.
    pub fn add_random(&mut self, seeds: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        let (machine, model) = (self.machine, self.build(self.files.clone(), false)?);
        seeds.into_iter().try_for_each(|seed| {
            let failed = |cause| {
                Error::Illegal(format!("random microcode of seed {seed} fails with no fault: {cause}"))
            };
            self.record(|| Case::random(machine, seed).check(Some(&model))).map(drop).map_err(failed)
        })
    }

    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    pub fn cycles(&self) -> usize {
        self.runs.iter().map(Recording::cycles).sum()
    }

    /// Whether each fault makes some run differ from its recording.
    pub fn catches(&self, faults: &[Fault], progress: &Progress) -> Result<Vec<bool>, Error> {
        let order = Mutex::new(self.runs.iter().collect::<Vec<_>>());
        let mut caught = Vec::new();
        for faults in faults.chunks(FAULTS_A_BUILD) {
            let model = self.build(switch::plant(&self.files, faults), false)?;
            if self
                .runs
                .par_iter()
                .map(|run| differs(&model, run, 0))
                .try_reduce(|| false, |a, b| Ok(a || b))?
            {
                return Err(Error::Tool(
                    "with every fault switched off, the design does not run as it did".into(),
                ));
            }
            let try_one =
                |number| is_caught(&model, &order, number).inspect(|_| _ = progress.fetch_add(1, Relaxed));
            let numbers = (1..faults.len() as u16 + 1).into_par_iter().with_max_len(1);
            caught.extend(numbers.map(try_one).collect::<Result<Vec<_>, _>>()?);
        }
        Ok(caught)
    }

    pub fn coverage(&self) -> Result<Coverage, Error> {
        coverage::measure(&self.build(self.files.clone(), true)?, &self.runs)
    }

    fn build(&self, files: Vec<File>, has_coverage: bool) -> Result<Model, Error> {
        let design = Design::processor(self.machine, files);
        Model::build(&if has_coverage { design.with_coverage() } else { design }, Tool::Verilator, || ())
    }
}

/// A run that catches the fault moves to the front, since it is likely to catch the next one too.
fn is_caught(model: &Model, order: &Mutex<Vec<&Recording>>, number: u16) -> Result<bool, Error> {
    let lock = || order.lock().expect("nothing panics with the lock");
    let runs = lock().clone();
    for run in runs {
        if differs(model, run, number)? {
            lock().sort_by_key(|&other| !std::ptr::eq(other, run));
            return Ok(true);
        }
    }
    Ok(false)
}

fn differs(model: &Model, run: &Recording, number: u16) -> Result<bool, Error> {
    Ok(run.replay(&mut *model.open(run.seed)?, |stimulus| switch::switch_on(number, stimulus))?.is_some())
}

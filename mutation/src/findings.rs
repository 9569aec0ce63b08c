//! What mutation and coverage found, for people and as JSON.

use std::fmt;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{Coverage, Fault, Share, Tally};

pub struct Findings {
    pub machine: String,
    pub seed: u64,
    /// The size of the regression.
    pub runs: usize,
    pub cycles: usize,
    /// Each with whether it was caught.
    pub faults: Vec<(Fault, bool)>,
    pub coverage: Option<Coverage>,
}

impl Findings {
    fn caught(&self, counts: impl Fn(&Fault) -> bool) -> Share {
        self.faults.iter().filter(|(fault, _)| counts(fault)).map(|&(_, is_caught)| is_caught).collect()
    }

    /// The first figure that is below the percentage, in words.
    pub fn shortfall(&self, percent: f64) -> Option<String> {
        let lines = self.coverage.iter().map(|coverage| ("lines covered", coverage.lines.reached()));
        let mut figures = [("faults caught", self.caught(|_| true))].into_iter().chain(lines);
        let (what, share) = figures.find(|(_, share)| share.percent() < percent)?;
        Some(format!("{what}: {share}, and {percent}% are required"))
    }

    pub fn to_json(&self) -> Value {
        let faults =
            self.faults.iter().map(|(Fault { kind, file, line, column, change, source, .. }, caught)| {
                json!({
                    "file": file, "line": line, "column": column, "kind": kind.name(), "change": change,
                    "source": source, "caught": caught,
                })
            });
        let tally = |tally: &Tally| {
            let missed =
                tally.missed().map(|(file, line, name)| json!({ "file": file, "line": line, "name": name }));
            json!({ "points": tally.reached().whole, "reached": tally.reached().part, "missed": missed.collect_vec() })
        };
        json!({
            "machine": self.machine, "seed": self.seed, "runs": self.runs, "cycles": self.cycles,
            "caught": self.caught(|_| true).part,
            "faults": faults.collect_vec(),
            "lines": self.coverage.as_ref().map(|coverage| tally(&coverage.lines)),
            "toggles": self.coverage.as_ref().map(|coverage| tally(&coverage.toggles)),
        })
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (fault, _) in self.faults.iter().filter(|(_, is_caught)| !is_caught) {
            writeln!(f, "survived  {fault}\n              {}", fault.source)?;
        }
        for (file, line, name) in self.coverage.iter().flat_map(|coverage| coverage.lines.missed()) {
            writeln!(f, "not run   {file}:{line}: {name}")?;
        }
        write!(f, "\n{}: {} runs, {} cycles", self.machine, self.runs, self.cycles)?;
        if !self.faults.is_empty() {
            let modules = self.faults.iter().map(|(fault, _)| &fault.file).unique().count();
            write!(
                f,
                "\nfaults caught       {} in {modules} modules, by seed {}",
                self.caught(|_| true),
                self.seed
            )?;
        }
        for kind in self.faults.iter().map(|(fault, _)| fault.kind).unique().sorted() {
            write!(f, "\n  {:<18}{}", kind.name(), self.caught(|fault| fault.kind == kind))?;
        }
        let Some(Coverage { lines, toggles }) = &self.coverage else { return Ok(()) };
        write!(f, "\nline coverage       {}\ntoggle coverage     {}", lines.reached(), toggles.reached())
    }
}

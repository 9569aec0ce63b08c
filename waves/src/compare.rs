//! Compares two traces moment by moment, in memory that does not grow with their length.
//!
//! Signals are matched by path. What counts is the value a signal settles to at each moment.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::reader::{ReadError, Reader, Time, Variable};

/// How many entries of each list a report prints.
const SHOWN: usize = 10;

/// The first moment at which a signal differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub time: Time,
    pub signal: String,
    pub values: [String; 2],
}

/// What a comparison found. Each pair is in the order of the files. It prints as a report.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub files: [String; 2],
    /// How many signals both files have.
    pub signals: usize,
    /// How many times a pair of values was compared.
    pub values_compared: u64,
    pub ends: [Time; 2],
    /// The signals that only this file has.
    pub unmatched: [Vec<String>; 2],
    /// One for each signal that differs, earliest first.
    pub differences: Vec<Difference>,
}

impl Comparison {
    /// True only if something was compared, and nothing was left out or differed.
    pub fn is_equal(&self) -> bool {
        self.values_compared > 0
            && self.differences.is_empty()
            && self.ends[0] == self.ends[1]
            && self.unmatched.iter().all(Vec::is_empty)
    }
}

pub fn compare_files(a: &Path, b: &Path) -> Result<Comparison, ReadError> {
    let open = |path: &Path| {
        let file = path.display().to_string();
        match File::open(path) {
            Ok(input) => Ok((file, BufReader::with_capacity(1 << 16, input))),
            Err(cause) => Err(ReadError::Io { file, cause }),
        }
    };
    compare([open(a)?, open(b)?])
}

/// Compares two named traces up to the earlier of their ends.
pub fn compare<R: BufRead>([a, b]: [(String, R); 2]) -> Result<Comparison, ReadError> {
    let mut readers = [Reader::new(&a.0, a.1)?, Reader::new(&b.0, b.1)?];
    let mut result = Comparison { files: [a.0, b.0], ..Comparison::default() };
    let mut pairs = pair_up(&readers, &mut result);
    let mut pairs_of_slot = readers.each_ref().map(|reader| vec![Vec::new(); reader.slots.len()]);
    for (index, pair) in pairs.iter().enumerate() {
        (0..2).for_each(|side| pairs_of_slot[side][pair.slots[side]].push(index));
    }

    let mut touched: Vec<usize> = Vec::new();
    while let [Some(a), Some(b)] = readers.each_ref().map(|reader| reader.next) {
        let time = a.min(b);
        for (reader, pairs_of_slot) in readers.iter_mut().zip(&pairs_of_slot) {
            if reader.next == Some(time) {
                reader.step(|slot| touched.extend(&pairs_of_slot[slot]))?;
            }
        }
        for index in touched.drain(..) {
            pairs[index].check(time, &readers, &mut result);
        }
    }
    for (reader, end) in readers.iter_mut().zip(&mut result.ends) {
        while reader.next.is_some() {
            reader.step(|_| ())?;
        }
        *end = reader.now;
    }
    Ok(result)
}

/// A signal that both files have.
struct Pair {
    path: String,
    slots: [usize; 2],
    checked: Option<Time>,
    has_differed: bool,
}

impl Pair {
    fn check<R>(&mut self, time: Time, readers: &[Reader<R>; 2], result: &mut Comparison) {
        if self.checked.replace(time) == Some(time) {
            return;
        }
        result.values_compared += 1;
        let [a, b] = [0, 1].map(|side| &readers[side].slots[self.slots[side]]);
        if !self.has_differed && a.value != b.value {
            self.differ(time, [a.show(), b.show()], result);
        }
    }

    fn differ(&mut self, time: Time, values: [String; 2], result: &mut Comparison) {
        self.has_differed = true;
        result.differences.push(Difference { time, signal: self.path.clone(), values });
    }
}

/// Matches signals by path, and reports those without a partner or of different widths.
fn pair_up<R>(readers: &[Reader<R>; 2], result: &mut Comparison) -> Vec<Pair> {
    // Verilator wraps a design in a scope `TOP`, which other tools do not have.
    let wrapped =
        readers.each_ref().map(|reader| reader.variables.iter().all(|v| v.path.starts_with("TOP.")));
    let named = |side: usize| {
        let skip = if wrapped[side] && !wrapped[1 - side] { "TOP.".len() } else { 0 };
        readers[side].variables.iter().map(move |Variable { path, slot }| (&path[skip..], *slot))
    };
    let mut waiting: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    named(1).rev().for_each(|(path, slot)| waiting.entry(path).or_default().push(slot));

    let mut pairs = Vec::new();
    for (path, slot) in named(0) {
        let Some(partner) = waiting.get_mut(path).and_then(Vec::pop) else {
            result.unmatched[0].push(path.into());
            continue;
        };
        let mut pair = Pair { path: path.into(), slots: [slot, partner], checked: None, has_differed: false };
        let widths = [readers[0].slots[slot].width, readers[1].slots[partner].width];
        if widths[0] != widths[1] {
            pair.differ(Time(0), widths.map(|width| format!("{width} bits wide")), result);
        }
        pairs.push(pair);
    }
    let left = named(1).filter(|(path, _)| waiting.get_mut(path).and_then(Vec::pop).is_some());
    result.unmatched[1] = left.map(|(path, _)| path.into()).collect();
    result.signals = pairs.len();
    pairs
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [a, b] = &self.files;
        list(f, &self.differences, "signals differ", |Difference { time, signal, values: [x, y] }| {
            format!("at {time}, {signal} is {x} in {a} but {y} in {b}")
        })?;
        for (file, unmatched) in self.files.iter().zip(&self.unmatched) {
            list(f, unmatched, &format!("are only in {file}"), |signal| {
                format!("{signal} is only in {file}")
            })?;
        }
        let [end_a, end_b] = self.ends;
        if end_a != end_b {
            writeln!(f, "{a} ends at {end_a} but {b} at {end_b}")?;
        }
        match (self.signals, self.values_compared) {
            (0, _) => write!(f, "not compared: the files have no signal in common"),
            (_, 0) => write!(f, "not compared: the files hold no values"),
            (signals, values) => {
                let verdict = if self.is_equal() { "equal" } else { "different" };
                write!(
                    f,
                    "{verdict}: compared {values} values of {signals} signals up to {}",
                    end_a.min(end_b)
                )
            }
        }
    }
}

fn list<T>(f: &mut fmt::Formatter, items: &[T], more: &str, line: impl Fn(&T) -> String) -> fmt::Result {
    items.iter().take(SHOWN).try_for_each(|item| writeln!(f, "{}", line(item)))?;
    match items.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        hidden => writeln!(f, "... and {hidden} more {more}"),
    }
}

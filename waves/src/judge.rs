//! Checks the pairs whose slots have changed, and keeps the first difference of each.

use rustc_hash::FxHashMap;

use crate::pairing::{Pairing, Source};
use crate::read::Trace;
use crate::report::Moment;
use crate::value::Value;
use crate::{Comparison, Difference, Rules, Sample, Unknowns};

/// How many later changes of a signal follow its first difference.
const CHANGES_AFTER: usize = 3;

/// A set of small numbers that is quick to empty.
pub struct Marks {
    is_marked: Vec<bool>,
    marked: Vec<usize>,
}

impl Marks {
    pub fn new(size: usize) -> Marks {
        Marks { is_marked: vec![false; size], marked: Vec::new() }
    }

    #[inline]
    pub fn mark(&mut self, number: usize) {
        if !std::mem::replace(&mut self.is_marked[number], true) {
            self.marked.push(number);
        }
    }

    /// Must be run to its end.
    pub fn take(&mut self) -> impl Iterator<Item = usize> {
        self.marked.drain(..).inspect(|&number| self.is_marked[number] = false)
    }
}

/// How a pair has fared so far.
struct Record {
    sources: [Source; 2],
    /// The first file's value when the pair last agreed.
    agreed: Option<(Moment, Value)>,
    /// Its place among the differences.
    difference: Option<usize>,
}

pub struct Judge<'r> {
    rules: &'r Rules,
    records: Vec<Record>,
    names: Vec<Vec<String>>,
    pairs_of_slot: [Vec<Vec<u32>>; 2],
    touched: Marks,
    /// For each side and slot, the value before this moment and then those overwritten in it.
    passed: FxHashMap<(usize, usize), Vec<Value>>,
    result: Comparison,
}

impl<'r> Judge<'r> {
    pub fn new(rules: &'r Rules, pairing: Pairing, traces: &[Trace; 2]) -> Judge<'r> {
        let Pairing { pairs, unmatched, .. } = pairing;
        let mut judge = Judge {
            rules,
            records: Vec::new(),
            names: Vec::new(),
            pairs_of_slot: traces.each_ref().map(|trace| vec![Vec::new(); trace.values.len()]),
            touched: Marks::new(pairs.len()),
            passed: FxHashMap::default(),
            result: Comparison {
                signals: pairs.iter().map(|pair| pair.names.len()).sum(),
                unmatched: if rules.common { Default::default() } else { unmatched },
                shown: rules.shown,
                ..Comparison::default()
            },
        };
        for (index, pair) in pairs.into_iter().enumerate() {
            let [a, b] = pair.sources;
            judge.records.push(Record { sources: pair.sources, agreed: None, difference: None });
            judge.names.push(pair.names);
            judge.pairs_of_slot[0][a.slot].push(index as u32);
            judge.pairs_of_slot[1][b.slot].push(index as u32);
            if a.width != b.width {
                let widths = [a, b].map(|source| format!("{} bits wide", source.width));
                judge.differ(index, Moment::default(), widths);
            } else if rules.unknowns == Unknowns::Never {
                // It may never be written at all.
                judge.touched.mark(index);
            }
        }
        judge
    }

    #[inline]
    pub fn touch(&mut self, side: usize, slot: usize) {
        self.pairs_of_slot[side][slot].iter().for_each(|&pair| self.touched.mark(pair as usize));
    }

    pub fn remember(&mut self, side: usize, slot: usize, old: Value) {
        self.passed.entry((side, slot)).or_default().push(old);
    }

    /// Compares the pairs that were touched since the last time.
    pub fn check(&mut self, moment: Moment, values: [&[Value]; 2]) {
        let is_plain = !self.rules.glitches && self.rules.unknowns != Unknowns::Never;
        let mut doubtful = Vec::new();
        for index in self.touched.take() {
            self.result.values_compared += 1;
            let record = &mut self.records[index];
            let [a, b] = &record.sources;
            let (a, b) = (a.of(&values[0][a.slot]), b.of(&values[1][b.slot]));
            if is_plain && a == b && record.difference.is_none() {
                record.agreed = Some((moment, a.into_owned()));
            } else {
                doubtful.push(index);
            }
        }
        doubtful.sort_unstable();
        doubtful.into_iter().for_each(|index| self.examine(index, moment, values));
        self.passed.clear();
    }

    fn examine(&mut self, index: usize, moment: Moment, values: [&[Value]; 2]) {
        let Record { sources, difference, .. } = self.records[index];
        let [a, b] = [0, 1].map(|side| self.course(side, sources[side], values[side]));
        let agree_by =
            |rule: Unknowns| a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| rule.accepts(a, b));
        let agree = agree_by(self.rules.unknowns);
        self.result.excused += u64::from(agree && !agree_by(Unknowns::Exact));
        let shown = || [show(&a, sources[0]), show(&b, sources[1])];
        match difference {
            None if agree => {
                self.records[index].agreed = a.last().filter(|_| a == b).map(|a| (moment, a.clone()))
            }
            None => self.differ(index, moment, shown()),
            Some(place) => {
                let difference = &mut self.result.differences[place];
                difference.count += u64::from(!agree);
                if place < self.rules.shown && difference.after.len() < CHANGES_AFTER {
                    difference.after.push(Sample { moment, values: shown(), agree });
                }
            }
        }
    }

    /// The values that a source has taken in this moment.
    fn course(&self, side: usize, source: Source, values: &[Value]) -> Vec<Value> {
        let passed = self.passed.get(&(side, source.slot)).into_iter().flatten().skip(1);
        let mut course: Vec<_> =
            passed.chain([&values[source.slot]]).map(|v| source.of(v).into_owned()).collect();
        course.dedup();
        course
    }

    fn differ(&mut self, index: usize, moment: Moment, values: [String; 2]) {
        let record = &mut self.records[index];
        record.difference = Some(self.result.differences.len());
        let before = record.agreed.take().map(|(moment, value)| Sample {
            moment,
            values: record.sources.map(|source| value.show(source.width)),
            agree: true,
        });
        let mut aliases = std::mem::take(&mut self.names[index]);
        let (signal, Moment { time, edge }) = (aliases.remove(0), moment);
        let difference =
            Difference { time, edge, signal, aliases, values, before, after: Vec::new(), count: 1 };
        self.result.differences.push(difference);
    }

    pub fn finish(self) -> Comparison {
        self.result
    }
}

fn show(course: &[Value], source: Source) -> String {
    course.iter().map(|value| value.show(source.width)).collect::<Vec<_>>().join(" then ")
}

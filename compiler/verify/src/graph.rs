//! Runs the graph along one path, to learn what the microcode must do.

use std::collections::VecDeque;
use std::ops::Range;

use flow_ir::{Argument, Call, Kernel, Loop, LoopId, Node, Operand, Operation, Trips, Value};
use flow_machine::{Machine, Op};
use itertools::Itertools;
use oxc_index::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::memory::{Bank, Extents};
use crate::shorten::Cuts;
use crate::terms::{Shape, Sum, Term, Terms};

/// After this many decisions in a run, every `while` loop ends at once.
const MAX_DECISIONS: usize = 200;

#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub records: u32,
    /// `while` loops take every length up to the longest in turn, starting from the first.
    pub first_while: u32,
    pub longest_while: u32,
    pub cuts: &'a Cuts,
}

#[derive(Default)]
pub struct Expected {
    pub terms: Terms,
    /// The stores and traps, in the graph's order.
    pub effects: Vec<Term>,
    /// Each `while` condition met, and whether its loop went on.
    pub decisions: Vec<(Term, bool)>,
    pub extents: Extents,
    /// For each call in turn, the extents of its streams.
    pub calls: VecDeque<Vec<u32>>,
    /// Every operation's term, with the value and innermost iteration that first had it.
    pub names: FxHashMap<Term, (Option<Value>, u32)>,
    pub loops_entered: u64,
    pub iterations: u64,
    /// The path reaches more bytes from one argument than a bank has, so no call takes it.
    pub overflows_bank: bool,
}

impl Expected {
    /// A term for a message: `v7[2]` is the graph's value 7 in iteration 2.
    pub fn name(&self, term: Term) -> String {
        match (&self.terms[term], self.names.get(&term)) {
            (Shape::Sum(sum), _) => sum.to_string(),
            (_, Some((Some(value), iteration))) => format!("v{}[{iteration}]", value.raw()),
            _ => "?".to_owned(),
        }
    }

    /// An operation for a message, with its operands by name.
    pub fn spell(&self, term: Term) -> String {
        match &self.terms[term] {
            Shape::Operation { op, operands, .. } => {
                format!("`{op} {}`", operands.iter().map(|&operand| self.name(operand)).join(", "))
            }
            _ => self.name(term),
        }
    }
}

pub fn run(kernel: &Kernel, machine: &Machine, path: Path) -> Expected {
    let mut run = Run {
        machine,
        path,
        expected: Expected::default(),
        bank: Bank::new(machine.bank_bytes),
        values: index_vec![None; kernel.values],
        nest: Vec::new(),
        whiles: path.first_while - 1,
        reached: FxHashMap::default(),
    };
    run.body(&kernel.body);
    run.expected
}

struct Run<'a> {
    machine: &'a Machine,
    path: Path<'a>,
    expected: Expected,
    bank: Bank,
    values: IndexVec<Value, Option<Term>>,
    /// The loops under way, with their iteration numbers.
    nest: Vec<(LoopId, u32)>,
    whiles: u32,
    reached: FxHashMap<Option<Argument>, Range<i64>>,
}

impl Run<'_> {
    fn body(&mut self, body: &[Node]) {
        for node in body {
            match node {
                Node::Operation(operation) => self.operation(operation),
                Node::Loop(inner) => self.repeat(inner),
                Node::Call(call) => self.call(call),
            }
        }
    }

    fn repeat(&mut self, inner: &Loop) {
        let trips = match inner.trips {
            Trips::Records => self.path.records,
            Trips::Fixed(trips) => self.path.cuts.trips(inner.id, trips),
            Trips::While(_) => {
                self.whiles += 1;
                (self.whiles - 1) % self.path.longest_while + 1
            }
        };
        self.expected.loops_entered += 1;
        let mut carried = inner.carried.iter().map(|carried| self.read(&carried.initial)).collect_vec();
        for iteration in 0.. {
            self.expected.iterations += 1;
            self.nest.push((inner.id, iteration));
            for (&term, carried) in carried.iter().zip(&inner.carried) {
                self.values[carried.value] = Some(term);
            }
            self.body(&inner.body);
            carried = inner.carried.iter().map(|carried| self.read(&carried.next)).collect();
            self.nest.pop();
            if !self.goes_on(inner, iteration + 1 < trips) {
                break;
            }
        }
        for (&term, carried) in carried.iter().zip(&inner.carried) {
            self.values[carried.result] = Some(term);
        }
    }

    fn call(&mut self, call: &Call) {
        call.streams.iter().for_each(|stream| self.reach(stream));
        let streams = call
            .streams
            .iter()
            .map(|stream| (self.operands(stream.op, &stream.operands[..1])[0], stream.extent));
        let (streams, records) = (streams.collect_vec(), self.read(&Operand::constant(call.records)));
        let term = self.bank.call(&mut self.expected.terms, call.routine, records, &streams);
        self.expected.calls.push_back(streams.into_iter().map(|(_, extent)| extent).collect());
        self.expected.names.insert(term, (None, 0));
        self.expected.effects.push(term);
    }

    fn goes_on(&mut self, inner: &Loop, trips_left: bool) -> bool {
        let Trips::While(condition) = inner.trips else { return trips_left };
        let again = trips_left && self.expected.decisions.len() < MAX_DECISIONS;
        let operands = self.operands(Op::Test, &[Operand::Value(condition)]);
        self.expected.decisions.push((operands[0], again));
        again
    }

    fn operation(&mut self, operation: &Operation) {
        let op = operation.op;
        let mut operands = self.operands(op, &operation.operands);
        let term = if op.access_bytes().is_some() {
            self.reach(operation);
            let Expected { terms, extents, .. } = &mut self.expected;
            self.bank.fold_address(terms, &mut operands);
            let extent = *extents.entry((op, operands[0], operands[1])).or_insert(operation.extent);
            self.bank.access(terms, op, operands, extent)
        } else if op == Op::Trap && self.expected.terms.as_constant(operands[0]) == Some(0) {
            return;
        } else {
            self.expected.terms.apply(op, operands)
        };
        let iteration = self.nest.last().map_or(0, |&(_, iteration)| iteration);
        for (&value, term) in operation.results.iter().zip(self.expected.terms.results(op, term)) {
            self.values[value] = Some(term);
            self.expected.names.entry(term).or_insert((Some(value), iteration));
        }
        if op.has_effect() {
            self.expected.names.insert(term, (None, iteration));
            self.expected.effects.push(term);
        }
    }

    /// Notes the bytes that an access stands for.
    fn reach(&mut self, access: &Operation) {
        let base = self.read(&access.operands[0]);
        let base = self.expected.terms.as_sum(base).expect("a base is uniform");
        let start = i64::from(base.offset as i32);
        let reached = self.reached.entry(base.argument).or_insert(start..start);
        *reached = reached.start.min(start)..reached.end.max(start + i64::from(access.extent));
        self.expected.overflows_bank |= reached.end - reached.start > i64::from(self.machine.bank_bytes);
    }

    fn operands(&mut self, op: Op, operands: &[Operand]) -> Vec<Term> {
        let unit = self.machine.units_for(op).next().map(|unit| &self.machine.units[unit]);
        let seen = operands.iter().enumerate().map(|(place, operand)| {
            let term = self.read(operand);
            unit.map_or(term, |unit| self.expected.terms.seen_by(&unit.inputs[place], term))
        });
        seen.collect()
    }

    fn read(&mut self, operand: &Operand) -> Term {
        let uniform = match operand {
            Operand::Value(value) => return self.values[*value].expect("a value is defined before its use"),
            Operand::Uniform(uniform) => uniform,
        };
        let start = Sum { argument: uniform.argument, offset: uniform.offset };
        let sum = uniform.steps.iter().fold(start, |sum, &(id, step)| {
            let (_, iteration) =
                self.nest.iter().find(|open| open.0 == id).expect("a step is of an open loop");
            sum.plus(iteration.wrapping_mul(step as u32))
        });
        self.expected.terms.sum(sum)
    }
}

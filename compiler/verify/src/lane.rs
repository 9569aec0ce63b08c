//! Runs the microcode on one lane, cycle by cycle, and holds it to what the graph did.

use std::collections::VecDeque;

use flow_ir::Call;
use flow_machine::microcode::{Control, Instruction, Issue, MAX_STAGES, Operand};
use flow_machine::{FileId, Input, Machine, Op, ResultId, UnitId};
use oxc_index::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Fault;
use crate::graph::Expected;
use crate::memory::Bank;
use crate::sequencer::{Held, Sequencer};
use crate::shorten::Shortener;
use crate::terms::{Shape, Term};

/// An instruction and unit.
type Place = (usize, UnitId);

/// What an operation gives. One that nothing keeps may well give garbage.
type Word = Result<Term, (Place, Garbage)>;

#[derive(Clone, Copy)]
enum Garbage {
    Unwritten(FileId, u16),
    BeingWritten(FileId, u16),
    Scalar(u8),
    Scratchpad(u32),
    ScratchpadAddress,
    /// An SRF access at an address that the graph does not have.
    Address(Term),
}

pub fn run(
    code: &[Instruction],
    machine: &Machine,
    sequencer: Sequencer,
    shorten: bool,
    expected: Expected,
) -> Result<(), Fault> {
    let patience = code.len() as u64 * (2 + expected.iterations + MAX_STAGES as u64 * expected.loops_entered);
    let mut shortener = shorten.then(|| Shortener::new(code));
    let mut lane = Lane {
        machine,
        sequencer,
        expected,
        bank: Bank::new(machine.bank_bytes),
        registers: machine.files.iter().map(|file| vec![None; file.registers as usize]).collect(),
        scratchpad: FxHashMap::default(),
        results: machine.results.iter().map(|_| VecDeque::new()).collect(),
        tests: VecDeque::new(),
        written: Vec::new(),
        decisions: 0,
        done: FxHashSet::default(),
        strays: FxHashMap::default(),
    };
    loop {
        shortener.iter_mut().try_for_each(|shortener| shortener.before_cycle(&mut lane.sequencer))?;
        if !lane.cycle()? {
            return lane.finish();
        }
        if lane.sequencer.cycle > patience {
            return Err(lane.sequencer.fault("it does not halt"));
        }
    }
}

struct Lane<'a> {
    machine: &'a Machine,
    sequencer: Sequencer<'a>,
    expected: Expected,
    bank: Bank,
    registers: IndexVec<FileId, Vec<Option<Term>>>,
    scratchpad: FxHashMap<u32, Term>,
    /// The words under way, each with the one cycle in which it is offered.
    results: IndexVec<ResultId, VecDeque<(u64, Word)>>,
    /// The conditions tested, each with the first cycle in which a branch sees it.
    tests: VecDeque<(u64, Term)>,
    /// The registers written in this cycle.
    written: Vec<(FileId, u16)>,
    decisions: usize,
    done: FxHashSet<Term>,
    /// The operations that the graph does not have, and where each first arose.
    strays: FxHashMap<Term, Place>,
}

impl Lane<'_> {
    fn cycle(&mut self) -> Result<bool, Fault> {
        let instruction = self.sequencer.instruction()?;
        self.write(instruction)?;
        for (unit, issue) in instruction.issues.iter_enumerated() {
            issue.iter().try_for_each(|issue| self.issue(unit, issue))?;
        }
        let any = matches!(instruction.control, Control::IfAny(_)) && self.decide()?;
        let goes_on = self.sequencer.step(any)?;
        self.sequencer.called.take().map_or(Ok(()), |routine| self.call(routine))?;
        Ok(goes_on)
    }

    fn call(&mut self, routine: usize) -> Result<(), Fault> {
        let (machine, sequencer) = (self.machine, &self.sequencer);
        let extents =
            self.expected.calls.pop_front().ok_or_else(|| sequencer.fault("the graph has no call left"))?;
        if sequencer.held(Call::scalar(machine, 0)) != Held::ReturnAddress(sequencer.at) {
            return Err(sequencer.fault("the routine would not return here"));
        }
        let srf = &machine.units[machine.units_for(Op::Ld).next().expect("every machine loads")];
        let terms = &mut self.expected.terms;
        let mut argument = |number| match sequencer.held(Call::scalar(machine, number)) {
            Held::Sum(sum) => Ok(terms.sum(sum)),
            _ => Err(sequencer.fault("an argument of the call holds no number")),
        };
        let records = argument(1)?;
        let bases = (2..2 + extents.len()).map(argument).collect::<Result<Vec<_>, _>>()?;
        let streams: Vec<_> =
            bases.into_iter().map(|base| terms.seen_by(&srf.inputs[0], base)).zip(extents).collect();
        let term = self.bank.call(terms, routine, records, &streams);
        if !self.expected.names.contains_key(&term) {
            return Err(sequencer.fault("the call is not the graph's, or is out of order with a store"));
        }
        self.done.insert(term);
        self.registers.iter_mut().for_each(|file| file.fill(None));
        self.results.iter_mut().for_each(VecDeque::clear);
        self.tests.clear();
        self.sequencer.pipeline = None;
        self.sequencer.scalars.truncate((machine.scalars - Call::SCALARS) as usize);
        Ok(())
    }

    fn write(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        let (machine, now) = (self.machine, self.sequencer.cycle);
        self.written.clear();
        for (port, write) in machine.ports.iter().zip(&instruction.writes) {
            let Some(write) = write else { continue };
            if !self.sequencer.enables(write.stage).map_err(|fault| fault.on(&port.name))? {
                continue;
            }
            let fault = |cause: String| self.sequencer.fault(cause).on(&port.name);
            if self.written.contains(&(port.file, write.register)) {
                return Err(fault(format!("two ports write r{} at once", write.register)));
            }
            let Some(&(_, word)) = self.results[write.result].iter().find(|offer| offer.0 == now) else {
                let result = &machine.results[write.result].name;
                return Err(fault(format!("it writes from {result}, which has no result in this cycle")));
            };
            let kept = || format!("instruction {} writes to {}", self.sequencer.at, port.name);
            let term =
                word.map_err(|garbage| self.garbage(garbage, &format!(", for a word that {}", kept())))?;
            if let Some(fault) = self.stray_load(term).and_then(|load| self.blame(load)) {
                return Err(fault);
            }
            self.registers[port.file][usize::from(write.register)] = Some(term);
            self.written.push((port.file, write.register));
        }
        Ok(())
    }

    fn issue(&mut self, id: UnitId, issue: &Issue) -> Result<(), Fault> {
        let (unit, op, now) = (&self.machine.units[id], issue.op, self.sequencer.cycle);
        if !self.sequencer.enables(issue.stage).map_err(|fault| fault.on(&unit.name))? {
            return Ok(());
        }
        let place = (self.sequencer.at, id);
        let operands = issue.operands.iter().zip(&unit.inputs);
        let operands: Result<Vec<_>, _> =
            operands.map(|(&operand, input)| self.read(input, operand).map_err(|why| (place, why))).collect();
        if op.has_effect() {
            let operands = operands.map_err(|garbage| self.garbage(garbage, ""))?;
            return self.effect(place, op, operands);
        }
        let word =
            operands.and_then(|operands| self.compute(place, op, operands).map_err(|why| (place, why)));
        let words = word.map(|term| self.expected.terms.results(op, term));
        for (index, &result) in unit.results[..op.results()].iter().enumerate() {
            let offers = &mut self.results[result];
            while offers.pop_front_if(|offer| offer.0 <= now).is_some() {}
            offers.push_back((now + u64::from(unit.latency) - 1, words.map(|terms| terms[index])));
        }
        Ok(())
    }

    fn read(&mut self, input: &Input, operand: Operand) -> Result<Term, Garbage> {
        let term = match operand {
            Operand::Register(register) => {
                let file = input.file.expect("the instruction encodes");
                if self.written.contains(&(file, register)) {
                    return Err(Garbage::BeingWritten(file, register));
                }
                self.registers[file][usize::from(register)].ok_or(Garbage::Unwritten(file, register))?
            }
            Operand::Immediate { scalar, literal } => match self.sequencer.held(scalar) {
                Held::Sum(sum) => self.expected.terms.sum(sum.plus(literal)),
                _ => return Err(Garbage::Scalar(scalar.0)),
            },
        };
        Ok(self.expected.terms.seen_by(input, term))
    }

    /// The term of any operation but `test` and `padst`.
    fn compute(&mut self, place: Place, op: Op, mut operands: Vec<Term>) -> Result<Term, Garbage> {
        if op == Op::PadLd {
            let address = self.scratchpad_address(&operands)?;
            return self.scratchpad.get(&address).copied().ok_or(Garbage::Scratchpad(address));
        }
        let Expected { terms, extents, names, .. } = &mut self.expected;
        let term = if op.access_bytes().is_some() {
            self.bank.fold_address(terms, &mut operands);
            let Some(&extent) = extents.get(&(op, operands[0], operands[1])) else {
                return Err(Garbage::Address(terms.intern(Shape::Operation { op, operands, after: vec![] })));
            };
            self.bank.access(terms, op, operands, extent)
        } else {
            terms.apply(op, operands)
        };
        if !names.contains_key(&term) && matches!(terms[term], Shape::Operation { .. }) {
            self.strays.entry(term).or_insert(place);
        }
        Ok(term)
    }

    fn scratchpad_address(&self, operands: &[Term]) -> Result<u32, Garbage> {
        let part = |term| self.expected.terms.as_constant(term).ok_or(Garbage::ScratchpadAddress);
        Ok((part(operands[0])? + part(operands[1])?) % self.machine.scratchpad_words)
    }

    fn effect(&mut self, place: Place, op: Op, operands: Vec<Term>) -> Result<(), Fault> {
        match op {
            Op::Test => {
                let seen = self.sequencer.cycle + u64::from(self.machine.units[place.1].latency);
                self.tests.push_back((seen, operands[0]));
            }
            Op::PadSt => {
                let address =
                    self.scratchpad_address(&operands).map_err(|why| self.garbage((place, why), ""))?;
                self.scratchpad.insert(address, operands[2]);
            }
            Op::Trap if self.expected.terms.as_constant(operands[0]) == Some(0) => {}
            _ => {
                let term = self.compute(place, op, operands).map_err(|why| self.garbage((place, why), ""))?;
                if let Some(fault) = self.blame(term) {
                    return Err(fault);
                }
                self.done.insert(term);
            }
        }
        Ok(())
    }

    /// Takes an `if_any` the way that the graph's next `while` went, if it has the same condition.
    fn decide(&mut self) -> Result<bool, Fault> {
        while self.tests.get(1).is_some_and(|test| test.0 <= self.sequencer.cycle) {
            self.tests.pop_front();
        }
        let Some(&(_, tested)) = self.tests.front().filter(|test| test.0 <= self.sequencer.cycle) else {
            return Err(self.sequencer.fault("`if_any` comes before any `test` has ended"));
        };
        let Some(&(condition, again)) = self.expected.decisions.get(self.decisions) else {
            return Err(self.sequencer.fault("`if_any` comes when the graph has no `while` left to decide"));
        };
        if tested != condition {
            let [tested_name, condition] = [tested, condition].map(|term| self.expected.name(term));
            let cause = format!("`if_any` sees a test of {tested_name}, but the condition is {condition}");
            return Err(self.blame(tested).unwrap_or_else(|| self.sequencer.fault(cause)));
        }
        self.decisions += 1;
        Ok(again)
    }

    fn finish(&self) -> Result<(), Fault> {
        let missing = self.expected.effects.iter().find(|effect| !self.done.contains(effect));
        let cause = match (missing, self.expected.decisions.get(self.decisions)) {
            (Some(&effect), _) => self.expected.spell(effect),
            (_, Some(&(condition, _))) => format!("a branch on {}", self.expected.name(condition)),
            _ => return Ok(()),
        };
        Err(self.sequencer.fault(format!("it halts without {cause}")))
    }

    /// The operation that gives `term`, if the graph does not have it.
    fn stray(&self, term: Term) -> Option<Term> {
        let operation = if let Shape::High(load) = self.expected.terms[term] { load } else { term };
        self.strays.contains_key(&operation).then_some(operation)
    }

    /// Even if nothing uses it, a stray load may bring in bytes that were never written.
    fn stray_load(&self, term: Term) -> Option<Term> {
        let is_load = |&stray: &Term| matches!(self.expected.terms[stray], Shape::Operation { op, .. } if !op.is_pure());
        self.stray(term).filter(is_load)
    }

    /// The first step away from the graph on the way to `term`, if it has one.
    fn blame(&self, term: Term) -> Option<Fault> {
        let mut term = self.stray(term)?;
        loop {
            let Shape::Operation { op, operands, .. } = &self.expected.terms[term] else { return None };
            if let Some(operand) = operands.iter().find_map(|&operand| self.stray(operand)) {
                term = operand;
                continue;
            }
            let in_graph = self.expected.names.keys().any(|&known| {
                matches!(&self.expected.terms[known],
                    Shape::Operation { op: same, operands: known, .. } if (same, known) == (op, operands))
            });
            let why = if in_graph {
                "is out of order with a store that it may overlap"
            } else {
                "is not in the graph"
            };
            return Some(self.fault_at(self.strays[&term], format!("{} {why}", self.expected.spell(term))));
        }
    }

    fn garbage(&self, (place, garbage): (Place, Garbage), purpose: &str) -> Fault {
        let register = |file: FileId, register| format!("{}[{register}]", self.machine.files[file].name);
        let cause = match garbage {
            Garbage::Unwritten(file, number) => {
                format!("it reads {} before any write", register(file, number))
            }
            Garbage::BeingWritten(file, number) => {
                format!("it reads {} in the cycle of a write to it", register(file, number))
            }
            Garbage::Scalar(scalar) => format!("it reads s{scalar}, which holds no number"),
            Garbage::Scratchpad(address) => format!("it reads scratchpad word {address} before any write"),
            Garbage::ScratchpadAddress => "its scratchpad address is not a constant".to_owned(),
            Garbage::Address(access) => {
                let Shape::Operation { operands, .. } = &self.expected.terms[access] else { unreachable!() };
                if let Some(fault) = self.blame(operands[1]) {
                    return fault;
                }
                format!("{} has an address that is not in the graph", self.expected.spell(access))
            }
        };
        self.fault_at(place, cause + purpose)
    }

    fn fault_at(&self, (instruction, unit): Place, cause: String) -> Fault {
        Fault { instruction, ..self.sequencer.fault(cause).on(&self.machine.units[unit].name) }
    }
}

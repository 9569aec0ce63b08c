//! A kernel's parameters: where each lives, and what passes from one record to the next.

use flow_lang::{Expr, Feed, Kernel, Mode, Type, VarId};
use flow_machine::Op;

use super::loops::MOST_CARRIED;
use super::{Expanded, Expander, Name, Stop};
use crate::Word;
use crate::build::{Address, Data, Form, OpenLoop};
use crate::graph::{Area, Graph, Id, Node};

/// A plain parameter of more words than this is passed in the SRF.
const MOST_PLAIN_WORDS: usize = 4;
/// No lane has more records in a strip.
const MOST_RECORDS: u32 = 1 << 16;
/// If one record may push more than this part of a bank, room for all of it would make strips too short.
const PUSH_SHARE: u32 = 32;

/// A `push` parameter. Its variable holds the count so far.
pub(super) struct Outlet {
    pub param: usize,
    records: Address,
    /// That one record pushes; `None` if the plan says there is no bound.
    pub most: Option<u32>,
}

/// A variable in registers that goes to memory at the end of each record.
pub(super) struct Written {
    var: VarId,
    home: Address,
    is_carried: bool,
}

impl Expander<'_, '_> {
    /// Opens the loop over the records.
    pub(super) fn bind_parameters(&mut self, kernel: &Kernel) -> (OpenLoop, Vec<Written>) {
        let carried: Vec<_> =
            (0..kernel.params.len()).filter_map(|param| self.carried(kernel, param)).collect();
        self.builder.graph.span = kernel.span;
        let records = self
            .builder
            .open_loop(&[], &carried.iter().flat_map(|(_, first)| first.words()).collect::<Vec<_>>());
        let (mut words, mut written) = (records.values.iter().copied(), vec![]);
        for (variable, first) in carried {
            self.frame.path.bindings.push((Name::Var(variable.var), Data::from_words(&first.ty, &mut words)));
            written.push(variable);
        }
        // Half of the sequencer's registers are left for addresses and counts.
        let mut spare_words =
            (self.builder.machine.scalars as usize / 2).saturating_sub(kernel.params.len() + 3);
        for (param, declared) in kernel.params.iter().enumerate() {
            let (var, name) = (&kernel.vars[declared.var], Name::Var(declared.var));
            if written.iter().any(|variable| variable.var == declared.var) {
                continue;
            }
            self.builder.graph.span = var.span;
            let (size, in_registers) = (var.ty.size(), !self.wants_memory(name, &var.ty));
            let area = match (declared.mode, declared.feed) {
                (Mode::Plain, _) => Area::Plain { param },
                (Mode::Carry, _) => Area::State { param },
                (_, Feed::Pitch(pitch)) => Area::Record { param, pitch: pitch as u32 },
                _ => Area::Record { param, pitch: size as u32 },
            };
            let home = self.builder.object(area, size);
            let stored = Data::new(&var.ty, Form::Memory(home));
            let data = match declared.mode {
                Mode::Plain if in_registers && size.div_ceil(4) <= MOST_PLAIN_WORDS.min(spare_words + 1) => {
                    spare_words -= size.div_ceil(4) - 1;
                    self.builder.argument(&var.ty, param)
                }
                Mode::In if declared.feed == Feed::Counted => self.record_number(&records),
                Mode::Plain | Mode::In => {
                    self.builder.freeze(home.object);
                    stored
                }
                Mode::Out if in_registers => {
                    written.push(Written { var: declared.var, home, is_carried: false });
                    self.builder.settle(&Data::zero(&var.ty))
                }
                Mode::Out | Mode::Carry => {
                    if declared.mode == Mode::Out {
                        self.builder.store(home, &Data::zero(&var.ty));
                    }
                    self.frame.objects.push(home.object);
                    stored
                }
                Mode::Push | Mode::Reduce => {
                    unreachable!("a count is carried, and preparation leaves no reduction")
                }
            };
            self.frame.path.bindings.push((name, data));
        }
        (records, written)
    }

    /// If a parameter's variable passes from record to record in registers: that, and its first value.
    fn carried(&mut self, kernel: &Kernel, param: usize) -> Option<(Written, Data)> {
        let (declared, bank) = (kernel.params[param], self.builder.machine.bank_bytes);
        let (var, ty) = (declared.var, &kernel.vars[declared.var].ty);
        self.builder.graph.span = kernel.vars[var].span;
        let (home, first) = match declared.mode {
            Mode::Carry if !self.wants_memory(Name::Var(var), ty) && ty.scalars().len() <= MOST_CARRIED => {
                let home = self.builder.object(Area::State { param }, ty.size());
                (home, self.builder.settle(&Data::new(ty, Form::Memory(home))))
            }
            Mode::Push => {
                let most = (!self.plan.unbounded.contains(&var)).then_some(0);
                let records = self.builder.object(Area::Pushed { param }, (bank as usize).max(2 * ty.size()));
                self.outlets.insert(var, Outlet { param, records, most });
                let skip = if most.is_some() { Graph::ZERO } else { self.argument(Word::Skip { param }) };
                let first = Data::new(&Type::I32, Form::Word(self.builder.graph.scale(skip, -1)));
                (self.builder.object(Area::PushCount { param }, 4), first)
            }
            _ => return None,
        };
        Some((Written { var, home, is_carried: true }, first))
    }

    fn argument(&mut self, word: Word) -> Id {
        self.builder.graph.add_node(Node::Argument(word))
    }

    fn record_number(&mut self, records: &OpenLoop) -> Data {
        let lane = Data::new(&Type::I32, Form::Memory(self.builder.object(Area::Lane, 4)));
        let (lane, counter) =
            (self.builder.settle(&lane).word(), self.builder.counter(records, MOST_RECORDS));
        let (first, each) = (self.argument(Word::First), self.argument(Word::Records));
        let graph = &mut self.builder.graph;
        let before = graph.binary(Op::Mul, lane, each);
        let start = graph.add(first, before);
        Data::new(&Type::I32, Form::Word(graph.add(start, counter)))
    }

    /// Gives the words that the next record starts with.
    pub(super) fn store_results(&mut self, kernel: &Kernel, written: &[Written]) -> Vec<Id> {
        let mut next = vec![];
        for &Written { var, home, is_carried } in written {
            let value = self.lookup(Name::Var(var)).clone();
            self.builder.graph.span = kernel.vars[var].span;
            self.builder.store(home, &value);
            next.extend(value.words().into_iter().map(|(word, _)| word).filter(|_| is_carried));
        }
        next
    }

    /// Every lane stores. One that is not here, or has no room, stores to the place before the first record.
    pub(super) fn push(&mut self, var: VarId, value: &Expr) -> Expanded {
        let (span, value) = (self.builder.graph.span, self.expr(value)?);
        let (size, bank) = (value.ty.size() as u32, self.builder.machine.bank_bytes);
        let outlet = self.outlets.get_mut(&var).expect("a `push` parameter");
        if let Some(most) = outlet.most {
            outlet.most = self.repeats.and_then(|repeats| most.checked_add(repeats));
            if outlet.most.is_none_or(|most| most > (bank / PUSH_SHARE / size).max(1)) {
                self.plan.unbounded.insert(var);
                return Err(Stop::Replan);
            }
        }
        let Outlet { param, records, most } = *outlet;
        let (count, mut keeps) = (self.lookup(Name::Var(var)).word(), self.guard());
        self.builder.graph.span = span;
        if most.is_none() {
            let room = self.argument(Word::Room { param });
            let fits = self.builder.graph.binary(Op::Ltu, count, room);
            keeps = self.builder.graph.and(keeps, fits);
        }
        let graph = &mut self.builder.graph;
        let next = graph.add_constant(count, 1);
        let place = graph.select(keeps, next, Graph::ZERO);
        let place = graph.bounded(place, (bank / size).max(2) - 1);
        let offset = graph.scale(place, size as i32);
        self.builder.store(Address { offset, ..records }, &value);
        *self.lookup(Name::Var(var)) = Data::new(&Type::I32, Form::Word(next));
        Ok(())
    }
}

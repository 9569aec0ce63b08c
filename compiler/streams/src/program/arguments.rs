//! A call's arguments: their values, and how they reach the lanes.

use std::collections::HashMap;

use flow_lang::{Argument, Expr, ExprKind, Part};
use flow_lower::Word as Role;
use flow_machine::controller::{BROADCAST, Queue, banks};

use super::arithmetic::Operand;
use super::views::Selection;
use super::{FETCHED_PLAIN_BYTES, Generator, Result};
use crate::code::{Arithmetic, Word, little_endian};
use crate::plan::{Chain, Link, Planned, Use};
use crate::runtime::access::Access;
use crate::runtime::bytes::is_word_aligned;
use crate::runtime::scoreboard::{exchange, move_apart};
use crate::runtime::strips::KernelArgument;

/// A call's arguments, evaluated, by the number of their parameter.
#[derive(Default)]
pub struct Arguments<'a> {
    /// Plain values, and the first values of states.
    values: HashMap<usize, Plain<'a>>,
    /// All the views but those that an earlier call of the chain supplies.
    pub views: Vec<(usize, Selection<'a>)>,
}

struct Plain<'a> {
    source: &'a Expr,
    /// On a whole word. `None` for a constant, or for what memory holds already.
    value: Option<Operand>,
    /// Where that is, for a parameter of the program or a record of a stream.
    address: Option<Word>,
}

impl<'a> Generator<'a> {
    pub(super) fn arguments(
        &mut self,
        chain: &Chain,
        link: &Link<'a>,
        uses: &HashMap<usize, Use>,
    ) -> Result<Arguments<'a>> {
        let assigns = link.args.iter().flat_map(Part::of_argument).any(Part::has_statements);
        let mut arguments = Arguments::default();
        for (param, argument) in link.args.iter().enumerate() {
            match argument {
                Argument::Plain(source) | Argument::State { initial: source, .. } => {
                    arguments.values.extend([(param, self.plain_argument(chain, source, assigns)?)])
                }
                Argument::In(view) | Argument::Out(view) if uses.get(&param) != Some(&Use::Linked) => {
                    arguments.views.push((param, self.select(view)?))
                }
                _ => {}
            }
        }
        Ok(arguments)
    }

    fn plain_argument(&mut self, chain: &Chain, source: &'a Expr, keep: bool) -> Result<Plain<'a>> {
        let address = match &source.kind {
            ExprKind::Var(var) => self.plain.get(var).cloned(),
            // A large record goes straight to the lanes, unless its stream may move first.
            ExprKind::Load(view, index)
                if source.ty.size() > FETCHED_PLAIN_BYTES
                    && !keep
                    && view.is_dense()
                    && !view.root().is_some_and(|root| chain.resizes(root)) =>
            {
                let record = self.record(view, index)?;
                Some(self.b.keep(record.address))
            }
            _ => None,
        };
        if source.as_constant().is_some() || address.is_some() {
            return Ok(Plain { source, value: None, address });
        }
        let value = match self.evaluate(source)? {
            Operand::At(address) if !keep && is_word_aligned(&address, &source.ty) => Operand::At(address),
            // A word may name a stream's length, which the call changes.
            value => value.keep(&mut self.b, &source.ty),
        };
        Ok(Plain { source, value: Some(value), address })
    }

    /// Also loads what the argument points to. `number` is the link's in its chain.
    pub(super) fn kernel_argument(
        &mut self,
        role: Role,
        (number, link): (usize, &Link),
        planned: &Planned,
        arguments: &Arguments<'a>,
    ) -> Result<KernelArgument> {
        let room = |param| self.push_room(link, planned, number, param);
        let (address, bytes, banks) = match role {
            Role::Records => return Ok(KernelArgument::Records),
            Role::First => return Ok(KernelArgument::First),
            Role::Plain { param, word } => {
                return self.plain_word(&arguments.values[&param], word).map(KernelArgument::Fixed);
            }
            Role::Reciprocal { param, word, signed } => {
                let divisor = self.plain_word(&arguments.values[&param], word)?;
                let negative = if signed { (&divisor).less(0) } else { 0.into() };
                let magnitude = self.b.choose(negative, (&divisor).negated(), divisor);
                return Ok(KernelArgument::Fixed(self.b.keep(Word::from(u32::MAX) / magnitude)));
            }
            Role::Room { param } => return Ok(KernelArgument::Fixed(room(param).into())),
            Role::Skip { param } => return Ok(KernelArgument::Fixed(self.skipped(room(param)))),
            Role::PlainCopy { param } | Role::State { param } => {
                (self.value_in_memory(arguments, param), arguments.values[&param].source.ty.size(), BROADCAST)
            }
            Role::Tables => {
                let tables = &self.context.kernels[link.kernel.index()].convention.tables;
                (self.sections.data("tables", tables), tables.len(), BROADCAST)
            }
            Role::Lane => {
                let (lanes, numbers) =
                    (self.b.machine.lanes, (0..self.b.machine.lanes).flat_map(u32::to_le_bytes));
                (self.sections.data("lanes", &numbers.collect::<Vec<_>>()), 4, banks(0, lanes))
            }
            _ => return Ok(KernelArgument::Buffer(planned.buffers[number][&role])),
        };
        let buffer = planned.buffers[number][&role];
        move_apart(
            &mut self.b,
            Queue::Load,
            address,
            [bytes as u32, planned.plan.buffers[buffer].address, banks],
        );
        Ok(KernelArgument::Buffer(buffer))
    }

    /// The pushed records that a lane can keep.
    pub(super) fn push_room(&self, link: &Link, planned: &Planned, number: usize, param: usize) -> u32 {
        let kernel = &self.program.kernels[link.kernel];
        let size = kernel.vars[kernel.params[param].var].ty.size() as u32;
        planned.buffers[number]
            .get(&Role::Pushed { param })
            .map_or(0, |&buffer| planned.plan.buffers[buffer].bytes / size - 1)
    }

    /// Those that the earlier runs of a strip have kept.
    pub(super) fn skipped(&mut self, room: u32) -> Word {
        self.b.global("earlier runs", 0) * room
    }

    fn plain_word(&mut self, plain: &Plain<'a>, word: usize) -> Result<Word> {
        if let Some(bytes) = plain.source.as_constant().and_then(|value| value.bytes.chunks(4).nth(word)) {
            return Ok(little_endian(bytes).into());
        }
        if let (Some(address), ExprKind::Load(..)) = (&plain.address, &plain.source.kind) {
            let (local, bytes) = (self.b.variable(0), (plain.source.ty.size() - 4 * word).min(4) as u32);
            exchange(
                &mut self.b,
                Queue::Load,
                &Access::dense(address + 4 * word as u32, bytes),
                local.address(),
            );
            return Ok(local.into());
        }
        Ok(match plain.value.clone().map_or_else(|| self.evaluate(plain.source), Ok)? {
            Operand::Word(value) => value,
            Operand::At(address) => Word::holding(address + 4 * word as u32),
        })
    }

    /// The controller's memory reaches the lanes only through the arena.
    pub(super) fn value_in_memory(&mut self, arguments: &Arguments, param: usize) -> Word {
        let Plain { source, value, address } = &arguments.values[&param];
        let Some(value) = value.clone() else {
            let constant = source.as_constant().map(|value| self.sections.data("constant", &value.bytes));
            return constant.or(address.clone()).expect("memory holds this argument");
        };
        let (block, bytes, local) =
            (self.passing_block(), source.ty.size() as u32, value.address(&mut self.b));
        let address = block.allocate(&mut self.b, self.job, &1.into(), bytes, source.span);
        exchange(&mut self.b, Queue::Store, &Access::dense(&address, bytes), local);
        address
    }
}

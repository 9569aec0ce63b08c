//! The graph of a pipelined loop, in which a carried value is another value as it was some iterations ago.

use std::rc::Rc;

use flow_ir::{Carried, Loop, Operand, Trips};
use itertools::Itertools;

use super::{Builder, Graph, Node, Role, Use, ValueId};
use crate::fabric::Form;
use crate::program::Block;
use crate::{Context, ScheduleError};

/// How a pipelined loop carries its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Carrying {
    /// How many of them, from the first, stay in registers. The rest go through their homes.
    pub in_registers: usize,
    /// How far a value may age in a chain of carried values before a move refreshes it.
    pub longest_delay: i32,
}

impl Carrying {
    /// Those whose results the loop leaves in registers, in the order of its exits.
    pub fn kept<'k>(self, context: &Context, body: &'k Loop) -> Vec<&'k Carried> {
        body.carried[..self.in_registers]
            .iter()
            .filter(|carried| context.homes.is_read(carried.result))
            .collect()
    }
}

impl Graph {
    pub fn pipelined(
        context: &Context,
        body: &Loop,
        block: &Block,
        carrying: Carrying,
    ) -> Result<Graph, ScheduleError> {
        let mut builder = Builder::new(context, block, Some(body.id));
        let (in_registers, homed) = body.carried.split_at(carrying.in_registers);
        let (nexts, moves) = builder.link(in_registers, carrying.longest_delay);
        for carried in homed {
            let value = builder.fetch(carried.value, None, body.span);
            builder.known.insert(Operand::Value(carried.value), value.into());
        }
        builder.operations()?;
        if let Trips::While(condition) = body.trips {
            builder.test(condition, body.span)?;
        }
        for (value, carried) in moves {
            builder.transfer_to(value, &carried.next, body.span)?;
        }
        for (carried, next) in in_registers.iter().zip(nexts) {
            if context.homes.is_read(carried.result) {
                builder.keep(carried, next, body)?;
            }
        }
        builder.stash(
            &homed.iter().map(|carried| (carried.value, carried.next.clone())).collect_vec(),
            body.span,
        )?;
        Ok(builder.finish())
    }
}

impl Builder<'_> {
    /// Makes each carried value an older use of its `next`. Where that cannot be, a new value stands for `next`.
    /// Gives each `next`, and the new values, which moves must produce.
    fn link<'k>(
        &mut self,
        carried: &'k [Carried],
        longest_delay: i32,
    ) -> (Vec<Use>, Vec<(ValueId, &'k Carried)>) {
        let mut nexts = vec![None; carried.len()];
        let mut moves = Vec::new();
        let mut waiting = (0..carried.len()).collect_vec();
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|&index| self.known.contains_key(&carried[index].next));
            let index = waiting.remove(ready.unwrap_or(0));
            let link = &carried[index];
            let next = self.known.get(&link.next).copied().filter(|next| {
                let ends_history =
                    self.graph.values[next.value].meaning.history.len() as i32 == next.distance;
                ends_history && next.distance < longest_delay
            });
            let next = next.unwrap_or_else(|| {
                let value = self.graph.add_value(Rc::default());
                moves.push((value, link));
                value.into()
            });
            Rc::make_mut(&mut self.graph.values[next.value].meaning).history.push(link.initial.clone());
            self.known.insert(Operand::Value(link.value), Use { distance: next.distance + 1, ..next });
            nexts[index] = Some(next);
        }
        (nexts.into_iter().flatten().collect(), moves)
    }

    fn keep(&mut self, carried: &Carried, mut next: Use, body: &Loop) -> Result<(), ScheduleError> {
        if next.distance > 0 {
            next = self.graph.add_value(Rc::default()).into();
            self.transfer_to(next.value, &carried.next, body.span)?;
        }
        let files = self.context.fabric.movers.iter().flat_map(Form::files).unique();
        let keep = self.add(
            Node::new(Role::Keep, files.map(Form::waiting_in).collect(), vec![next], body.span),
            Vec::new(),
        );
        self.graph.exits.push(keep);
        Ok(())
    }
}

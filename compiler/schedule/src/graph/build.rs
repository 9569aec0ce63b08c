//! Builds a block's graph from the kernel's operations and from what it exchanges with other blocks.

use std::collections::BTreeMap;
use std::rc::Rc;

use flow_ir::{LoopId, Operand, Uniform};
use flow_lang::Span;
use flow_machine::microcode::DELAY_SLOTS;
use flow_machine::{FileId, Op};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{Access, order_accesses};
use super::{Graph, Meaning, Node, NodeId, Role, Use, ValueId, Word};
use crate::fabric::{Fabric, Form, Forms, Sort, sort_of};
use crate::program::{Block, Home};
use crate::{Context, ScheduleError};

pub struct Builder<'a> {
    pub(super) context: &'a Context<'a>,
    block: &'a Block<'a>,
    pub(super) graph: Graph,
    /// The loop, if its iterations will overlap.
    pub(super) pipelined: Option<LoopId>,
    pub(super) known: FxHashMap<Operand, Use>,
    fetches: Vec<(Home, NodeId)>,
    delivered: FxHashSet<(ValueId, FileId)>,
    forms: BTreeMap<(Op, Vec<Sort>), Forms>,
}

type Result<T> = std::result::Result<T, ScheduleError>;

impl<'a> Builder<'a> {
    /// The results of the block's operations can be read from the start; [`Builder::operations`] adds their producers.
    pub fn new(context: &'a Context<'a>, block: &'a Block<'a>, pipelined: Option<LoopId>) -> Builder<'a> {
        let mut graph = Graph::default();
        let results = block.operations.iter().flat_map(|operation| &operation.results);
        let known =
            results.map(|&result| (Operand::Value(result), graph.add_value(Rc::default()).into())).collect();
        let (fetches, delivered, forms) = Default::default();
        Builder { context, block, graph, pipelined, known, fetches, delivered, forms }
    }

    pub fn finish(self) -> Graph {
        self.graph
    }

    fn fabric(&self) -> &'a Fabric<'a> {
        &self.context.fabric
    }

    pub fn operations(&mut self) -> Result<()> {
        let mut accesses = Vec::new();
        let mut last_trap = None;
        for operation in &self.block.operations {
            let node = self.issue(Role::Work, operation.op, &operation.operands, operation.span)?;
            let results =
                operation.results.iter().map(|&result| self.known[&Operand::Value(result)].value).collect();
            let node = self.add(node, results);
            accesses.extend(Access::of(operation, node));
            if let (Op::Trap, Some(earlier)) = (operation.op, last_trap) {
                self.graph.order(earlier, node, 0);
            }
            last_trap = if operation.op == Op::Trap { Some(node) } else { last_trap };
        }
        order_accesses(&mut self.graph, &accesses, &self.block.within, self.pipelined.is_some());
        Ok(())
    }

    /// Tests a `while` loop's condition in time for a branch whose delay slots end the block.
    pub fn test(&mut self, condition: flow_ir::Value, span: Span) -> Result<()> {
        let node = self.issue(Role::Work, Op::Test, &[Operand::Value(condition)], span)?;
        let deadline = -(DELAY_SLOTS as i32) - self.fabric().latency(&node.forms[0]);
        self.add(Node { deadline, ..node }, Vec::new());
        Ok(())
    }

    /// Takes a value over from the register in which a pipelined loop left it.
    pub fn enter(&mut self, value: flow_ir::Value, file: FileId, span: Span) {
        let [entry, moved] = [(); 2].map(|()| self.graph.add_value(Rc::default()));
        self.graph.entries.push((entry, file));
        self.add(Node::new(Role::Transfer, self.movers_from(file), vec![entry.into()], span), vec![moved]);
        self.known.insert(Operand::Value(value), moved.into());
    }

    /// Leaves an operand in a register of its own, for a pipelined loop.
    pub fn deliver(&mut self, operand: &Operand, file: FileId, span: Span) -> Result<()> {
        let mut read = self.read(operand, span);
        if !self.delivered.insert((read.value, file)) || self.cannot_make(operand) {
            read = self.transfer(operand, span)?.1.into();
        }
        let exit = self.add(
            Node::new(Role::Exit(None), Rc::new([Form::waiting_in(file)]), vec![read], span),
            Vec::new(),
        );
        self.graph.exits.push(exit);
        Ok(())
    }

    /// Writes operands to the homes of values, all after the block's reads of those homes.
    pub fn stash(&mut self, stashes: &[(flow_ir::Value, Operand)], span: Span) -> Result<()> {
        // Every fetch is numbered before the write that waits for it.
        stashes.iter().for_each(|(_, operand)| _ = self.read(operand, span));
        let mut writers = FxHashMap::default();
        for (value, operand) in stashes {
            let home = self.context.homes.of(*value).expect("a value that crosses blocks has a home");
            writers.insert(home, self.write_home(home, operand, span)?);
        }
        for &(home, fetch) in &self.fetches {
            let Some(&writer) = writers.get(&home) else { continue };
            self.graph.order(fetch, writer, 0);
            if self.pipelined.is_some() {
                self.graph.order(writer, fetch, 1);
            }
        }
        Ok(())
    }

    fn write_home(&mut self, home: Home, operand: &Operand, span: Span) -> Result<NodeId> {
        match home {
            Home::Word(word) => {
                let forms = self.fabric().pad_stores(sort(operand));
                if forms.is_empty() {
                    return Err(self.refusal(Op::Mov, std::slice::from_ref(operand), span));
                }
                let node = Node::new(Role::Transfer, forms, vec![self.read(operand, span)], span);
                Ok(self.add(Node { word: Some(Word::Home(word)), ..node }, Vec::new()))
            }
            Home::Register(file, register) => {
                let (writer, value) = self.transfer(operand, span)?;
                let forms = Rc::new([Form::waiting_in(file)]);
                self.add(Node::new(Role::Exit(Some(register)), forms, vec![value.into()], span), Vec::new());
                Ok(writer)
            }
        }
    }

    fn transfer(&mut self, operand: &Operand, span: Span) -> Result<(NodeId, ValueId)> {
        let value = self.graph.add_value(Rc::default());
        Ok((self.transfer_to(value, operand, span)?, value))
    }

    pub(super) fn transfer_to(&mut self, value: ValueId, operand: &Operand, span: Span) -> Result<NodeId> {
        let node = self.issue(Role::Transfer, Op::Mov, std::slice::from_ref(operand), span)?;
        Ok(self.add(node, vec![value]))
    }

    fn issue(&mut self, role: Role, op: Op, operands: &[Operand], span: Span) -> Result<Node> {
        let fabric = self.fabric();
        let key = (op, operands.iter().map(sort).collect_vec());
        let forms = self.forms.entry(key).or_insert_with_key(|(op, sorts)| fabric.forms(*op, sorts)).clone();
        if forms.is_empty() {
            return Err(self.refusal(op, operands, span));
        }
        Ok(Node::new(role, forms, operands.iter().map(|operand| self.read(operand, span)).collect(), span))
    }

    /// Adds a node, after sources for the uniforms that it may want in files.
    pub(super) fn add(&mut self, node: Node, results: Vec<ValueId>) -> NodeId {
        for (index, operand) in node.operands.iter().enumerate() {
            let value = &self.graph.values[operand.value];
            if let (Some(uniform), None) = (&value.meaning.uniform, value.producer)
                && node.may_read_file(index)
            {
                let forms = self.fabric().moves(Some(sort_of(uniform)));
                let immediate = self.graph.add_value(value.meaning.clone());
                self.graph.add(
                    Node::new(Role::Source, forms, vec![immediate.into()], node.span),
                    vec![operand.value],
                );
            }
        }
        self.graph.add(node, results)
    }

    fn read(&mut self, operand: &Operand, span: Span) -> Use {
        if let Some(&known) = self.known.get(operand) {
            return known;
        }
        let invariant = self.pipelined.filter(|&id| !steps_with(operand, id)).map(|_| operand.clone());
        let value = match operand {
            Operand::Uniform(uniform) => self.graph.add_value(Rc::new(Meaning {
                uniform: Some(uniform.clone()),
                invariant,
                history: Vec::new(),
            })),
            Operand::Value(value) => self.fetch(*value, invariant, span),
        };
        self.known.insert(operand.clone(), value.into());
        value.into()
    }

    /// An invariant with no home gets no producer, and so must be pinned.
    pub(super) fn fetch(&mut self, from: flow_ir::Value, invariant: Option<Operand>, span: Span) -> ValueId {
        let value = self.graph.add_value(Rc::new(Meaning { invariant, ..Meaning::default() }));
        let Some(home) = self.context.homes.of(from) else { return value };
        let node = match (home, &self.fabric().pad) {
            (Home::Word(word), Some((_, loads))) => Node {
                word: Some(Word::Home(word)),
                ..Node::new(Role::Source, loads.clone(), Vec::new(), span)
            },
            (Home::Register(file, register), _) if self.pipelined.is_none() => {
                let held = self.graph.add_value(Rc::default());
                self.graph.values[held].home = Some(register);
                Node::new(Role::Source, self.movers_from(file), vec![held.into()], span)
            }
            _ => return value,
        };
        let fetch = self.graph.add(node, vec![value]);
        self.fetches.push((home, fetch));
        self.graph.fetches.push((from, value));
        value
    }

    fn movers_from(&self, file: FileId) -> Forms {
        self.fabric().movers.iter().filter(|mover| mover.files().contains(&file)).cloned().collect()
    }

    fn cannot_make(&self, operand: &Operand) -> bool {
        sort(operand).is_some() && self.fabric().moves(sort(operand)).is_empty()
    }

    fn refusal(&self, op: Op, operands: &[Operand], span: Span) -> ScheduleError {
        let machine = self.fabric().machine;
        let Some(unit) = machine.units_for(op).next() else { return ScheduleError::MissingOp { op, span } };
        let stuck = |&index: &usize| self.fabric().feed(unit, index, sort(&operands[index])).is_none();
        let index = (0..operands.len()).find(stuck).unwrap_or(0);
        let what = match &operands[index] {
            Operand::Value(_) => "a value that differs between lanes",
            constant if constant.as_constant().is_some() => "a constant",
            Operand::Uniform(_) => "an argument or a loop's index",
        };
        ScheduleError::Operand { op, input: machine.units[unit].inputs[index].name, what, span }
    }
}

fn sort(operand: &Operand) -> Sort {
    match operand {
        Operand::Value(_) => None,
        Operand::Uniform(uniform) => Some(sort_of(uniform)),
    }
}

fn steps_with(operand: &Operand, id: LoopId) -> bool {
    matches!(operand, Operand::Uniform(Uniform { steps, .. }) if steps.iter().any(|step| step.0 == id))
}

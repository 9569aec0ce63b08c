//! Schedules a kernel's blocks in the order in which they learn what they need of each other.
//!
//! Pipelined loops go first, and choose the registers of their inputs and results. The other blocks follow from
//! the last to the first, so that each knows which of its values a later one fetches.

use flow_ir::{Loop, LoopReport, Operand, Schedule, Trips, Value};
use flow_machine::FileId;
use itertools::Itertools;
use oxc_index::IndexVec;
use rustc_hash::FxHashSet;

use crate::emit::{Code, Shape, Timing, emit, link, scalar_ops};
use crate::graph::{Bound, Builder, Carrying, Graph, Role};
use crate::program::{BlockId, End};
use crate::search::{Scheduled, pipeline, straight};
use crate::{Context, ScheduleError};

type Result<T> = std::result::Result<T, ScheduleError>;

struct Blocks<'a> {
    context: &'a Context<'a>,
    code: IndexVec<BlockId, Option<Code>>,
    shapes: IndexVec<BlockId, Option<Shape>>,
    carryings: IndexVec<BlockId, Option<Carrying>>,
    fetched: FxHashSet<Value>,
    reports: Vec<(BlockId, LoopReport)>,
}

pub fn schedule(context: &Context) -> Result<Schedule> {
    let program = &context.program;
    let mut blocks = Blocks {
        context,
        code: program.blocks.iter().map(|_| None).collect(),
        shapes: program.blocks.iter().map(|_| None).collect(),
        carryings: program.blocks.iter().map(|_| None).collect(),
        fetched: FxHashSet::default(),
        reports: Vec::new(),
    };
    for id in program.blocks.indices() {
        if let Some(body) = program.innermost(id) {
            blocks.innermost(id, body)?;
        }
    }
    for id in program.blocks.indices().rev() {
        if blocks.code[id].is_none() {
            let scheduled = straight(context, &blocks.graph(id)?)?;
            blocks.adopt(id, &scheduled);
        }
    }
    let (mut schedule, ranges) = link(context, blocks.code.into_iter().flatten().collect(), &blocks.shapes);
    let reports = blocks.reports.into_iter();
    schedule.loops = reports.map(|(id, report)| LoopReport { code: ranges[id].clone(), ..report }).collect();
    Ok(schedule)
}

impl Blocks<'_> {
    /// Pipelines a loop, unless it runs better or only with its iterations one after another.
    fn innermost(&mut self, id: BlockId, body: &Loop) -> Result<()> {
        let context = self.context;
        let block = &context.program.blocks[id];
        let has_homes = context.fabric.pad.is_some() || context.program.pipelinable(id).is_none();
        let unpipelined = if has_homes {
            straight(context, &self.graph(id)?)
        } else {
            Err(ScheduleError::registers(context.fabric.machine, context.tightest_file()))
        };
        let (bound, pipelined) = match body.trips {
            Trips::While(_) => {
                let carrying = Carrying { in_registers: body.carried.len(), longest_delay: 1 };
                (
                    Bound::in_sequence(&Graph::pipelined(context, body, block, carrying)?, &context.fabric),
                    None,
                )
            }
            _ => pipeline(context, body, block, unpipelined.as_ref().ok().map(Scheduled::cycles))?,
        };
        let scheduled = match pipelined {
            Some(pipeline) => {
                self.shapes[id] = Some(Shape::of(context, body, &pipeline));
                self.carryings[id] = Some(pipeline.carrying);
                pipeline.scheduled
            }
            None => unpipelined?,
        };
        let words = self.adopt(id, &scheduled) as i32;
        let (ii, stages) = self.shapes[id].map_or((words, 1), |shape| (shape.ii, shape.stages));
        let added = |in_pad: bool| {
            scheduled.placement.count(|node| node.role != Role::Work && node.word.is_some() == in_pad)
        };
        let report = LoopReport {
            id: body.id,
            span: body.span,
            code: 0..0,
            ii: ii as u32,
            ii_bound: bound.ii as u32,
            limit: bound.limit,
            stages: stages as u32,
            copies: added(false),
            spills: added(true),
        };
        self.reports.push((id, report));
        Ok(())
    }

    /// Gives the length of the block's code.
    fn adopt(&mut self, id: BlockId, scheduled: &Scheduled) -> usize {
        let end = self.context.program.blocks[id].end;
        let shape = if let End::Enter(_) = end { self.shapes[id + 1] } else { self.shapes[id] };
        let (scalar_ops, least) = scalar_ops(self.context, end, shape);
        let timing = match (end, shape) {
            (End::Repeat(body), Some(shape)) => Timing::Pipelined(body.id, shape),
            _ => Timing::Straight(least),
        };
        self.fetched.extend(scheduled.placement.fetched());
        self.code[id].insert(emit(self.context, scheduled, timing, &scalar_ops)).instructions.len()
    }

    /// The graph of a block that does not overlap itself.
    fn graph(&self, id: BlockId) -> Result<Graph> {
        let program = &self.context.program;
        let block = &program.blocks[id];
        let mut builder = Builder::new(self.context, block, None);
        let entered = self.results_before(id);
        let span = match block.end {
            End::Enter(body) | End::Repeat(body) => body.span,
            End::Call(call) => call.streams[0].span,
            End::Halt => program.kernel.span,
        };
        entered.iter().for_each(|&(value, file)| builder.enter(value, file, span));
        builder.operations()?;

        let defined = block
            .operations
            .iter()
            .flat_map(|op| op.results.iter().copied())
            .chain(entered.iter().map(|entry| entry.0));
        let mut stashes = defined
            .filter(|value| self.fetched.contains(value))
            .map(|value| (value, Operand::Value(value)))
            .collect_vec();
        match block.end {
            End::Enter(body) => {
                let homed =
                    &body.carried[self.carryings[id + 1].map_or(0, |carrying| carrying.in_registers)..];
                stashes.extend(homed.iter().map(|carried| (carried.value, carried.initial.clone())));
                for (input, &(file, _)) in
                    self.pipelined(id + 1).iter().flat_map(|code| code.inputs.iter().zip(&code.entries))
                {
                    builder.deliver(input, file, span)?;
                }
            }
            End::Repeat(body) => {
                stashes.extend(body.carried.iter().map(|carried| (carried.value, carried.next.clone())));
                if let Trips::While(condition) = body.trips {
                    builder.test(condition, span)?;
                }
            }
            End::Call(_) | End::Halt => {}
        }
        builder.stash(&stashes, span)?;
        Ok(builder.finish())
    }

    fn pipelined(&self, id: BlockId) -> Option<&Code> {
        self.shapes[id].and(self.code[id].as_ref())
    }

    /// The results that a pipelined loop just before a block leaves in registers.
    fn results_before(&self, id: BlockId) -> Vec<(Value, FileId)> {
        let results = || {
            let before = BlockId::new(id.index().checked_sub(1)?);
            let kept = self.carryings[before]?.kept(self.context, self.context.program.innermost(before)?);
            Some(
                kept.iter()
                    .zip(&self.pipelined(before)?.exits)
                    .map(|(carried, exit)| (carried.result, exit.0))
                    .collect(),
            )
        };
        results().unwrap_or_default()
    }
}

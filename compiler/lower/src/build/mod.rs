//! Builds a [`Body`] from values of the language's types: their arithmetic, their layout and their memory.

mod arithmetic;
mod data;
mod divide;
mod float;
mod memory;
mod transfer;
mod wide;

use flow_ir::LoopId;
use flow_lang::Span;
use flow_machine::Machine;
use itertools::izip;
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

pub use self::data::{Data, Form, Operation};
pub use self::memory::Address;
use self::memory::Memory;
use crate::graph::{Body, Carried, Effect, Graph, Id, Loop, ObjectId, Range, Trips};
use crate::soft::Routine;
use crate::{Cause, FaultSite, Style};

pub struct Builder<'a> {
    pub graph: Graph,
    pub machine: &'a Machine,
    /// The most [work](Graph::work) that one unrolled loop may be.
    pub budget: usize,
    /// How many loops have been opened.
    pub loops: usize,
    /// The routines called so far; `None` if floats in software are inlined.
    routines: Option<Vec<Routine>>,
    has_inlined_floats: bool,
    /// For the words of a float that was loaded: where it still lies, and the depth of the loop that loaded it.
    origins: FxHashMap<Vec<(Id, Range)>, (Address, usize)>,
    memory: IndexVec<ObjectId, Memory>,
    /// The objects with stores still to be issued.
    unflushed: Vec<ObjectId>,
    /// The effects so far of each open loop, outermost first.
    bodies: Vec<Vec<Effect>>,
    faults: Vec<FaultSite>,
    /// The quotient and remainder of each division whose results are still in scope.
    divisions: FxHashMap<(Id, Id), [Id; 2]>,
}

/// A loop whose body is being built.
pub struct OpenLoop {
    pub id: LoopId,
    /// The carried values, as an iteration finds them.
    pub values: Vec<Id>,
    initial: Vec<Id>,
    written: Vec<ObjectId>,
    span: Span,
}

impl<'a> Builder<'a> {
    pub fn new(machine: &'a Machine, Style { budget, calls }: Style, span: Span) -> Self {
        Builder {
            graph: Graph::new(span),
            machine,
            budget,
            loops: 0,
            routines: calls.then(Vec::new),
            has_inlined_floats: false,
            origins: FxHashMap::default(),
            memory: IndexVec::new(),
            unflushed: vec![],
            bodies: vec![],
            faults: vec![],
            divisions: FxHashMap::default(),
        }
    }

    /// Closes the outermost loop, as that over the records.
    pub fn finish(mut self, records: OpenLoop, next: &[Id]) -> Body {
        let records = self.end_loop(records, Trips::Records, next);
        let objects = self.memory.into_iter().map(|memory| memory.object).collect();
        Body {
            graph: self.graph,
            objects,
            records,
            faults: self.faults,
            routines: self.routines.unwrap_or_default(),
            has_inlined_floats: self.has_inlined_floats,
        }
    }

    fn depth(&self) -> usize {
        self.bodies.len()
    }

    fn push(&mut self, effect: Effect) {
        self.bodies.last_mut().expect("an open loop").push(effect);
    }

    pub fn trap(&mut self, condition: Id, span: Span, cause: Cause) {
        if condition == Graph::ZERO {
            return;
        }
        let fault = FaultSite { span, cause };
        let site = self.faults.iter().position(|&known| known == fault).unwrap_or_else(|| {
            self.faults.push(fault);
            self.faults.len() - 1
        });
        self.push(Effect::Trap { condition, site });
    }

    /// `written` names every existing object that the body stores to.
    pub fn open_loop(&mut self, written: &[ObjectId], carried: &[(Id, Range)]) -> OpenLoop {
        self.flush_all();
        let depth = self.depth() + 1;
        written.iter().for_each(|&object| self.forget(object, depth));
        self.bodies.push(vec![]);
        self.loops += 1;
        OpenLoop {
            id: LoopId::new(self.loops - 1),
            values: carried.iter().map(|&(_, range)| self.graph.unknown(range, depth)).collect(),
            initial: carried.iter().map(|&(initial, _)| initial).collect(),
            written: written.to_vec(),
            span: self.graph.source(),
        }
    }

    /// The iteration number of the innermost open loop.
    pub fn counter(&mut self, open: &OpenLoop, trips: u32) -> Id {
        self.graph.counter(open.id, trips, self.depth())
    }

    /// Gives the carried values as the last iteration leaves them.
    pub fn close_loop(&mut self, open: OpenLoop, trips: Trips, next: &[Id]) -> Vec<Id> {
        let closed = self.end_loop(open, trips, next);
        let results = closed.carried.iter().map(|carried| carried.result).collect();
        self.push(Effect::Loop(closed));
        results
    }

    fn end_loop(&mut self, open: OpenLoop, trips: Trips, next: &[Id]) -> Loop {
        self.flush_all();
        let body = self.bodies.pop().expect("an open loop");
        let depth = self.depth();
        for memory in &mut self.memory {
            memory.reads.retain(|&read| self.graph.depth(read) <= depth);
        }
        self.origins.retain(|_, &mut (_, loaded)| loaded <= depth);
        self.divisions.retain(|_, results| results.iter().all(|&result| self.graph.depth(result) <= depth));
        open.written.iter().for_each(|&object| self.forget(object, depth));
        let carried = izip!(open.values, open.initial, next).map(|(value, initial, &next)| Carried {
            value,
            initial,
            next,
            result: self.graph.unknown(self.graph.range(value), depth),
        });
        Loop { id: open.id, trips, carried: carried.collect(), body, span: open.span }
    }

    /// Calls `step(builder, index, state)` for each index below `count`, `together` of them in each iteration of
    /// a loop. What is left over follows the loop.
    fn repeat<const N: usize>(
        &mut self,
        (count, together): (u32, u32),
        written: &[ObjectId],
        mut state: [Id; N],
        mut step: impl FnMut(&mut Self, Id, [Id; N]) -> [Id; N],
    ) -> [Id; N] {
        let mut run = |builder: &mut Self, first: Id, count: u32, state| {
            (0..count).fold(state, |state, offset| {
                let index = builder.graph.add_constant(first, offset as i32);
                step(builder, index, state)
            })
        };
        let trips = Some(count / together).filter(|&trips| trips > 1).unwrap_or(0);
        if trips > 0 {
            let open = self.open_loop(written, &state.map(|initial| (initial, Range::ANY)));
            let counter = self.counter(&open, trips);
            let first = self.graph.scale(counter, together as i32);
            let next = run(self, first, together, std::array::from_fn(|index| open.values[index]));
            state.copy_from_slice(&self.close_loop(open, Trips::Fixed(trips), &next));
        }
        let first = self.graph.constant(trips * together);
        run(self, first, count - trips * together, state)
    }
}

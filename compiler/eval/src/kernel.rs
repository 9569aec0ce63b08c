//! Kernel calls: the body runs for one record after another.

use std::{mem, rc::Rc};

use flow_lang::{Argument, BinaryOp, Expr, KernelId, Mode, Reduction, Span, StreamId, VarId};
use oxc_index::IndexVec;

use crate::{
    Fault,
    arithmetic::{binary, identity, load, store},
    builder::{Builder, Home},
    selection::{Selection, stream_size},
    state::{Action, Code, Outcome, State, Stop, code},
    streams::root,
};

/// The steps that setting up a call counts for.
const CALL_COST: u64 = 128;

pub struct KernelCode {
    slots: Vec<Slot>,
    variables: usize,
    body: Action,
    cost: u64,
}

/// The memory in which the body sees a parameter.
struct Slot {
    var: VarId,
    at: usize,
    size: usize,
    /// In the order of their offsets.
    reductions: Vec<Reduction>,
}

/// An evaluated argument.
enum Port {
    Plain(Vec<u8>),
    In(Selection, Option<StreamId>),
    /// The stream takes the inputs' length.
    OutStream(StreamId, Vec<u8>),
    OutView(Selection, StreamId),
    Push(StreamId),
    /// The variable's address. The body works on a copy, which starts as the update that changes nothing.
    ReduceValue(usize),
    /// For a float sum: the variable's address, and the sums of ever shorter runs of records, side by side.
    Sum(usize, Vec<u8>),
    Carry(usize),
    ReduceView(Selection, StreamId),
}

impl Builder<'_> {
    pub fn push(&mut self, param: VarId, value: &Expr, span: Span) -> Action {
        let ((evaluate, at), size) = (self.stage(value), value.ty.size());
        code(move |state| {
            evaluate(state)?;
            let pushed = &mut state.pushed[param.index()];
            pushed.extend_from_slice(&state.memory[at..at + size]);
            let fits = stream_size((pushed.len() / size) as i128, size, span);
            state.check(fits).map(drop)
        })
    }

    pub fn call_kernel(&mut self, id: KernelId, args: &[Argument], span: Span) -> Action {
        let kernel = self.kernel(id);
        let args: Vec<_> = args.iter().map(|arg| self.argument(arg)).collect();
        self.cost += CALL_COST + kernel.slots.iter().map(|slot| slot.reductions.len() as u64).sum::<u64>();
        code(move |state| {
            let mut ports = args.iter().map(|arg| arg(state)).collect::<Outcome<Vec<_>>>()?;
            kernel.run(&mut ports, state, span)
        })
    }

    fn argument(&mut self, arg: &Argument) -> Code<Port> {
        let port = |view: Code<Selection>, port: fn(_, _) -> Port, stream: StreamId| {
            code(move |state| Ok(port(view(state)?, stream)))
        };
        match arg {
            Argument::Plain(value) => {
                let ((evaluate, at), size) = (self.stage(value), value.ty.size());
                code(move |state| evaluate(state).map(|()| Port::Plain(state.bytes(at, size).to_vec())))
            }
            Argument::In(view) => {
                let (stream, view) = (view.root(), self.view(view));
                code(move |state| Ok(Port::In(view(state)?, stream)))
            }
            Argument::Out(view) => match view.as_stream() {
                Some(stream) => code(move |_| Ok(Port::OutStream(stream, vec![]))),
                None => port(self.target(view), Port::OutView, root(view)),
            },
            &Argument::Push(stream) => code(move |_| Ok(Port::Push(stream))),
            Argument::ReduceValue(place) => {
                let address = self.place(place);
                code(move |state| Ok(Port::ReduceValue(address.get(state)?)))
            }
            Argument::Carry(place) => {
                let address = self.place(place);
                code(move |state| Ok(Port::Carry(address.get(state)?)))
            }
            Argument::State { .. } => unreachable!("{}", crate::UNPREPARED),
            Argument::ReduceView(view) => port(self.target(view), Port::ReduceView, root(view)),
        }
    }

    fn kernel(&mut self, id: KernelId) -> Rc<KernelCode> {
        if let Some(built) = self.kernel_code.get(&id) {
            return built.clone();
        }
        let kernel = &self.kernels[id];
        let mut frame: IndexVec<_, _> = kernel.vars.iter().map(|var| self.home(&var.ty)).collect();
        let mut slots = vec![];
        for param in &kernel.params {
            let (var, size) = (param.var, kernel.vars[param.var].ty.size());
            let at = self.allocate(size);
            frame[var] = Home::Memory(at);
            let reductions = kernel.reductions.iter().filter(|part| part.param == var).copied().collect();
            slots.push(Slot { var, at, size, reductions });
        }
        let (body, cost) = self.routine(&kernel.vars, frame, None, |this| this.statements(&kernel.body));
        let moved = kernel.params.iter().zip(&slots).filter(|(param, _)| param.mode != Mode::Plain);
        let cost = cost + moved.map(|(_, slot)| 4 + slot.size as u64 / 8).sum::<u64>();
        let built = KernelCode { slots, variables: kernel.vars.len(), body, cost };
        self.kernel_code.entry(id).or_insert(Rc::new(built)).clone()
    }
}

impl KernelCode {
    fn run(&self, ports: &mut [Port], state: &mut State, span: Span) -> Outcome<()> {
        let len = ports
            .iter()
            .find_map(|port| if let Port::In(view, _) = port { Some(view.shape.len) } else { None });
        let len = len.expect("a kernel has an `in` parameter");
        let written: Vec<_> = ports.iter().filter_map(Port::written_in_place).collect();
        state.pushed = vec![vec![]; self.variables];
        for (port, slot) in ports.iter_mut().zip(&self.slots) {
            let opened = port.open(slot, len, &written, state, span);
            state.check(opened)?;
        }
        for record in 0..len {
            state.spend(self.cost, span)?;
            for (port, slot) in ports.iter().zip(&self.slots) {
                let fetched = port.fetch(slot, record, state.bytes(slot.at, slot.size));
                state.check(fetched)?;
            }
            if (self.body)(state) == Err(Stop::Fault) {
                return Err(Stop::Fault);
            }
            for (port, slot) in ports.iter_mut().zip(&self.slots) {
                let committed = port.commit(slot, record, state);
                state.check(committed)?;
            }
        }
        ports.iter_mut().zip(&self.slots).for_each(|(port, slot)| port.close(slot, state));
        Ok(())
    }
}

impl Port {
    fn written_in_place(&self) -> Option<StreamId> {
        if let Port::OutView(_, stream) | Port::ReduceView(_, stream) = self { Some(*stream) } else { None }
    }

    fn open(
        &mut self,
        slot: &Slot,
        len: usize,
        written: &[StreamId],
        state: &mut State,
        span: Span,
    ) -> Result<(), Fault> {
        match self {
            Port::Plain(value) => state.bytes(slot.at, slot.size).copy_from_slice(value),
            Port::In(view, stream) => {
                view.expect_len(len)?;
                if stream.is_some_and(|stream| written.contains(&stream)) {
                    view.detach()?;
                }
            }
            Port::OutStream(_, records) => records.reserve_exact(stream_size(len as i128, slot.size, span)?),
            Port::OutView(view, _) | Port::ReduceView(view, _) => view.expect_len(len)?,
            Port::Push(_) | Port::Sum(..) => {}
            Port::ReduceValue(at) if slot.sums_floats() => *self = Port::Sum(*at, vec![]),
            Port::ReduceValue(_) => slot.reset(state.bytes(slot.at, slot.size)),
            Port::Carry(at) => state.memory.copy_within(*at..*at + slot.size, slot.at),
        }
        Ok(())
    }

    /// Gives the parameter its value for one record.
    #[inline(always)]
    fn fetch(&self, slot: &Slot, record: usize, value: &mut [u8]) -> Result<(), Fault> {
        match self {
            Port::Plain(_) | Port::Push(_) | Port::ReduceValue(_) | Port::Carry(_) => {}
            Port::In(view, _) => view.read(record, value)?,
            Port::OutStream(..) | Port::OutView(..) => value.fill(0),
            Port::Sum(..) | Port::ReduceView(..) => slot.reset(value),
        }
        Ok(())
    }

    /// Takes what one record left in the parameter.
    #[inline(always)]
    fn commit(&mut self, slot: &Slot, record: usize, state: &mut State) -> Result<(), Fault> {
        let value = &state.memory[slot.at..][..slot.size];
        match self {
            Port::Plain(_) | Port::In(..) | Port::Push(_) | Port::ReduceValue(_) | Port::Carry(_) => {}
            Port::OutStream(_, records) => records.extend_from_slice(value),
            Port::OutView(view, stream) => view.write(record, value, &mut state.streams[*stream])?,
            Port::Sum(_, sums) => {
                sums.extend_from_slice(value);
                (0..record.trailing_ones()).for_each(|_| slot.merge_last_two(sums));
            }
            Port::ReduceView(view, stream) => {
                view.modify(record, 1, &mut state.streams[*stream], |offset, part| {
                    slot.merge(part, offset, value)
                })?;
            }
        }
        Ok(())
    }

    fn close(&mut self, slot: &Slot, state: &mut State) {
        match self {
            Port::OutStream(stream, records) => state.streams[*stream] = mem::take(records).into(),
            Port::Push(stream) => {
                state.streams[*stream] = mem::take(&mut state.pushed[slot.var.index()]).into()
            }
            Port::ReduceValue(at) => {
                let update = state.bytes(slot.at, slot.size).to_vec();
                slot.merge(state.bytes(*at, slot.size), 0, &update);
            }
            Port::Sum(_, sums) if sums.is_empty() => {}
            Port::Sum(at, sums) => {
                (1..sums.len() / slot.size).for_each(|_| slot.merge_last_two(sums));
                slot.merge(state.bytes(*at, slot.size), 0, sums);
            }
            Port::Carry(at) => state.memory.copy_within(slot.at..slot.at + slot.size, *at),
            Port::Plain(_) | Port::In(..) | Port::OutView(..) | Port::ReduceView(..) => {}
        }
    }
}

impl Slot {
    fn sums_floats(&self) -> bool {
        self.reductions.iter().any(|part| part.op == BinaryOp::Add && part.scalar.is_float())
    }

    fn merge_last_two(&self, values: &mut Vec<u8>) {
        let start = values.len() - self.size;
        let (rest, last) = values.split_at_mut(start);
        self.merge(&mut rest[start - self.size..], 0, last);
        values.truncate(start);
    }

    /// Makes `value` the update that changes nothing.
    fn reset(&self, value: &mut [u8]) {
        for part in &self.reductions {
            store(part.scalar, &mut value[part.offset..], identity(part.op, part.scalar));
        }
    }

    /// Applies `update` to `target`, which holds the bytes of a value from `offset` on.
    fn merge(&self, target: &mut [u8], offset: usize, update: &[u8]) {
        let (first, end) =
            (self.reductions.partition_point(|part| part.offset < offset), offset + target.len());
        for part in self.reductions[first..].iter().take_while(|part| part.offset < end) {
            let (ty, target) = (part.scalar, &mut target[part.offset - offset..]);
            store(ty, target, binary(part.op, ty, load(ty, target), load(ty, &update[part.offset..])));
        }
    }
}

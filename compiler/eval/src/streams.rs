//! Turns views, and a program's statements on streams, into code.

use std::rc::Rc;

use flow_lang::{BinaryOp, Expr, Step, StreamId, View, ViewKind};

use crate::{
    Cause,
    arithmetic::number,
    builder::{Builder, Home, after, get},
    expr::leaf,
    selection::{MAX_LEN, Rule, Selection, Shape, Tiles, stream_size},
    state::{Action, Address, Code, Operand, Outcome, State, Word, code},
};

/// The steps that making one level of a view counts for.
const VIEW_COST: u64 = 16;

/// Given the length of a view's base, gives the view's rule and length.
type Derive = Box<dyn Fn(&mut State, usize) -> Outcome<(Rule, usize)>>;

pub fn root(view: &View) -> StreamId {
    view.root().expect("the type checker lets only views of streams be written")
}

pub fn clear(stream: StreamId) -> Action {
    code(move |state| {
        state.streams[stream] = Rc::default();
        Ok(())
    })
}

impl Builder<'_> {
    fn number(&mut self, expr: &Expr) -> Code<i128> {
        let (word, ty) = (self.word(expr), leaf(&expr.ty));
        code(move |state| Ok(number(ty, word.get(state)?)))
    }

    pub fn view(&mut self, view: &View) -> Code<Selection> {
        self.cost += VIEW_COST;
        let (size, span) = (view.record.size(), view.span);
        let whole =
            move |len, data| Selection { shape: Shape { len, from: None }, data, unit: size, size, span };
        match (&view.kind, view.base()) {
            (ViewKind::Flatten { .. }, Some(base)) => {
                let base = self.view(base);
                code(move |state| {
                    let flattened = base(state)?.flatten(size, span);
                    state.check(flattened)
                })
            }
            (_, Some(base)) => {
                let (base, derive) = (self.view(base), self.derive(view));
                code(move |state| {
                    let base = base(state)?;
                    let (rule, len) = derive(state, base.shape.len)?;
                    state.check(stream_size(len as i128, 1, span))?;
                    Ok(Selection {
                        shape: Shape { len, from: Some((rule, base.shape.into())) },
                        size,
                        span,
                        ..base
                    })
                })
            }
            (ViewKind::Range { count }, _) => {
                let (count, span) = (self.number(count), count.span);
                code(move |state| {
                    let count = count(state)?;
                    Ok(whole(state.check(stream_size(count, 1, span))?, None))
                })
            }
            _ => {
                let stream = root(view);
                code(move |state| {
                    Ok(whole(state.streams[stream].len() / size, Some(state.streams[stream].clone())))
                })
            }
        }
    }

    /// A view that does not hold on to its stream, so that writing the stream does not copy it.
    pub fn target(&mut self, view: &View) -> Code<Selection> {
        let view = self.view(view);
        code(move |state| Ok(Selection { data: None, ..view(state)? }))
    }

    fn derive(&mut self, view: &View) -> Derive {
        let span = view.span;
        match &view.kind {
            ViewKind::Stream(_) | ViewKind::Range { .. } | ViewKind::Flatten { .. } | ViewKind::At { .. } => {
                unreachable!("these take no records from a base")
            }
            ViewKind::Transposed { columns, .. } => {
                let columns = self.number(columns);
                Box::new(move |state, len| match columns(state)? {
                    columns if columns < 1 || len as i128 % columns != 0 => {
                        Err(state.fail(Cause::Rows { len, columns }.at(span)))
                    }
                    columns => Ok((Rule::Transposed { columns: columns as usize }, len)),
                })
            }
            ViewKind::Slice { start, end, .. } => {
                let [start, end] = [start, end].map(|bound| bound.as_ref().map(|bound| self.number(bound)));
                Box::new(move |state, len| {
                    let start = start.as_ref().map_or(Ok(0), |start| start(state))?;
                    let end = end.as_ref().map_or(Ok(len as i128), |end| end(state))?;
                    if start < 0 || start > end || end > len as i128 {
                        return Err(state.fail(Cause::Bounds { start, end, len }.at(span)));
                    }
                    Ok((Rule::Slice { start: start as usize }, (end - start) as usize))
                })
            }
            ViewKind::Step { step, .. } => {
                let step = self.number(step);
                Box::new(move |state, len| match step(state)? {
                    step @ ..1 => Err(state.fail(Cause::Step(step).at(span))),
                    step => {
                        let step = step.min(MAX_LEN as i128) as usize;
                        Ok((Rule::Step(step), len.div_ceil(step)))
                    }
                })
            }
            ViewKind::Gather { indices, .. } => {
                let (ty, indices) = (leaf(&indices.record), self.view(indices));
                Box::new(move |state, _| {
                    let indices = Box::new(indices(state)?);
                    let len = indices.shape.len;
                    Ok((Rule::Gather { indices, ty }, len))
                })
            }
            &ViewKind::Window { size, .. } => {
                Box::new(move |_, len| Ok((Rule::Runs { size, stride: 1 }, (len + 1).saturating_sub(size))))
            }
            &ViewKind::Chunks { size, .. } => {
                Box::new(move |_, len| Ok((Rule::Runs { size, stride: size }, len / size)))
            }
            ViewKind::Pairs { .. } => Box::new(|_, len| Ok((Rule::Pairs, len * len.saturating_sub(1) / 2))),
            &ViewKind::Tiles { ref width, ref height, across, down, .. } => {
                let (width, height) = (self.number(width), self.number(height));
                Box::new(move |state, len| {
                    let (width, height) = (width(state)?, height(state)?);
                    if width < 1 || height < 1 || len as i128 % (width * height) != 0 {
                        return Err(state.fail(Cause::Frames { len, width, height }.at(span)));
                    }
                    let tiles = Tiles { width: width as usize, height: height as usize, across, down };
                    let count = len / (tiles.width * tiles.height) * tiles.per_frame();
                    Ok((Rule::Tiles(tiles), count))
                })
            }
        }
    }

    pub fn len(&mut self, view: &View) -> Operand {
        let view = self.view(view);
        Operand::Word(Word::computed(move |state| Ok(view(state)?.shape.len as u64)))
    }

    /// Code that copies `view[index]` to `at`, and gives the view and the record's position in it.
    fn fetch(&mut self, view: &View, index: &Expr, at: usize) -> Code<(Selection, usize)> {
        let (view, span, index) = (self.view(view), index.span, self.number(index));
        code(move |state| {
            let (view, index) = (view(state)?, index(state)?);
            let position = state.check(view.shape.position(index, span))?;
            let read = view.read(position, state.bytes(at, view.size));
            state.check(read).map(|()| (view, position))
        })
    }

    pub fn load(&mut self, view: &View, index: &Expr) -> Operand {
        let at = self.allocate(view.record.size());
        let fetch = self.fetch(view, index, at);
        after(code(move |state| fetch(state).map(drop)), get(Home::Memory(at), &view.record))
    }

    pub fn store(
        &mut self,
        view: &View,
        index: &Expr,
        path: &[Step],
        op: Option<BinaryOp>,
        value: &Expr,
    ) -> Action {
        let (stream, (evaluate, staged)) = (root(view), self.stage(value));
        let record = self.allocate(view.record.size());
        let fetch = self.fetch(view, index, record);
        let ((part, ty), pointer) = (self.part(record, &view.record, path), self.register());
        let (size, staged) = (ty.size(), get(Home::Memory(staged), &value.ty));
        let change = match op {
            Some(op) => self.update(Address::held_in(pointer), ty, op, (staged, &value.ty)),
            None => self.write(Address::held_in(pointer), ty, staged),
        };
        code(move |state| {
            evaluate(state)?;
            let (mut view, position) = fetch(state)?;
            let at = part.get(state)?;
            state.registers[pointer] = at as u64;
            change(state)?;
            // Only the assigned part goes back: the record may name an element of the stream twice.
            let assigned = at..at + size;
            view.data = None;
            let written = view.modify(position, 1, &mut state.streams[stream], |offset, bytes| {
                for (byte, at) in
                    bytes.iter_mut().zip(record + offset..).filter(|(_, at)| assigned.contains(at))
                {
                    *byte = state.memory[at];
                }
            });
            state.check(written)
        })
    }

    pub fn fill(&mut self, stream: StreamId, value: &Expr, count: &Expr) -> Action {
        let ((evaluate, at), size) = (self.stage(value), value.ty.size());
        let (span, count) = (count.span, self.number(count));
        code(move |state| {
            evaluate(state)?;
            let count = count(state)?;
            let total = state.check(stream_size(count, size, span))?;
            state.spend(total as u64 / 8, span)?;
            state.streams[stream] = state.bytes(at, size).repeat(total / size).into();
            Ok(())
        })
    }

    pub fn copy(&mut self, to: &View, from: &View) -> Action {
        let (stream, from) = (root(to), self.view(from));
        let target = to.as_stream().is_none().then(|| self.target(to));
        code(move |state| {
            let from = from(state)?;
            let len = from.shape.len;
            state.spend((len * from.size.div_ceil(8)) as u64, from.span)?;
            let bytes = state.check(from.to_vec())?;
            drop(from);
            let Some(target) = &target else {
                state.streams[stream] = bytes.into();
                return Ok(());
            };
            let target = target(state)?;
            state.check(target.expect_len(len))?;
            let written = target.write(0, &bytes, &mut state.streams[stream]);
            state.check(written)
        })
    }
}

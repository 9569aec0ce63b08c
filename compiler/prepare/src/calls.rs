//! Kernel calls and copies.

use std::mem;

use flow_lang::{Argument, Expr, Feed, Kernel, Part, PartMut, Place, StmtKind, StreamId, View, ViewKind};

use crate::Preparer;
use crate::draft::Draft;
use crate::reduce::Scatter;
use crate::views::{are_same, is_readable, is_writable, repeats};
use crate::writer::Writes;

/// The views of a call, all of which have its length.
pub fn views(args: &[Argument]) -> impl Iterator<Item = &View> {
    args.iter().filter_map(|argument| match argument {
        Argument::In(view) | Argument::Out(view) | Argument::ReduceView(view) => Some(view),
        _ => None,
    })
}

pub fn first_input(args: &[Argument]) -> &View {
    let input =
        args.iter().find_map(|argument| if let Argument::In(view) = argument { Some(view) } else { None });
    input.expect("a kernel has an `in` parameter")
}

/// Whether it can go to the processor as it is, and is then evaluated once.
pub fn is_direct(argument: &Argument) -> bool {
    match argument {
        Argument::In(view) => is_readable(view) || matches!(view.kind, ViewKind::Range { .. }),
        Argument::Out(view) => is_writable(view),
        Argument::ReduceView(_) => false,
        Argument::ReduceValue(_) | Argument::Carry(_) => Part::of_argument(argument)
            .iter()
            .all(|index| matches!(index, Part::Expr(index) if index.as_constant().is_some())),
        _ => true,
    }
}

fn written(argument: &Argument) -> Option<StreamId> {
    match argument {
        Argument::Out(view) | Argument::ReduceView(view) => view.root(),
        Argument::Push(stream) => Some(*stream),
        _ => None,
    }
}

/// Whether a view takes records or indices from one of the streams.
fn draws_on(view: &View, streams: &[StreamId]) -> bool {
    let through_indices =
        |view: &View| matches!(&view.kind, ViewKind::Gather { indices, .. } if draws_on(indices, streams));
    view.root().is_some_and(|root| streams.contains(&root)) || view.chain().any(through_indices)
}

/// The views that a call reads and may overwrite before it has read them. One whose records are just those of its
/// stream's only output is safe, since each strip is loaded before it is stored.
fn exposed(args: &mut [Argument]) -> Vec<&mut View> {
    fn indices(view: &mut View) -> Vec<&mut View> {
        let mut inner = PartMut::View(view).children().into_iter().filter_map(|part| match part {
            PartMut::View(view) => Some(view),
            _ => None,
        });
        inner.next().map_or(vec![], indices).into_iter().chain(inner).collect()
    }
    let streams: Vec<_> = args.iter().filter_map(written).collect();
    let alone = args.iter().filter_map(|argument| match argument {
        Argument::Out(view) if streams.iter().filter(|&&it| Some(it) == view.root()).count() == 1 => {
            Some(view.clone())
        }
        _ => None,
    });
    let assigns = args.iter().flat_map(Part::of_argument).any(Part::has_statements);
    let alone: Vec<_> = alone.filter(|view| !assigns || view.as_stream().is_some()).collect();
    let read = args.iter_mut().flat_map(|argument| match argument {
        Argument::In(view) if alone.iter().any(|output| are_same(view, output)) => vec![],
        Argument::In(view) => vec![view],
        Argument::Out(view) | Argument::ReduceView(view) => indices(view),
        _ => vec![],
    });
    read.filter(|view| draws_on(view, &streams)).collect()
}

impl Preparer<'_> {
    pub(crate) fn call(&mut self, kernel: &Kernel, args: Vec<Argument>) {
        let sums = (0..args.len())
            .any(|param| matches!(args[param], Argument::ReduceValue(_)) && Self::sums_floats(kernel, param));
        self.separated(args, sums, |this, args| match this.bins_fit(kernel, &args) {
            None => this.run(kernel, args, Scatter::InOrder),
            Some(condition) => {
                let [then, otherwise] = [Scatter::Bins, Scatter::InOrder]
                    .map(|scatter| this.with_own_deferrals(|this| this.run(kernel, args.clone(), scatter)));
                this.emit(StmtKind::If { condition, then, otherwise });
            }
        });
    }

    pub(crate) fn copy(&mut self, to: View, from: View) {
        self.separated(vec![Argument::In(from), Argument::Out(to)], false, |this, args| {
            let [Argument::In(from), Argument::Out(to)] = &args[..] else {
                unreachable!("they stay in place")
            };
            if is_readable(from) && is_writable(to) {
                return this.emit(StmtKind::Copy { to: to.clone(), from: from.clone() });
            }
            let mut draft = this.helper(&this.source.main.name, "copy");
            let record = draft.parameter(from.record.clone(), args[0].clone(), Feed::SideBySide);
            let output = draft.output(to);
            draft.assign(&output, None, record);
            this.run(&draft.kernel(), args, Scatter::InOrder);
        });
    }

    /// Has `run` take the arguments once they can be used again, if need be, and none overwrites another.
    fn separated(
        &mut self,
        mut args: Vec<Argument>,
        reused: bool,
        run: impl FnOnce(&mut Self, Vec<Argument>),
    ) {
        let outer = mem::take(&mut self.temporaries);
        // Settled bounds no longer look alike, so what is updated in place is found first.
        let is_exposed = !exposed(&mut args).is_empty();
        if reused || is_exposed || !args.iter().all(is_direct) {
            args.iter_mut().flat_map(PartMut::of_argument).for_each(|part| self.settle(part));
        }
        let streams: Vec<_> = args.iter().filter_map(written).collect();
        if is_exposed {
            exposed(&mut args).into_iter().for_each(|view| self.detach(view, &streams));
        }
        run(self, args);
        mem::replace(&mut self.temporaries, outer)
            .into_iter()
            .for_each(|stream| self.emit(StmtKind::Clear(stream)));
    }

    /// Makes a view read copies in place of the `streams`.
    fn detach(&mut self, view: &mut View, streams: &[StreamId]) {
        if !draws_on(view, streams) {
        } else if repeats(view) {
            for part in PartMut::View(view).children() {
                if let PartMut::View(inner) = part {
                    self.detach(inner, streams);
                }
            }
        } else {
            let (_, copy) = self.temporary("copy", view.record.clone());
            let from = mem::replace(view, View { span: view.span, ..copy.clone() });
            self.copy(copy, from);
        }
    }

    fn run(&mut self, kernel: &Kernel, args: Vec<Argument>, scatter: Scatter) {
        if args.iter().all(is_direct) {
            return self.run_whole(kernel, args, scatter);
        }
        // From here on the views are taken apart, so their faults come first.
        let count = self.keep(first_input(&args).length());
        for argument in &args {
            match argument {
                Argument::Out(view) if view.as_stream().is_some() => {}
                _ => views(std::slice::from_ref(argument)).for_each(|view| {
                    self.emit(StmtKind::RequireLength { view: view.clone(), count: count.clone() })
                }),
            }
        }
        let is_vast = |view: &View| {
            let vast_indices =
                |view: &View| matches!(&view.kind, ViewKind::Gather { indices, .. } if repeats(indices));
            repeats(view) || view.chain().any(vast_indices)
        };
        if args
            .iter()
            .filter(|argument| !is_direct(argument))
            .any(|argument| views(std::slice::from_ref(argument)).any(is_vast))
        {
            self.run_in_batches(kernel, &args, &count, scatter)
        } else {
            self.run_whole(kernel, args, scatter)
        }
    }

    /// One call for all the records.
    pub(crate) fn run_whole(&mut self, kernel: &Kernel, args: Vec<Argument>, scatter: Scatter) {
        let mut draft = Draft::of(kernel, self.writer.span);
        let (mut after, mut later) = (self.reduce_views(&mut draft, kernel, &args, scatter), vec![]);
        for (param, (declared, argument)) in kernel.params.iter().zip(&args).enumerate() {
            let (argument, feed) = match argument {
                Argument::In(View { kind: ViewKind::Range { .. }, .. }) => (argument.clone(), Feed::Counted),
                Argument::In(view) if view.root().is_some() => self.input(&kernel.name, view),
                Argument::In(view) => {
                    let value = self.read(&mut draft, view);
                    draft.emit(StmtKind::Let { var: declared.var, value });
                    continue;
                }
                Argument::Out(view) => (Argument::Out(self.output(&kernel.name, view)), Feed::SideBySide),
                Argument::ReduceView(_) => continue,
                Argument::ReduceValue(place) => {
                    later.push((
                        place.var,
                        self.reduce_value(&mut draft, kernel, param, place, first_input(&args)),
                    ));
                    continue;
                }
                Argument::Carry(place) => {
                    let variable = self.place(place);
                    let (state, result) = self.carried(&variable);
                    after.extend(self.nest(|this| this.assign(&variable, None, result)));
                    (state, Feed::SideBySide)
                }
                _ => (argument.clone(), Feed::SideBySide),
            };
            draft.bind(declared.var, argument, feed);
        }
        self.finish(draft);
        self.writer.stmts.extend(after);
        for (variable, stmts) in later {
            self.deferred.variables.push(variable);
            self.deferred.stmts.extend(stmts);
        }
    }

    /// The argument that carries a value through a call on one lane, and what the value is afterwards.
    pub(crate) fn carried(&mut self, initial: &Expr) -> (Argument, Expr) {
        let (stream, result) = self.stream("carried", initial.ty.clone());
        (Argument::State { initial: initial.clone(), lanes: 1, result: Some(stream) }, result.record_at(0))
    }

    pub(crate) fn place(&mut self, place: &Place) -> Expr {
        place.path.iter().fold(self.named(place.var), |whole, step| whole.step(step))
    }
}

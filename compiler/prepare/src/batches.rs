//! Runs a call a batch of records at a time, so that its addresses and updates take a fixed amount of memory.

use std::mem;

use flow_lang::{Argument, BinaryOp, Expr, Kernel, Scalar, StmtKind, StreamId, View};

use crate::Preparer;
use crate::reduce::{Pattern, Scatter};
use crate::writer::Writes;

/// A power of two, so that the batches' float sums are steps of the pairwise sum of all records.
const BATCH_RECORDS: usize = 1 << 13;

/// What the batches leave for one argument.
enum Harvest {
    None,
    /// The records pushed so far, in a stream with room to spare, and their number.
    Pushed {
        all: (StreamId, View),
        count: Expr,
    },
    /// Each batch's sum.
    Sums(View),
}

impl Preparer<'_> {
    pub(crate) fn run_in_batches(
        &mut self,
        kernel: &Kernel,
        args: &[Argument],
        count: &Expr,
        scatter: Scatter,
    ) {
        let batches = self
            .keep(count / BATCH_RECORDS + (count % BATCH_RECORDS).binary(BinaryOp::Ne, 0).cast(Scalar::I32));
        let harvests: Vec<_> =
            (0..args.len()).map(|param| self.harvest(kernel, param, &args[param], count, &batches)).collect();
        self.repeat(&batches, |this, batch| {
            let stmts =
                this.with_own_deferrals(|this| this.batch(kernel, args, &harvests, [count, &batch], scatter));
            this.writer.stmts.extend(stmts);
        });
        for (param, (argument, harvest)) in args.iter().zip(harvests).enumerate() {
            match (argument, harvest) {
                (&Argument::Push(stream), Harvest::Pushed { all: (_, all), count }) => {
                    self.emit(StmtKind::Copy { to: self.whole(stream), from: all.slice(0, count) })
                }
                (Argument::ReduceValue(place), Harvest::Sums(sums)) => {
                    let variable = self.place(place);
                    self.add_pairwise(&kernel.name, &Pattern::of(kernel, param), &sums, &batches, &variable);
                }
                _ => {}
            }
        }
    }

    fn harvest(
        &mut self,
        kernel: &Kernel,
        param: usize,
        argument: &Argument,
        count: &Expr,
        batches: &Expr,
    ) -> Harvest {
        match argument {
            Argument::Out(view) => {
                view.as_stream()
                    .into_iter()
                    .for_each(|stream| self.emit(StmtKind::Resize { stream, count: count.clone() }));
                Harvest::None
            }
            &Argument::Push(stream) => {
                let none = self.int(0);
                Harvest::Pushed {
                    all: self.temporary("pushed", self.whole(stream).record),
                    count: self.variable("pushed", none),
                }
            }
            Argument::ReduceValue(place) if Self::sums_floats(kernel, param) => {
                let sums = self.room_for_sums(place.ty.clone(), batches);
                self.temporaries.extend(sums.root());
                Harvest::Sums(sums)
            }
            _ => Harvest::None,
        }
    }

    fn batch(
        &mut self,
        kernel: &Kernel,
        args: &[Argument],
        harvests: &[Harvest],
        [count, batch]: [&Expr; 2],
        scatter: Scatter,
    ) {
        let outer = mem::take(&mut self.temporaries);
        let first = self.keep(batch * BATCH_RECORDS);
        let end = self.keep((count - &first).least(BATCH_RECORDS) + &first);
        let mut after = vec![];
        let parts = args.iter().zip(harvests).enumerate().map(|(param, (argument, harvest))| {
            match (argument, harvest) {
                (Argument::In(view), _) => Argument::In(view.slice(&first, &end)),
                (Argument::Out(view), _) => Argument::Out(view.slice(&first, &end)),
                (Argument::ReduceView(view), _) => Argument::ReduceView(view.slice(&first, &end)),
                (_, Harvest::Pushed { all, count }) => {
                    let (stream, pushed) = self.stream("pushed", all.1.record.clone());
                    after.extend(self.nest(|this| this.append(all, count, &pushed)));
                    Argument::Push(stream)
                }
                (_, Harvest::Sums(sums)) => {
                    let nothing = self.constant(Pattern::of(kernel, param).identity(&sums.record));
                    let sum = self.variable("sum", nothing);
                    let store = StmtKind::Store {
                        view: sums.clone(),
                        index: batch.clone(),
                        path: vec![],
                        op: None,
                        value: sum.clone(),
                    };
                    after.extend(self.nest(|this| this.emit(store)));
                    Argument::ReduceValue(sum.as_place().expect("a variable"))
                }
                _ => argument.clone(),
            }
        });
        let parts = parts.collect();
        self.run_whole(kernel, parts, scatter);
        self.catch_up();
        self.writer.stmts.extend(after);
        // The loop's body frees its own streams.
        self.temporaries = outer;
    }

    fn append(&mut self, (stream, all): &(StreamId, View), count: &Expr, more: &View) {
        let end = self.keep(count + more.length());
        self.when(all.length().less(&end), |this| {
            let (_, old) = this.stream("pushed", all.record.clone());
            this.emit(StmtKind::Copy { to: old.clone(), from: all.slice(0, count) });
            this.emit(StmtKind::Resize { stream: *stream, count: (&end + &end / 2).greatest(&end) });
            this.emit(StmtKind::Copy { to: all.slice(0, count), from: old });
        });
        self.emit(StmtKind::Copy { to: all.slice(count, &end), from: more.clone() });
        self.assign(count, None, end);
    }
}

//! Rewrites a program in the few forms that a stream processor runs directly.
//!
//! | What the program says | What it becomes |
//! |---|---|
//! | An input that its call overwrites | A copy first (`calls`) |
//! | A view that no strides describe | A kernel that works out addresses, and an indexed transfer (`views`) |
//! | Such a view that is longer than its stream, as `pairs` is | A loop over batches (`batches`) |
//! | `reduce` | A value in each lane or an update for each record, and kernels that combine them (`reduce`) |
//! | Float and 64-bit arithmetic outside kernels | Kernels of one record (`outline`) |
//!
//! Afterwards no kernel has a `reduce` parameter, no view of a call is `Gather` or `Pairs`, and an input overlaps an
//! output only where both are the same records.

mod batches;
mod calls;
mod draft;
mod elements;
mod outline;
mod reduce;
mod statements;
mod views;
mod writer;

use flow_lang::{
    Expr, Kernel, KernelId, Main, Program, Stmt, StmtKind, Stream, StreamId, Type, VarId, View, ViewKind,
};
use oxc_index::IndexVec;

use crate::writer::{Writer, Writes};

/// What preparation knows of the machine.
#[derive(Clone, Copy)]
pub struct Target {
    pub lanes: u32,
    /// Of one lane's SRF.
    pub bank_bytes: usize,
    /// Whether overlapping records are loaded once, and not each by itself.
    pub shares_windows: bool,
}

struct Preparer<'a> {
    source: &'a Program,
    target: Target,
    writer: Writer,
    streams: IndexVec<StreamId, Stream>,
    kernels: IndexVec<KernelId, Kernel>,
    /// The streams that the statement in hand has made for itself.
    temporaries: Vec<StreamId>,
    deferred: Deferred,
}

/// The ends of reductions, held back so that the calls after theirs stay next to them.
#[derive(Default)]
struct Deferred {
    stmts: Vec<Stmt>,
    /// What they assign to.
    variables: Vec<VarId>,
}

pub fn prepare(source: &Program, target: Target) -> Program {
    let Main { vars, streams, mut body, .. } = source.main.clone();
    let mut preparer = Preparer {
        source,
        target,
        writer: Writer { vars, stmts: vec![], span: source.main.span },
        streams,
        kernels: IndexVec::new(),
        temporaries: vec![],
        deferred: Deferred::default(),
    };
    preparer.statements(&mut body);
    outline::run(&mut preparer, &mut body);
    let Preparer { writer, streams, kernels, .. } = preparer;
    let main = Main { vars: writer.vars, streams, body, ..source.main.clone() };
    Program { kernels, main, ..source.clone() }
}

impl Writes for Preparer<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn import(&mut self, value: Expr) -> Expr {
        self.keep(value)
    }
}

impl Preparer<'_> {
    /// A new, empty stream that lasts to the end of the present list of statements.
    fn stream(&mut self, name: &str, record: Type) -> (StreamId, View) {
        let span = self.writer.span;
        let stream = self.streams.push(Stream { name: name.into(), record, span });
        self.emit(StmtKind::Clear(stream));
        (stream, self.whole(stream))
    }

    /// The same, but emptied when the call in hand ends.
    fn temporary(&mut self, name: &str, record: Type) -> (StreamId, View) {
        let (stream, view) = self.stream(name, record);
        self.temporaries.push(stream);
        (stream, view)
    }

    fn whole(&self, stream: StreamId) -> View {
        View {
            kind: ViewKind::Stream(stream),
            record: self.streams[stream].record.clone(),
            span: self.writer.span,
        }
    }
}

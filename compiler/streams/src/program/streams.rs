//! Streams: where they live, and the statements that move their records without a kernel.

use flow_lang::{BinaryOp, Diagnostic, Expr, ExprKind, Span, Step, StreamId, View};
use flow_machine::controller::Queue;

use super::views::Selection;
use super::{Generator, Result};
use crate::code::{Arithmetic, Builder, Variable, Word};
use crate::host::StreamWord;
use crate::runtime::scoreboard::exchange;
use crate::runtime::{access::Access, arena::Block, copy};

#[derive(Clone, Copy)]
pub struct StreamState {
    pub address: Variable,
    pub length: Variable,
    pub home: Home,
}

#[derive(Clone, Copy)]
pub enum Home {
    /// An `out` stream stays where the host put it.
    Host { capacity: Variable },
    /// Any other moves into the arena when its length changes.
    Arena(Block),
}

impl StreamState {
    fn new(words: Variable, home: Home) -> StreamState {
        let [address, length] =
            [StreamWord::Address, StreamWord::Length].map(|word| words.after(word as u32));
        StreamState { address, length, home }
    }

    /// `words` are its [`StreamWord`]s, as for [`Self::output`].
    pub fn input(b: &mut Builder, words: Variable) -> StreamState {
        StreamState::new(words, Home::Arena(Block::new(b)))
    }

    pub fn output(words: Variable) -> StreamState {
        StreamState::new(words, Home::Host { capacity: words.after(StreamWord::Capacity as u32) })
    }
}

/// A larger constant fills a stream from the image, and not from the controller.
const MOST_LOCAL_FILL_BYTES: usize = 64;

pub fn no_room(stream: &str) -> String {
    format!("`{stream}` needs room for {{0u}} records, and was given room for {{1u}}")
}

impl<'a> Generator<'a> {
    /// The first statement to name one of the program's own streams declares it.
    pub(super) fn stream(&mut self, stream: StreamId) -> StreamState {
        *self.streams.entry(stream).or_insert_with(|| {
            let block = Block::new(&mut self.b);
            self.scope_streams.push(stream);
            StreamState { address: self.b.reserve(4), length: self.b.reserve(4), home: Home::Arena(block) }
        })
    }

    /// A block that is freed when the statement ends.
    pub(super) fn passing_block(&mut self) -> Block {
        let block = Block::new(&mut self.b);
        self.statement_blocks.push(block);
        block
    }

    pub(super) fn clear(&mut self, stream: StreamId) {
        let state = self.stream(stream);
        self.b.set(state.length, 0);
        if let Home::Arena(block) = state.home {
            block.free(&mut self.b);
        }
    }

    /// The records stay as they are if the length does, and may be anything otherwise.
    pub(super) fn resize(&mut self, stream: StreamId, count: &Word, span: Span) {
        let (state, source) = (self.stream(stream), &self.program.main.streams[stream]);
        match state.home {
            Home::Host { capacity } => {
                let cause = no_room(&source.name);
                self.fault_if(count.above(capacity), span, &cause, [count, &capacity.into()]);
            }
            Home::Arena(block) => self.b.when(count ^ state.length, |b| {
                let address = block.allocate(b, self.job, count, source.record.size() as u32, span);
                b.set(state.address, address);
            }),
        }
        self.b.set(state.length, count);
    }

    /// A copy, side by side, that lasts to the end of the statement.
    pub(super) fn snapshot(&mut self, selection: &Selection<'a>, from: &Access) -> Result<Access> {
        let (block, bytes, span) = (self.passing_block(), selection.record_bytes(), selection.view.span);
        let to = Access::dense(block.allocate(&mut self.b, self.job, &selection.length, bytes, span), bytes);
        self.copy_records(&to, from, &selection.length, selection.view)?;
        Ok(to)
    }

    pub(super) fn require_length(&mut self, selection: &Selection, count: &Word) {
        let cause = "streams of unequal length: this one has {0} records, and the first input has {1}";
        self.fault_if(&selection.length ^ count, selection.view.span, cause, [&selection.length, count]);
    }

    /// Gives a whole stream this length, and checks that of any other view.
    pub(super) fn fit_output(&mut self, output: &Selection, count: &Word) {
        match output.view.as_stream() {
            Some(stream) => self.resize(stream, count, output.view.span),
            None => self.require_length(output, count),
        }
    }

    pub(super) fn copy(&mut self, to: &'a View, from: &'a View) -> Result<()> {
        let (source, target) = (self.select(from)?, self.select(to)?);
        let (count, reading) = (self.b.keep(&source.length), self.access(&source)?);
        self.fit_output(&target, &count);
        let writing = self.target(&target)?;
        self.copy_records(&writing, &reading, &count, from)
    }

    fn copy_records(&mut self, to: &Access, from: &Access, count: &Word, source: &View) -> Result<()> {
        let (bytes, most) = (source.record.size() as u32, copy::buffer_bytes(&self.b));
        if bytes > most && (to.segments.is_some() || from.segments.is_some()) {
            let message = format!("copying these records needs {} bytes of each lane's SRF", 2 * bytes);
            return Err(Diagnostic::error(
                "srf-too-small",
                format!("{message}, and a lane has {}", 2 * most),
            )
            .label(source.span, format!("each has {bytes} bytes, in several pieces"))
            .help("use smaller records, or raise `srf_lane_kb` in the machine file")
            .into());
        }
        copy::copy(&mut self.b, to, from, count);
        Ok(())
    }

    pub(super) fn fill(
        &mut self,
        stream: StreamId,
        mut value: &'a Expr,
        count: &'a Expr,
        span: Span,
    ) -> Result<()> {
        let record_bytes = value.ty.size();
        while let ExprKind::Repeat(element) = &value.kind {
            value = element;
        }
        let table = value.as_constant().filter(|table| table.bytes.len() > MOST_LOCAL_FILL_BYTES);
        let first = match table {
            Some(table) => self.sections.data("constant", &table.bytes),
            None => self.evaluate_keeping(value, true)?.address(&mut self.b),
        };
        let records = self.kept_scalar(count)?;
        if count.ty.leaf().is_some_and(|scalar| scalar.is_signed()) {
            let cause = "the count is {0}, and must not be negative";
            self.fault_if((&records).less(0), count.span, cause, [&records, &0.into()]);
        }
        self.resize(stream, &records, span);
        let (address, bytes) = (self.stream(stream).address, value.ty.size() as u32);
        self.b.when(&records, |b| {
            match table {
                Some(_) => {
                    copy::copy(b, &Access::dense(address, bytes), &Access::dense(first, bytes), &1.into())
                }
                None => exchange(b, Queue::Store, &Access::dense(address, bytes), first),
            }
            copy::repeat_first(b, address.into(), &(&records * (record_bytes as u32 / bytes)), bytes);
        });
        Ok(())
    }

    pub(super) fn record(&mut self, view: &'a View, index: &'a Expr) -> Result<Access> {
        let selection = self.select(view)?;
        let index = self.checked_index(index, &selection.length, "a stream")?;
        Ok(self.access(&selection)?.skip(&mut self.b, &index))
    }

    /// Gives the address of the controller's copy.
    pub(super) fn load_record(&mut self, view: &'a View, index: &'a Expr) -> Result<Word> {
        let (record, local) = (self.record(view, index)?, self.temporary(&view.record));
        exchange(&mut self.b, Queue::Load, &record, local.clone());
        Ok(local)
    }

    /// Moves only the assigned part: the rest of a record of windows may name the same bytes.
    pub(super) fn store_record(
        &mut self,
        view: &'a View,
        index: &'a Expr,
        path: &'a [Step],
        op: Option<BinaryOp>,
        source: &'a Expr,
    ) -> Result<()> {
        let (value, record) = (self.evaluate_keeping(source, true)?, self.record(view, index)?);
        let (offset, ty) = self.part(0.into(), &view.record, path)?;
        let part = if path.is_empty() {
            record
        } else {
            record.within_segment(&mut self.b, offset, ty.size() as u32)
        };
        let local = self.temporary(ty);
        if op.is_some() {
            exchange(&mut self.b, Queue::Load, &part, local.clone());
        }
        self.update(local.clone(), ty, op, value, source);
        exchange(&mut self.b, Queue::Store, &part, local);
        Ok(())
    }
}

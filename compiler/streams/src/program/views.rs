//! Views, in two steps: a [`Selection`] has its operands evaluated and checked and knows its length; an
//! [`Access`] says where its records lie. What no one access can express is first copied into the arena, to be read.

use flow_lang::{Axis, Expr, Span, StreamId, View, ViewKind};

use super::expressions::detail;
use super::{Generator, Result};
use crate::code::{Arithmetic, Builder, Word};
use crate::runtime::access::{Access, Segments};
use crate::runtime::copy::{self, Frames, pad_frames};

pub struct Selection<'a> {
    pub view: &'a View,
    pub length: Word,
    shape: Shape<'a>,
}

enum Shape<'a> {
    Stream(StreamId),
    Slice {
        base: Box<Selection<'a>>,
        start: Word,
    },
    Step {
        base: Box<Selection<'a>>,
        step: Word,
    },
    /// Arrays of `size` records, whose starts are `advance` records apart.
    Groups {
        base: Box<Selection<'a>>,
        size: u32,
        advance: u32,
    },
    Tiles {
        base: Box<Selection<'a>>,
        tiling: Tiling,
    },
    Flatten(Box<Selection<'a>>),
    Transposed {
        base: Box<Selection<'a>>,
        columns: Word,
    },
    /// The addresses of an indexed view's pieces.
    At(Box<Selection<'a>>),
    /// Only its length is known here.
    Other,
}

struct Tiling {
    frames: Word,
    /// Of a frame, in records.
    width: Word,
    height: Word,
    /// Of a frame, in tiles.
    across: Word,
    down: Word,
    axes: [Axis; 2],
}

/// Brings written frames home from their padded copy, if they have one.
pub struct LateCopy {
    to: Access,
    from: Access,
    count: Word,
}

impl LateCopy {
    pub fn run(&self, b: &mut Builder) {
        b.when(&self.to.address ^ &self.from.address, |b| copy::copy(b, &self.to, &self.from, &self.count));
    }
}

/// No more records have fewer than 2^31 pairs.
const MOST_PAIRED: u32 = 1 << 16;

impl<'a> Selection<'a> {
    pub fn addresses(&self) -> Option<&Selection<'a>> {
        if let Shape::At(addresses) = &self.shape { Some(addresses) } else { None }
    }

    pub fn record_bytes(&self) -> u32 {
        self.view.record.size() as u32
    }
}

impl<'a> Generator<'a> {
    pub(super) fn select(&mut self, view: &'a View) -> Result<Selection<'a>> {
        let (shape, length) = match &view.kind {
            ViewKind::Stream(stream) => (Shape::Stream(*stream), self.stream(*stream).length.into()),
            ViewKind::Slice { base, start, end } => {
                self.slice(base, start.as_deref(), end.as_deref(), view.span)?
            }
            ViewKind::Step { base, step } => self.step(base, step, view.span)?,
            ViewKind::Window { base, size } => {
                let (base, size) = (Box::new(self.select(base)?), *size as u32);
                let length = (&base.length - (size - 1)) * (&base.length).above(size - 1);
                (Shape::Groups { base, size, advance: 1 }, length)
            }
            ViewKind::Chunks { base, size } => {
                let (base, size) = (Box::new(self.select(base)?), *size as u32);
                let length = &base.length / size;
                (Shape::Groups { base, size, advance: size }, length)
            }
            ViewKind::Tiles { base, width, height, across, down } => {
                self.tiles(base, [width, height], [*across, *down], view.span)?
            }
            ViewKind::Flatten { base } => {
                let base = Box::new(self.select(base)?);
                let length = &base.length * (base.record_bytes() / view.record.size() as u32);
                (Shape::Flatten(base), length)
            }
            ViewKind::Transposed { base, columns } => {
                let (base, columns) = (Box::new(self.select(base)?), self.kept_scalar(columns)?);
                let (length, wrong) = (base.length.clone(), (&columns).less(1) | (&base.length % &columns));
                self.fault_if(wrong, view.span, "{0} records are not whole rows of {1}", [&length, &columns]);
                (Shape::Transposed { base, columns }, length)
            }
            ViewKind::At { addresses, .. } => {
                let addresses = Box::new(self.select(addresses)?);
                let length = addresses.length.clone();
                (Shape::At(addresses), length)
            }
            ViewKind::Gather { base, indices } => {
                (self.select(base).map(|_| Shape::Other)?, self.select(indices)?.length)
            }
            ViewKind::Pairs { base } => {
                let length = self.select(base)?.length;
                let cause = "{0} records have more pairs than a stream can hold";
                self.fault_if((&length).above(MOST_PAIRED), view.span, cause, [&length, &0.into()]);
                (Shape::Other, &length * (&length - 1) / 2)
            }
            ViewKind::Range { count } => {
                let length = self.kept_scalar(count)?;
                let cause = format!("the count is {}, and must be from 0 to 2^31 - 1", detail(0, count));
                self.fault_if((&length).less(0), count.span, &cause, [&length, &0.into()]);
                (Shape::Other, length)
            }
        };
        Ok(Selection { view, length: self.b.reuse(length), shape })
    }

    fn slice(
        &mut self,
        base: &'a View,
        start: Option<&'a Expr>,
        end: Option<&'a Expr>,
        span: Span,
    ) -> Result<(Shape<'a>, Word)> {
        let base = Box::new(self.select(base)?);
        let first = start.map_or(Ok(0.into()), |start| self.kept_scalar(start))?;
        let last = end.map_or(Ok(base.length.clone()), |end| self.kept_scalar(end))?;
        if let Some(end) = end {
            let cause = format!("the slice ends at {}, outside a stream of length {{1}}", detail(0, end));
            self.fault_if((&last).above(&base.length), span, &cause, [&last, &base.length]);
        }
        if let Some(start) = start {
            let cause =
                format!("the slice starts at {}, which is not from 0 to its end, {{1}}", detail(0, start));
            self.fault_if((&first).above(&last), span, &cause, [&first, &last]);
        }
        let length = last - &first;
        Ok((Shape::Slice { base, start: first }, length))
    }

    fn step(&mut self, base: &'a View, source: &'a Expr, span: Span) -> Result<(Shape<'a>, Word)> {
        let (base, step) = (Box::new(self.select(base)?), self.kept_scalar(source)?);
        let signed = source.ty.leaf().is_some_and(|scalar| scalar.is_signed());
        let wrong = super::arithmetic::less(signed, &step, &1.into());
        self.fault_if(wrong, span, "the step is {0}, and must be positive", [&step, &0.into()]);
        let length = ((&base.length - 1) / &step + 1) * (&base.length).above(0);
        Ok((Shape::Step { base, step }, length))
    }

    fn tiles(
        &mut self,
        base: &'a View,
        [width, height]: [&'a Expr; 2],
        axes: [Axis; 2],
        span: Span,
    ) -> Result<(Shape<'a>, Word)> {
        let base = Box::new(self.select(base)?);
        let (width, height) = (self.kept_scalar(width)?, self.kept_scalar(height)?);
        let empty = (&width).less(1) | (&height).less(1);
        self.fault_if(
            empty,
            span,
            "a frame of {0} by {1} has no tiles: both must be positive",
            [&width, &height],
        );
        let frames = self.b.reuse(&base.length / &width / &height);
        let partial = (&frames * &width * &height).differs(&base.length);
        self.fault_if(
            partial,
            span,
            "the stream does not hold whole frames of {0} by {1}",
            [&width, &height],
        );
        let [columns, rows] = axes.map(|axis| axis.advance as u32);
        let (across, down) =
            (self.b.reuse((&width - 1) / columns + 1), self.b.reuse((&height - 1) / rows + 1));
        let length = &frames * &across * &down;
        Ok((Shape::Tiles { base, tiling: Tiling { frames, width, height, across, down, axes } }, length))
    }

    pub(super) fn access(&mut self, selection: &Selection<'a>) -> Result<Access> {
        match &selection.shape {
            Shape::Stream(stream) => {
                Ok(Access::dense(self.stream(*stream).address, selection.record_bytes()))
            }
            Shape::Slice { base, start } => Ok(self.access(base)?.skip(&mut self.b, start)),
            Shape::Step { base, step } => {
                let access = self.access_such_that(base, |access| access.rows.is_none())?;
                Ok(Access { stride: self.b.reuse(&access.stride * step), ..access })
            }
            Shape::Groups { base, size, advance } => {
                let simple = |access: &Access| access.rows.is_none() && access.segments.is_none();
                let access = self.access_such_that(base, simple)?;
                let stride = self.b.reuse(&access.stride * *advance);
                if access.is_dense() {
                    return Ok(Access::strided(access.address, selection.record_bytes(), stride));
                }
                let segments = Some(Segments { count: (*size).into(), stride: access.stride.clone() });
                Ok(Access { stride, segments, ..access })
            }
            Shape::Tiles { base, tiling } => self.tile_access(selection, base, tiling),
            Shape::Flatten(base) => Ok(Access::dense(self.access(base)?.address, selection.record_bytes())),
            Shape::Transposed { base, columns } => {
                let access = self.access_such_that(base, |access| access.rows.is_none())?;
                let (rows, pitch) = (self.b.reuse(&base.length / columns), access.stride.clone());
                Ok(Access { stride: self.b.reuse(&pitch * columns), ..access }.in_rows(rows, pitch))
            }
            Shape::At(_) | Shape::Other => unreachable!("preparation leaves these no strides to follow"),
        }
    }

    /// As [`Self::access`], for a view that is written.
    pub(super) fn target(&mut self, selection: &Selection<'a>) -> Result<Access> {
        match &selection.shape {
            Shape::Slice { base, start } => Ok(self.target(base)?.skip(&mut self.b, start)),
            Shape::Tiles { base, tiling } => {
                let (home, padded) = (self.access(base)?.address, self.tile_access(selection, base, tiling)?);
                let Tiling { frames, width, height, down, axes, .. } = tiling;
                let (row, (_, line)) = (width * base.record_bytes(), padded.segment_words());
                let from = Access::strided(&padded.address, &row, &line)
                    .in_rows(height, line * down * axes[1].size as u32);
                self.statement_copies.push(LateCopy {
                    to: Access::dense(home, row),
                    from,
                    count: frames * height,
                });
                Ok(padded)
            }
            _ => self.access(selection),
        }
    }

    /// An access that suits, if need be to a copy whose records are side by side.
    fn access_such_that(&mut self, selection: &Selection<'a>, suits: fn(&Access) -> bool) -> Result<Access> {
        let access = self.access(selection)?;
        if suits(&access) { Ok(access) } else { self.snapshot(selection, &access) }
    }

    /// Frames of whole tiles are one tall frame. Others are first padded to whole tiles.
    fn tile_access(
        &mut self,
        tiles: &Selection<'a>,
        base: &Selection<'a>,
        tiling: &Tiling,
    ) -> Result<Access> {
        let Tiling { frames, width, height, across, down, axes } = tiling;
        let (source, size, span) =
            (self.access_such_that(base, Access::is_dense)?, base.record_bytes(), tiles.view.span);
        let [[columns, column_step, left], [rows, row_step, top]] =
            axes.map(|Axis { size, advance, margin }| [size, advance, margin].map(|count| count as u32));
        let whole_width = self.b.reuse((across - 1) * column_step + columns);
        let whole_height = self.b.reuse((down - 1) * row_step + rows);
        let (address, line) = (self.b.variable(&source.address), self.b.reuse(&whole_width * size));
        let (ragged, block) = ((&whole_width ^ width) | (&whole_height ^ height), self.passing_block());
        self.b.when(ragged, |b| {
            let padded = block.allocate(b, self.job, &(frames * &whole_height * &whole_width), size, span);
            b.set(address, padded);
            let to =
                Frames { address: address.into(), width: whole_width.clone(), height: whole_height.clone() };
            let from = Frames { address: source.address, width: width.clone(), height: height.clone() };
            pad_frames(b, to, from, [left, top], frames, size);
        });
        let pitch = self.b.variable(&line * row_step);
        // Rows of tiles that overlap are evenly spaced only within a frame, so from several frames each gets a copy.
        if rows != row_step {
            let (block, bands) = (self.passing_block(), frames * down);
            self.b.when(frames.above(1), |b| {
                let (band, copies) = (
                    b.keep(&line * rows),
                    block.allocate(b, self.job, &(&bands * &whole_width), rows * size, span),
                );
                let from = Access::strided(address, &band, pitch).in_rows(down, &line * whole_height);
                copy::copy(b, &Access::dense(&copies, &band), &from, &bands);
                b.set(address, copies);
                b.set(pitch, band);
            });
        }
        let access = Access::strided(address, columns * size, column_step * size).in_rows(across, pitch);
        Ok(Access { segments: Some(Segments { count: rows.into(), stride: line }), ..access })
    }
}

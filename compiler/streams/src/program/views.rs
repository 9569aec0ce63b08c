//! Views, in two steps: a [`Selection`] has its operands evaluated and checked and knows its length; an
//! [`Access`] says where its records lie. What no one access can express is first copied into the arena.

use flow_lang::{Expr, Span, StreamId, View, ViewKind};

use super::expressions::detail;
use super::{Generator, Result, unsupported};
use crate::code::{Arithmetic, Word};
use crate::runtime::access::{Access, Segments};
use crate::runtime::copy::{Frames, pad_frames};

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
}

struct Tiling {
    frames: Word,
    /// Of a frame, in records.
    width: Word,
    height: Word,
    /// Of a frame, in tiles.
    across: Word,
    down: Word,
    /// Of a tile.
    columns: u32,
    rows: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

impl Selection<'_> {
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
            ViewKind::Tiles { base, width, height, columns, rows } => {
                self.tiles(base, [width, height], [*columns as u32, *rows as u32], view.span)?
            }
            ViewKind::Gather { .. } => return Err(unsupported(view.span, "indexed views are")),
            ViewKind::Pairs { .. } => return Err(unsupported(view.span, "`pairs` is")),
            ViewKind::Range { .. } => return Err(unsupported(view.span, "`range` is")),
        };
        Ok(Selection { view, length: self.b.reuse(length), shape })
    }

    fn kept_scalar(&mut self, expr: &'a Expr) -> Result<Word> {
        let word = self.scalar(expr)?;
        Ok(self.b.keep(word))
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
        [columns, rows]: [u32; 2],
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
        let (across, down) =
            (self.b.reuse((&width - 1) / columns + 1), self.b.reuse((&height - 1) / rows + 1));
        let length = &frames * &across * &down;
        Ok((
            Shape::Tiles { base, tiling: Tiling { frames, width, height, across, down, columns, rows } },
            length,
        ))
    }

    pub(super) fn access(&mut self, selection: &Selection<'a>, usage: Use) -> Result<Access> {
        match &selection.shape {
            Shape::Stream(stream) => {
                Ok(Access::dense(self.stream(*stream).address, selection.record_bytes()))
            }
            Shape::Slice { base, start } => Ok(self.access(base, usage)?.skip(&mut self.b, start)),
            Shape::Step { base, step } => {
                let access = self.access_such_that(base, usage, |access| access.rows.is_none())?;
                Ok(Access { stride: self.b.reuse(&access.stride * step), ..access })
            }
            Shape::Groups { base, size, advance } => {
                let simple = |access: &Access| access.rows.is_none() && access.segments.is_none();
                let access = self.access_such_that(base, usage, simple)?;
                let stride = self.b.reuse(&access.stride * *advance);
                if access.is_dense() {
                    return Ok(Access::strided(access.address, selection.record_bytes(), stride));
                }
                let segments = Some(Segments { count: (*size).into(), stride: access.stride.clone() });
                Ok(Access { stride, segments, ..access })
            }
            Shape::Tiles { base, tiling } => self.tile_access(selection, base, tiling),
        }
    }

    /// An access that suits, if need be to a copy whose records are side by side.
    fn access_such_that(
        &mut self,
        selection: &Selection<'a>,
        usage: Use,
        suits: fn(&Access) -> bool,
    ) -> Result<Access> {
        let access = self.access(selection, usage)?;
        match usage {
            _ if suits(&access) => Ok(access),
            Use::Read => self.snapshot(selection, &access),
            Use::Write => {
                Err(unsupported(selection.view.span, "writing through groups of scattered groups is"))
            }
        }
    }

    /// Frames of whole tiles are one tall frame. Others are first padded to whole tiles.
    fn tile_access(
        &mut self,
        tiles: &Selection<'a>,
        base: &Selection<'a>,
        tiling: &Tiling,
    ) -> Result<Access> {
        let Tiling { frames, width, height, across, down, columns, rows } = tiling;
        let (source, size) = (self.access_such_that(base, Use::Read, Access::is_dense)?, base.record_bytes());
        let (whole_width, whole_height) = (self.b.reuse(across * *columns), self.b.reuse(down * *rows));
        let address = self.b.variable(&source.address);
        let (ragged, block) = ((&whole_width ^ width) | (&whole_height ^ height), self.passing_block());
        self.b.when(ragged, |b| {
            let padded = block.allocate(b, self.job, &tiles.length, tiles.record_bytes(), tiles.view.span);
            b.set(address, padded);
            let to = Frames { address: address.into(), width: whole_width.clone(), height: whole_height };
            let from = Frames { address: source.address, width: width.clone(), height: height.clone() };
            pad_frames(b, to, from, frames, size);
        });
        let line = self.b.reuse(whole_width * size);
        let access = Access::dense(address, columns * size).in_rows(across, &line * *rows);
        Ok(Access { segments: Some(Segments { count: (*rows).into(), stride: line }), ..access })
    }
}

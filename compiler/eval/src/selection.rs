//! Views at run time: which records of which stream each of their records is made of.

use std::rc::Rc;

use flow_lang::{Axis, Scalar, Span};

use crate::{
    Cause, Fault,
    arithmetic::{load, number},
};

/// The most records of a view, so that `len()` is an `i32`; also the most bytes of a stream.
pub const MAX_LEN: usize = i32::MAX as usize;

/// A view whose bounds are known and checked. Indices are checked when they are used.
pub struct Selection {
    pub shape: Shape,
    /// What the stream held when the view was made; `None` for `range`, and for a view to be written.
    pub data: Option<Rc<Vec<u8>>>,
    /// Bytes in a record of the stream.
    pub unit: usize,
    /// Bytes in a record of the view.
    pub size: usize,
    pub span: Span,
}

pub struct Shape {
    pub len: usize,
    /// How the records are taken from another shape's; `None` for a whole stream.
    pub from: Option<(Rule, Box<Shape>)>,
}

pub enum Rule {
    Slice {
        start: usize,
    },
    Step(usize),
    Gather {
        indices: Box<Selection>,
        ty: Scalar,
    },
    /// Runs of `size` records that start `stride` apart: windows and chunks.
    Runs {
        size: usize,
        stride: usize,
    },
    Pairs,
    Transposed {
        columns: usize,
    },
    Tiles(Tiles),
}

pub struct Tiles {
    pub width: usize,
    pub height: usize,
    pub across: Axis,
    pub down: Axis,
}

/// Is told the first index and the length of each run of a stream's records.
type Visitor<'a> = dyn FnMut(usize, usize) + 'a;

impl Shape {
    /// Visits, in order, the stream's records that make up `count` of this shape's, from `first` on.
    fn visit(&self, first: usize, count: usize, visitor: &mut Visitor) -> Result<(), Fault> {
        let Some((rule, base)) = &self.from else {
            visitor(first, count);
            return Ok(());
        };
        let mut records = first..first + count;
        match rule {
            Rule::Slice { start } => base.visit(start + first, count, visitor),
            Rule::Step(step) => records.try_for_each(|record| base.visit(record * step, 1, visitor)),
            Rule::Runs { size, stride } => {
                records.try_for_each(|record| base.visit(record * stride, *size, visitor))
            }
            Rule::Gather { indices, ty } => records.try_for_each(|record| {
                let mut bytes = [0; 8];
                indices.read(record, &mut bytes[..ty.size()])?;
                base.visit(base.position(number(*ty, load(*ty, &bytes)), indices.span)?, 1, visitor)
            }),
            Rule::Pairs => records.try_for_each(|record| {
                // Counted from the end, the rows of pairs are 1, 2, 3, ... long.
                let from_end = self.len - 1 - record;
                let row = ((8 * from_end + 1).isqrt() - 1) / 2;
                base.visit(base.len - 2 - row, 1, visitor)?;
                base.visit(base.len - 1 - (from_end - row * (row + 1) / 2), 1, visitor)
            }),
            Rule::Transposed { columns } => records.try_for_each(|record| {
                let rows = base.len / columns;
                base.visit(record % rows * columns + record / rows, 1, visitor)
            }),
            Rule::Tiles(tiles) => records.try_for_each(|record| tiles.visit(record, base, visitor)),
        }
    }

    pub fn position(&self, index: i128, span: Span) -> Result<usize, Fault> {
        let position = usize::try_from(index).ok().filter(|&position| position < self.len);
        position.ok_or_else(|| Cause::Index { index, len: self.len }.at(span))
    }
}

impl Tiles {
    pub fn per_frame(&self) -> usize {
        self.width.div_ceil(self.across.advance) * self.height.div_ceil(self.down.advance)
    }

    /// A tile's frame, and its first row and column, counted from the start of the margins.
    fn corner(&self, tile: usize) -> [usize; 3] {
        let (frame, tile) = (tile / self.per_frame(), tile % self.per_frame());
        let in_row = self.width.div_ceil(self.across.advance);
        [frame, tile / in_row * self.down.advance, tile % in_row * self.across.advance]
    }

    fn visit(&self, tile: usize, base: &Shape, visitor: &mut Visitor) -> Result<(), Fault> {
        let [frame, top, left] = self.corner(tile);
        let (before, first) =
            (self.across.margin.saturating_sub(left), left.saturating_sub(self.across.margin));
        let inside = (self.across.size - before).min(self.width - first);
        for row in top..top + self.down.size {
            let row = row.saturating_sub(self.down.margin).min(self.height - 1);
            let start = (frame * self.height + row) * self.width + first;
            (0..before).try_for_each(|_| base.visit(start, 1, visitor))?;
            base.visit(start, inside, visitor)?;
            (before + inside..self.across.size)
                .try_for_each(|_| base.visit(start + inside - 1, 1, visitor))?;
        }
        Ok(())
    }
}

impl Selection {
    /// The same bytes, which must lie side by side, as records of `size`.
    pub fn flatten(self, size: usize, span: Span) -> Result<Selection, Fault> {
        let mut start = None;
        self.shape.visit(0, self.shape.len.min(1), &mut |first, _| start = start.or(Some(first)))?;
        let (unit, bytes) = (self.unit.min(size), self.shape.len * self.size);
        let rule = Rule::Slice { start: start.unwrap_or(0) * self.unit / unit };
        let units =
            Shape { len: bytes / unit, from: Some((rule, Shape { len: MAX_LEN, from: None }.into())) };
        let rule = Rule::Runs { size: size / unit, stride: size / unit };
        Ok(Selection {
            shape: Shape { len: bytes / size, from: Some((rule, units.into())) },
            unit,
            size,
            span,
            ..self
        })
    }

    /// Fills `bytes` with records, from `first` on.
    #[inline]
    pub fn read(&self, first: usize, bytes: &mut [u8]) -> Result<(), Fault> {
        match (&self.shape.from, &self.data) {
            (None, Some(whole)) => bytes.copy_from_slice(&whole[first * self.size..][..bytes.len()]),
            _ => self.gather(first, bytes)?,
        }
        Ok(())
    }

    fn gather(&self, first: usize, bytes: &mut [u8]) -> Result<(), Fault> {
        let mut done = 0;
        self.shape.visit(first, bytes.len() / self.size, &mut |start, count| {
            let part = &mut bytes[done..][..count * self.unit];
            done += part.len();
            match &self.data {
                Some(data) => part.copy_from_slice(&data[start * self.unit..][..part.len()]),
                None => {
                    for (record, index) in part.as_chunks_mut::<4>().0.iter_mut().zip(start..) {
                        record.copy_from_slice(&(index as i32).to_le_bytes());
                    }
                }
            }
        })
    }

    /// Visits the parts of `stream` that make up `count` records from `first` on, with each one's offset
    /// within those records.
    pub fn modify(
        &self,
        first: usize,
        count: usize,
        stream: &mut Rc<Vec<u8>>,
        mut change: impl FnMut(usize, &mut [u8]),
    ) -> Result<(), Fault> {
        let (stream, mut done) = (Rc::make_mut(stream), 0);
        self.shape.visit(first, count, &mut |start, count| {
            change(done, &mut stream[start * self.unit..][..count * self.unit]);
            done += count * self.unit;
        })
    }

    /// Stores the records in `bytes`, from `first` on.
    pub fn write(&self, first: usize, bytes: &[u8], stream: &mut Rc<Vec<u8>>) -> Result<(), Fault> {
        let count = bytes.len() / self.size;
        if let Some((Rule::Tiles(tiles), base)) = &self.shape.from {
            return self.write_tiles(tiles, base, first, bytes, Rc::make_mut(stream).as_mut_slice());
        }
        self.modify(first, count, stream, |offset, part| part.copy_from_slice(&bytes[offset..][..part.len()]))
    }

    /// Drops what lies beyond the frame.
    fn write_tiles(
        &self,
        tiles: &Tiles,
        base: &Shape,
        first: usize,
        bytes: &[u8],
        stream: &mut [u8],
    ) -> Result<(), Fault> {
        for (tile, bytes) in (first..).zip(bytes.chunks(self.size)) {
            let [frame, top, left] = tiles.corner(tile);
            for (row, mut bytes) in (top..tiles.height).zip(bytes.chunks(self.size / tiles.down.size)) {
                let start = (frame * tiles.height + row) * tiles.width + left;
                base.visit(start, tiles.across.size.min(tiles.width - left), &mut |start, count| {
                    let part = bytes.split_off(..count * self.unit).expect("a row holds its records");
                    stream[start * self.unit..][..part.len()].copy_from_slice(part);
                })?;
            }
        }
        Ok(())
    }

    /// All the records.
    pub fn to_vec(&self) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; stream_size(self.shape.len as i128, self.size, self.span)?];
        self.read(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Lets go of a stream that is about to change, if copying this view is cheaper than copying the stream.
    pub fn detach(&mut self) -> Result<(), Fault> {
        if self.data.as_ref().is_some_and(|data| self.shape.len * self.size < data.len()) {
            self.data = Some(self.to_vec()?.into());
            (self.shape.from, self.unit) = (None, self.size);
        }
        Ok(())
    }

    pub fn expect_len(&self, expected: usize) -> Result<(), Fault> {
        let found = self.shape.len;
        if found == expected { Ok(()) } else { Err(Cause::Length { expected, found }.at(self.span)) }
    }
}

/// The bytes in a stream of `count` records of `size` bytes, if there can be one.
pub fn stream_size(count: i128, size: usize, span: Span) -> Result<usize, Fault> {
    match count * size as i128 {
        ..0 => Err(Cause::Count(count).at(span)),
        bytes if bytes > MAX_LEN as i128 => Err(Cause::TooLong(count).at(span)),
        bytes => Ok(bytes as usize),
    }
}

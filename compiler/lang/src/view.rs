//! Views: sequences of records made from a stream's, without copying.

use crate::{Expr, Span, StreamId, Type};

/// Bounds, steps and counts have any integer type. A view that is written to has no `Range` in its chain of bases, and
/// no `Tiles` unless it [is tiled](View::is_tiled).
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub kind: ViewKind,
    pub record: Type,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ViewKind {
    Stream(StreamId),
    /// A fault unless `0 <= start <= end <= len`.
    Slice {
        base: Box<View>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    /// A fault unless `step > 0`.
    Step {
        base: Box<View>,
        step: Box<Expr>,
    },
    Gather {
        base: Box<View>,
        indices: Box<View>,
    },
    Window {
        base: Box<View>,
        size: usize,
    },
    Chunks {
        base: Box<View>,
        size: usize,
    },
    /// The bytes of a [dense](View::is_dense) view, cut into smaller records.
    Flatten {
        base: Box<View>,
    },
    Pairs {
        base: Box<View>,
    },
    /// `base` holds rows of `columns` records (an `i32`), and this gives them column by column.
    /// A fault unless that is positive and the rows are whole.
    Transposed {
        base: Box<View>,
        columns: Box<Expr>,
    },
    /// A fault unless `count >= 0`.
    Range {
        count: Box<Expr>,
    },
    /// `base` holds frames of `width` by `height` records (both `i32`), row by row. Gives tiles in raster order,
    /// frame after frame. Beyond a frame, its edge records repeat.
    /// A fault unless both are positive and the frames are whole.
    Tiles {
        base: Box<View>,
        width: Box<Expr>,
        height: Box<Expr>,
        across: Axis,
        down: Axis,
    },
    /// Prepared: each record is made of equal pieces of `root`, whose addresses are a record of `addresses`.
    At {
        root: StreamId,
        addresses: Box<View>,
    },
}

/// How tiles lie along one side of a frame, in records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub size: usize,
    /// From the start of a tile to the start of the next.
    pub advance: usize,
    /// How far before the frame the first tile starts.
    pub margin: usize,
}

impl Axis {
    /// Tiles that own `size` records each, and see so many more before and after.
    pub fn new(size: usize, [before, after]: [usize; 2]) -> Axis {
        Axis { size: before + size + after, advance: size, margin: before }
    }
}

impl View {
    /// The view that this one selects from.
    pub fn base(&self) -> Option<&View> {
        use ViewKind::*;
        match &self.kind {
            Stream(_) | Range { .. } | At { .. } => None,
            Slice { base, .. }
            | Step { base, .. }
            | Gather { base, .. }
            | Window { base, .. }
            | Chunks { base, .. }
            | Flatten { base }
            | Pairs { base }
            | Transposed { base, .. }
            | Tiles { base, .. } => Some(base),
        }
    }

    /// This view, its base, and so on.
    pub fn chain(&self) -> impl Iterator<Item = &View> {
        std::iter::successors(Some(self), |view| view.base())
    }

    /// The stream that holds the records; none for a view of `range`.
    pub fn root(&self) -> Option<StreamId> {
        match self.chain().last()?.kind {
            ViewKind::Stream(root) | ViewKind::At { root, .. } => Some(root),
            _ => None,
        }
    }

    /// The stream, if this view is the whole of one.
    pub fn as_stream(&self) -> Option<StreamId> {
        if let ViewKind::Stream(stream) = self.kind { Some(stream) } else { None }
    }

    /// Whether it is tiles of a dense view that do not overlap, or a slice of those. Writing them drops what lies beyond
    /// the frame.
    pub fn is_tiled(&self) -> bool {
        match &self.kind {
            ViewKind::Slice { base, .. } => base.is_tiled(),
            ViewKind::Tiles { base, across, down, .. } => {
                base.is_dense() && [across, down].iter().all(|axis| axis.size == axis.advance)
            }
            _ => false,
        }
    }

    /// Whether its records lie side by side in a stream.
    pub fn is_dense(&self) -> bool {
        use ViewKind::*;
        self.chain()
            .all(|view| matches!(view.kind, Stream(_) | Slice { .. } | Chunks { .. } | Flatten { .. }))
    }
}

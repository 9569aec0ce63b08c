//! Works out a view's record from its number: in a kernel for a view of `range`, and in the program for any view.

use flow_lang::{Axis, BinaryOp, Expr, Scalar, View, ViewKind};

use crate::views::is_strided;
use crate::writer::Writes;

/// No view has more than 2^31 records, so a row of pairs has a number of this many bits.
const ROW_BITS: usize = 16;

/// The view's operands are settled and checked, and the `i32` index is in range.
pub fn element<W: Writes>(w: &mut W, view: &View, index: Expr) -> Expr {
    if is_strided(view) {
        return view.record_at(index);
    }
    let index = w.keep(index);
    let operand = |w: &mut W, value: &Expr| w.import(value.cast(Scalar::I32));
    match &view.kind {
        ViewKind::Range { .. } => index,
        ViewKind::Slice { base, start, .. } => {
            let start = start.as_ref().map_or(Expr::int(0, view.span), |start| operand(w, start));
            element(w, base, index + start)
        }
        ViewKind::Step { base, step } => {
            let step = operand(w, step);
            element(w, base, index * step)
        }
        ViewKind::Gather { base, indices } => {
            let chosen = element(w, indices, index);
            picked(w, base, Expr { span: indices.span, ..chosen })
        }
        ViewKind::Window { base, size } => w.tabulate(*size, |w, at| element(w, base, index + at)),
        ViewKind::Chunks { base, size } => w.tabulate(*size, |w, at| element(w, base, index * *size + at)),
        ViewKind::Pairs { base } => {
            let [count, len] = [view, base].map(|view| w.import(view.length()));
            Expr::array(pair(w, index, count, len).map(|at| element(w, base, at)).into())
        }
        ViewKind::Transposed { base, columns } => {
            let (rows, columns) = (w.import(base.length() / &**columns), operand(w, columns));
            element(w, base, &index % &rows * columns + index / rows)
        }
        ViewKind::Tiles { base, width, height, across, down } => {
            let tiles = |side: &Expr, axis: &Axis| (side - 1) / axis.advance + 1;
            let [in_row, in_column] =
                [tiles(width, across), tiles(height, down)].map(|count| w.import(count));
            let (width, height, row) = (operand(w, width), operand(w, height), w.keep(&index / &in_row));
            let (left, top) =
                (w.keep(index % in_row * across.advance), w.keep(&row % &in_column * down.advance));
            let frame = w.keep(row / in_column * &height);
            let held =
                |place: Expr, axis: &Axis, side: &Expr| (place - axis.margin).greatest(0).least(side - 1);
            w.tabulate(down.size, |w, y| {
                let start = w.keep((frame + held(top + y, down, &height)) * &width);
                w.tabulate(across.size, |w, x| element(w, base, start + held(left + x, across, &width)))
            })
        }
        ViewKind::Stream(_) | ViewKind::Flatten { .. } | ViewKind::At { .. } => {
            unreachable!("these are strided")
        }
    }
}

/// The record at an index of any integer type, which is checked.
pub fn picked(w: &mut impl Writes, view: &View, index: Expr) -> Expr {
    let length = w.import(view.length());
    element(w, view, index.checked(length))
}

/// The two places that pair number `index` names, of `count` pairs of `len` records.
fn pair(w: &mut impl Writes, index: Expr, count: Expr, len: Expr) -> [Expr; 2] {
    // Counted from the end, the rows of pairs are 1, 2, 3, ... long.
    let from_end = w.keep((count - 1 - index).cast(Scalar::U32));
    let before = |row: &Expr| (row * (row + 1)) >> 1;
    let zero = w.int(0).cast(Scalar::U32);
    let row = w.variable("row", zero);
    w.repeat(ROW_BITS, |w, step| {
        let bit = (w.int(1 << (ROW_BITS - 1)) >> step).cast(Scalar::U32);
        let later = w.keep(&row + bit);
        w.when(before(&later).binary(BinaryOp::Le, &from_end), |w| w.assign(&row, None, later));
    });
    [&len - 2 - row.cast(Scalar::I32), len - 1 - (from_end - before(&row)).cast(Scalar::I32)]
}

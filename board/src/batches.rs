//! Cuts a job into batches whose outputs, put end to end, are those of the whole.
//!
//! That holds for a program that only passes whole streams, chunks or tiles through kernels, and reduces nothing.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use flow_lang::{Argument, Axis, Expr, ExprKind, Main, MainParam, StmtKind, StreamId, VarId, View, ViewKind};
use itertools::Itertools;

/// Where a program's `in` stream may be cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Cut {
    /// After every so many records.
    Records(usize),
    /// After each row of tiles. A part of a frame goes as a frame of less height.
    Tiles { width: VarId, height: VarId, columns: usize, rows: usize },
}

/// A job as frames of rows; with no tiles there is one frame. A batch has whole frames, or some rows of one.
pub struct Split<'a> {
    inputs: Vec<Input<'a>>,
    frames: usize,
    frame_rows: usize,
    /// The rows between cuts.
    step: usize,
}

enum Input<'a> {
    Same(&'a [u8]),
    Height,
    Rows { bytes: &'a [u8], row_bytes: usize },
}

pub struct Batch<'a> {
    pub inputs: Vec<Cow<'a, [u8]>>,
    /// How many of the job's pieces it holds.
    pub pieces: usize,
}

impl<'a> Split<'a> {
    /// `inputs` has the bytes of each plain and `in` parameter, for a run that does not fault.
    pub fn of(main: &Main, inputs: &[&'a [u8]]) -> Option<Split<'a>> {
        let cuts = cuts(main)?;
        let given = main
            .params
            .iter()
            .filter(|param| matches!(param, MainParam::Plain(_) | MainParam::In(_)))
            .zip(inputs);
        let value = |wanted: VarId| {
            let (_, bytes) =
                given.clone().find(|(param, _)| matches!(param, MainParam::Plain(var) if *var == wanted))?;
            usize::try_from(i32::from_le_bytes(*bytes.first_chunk()?)).ok()
        };
        let tiles = cuts
            .values()
            .map(|&cut| matches!(cut, Cut::Tiles { .. }).then_some(cut))
            .all_equal_value()
            .ok()?;
        let input = |(param, &bytes): (&MainParam, &&'a [u8])| match (*param, tiles) {
            (MainParam::Plain(var), Some(Cut::Tiles { height, .. })) if var == height => Some(Input::Height),
            (MainParam::In(stream), _) => {
                let records = match *cuts.get(&stream)? {
                    Cut::Records(count) => count,
                    Cut::Tiles { width, .. } => value(width)?,
                };
                Some(Input::Rows { bytes, row_bytes: records * main.streams[stream].record.size() })
            }
            _ => Some(Input::Same(bytes)),
        };
        let inputs: Vec<_> = given.clone().map(input).collect::<Option<_>>()?;
        let lengths = inputs.iter().filter_map(|input| match input {
            Input::Rows { bytes, row_bytes } => Some(bytes.len().checked_div(*row_bytes)),
            _ => None,
        });
        let all_rows = lengths.collect_vec().into_iter().all_equal_value().ok()??;
        let (frame_rows, step) = match tiles {
            Some(Cut::Tiles { height, rows, .. }) => (value(height)?, rows),
            _ => (all_rows, 1),
        };
        Some(Split { inputs, frames: all_rows.checked_div(frame_rows)?, frame_rows, step })
    }

    /// The number of the smallest batches that there could be.
    pub fn pieces(&self) -> usize {
        self.frames * self.frame_pieces()
    }

    fn frame_pieces(&self) -> usize {
        self.frame_rows.div_ceil(self.step)
    }

    /// As many pieces as can go together from number `first` on, up to `most`.
    pub fn batch(&self, first: usize, most: usize) -> Batch<'a> {
        let (each, most) = (self.frame_pieces(), most.min(self.pieces() - first));
        let (frame, skipped) = (first / each, first % each * self.step);
        let (pieces, height, frames) = if skipped == 0 && most >= each {
            (most / each * each, self.frame_rows, most / each)
        } else {
            let height = (most * self.step).min(self.frame_rows - skipped);
            (height.div_ceil(self.step), height, 1)
        };
        let inputs = self.inputs.iter().map(|input| match *input {
            Input::Same(bytes) => bytes.into(),
            Input::Height => (height as i32).to_le_bytes().to_vec().into(),
            Input::Rows { bytes, row_bytes } => {
                bytes[(frame * self.frame_rows + skipped) * row_bytes..][..frames * height * row_bytes].into()
            }
        });
        Batch { inputs: inputs.collect(), pieces }
    }
}

/// The cut of each `in` stream, if every record that the program makes depends on one piece alone.
fn cuts(main: &Main) -> Option<HashMap<StreamId, Cut>> {
    let (mut cuts, mut made, mut passed) = (HashMap::new(), HashSet::new(), HashSet::new());
    for statement in &main.body {
        let arguments = match &statement.kind {
            StmtKind::Call { args, .. } => args,
            StmtKind::Clear(stream) if !made.contains(stream) && !is_input(main, *stream) => continue,
            _ => return None,
        };
        let mut outputs = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Plain(value) if value.as_constant().is_some() => {}
                Argument::Plain(value) => _ = passed.insert(variable(value)?),
                Argument::In(view) if made.contains(&view.root()?) => _ = view.as_stream()?,
                Argument::In(view) => {
                    let (stream, cut) = cut(view).filter(|&(stream, _)| is_input(main, stream))?;
                    (*cuts.entry(stream).or_insert(cut) == cut).then_some(())?;
                }
                Argument::Out(view) => outputs.push(view.as_stream()?),
                _ => return None,
            }
        }
        made.extend(outputs);
    }
    let height_is_free = |cut: &Cut| !matches!(cut, Cut::Tiles { width, height, .. } if width == height || passed.contains(height));
    let has_values = main.params.iter().any(|param| matches!(param, MainParam::OutValue(_)));
    (cuts.values().all(height_is_free) && !has_values).then_some(cuts)
}

fn is_input(main: &Main, stream: StreamId) -> bool {
    main.params.iter().any(|param| matches!(param, MainParam::In(other) if *other == stream))
}

fn variable(value: &Expr) -> Option<VarId> {
    if let ExprKind::Var(var) = value.kind { Some(var) } else { None }
}

fn cut(view: &View) -> Option<(StreamId, Cut)> {
    match &view.kind {
        ViewKind::Stream(stream) => Some((*stream, Cut::Records(1))),
        ViewKind::Chunks { base, size } => Some((base.as_stream()?, Cut::Records(*size))),
        &ViewKind::Tiles { ref base, ref width, ref height, across, down }
            if across == Axis::new(across.size, [0; 2]) && down == Axis::new(down.size, [0; 2]) =>
        {
            Some((
                base.as_stream()?,
                Cut::Tiles {
                    width: variable(width)?,
                    height: variable(height)?,
                    columns: across.size,
                    rows: down.size,
                },
            ))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNELS: &str = "kernel copy(in a: u8, out b: u8) { b = a; } kernel sum(in a: u8, reduce b: u8) { b += a; }
        kernel pair(in a: [u8; 2], out b: u8) { b = a[1]; } kernel tile(k: i32, in a: [[u8; 2]; 2], out b: u8) { b = a[0][0]; }";

    /// The height and the bytes of each batch, of two frames of 3 by 5.
    fn batches(body: &str, most: usize) -> Option<Vec<(u8, usize)>> {
        let source = format!("{KERNELS} program main(w: i32, h: i32, in x: [u8], out y: [u8]) {{ {body} }}");
        let program = flow_front::check_text(&source).unwrap();
        let split = Split::of(&program.main, &[&[3, 0, 0, 0], &[5, 0, 0, 0], &[0; 30]])?;
        let (mut batches, mut first) = (Vec::new(), 0);
        while first < split.pieces() {
            let batch = split.batch(first, most);
            batches.push((batch.inputs[1][0], batch.inputs[2].len()));
            first += batch.pieces;
        }
        Some(batches)
    }

    #[test]
    fn records_chunks_and_tiles_are_cut() {
        assert_eq!(batches("let t: [u8]; copy(x, t); copy(t, y);", 20).unwrap(), [(5, 20), (5, 10)]);
        assert_eq!(batches("pair(x.chunks(2), y);", 8).unwrap(), [(5, 16), (5, 14)]);
        assert_eq!(
            batches("tile(w, x.tiles(w, h, 2, 2), y);", 2).unwrap(),
            [(4, 12), (1, 3), (4, 12), (1, 3)]
        );
        assert_eq!(batches("tile(w, x.tiles(w, h, 2, 2), y);", 5).unwrap(), [(5, 15), (5, 15)]);
    }

    #[test]
    fn what_joins_records_is_not_cut() {
        for body in [
            "pair(x.window(2), y);",
            "copy(x[1..], y);",
            "let t: [u8]; copy(x, t); pair(t.chunks(2), y);",
            "let mut s: u8 = 0; sum(x, s); copy(x, y);",
            "tile(h, x.tiles(w, h, 2, 2), y);",
            "tile(x.len(), x.tiles(w, h, 2, 2), y);",
        ] {
            assert_eq!(batches(body, 2), None, "{body}");
        }
    }
}

//! Streams and views.

use std::mem;

use flow_lang::{Axis, Diagnostic, Expr, Part, Scalar, Span, Type, View, ViewKind};

use super::{Checked, Checker, Failed, scope::Binding};
use crate::syntax::ast::{self, Call, ExprKind as Syntax, RoutineKind};

pub const METHODS: [&str; 8] =
    ["chunks", "flatten", "pairs", "stencil", "step", "tiles", "transposed", "window"];

impl<'a> Checker<'a> {
    /// Whether `expr` stands for a sequence of records and not for a value.
    pub fn is_view(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            Syntax::Name(name) => matches!(self.body.scope.get(&name.text), Some(Binding::Stream { .. })),
            Syntax::Slice { base, .. } => self.is_view(base),
            Syntax::Index(base, indices) => self.is_view(indices) && self.is_view(base),
            Syntax::Method(base, call) => METHODS.contains(&call.name.text.as_str()) && self.is_view(base),
            Syntax::Call(call) => call.name.text == "range" && self.is_builtin(&call.name),
            _ => false,
        }
    }

    pub fn using_streams<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.body.streams_in_use, true);
        let checked = check(self);
        self.body.streams_in_use = outer;
        checked
    }

    /// Checks the operands of a statement that changes streams.
    pub fn changing_streams<T>(
        &mut self,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.body.streams_in_use {
            let error =
                Diagnostic::error("misplaced", "a stream cannot change within an index or an argument");
            return self.fail(error.label(span, "").help("move this before the statement that holds it"));
        }
        self.using_streams(check)
    }

    pub fn view(&mut self, expr: &'a ast::Expr) -> Checked<View> {
        let span = expr.span;
        if !self.is_view(expr) {
            let label = format!("this is `{}`", self.expr(expr, None)?.ty);
            return self.fail(
                Diagnostic::error("type-mismatch", "expected a stream, found a value").label(span, label),
            );
        }
        let (kind, record) = self.using_streams(|this| this.deeper(|this| this.view_kind(expr)))?;
        Ok(View { kind, record, span })
    }

    fn view_kind(&mut self, expr: &'a ast::Expr) -> Checked<(ViewKind, Type)> {
        match &expr.kind {
            Syntax::Name(name) => {
                let Binding::Stream { view, .. } = self.resolve(name)? else { return Err(Failed) };
                self.require_height(
                    Part::View(&view).descendants().filter(|part| matches!(part, Part::View(_))).count(),
                    name.span,
                )?;
                Ok((view.kind, view.record))
            }
            Syntax::Slice { base, start, end } => {
                let base = self.view(base)?;
                let [start, end] =
                    [start, end].map(|bound| bound.as_ref().map(|bound| self.count(bound)).transpose());
                let record = base.record.clone();
                Ok((ViewKind::Slice { base: base.into(), start: start?, end: end? }, record))
            }
            Syntax::Index(base, indices) => {
                let (base, indices) = (self.view(base)?, self.view(indices)?);
                if !indices.record.as_scalar().is_some_and(Scalar::is_integer) {
                    let label = format!("expected a stream of integers, found `[{}]`", indices.record);
                    return self.fail(
                        Diagnostic::error("type-mismatch", "mismatched types").label(indices.span, label),
                    );
                }
                let record = base.record.clone();
                Ok((ViewKind::Gather { base: base.into(), indices: indices.into() }, record))
            }
            Syntax::Method(base, call) => {
                let base = self.view(base)?;
                self.view_method(base.into(), call, expr.span)
            }
            Syntax::Call(call) if self.body.kind == Some(RoutineKind::Program) => {
                let [count] = self.arguments(call)?;
                Ok((ViewKind::Range { count: self.count(count)? }, Type::I32))
            }
            _ => self.fail(
                Diagnostic::error("misplaced-stream", "only a program has streams").label(expr.span, ""),
            ),
        }
    }

    fn count(&mut self, expr: &'a ast::Expr) -> Checked<Box<Expr>> {
        self.integer(expr).map(Box::new)
    }

    fn view_method(&mut self, base: Box<View>, call: &'a Call, span: Span) -> Checked<(ViewKind, Type)> {
        let element = base.record.clone();
        match call.name.text.as_str() {
            "step" => {
                let [step] = self.arguments(call)?;
                Ok((ViewKind::Step { base, step: self.count(step)? }, element))
            }
            "pairs" => {
                self.arguments::<0>(call)?;
                Ok((ViewKind::Pairs { base }, self.array_type(element, 2, span)?))
            }
            "transposed" => {
                let [columns] = self.arguments(call)?;
                Ok((ViewKind::Transposed { base, columns: self.typed(columns, &Type::I32)?.into() }, element))
            }
            "flatten" => {
                self.arguments::<0>(call)?;
                let (label, help) = match element.as_array() {
                    Some((inner, _)) if base.is_dense() => {
                        return Ok((ViewKind::Flatten { base }, inner.clone()));
                    }
                    Some(_) => ("its records do not lie side by side".into(), "copy it to a stream first"),
                    None => (
                        format!("its records are `{element}`"),
                        "only records that are arrays can be flattened",
                    ),
                };
                self.fail(
                    Diagnostic::error("operand", "cannot flatten this view")
                        .label(base.span, label)
                        .help(help),
                )
            }
            name @ ("tiles" | "stencil") => {
                let ([width, height, columns, rows], halo) = match &call.args[..] {
                    [width, height, columns, rows, halo] if name == "tiles" => {
                        ([width, height, columns, rows], self.halo(halo)?)
                    }
                    _ => (self.arguments(call)?, [[0; 2]; 2]),
                };
                let [width, height] = [width, height].map(|side| self.typed(side, &Type::I32).map(Box::new));
                let sizes = [(self.length(columns)?, halo[0]), (self.length(rows)?, halo[1])];
                let [across, down] = sizes.map(|(size, halo)| match name {
                    "tiles" => Axis::new(size, halo),
                    _ => Axis { size, advance: 1, margin: size / 2 },
                });
                let row = self.array_type(element, across.size, span)?;
                let kind = ViewKind::Tiles { base, width: width?, height: height?, across, down };
                Ok((kind, self.array_type(row, down.size, span)?))
            }
            name => {
                let [size] = self.arguments(call)?;
                let size = self.length(size)?;
                let kind = if name == "window" {
                    ViewKind::Window { base, size }
                } else {
                    ViewKind::Chunks { base, size }
                };
                Ok((kind, self.array_type(element, size, span)?))
            }
        }
    }

    /// Left and right, then above and below: four constants, or one for all.
    fn halo(&mut self, expr: &'a ast::Expr) -> Checked<[[usize; 2]; 2]> {
        let mut side = |side: &'a ast::Expr| match self
            .constant(|this| this.typed(side, &Type::I32))?
            .as_integer()
        {
            Some(count @ 0..) => Ok(count as usize),
            _ => self.fail(Diagnostic::error("operand", "a halo cannot be negative").label(side.span, "")),
        };
        match &expr.kind {
            Syntax::Array(sides) if let [left, right, above, below] = &sides[..] => {
                Ok([[side(left)?, side(right)?], [side(above)?, side(below)?]])
            }
            _ => Ok([[side(expr)?; 2]; 2]),
        }
    }

    /// A view that a statement overwrites whole, which may therefore be tiles.
    pub fn overwritten_view(&mut self, expr: &'a ast::Expr) -> Checked<View> {
        let view = self.view(expr)?;
        match &expr.kind {
            Syntax::Method(base, _) if view.is_tiled() => self.require_writable(base),
            _ => self.require_writable(expr),
        }
        .map(|()| view)
    }

    pub fn writable_view(&mut self, expr: &'a ast::Expr) -> Checked<View> {
        let view = self.view(expr)?;
        self.require_writable(expr).map(|()| view)
    }

    fn require_writable(&mut self, mut part: &'a ast::Expr) -> Checked<()> {
        let why = loop {
            part = match &part.kind {
                Syntax::Method(_, call) if call.name.text == "tiles" => {
                    break "only a kernel's `out` or a copy writes tiles: all those of a stream or slice, with no halo";
                }
                Syntax::Method(_, call) if call.name.text == "stencil" => break "`stencil` can only be read",
                Syntax::Slice { base, .. } | Syntax::Index(base, _) | Syntax::Method(base, _) => base,
                Syntax::Name(name) => match self.resolve(name)? {
                    Binding::Stream { writable: true, .. } => return Ok(()),
                    _ => break "a program that another calls can only read its `in` streams",
                },
                _ => break "`range` can only be read",
            };
        };
        self.fail(Diagnostic::error("immutable", "cannot write to this view").label(part.span, why))
    }

    pub fn require_records(&mut self, view: &View, record: &Type) -> Checked<()> {
        if view.record == *record {
            Ok(())
        } else {
            self.fail(wrong_records(view.span, record, &view.record))
        }
    }
}

pub fn wrong_records(span: Span, expected: &Type, found: &Type) -> Diagnostic {
    let label = format!("expected records of `{expected}`, found `{found}`");
    let error = Diagnostic::error("type-mismatch", "mismatched types").label(span, label);
    match expected.as_array() {
        Some((element, len)) if element == found => {
            error.help(format!("group them with `.chunks({len})` or `.window({len})`"))
        }
        _ => error,
    }
}

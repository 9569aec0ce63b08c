//! Brings views to kernels. A transfer follows strides by itself; for any other view, a kernel first works out the
//! address of each piece.

use flow_lang::{Argument, Expr, ExprKind, Feed, Type, Value, View, ViewKind};

use crate::Preparer;
use crate::draft::Draft;
use crate::elements::{element, picked};
use crate::writer::Writes;

/// What one transfer can follow.
#[derive(Clone, Copy, Default)]
struct Strides {
    /// Each record is in several pieces.
    pieces: bool,
    /// The records are in several rows.
    rows: bool,
}

fn strides(view: &View) -> Option<Strides> {
    let Some(base) = view.base() else { return view.root().map(|_| Strides::default()) };
    let below = strides(base)?;
    match view.kind {
        ViewKind::Slice { .. } | ViewKind::Flatten { .. } => Some(below),
        _ if below.rows => None,
        ViewKind::Step { .. } => Some(below),
        ViewKind::Transposed { .. } => Some(Strides { rows: true, ..below }),
        ViewKind::Window { .. } | ViewKind::Chunks { .. } if !below.pieces => {
            Some(Strides { pieces: !base.is_dense(), ..below })
        }
        _ => None,
    }
}

/// Whether one transfer can read or write the view where it lies.
pub fn is_strided(view: &View) -> bool {
    strides(view).is_some()
}

/// Whether transfers can write it, if need be through a copy.
pub fn is_writable(view: &View) -> bool {
    is_strided(view) || view.is_tiled()
}

/// Whether transfers can read it, if need be through a copy.
pub fn is_readable(view: &View) -> bool {
    view.root().is_some()
        && !view.chain().any(|view| matches!(view.kind, ViewKind::Gather { .. } | ViewKind::Pairs { .. }))
}

/// Whether it may name a record many times by its shape alone, and so be far larger than its stream.
pub fn repeats(view: &View) -> bool {
    view.chain().any(|view| {
        matches!(view.kind, ViewKind::Pairs { .. } | ViewKind::Window { .. } | ViewKind::Tiles { .. })
    })
}

/// Whether two views of one statement are sure to name the same records, and each once.
pub fn are_same(a: &View, b: &View) -> bool {
    fn are_equal(a: &Expr, b: &Expr) -> bool {
        match (&a.kind, &b.kind) {
            (ExprKind::Const(_) | ExprKind::Var(_), _) => a.kind == b.kind,
            (ExprKind::Binary(op, a, b), ExprKind::Binary(other, c, d)) => {
                op == other && are_equal(a, c) && are_equal(b, d)
            }
            _ => false,
        }
    }
    let bounds = |a: &Option<Box<Expr>>, b: &Option<Box<Expr>>| {
        a == b || a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| are_equal(a, b))
    };
    let is_same_rule = match (&a.kind, &b.kind) {
        (ViewKind::Stream(a), ViewKind::Stream(b)) => return a == b,
        (ViewKind::Slice { start: a, end: b, .. }, ViewKind::Slice { start: c, end: d, .. }) => {
            bounds(a, c) && bounds(b, d)
        }
        (ViewKind::Step { step: a, .. }, ViewKind::Step { step: b, .. }) => are_equal(a, b),
        (ViewKind::Chunks { size: a, .. }, ViewKind::Chunks { size: b, .. }) => a == b,
        _ => false,
    };
    is_same_rule && is_strided(a) && a.base().zip(b.base()).is_some_and(|(a, b)| are_same(a, b))
}

/// The largest part of a stream's view whose records lie side by side.
pub fn anchor(view: &View) -> &View {
    view.chain().find(|view| view.is_dense()).expect("a stream is dense")
}

/// The view that says which records of `anchor`, one of its bases, each of its own is made of.
pub fn numbers(view: &View, anchor: &View) -> View {
    rebased(view, anchor, &View::range(anchor.length()))
}

/// `view`, with `new` in the place of its base `old`.
fn rebased(view: &View, old: &View, new: &View) -> View {
    let Some(base) = view.base().filter(|_| !std::ptr::eq(view, old)) else { return new.clone() };
    let (base, mut kind) = (rebased(base, old, new), view.kind.clone());
    let mut record = base.record.clone();
    let (slot, outer_lengths) = match &mut kind {
        ViewKind::Slice { base, .. } | ViewKind::Step { base, .. } | ViewKind::Transposed { base, .. } => {
            (base, vec![])
        }
        ViewKind::Window { base, size } | ViewKind::Chunks { base, size } => (base, vec![*size]),
        ViewKind::Pairs { base } => (base, vec![2]),
        ViewKind::Tiles { base, across, down, .. } => (base, vec![down.size, across.size]),
        ViewKind::Gather { indices, .. } => return View { span: view.span, ..gathered(base, indices) },
        _ => unreachable!("an anchor holds all that is flattened"),
    };
    **slot = base;
    outer_lengths.into_iter().rev().for_each(|len| record = Type::array(record.clone(), len));
    View { kind, record, span: view.span }
}

/// Here `indices` may hold arrays, and the records are then arrays of that shape.
fn gathered(base: View, indices: &View) -> View {
    fn nested(shape: &Type, inner: &Type) -> Type {
        shape.as_array().map_or(inner.clone(), |(element, len)| Type::array(nested(element, inner), len))
    }
    let (record, span) = (nested(&indices.record, &base.record), indices.span);
    View { kind: ViewKind::Gather { base: base.into(), indices: indices.clone().into() }, record, span }
}

/// A view of `x[i]` is `x` at that view of `i`. Gives `x` and that view, for the outermost such `x`.
fn as_gather(view: &View) -> Option<(&View, View)> {
    view.chain().find_map(|inner| match &inner.kind {
        ViewKind::Gather { base, indices } => {
            Some((&**base, View { span: indices.span, ..rebased(view, inner, indices) }))
        }
        _ => None,
    })
}

/// How far apart a view's records start, if that is a constant and they overlap.
fn overlapping_pitch(view: &View) -> Option<usize> {
    fn pitch(view: &View) -> Option<usize> {
        match &view.kind {
            ViewKind::Window { base, .. } if base.is_dense() => Some(base.record.size()),
            ViewKind::Slice { base, .. } => pitch(base),
            ViewKind::Step { base, step } => {
                let step = step.as_constant().and_then(Value::as_integer)?;
                pitch(base)?.checked_mul(step.try_into().ok().filter(|&step| step > 0)?)
            }
            _ => None,
        }
    }
    pitch(view).filter(|&pitch| pitch < view.record.size())
}

impl Preparer<'_> {
    /// The argument that brings a view of a stream to an `in` parameter.
    pub(crate) fn input(&mut self, owner: &str, view: &View) -> (Argument, Feed) {
        let pitch = overlapping_pitch(view).filter(|_| self.target.shares_windows);
        let view = if is_readable(view) { view.clone() } else { self.scattered(owner, view) };
        (Argument::In(view), pitch.map_or(Feed::SideBySide, Feed::Pitch))
    }

    /// The same records as a view that a transfer can write.
    pub(crate) fn output(&mut self, owner: &str, view: &View) -> View {
        if is_writable(view) { view.clone() } else { self.scattered(owner, view) }
    }

    /// Gives a kernel the present record of any view.
    pub(crate) fn read(&mut self, draft: &mut Draft, view: &View) -> Expr {
        if view.root().is_some() {
            let (argument, feed) = self.input(&draft.name, view);
            return draft.parameter(view.record.clone(), argument, feed);
        }
        let Some((base, indices)) = as_gather(view) else {
            let number = draft.number(view.length());
            return element(draft, view, number);
        };
        if let Some((inner, inner_indices)) = as_gather(base) {
            let indices = View { span: inner_indices.span, ..gathered(inner_indices, &indices) };
            return self.read(draft, &gathered(inner.clone(), &indices));
        }
        let chosen = self.read(draft, &indices);
        let chosen = draft.keep(chosen);
        draft.map_indices(&chosen, &|draft, index| picked(draft, base, Expr { span: indices.span, ..index }))
    }

    fn scattered(&mut self, owner: &str, view: &View) -> View {
        let addresses = self.addresses(owner, &[(view, anchor(view))]).into();
        View {
            kind: ViewKind::At { root: view.root().expect("a view of a stream"), addresses },
            ..view.clone()
        }
    }

    /// A stream with, for each record of some views, the addresses of the records of their anchors that it holds.
    pub(crate) fn addresses(&mut self, owner: &str, views: &[(&View, &View)]) -> View {
        let mut draft = self.helper(owner, "addresses");
        let addresses = views.iter().map(|&(view, anchor)| {
            let (numbers, first) =
                (self.read(&mut draft, &numbers(view, anchor)), draft.import(anchor.address()));
            let numbers = draft.keep(numbers);
            draft.map_indices(&numbers, &|_, number| &first + number * anchor.record.size())
        });
        let addresses = Expr::tuple(addresses.collect(), self.writer.span);
        let (_, stream) = self.temporary("addresses", addresses.ty.clone());
        let output = draft.output(&stream);
        draft.assign(&output, None, addresses);
        self.finish(draft);
        stream
    }

    pub(crate) fn helper(&self, owner: &str, job: &str) -> Draft {
        let owner = owner.split(flow_lang::Kernel::HELPER_MARK).next().unwrap_or(owner);
        Draft::helper(owner, job, self.writer.span)
    }
}

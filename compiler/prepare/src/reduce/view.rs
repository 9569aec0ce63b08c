//! Reductions through a view.
//!
//! Where no element is named twice, each record reads its own and writes it back. Otherwise the updates are
//! scattered in one of two ways.

use flow_lang::{
    Argument, BinaryOp, Expr, Feed, Kernel, Record, Scalar, Stmt, StmtKind, Type, Value, View, ViewKind,
};
use itertools::Itertools;

use super::Pattern;
use crate::Preparer;
use crate::draft::Draft;
use crate::views::{anchor, is_strided, numbers, repeats};
use crate::writer::Writes;

/// Bins, and the table of updates under way, take this part of a lane's SRF.
const SRF_SHARE: usize = 4;
/// 2^32 over the golden ratio, which spreads evenly spaced addresses over a table.
const SPREAD: usize = 0x9e37_79b1;

#[derive(Clone, Copy, PartialEq)]
pub enum Scatter {
    /// Each lane updates a whole copy of a short stream of integers, and the copies are merged at the end.
    Bins,
    /// The kernel writes its updates out, and one lane applies them in order.
    InOrder,
}

/// The parameters, by number, that reduce into one stream.
type Group<'v> = Vec<(usize, &'v View)>;

fn groups(args: &[Argument]) -> Vec<Group<'_>> {
    let views = args.iter().enumerate().filter_map(|(param, argument)| match argument {
        Argument::ReduceView(view) => Some((view.root(), (param, view))),
        _ => None,
    });
    views.into_group_map().into_values().sorted_by_key(|group| group[0].0).collect()
}

fn names_each_once(group: &Group) -> bool {
    matches!(group[..], [(_, view)] if is_strided(view) && !repeats(view))
}

impl Preparer<'_> {
    /// If a call scatters, and bins would serve: the condition under which they fit.
    pub(crate) fn bins_fit(&mut self, kernel: &Kernel, args: &[Argument]) -> Option<Expr> {
        let scattered = groups(args).into_iter().filter(|group| !names_each_once(group));
        let conditions = scattered.map(|group| {
            let [(param, view)] = group[..] else { return None };
            let (pattern, anchor) = (Pattern::of(kernel, param), anchor(view));
            let suits =
                !pattern.has_floats() && pattern.pieces(&view.record, &anchor.record).iter().all_equal();
            let bins = self.bins(args, &anchor.record);
            (suits && bins > 1).then(|| anchor.length().binary(BinaryOp::Le, bins))
        });
        conditions.collect::<Option<Vec<_>>>()?.into_iter().reduce(|a, b| a & b)
    }

    fn bins(&self, args: &[Argument], record: &Type) -> usize {
        self.target.bank_bytes / SRF_SHARE / groups(args).len() / record.size()
    }

    /// Binds every parameter that reduces through a view, and gives what must follow the call.
    pub(crate) fn reduce_views(
        &mut self,
        draft: &mut Draft,
        kernel: &Kernel,
        args: &[Argument],
        scatter: Scatter,
    ) -> Vec<Stmt> {
        let mut after = vec![];
        for group in groups(args) {
            let updates = group.iter().map(|&(param, view)| {
                let (var, pattern) = (kernel.params[param].var, Pattern::of(kernel, param));
                let value = draft.constant(pattern.identity(&view.record));
                draft.emit(StmtKind::Let { var, value });
                (view, pattern, draft.named(var))
            });
            let updates = updates.collect_vec();
            let (view, pattern, update) = &updates[0];
            match scatter {
                _ if names_each_once(&group) => self.update_in_place(draft, view, pattern, update),
                Scatter::Bins => after.extend(self.update_bins(
                    draft,
                    view,
                    pattern,
                    update,
                    self.bins(args, &anchor(view).record),
                )),
                Scatter::InOrder => after.extend(self.update_in_order(draft, &updates)),
            }
        }
        after
    }

    fn update_in_place(&mut self, draft: &mut Draft, view: &View, pattern: &Pattern, update: &Expr) {
        let (old, new) = (self.read(draft, view), draft.output(view));
        draft.finally(|draft| {
            draft.assign(&new, None, old);
            pattern.merge(draft, &new, update);
        });
    }

    fn update_bins(
        &mut self,
        draft: &mut Draft,
        view: &View,
        pattern: &Pattern,
        update: &Expr,
        count: usize,
    ) -> Vec<Stmt> {
        let (anchor, lanes) = (anchor(view), self.target.lanes);
        let (pattern, ty) =
            (pattern.part(0, anchor.record.size()), Type::array(anchor.record.clone(), count));
        let initial =
            draft.constant(Value::new(ty.clone(), &pattern.identity(&anchor.record).bytes.repeat(count)));
        let (stream, copies) = self.temporary("bins", ty.clone());
        let bins =
            draft.parameter(ty, Argument::State { initial, lanes, result: Some(stream) }, Feed::SideBySide);
        let places = self.read(draft, &numbers(view, anchor));
        let places = draft.keep(places);
        draft.finally(|draft| {
            draft.zip_indices(&places, update, &|draft, place, part| {
                pattern.merge(draft, &bins.element(place), &part)
            })
        });
        self.nest(|this| {
            this.repeat(lanes as usize, |this, lane| {
                let (first, mut merge) = (this.keep(lane * count), this.helper(&draft.name, "merge"));
                let own = this.read(
                    &mut merge,
                    &copies.flatten(anchor.record.clone()).slice(&first, &first + anchor.length()),
                );
                this.update_in_place(&mut merge, anchor, &pattern, &own);
                this.finish(merge);
            });
        })
    }

    fn update_in_order(&mut self, draft: &mut Draft, updates: &[(&View, Pattern, Expr)]) -> Vec<Stmt> {
        // Pieces of several views must be the same records or lie apart, so those are the stream's own.
        let anchored = updates.iter().map(|&(view, ..)| match updates {
            [_] => (view, anchor(view)),
            _ => (view, view.chain().last().expect("a stream")),
        });
        let anchored = anchored.collect_vec();
        let (stream, piece) = (anchored[0].1.root().expect("a stream"), anchored[0].1.record.clone());
        let patterns =
            updates.iter().flat_map(|(view, pattern, _)| pattern.pieces(&view.record, &piece)).collect_vec();
        let addresses = self.addresses(&draft.name, &anchored).flatten(Type::I32);
        let values =
            Expr::tuple(updates.iter().map(|(.., update)| update.clone()).collect(), self.writer.span);
        let (_, written) = self.temporary("updates", values.ty.clone());
        let output = draft.output(&written);
        draft.finally(|draft| draft.assign(&output, None, values));

        let slots: usize = 1 << (self.target.bank_bytes / SRF_SHARE / (4 + piece.size())).max(2).ilog2();
        let together = slots - slots.div_ceil(4);
        self.nest(|this| {
            let (count, zero) = (this.keep(addresses.length()), this.int(0));
            let first = this.variable("first", zero);
            this.repeat_while(first.less(&count), |this| {
                let end = this.keep((&count - &first).least(together) + &first);
                let (mut apply, addresses) =
                    (this.helper(&draft.name, "scatter"), addresses.slice(&first, &end));
                let kind = ViewKind::At { root: stream, addresses: addresses.clone().into() };
                let elements = View { kind, record: piece.clone(), span: addresses.span };
                let [address, old, update, number] = [
                    &addresses,
                    &elements,
                    &written.flatten(piece.clone()).slice(&first, &end),
                    &View::range(count.clone()).slice(&first, &end),
                ]
                .map(|view| this.read(&mut apply, view));
                let new = apply.output(&elements);
                with_latest(&mut apply, slots, address, old, &new, |apply| {
                    merge_by_place(apply, &patterns, number, &new, &update)
                });
                this.finish(apply);
                this.assign(&first, None, end);
            });
        })
    }
}

/// Has `change` work on `new`, starting from what the call last left at this address, or else from `old`. A hash
/// table of that many `slots` remembers, since the stores of earlier records may not have landed.
fn with_latest(
    draft: &mut Draft,
    slots: usize,
    address: Expr,
    old: Expr,
    new: &Expr,
    change: impl FnOnce(&mut Draft),
) {
    let ty = Type::Record(
        Record::tuple(vec![Type::array(Type::I32, slots), Type::array(old.ty.clone(), slots)]).into(),
    );
    let initial = draft.constant(Value::zero(ty.clone()));
    let table = draft.parameter(ty, Argument::State { initial, lanes: 1, result: None }, Feed::SideBySide);
    let slot = draft.variable("slot", (address.cast(Scalar::U32) * SPREAD) >> (32 - slots.ilog2() as usize));
    let [tag, latest] = [0, 1].map(|column| table.field(column).element(&slot & (slots - 1)));
    let is_another = tag.binary(BinaryOp::Ne, &address) & tag.binary(BinaryOp::Ne, 0);
    draft.repeat_while(is_another, |draft| draft.assign(&slot, None, &slot + 1));
    draft.assign(new, None, tag.equals(0).choose(old, latest.clone()));
    change(draft);
    draft.assign(&tag, None, address);
    draft.assign(&latest, None, new.clone());
}

/// Merges update `number`, whose pattern goes by its place in its record.
fn merge_by_place(draft: &mut Draft, patterns: &[Pattern], number: Expr, target: &Expr, update: &Expr) {
    let distinct = patterns.iter().fold(vec![], |mut distinct, pattern| {
        distinct.extend(Some(pattern).filter(|pattern| !distinct.contains(pattern)));
        distinct
    });
    if let [only] = distinct[..] {
        return only.merge(draft, target, update);
    }
    let kinds = patterns.iter().filter_map(|pattern| distinct.iter().position(|known| *known == pattern));
    let kinds = kinds.flat_map(|kind| (kind as u32).to_le_bytes()).collect_vec();
    let kinds = draft.constant(Value::new(Type::array(Type::I32, patterns.len()), &kinds));
    let kind = draft.keep(kinds.element(number % patterns.len()));
    for (number, pattern) in distinct.into_iter().enumerate() {
        draft.when(kind.equals(number), |draft| pattern.merge(draft, target, update));
    }
}

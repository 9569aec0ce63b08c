//! Reductions into a variable. Where order does not matter, each lane keeps a value of its own from strip to strip.
//! For a float sum each record gives its update, and passes over those add them pairwise.

use flow_lang::{Argument, BinaryOp, Expr, Feed, Kernel, Place, Stmt, StmtKind, Type, View};

use super::Pattern;
use crate::Preparer;
use crate::draft::Draft;
use crate::writer::Writes;

/// The most values that one record of a pass adds up.
const MOST_IN_GROUP: usize = 8;
/// No stream takes more passes.
const MOST_PASSES: usize = 32;
/// The controller merges the lanes' values itself if they are integers, and this small.
const MOST_MERGED_BYTES: usize = 8;

impl Preparer<'_> {
    pub(crate) fn sums_floats(kernel: &Kernel, param: usize) -> bool {
        Pattern::of(kernel, param).0.iter().any(|&(_, scalar, op)| scalar.is_float() && op == BinaryOp::Add)
    }

    /// Binds the parameter, and gives what must follow the call.
    pub(crate) fn reduce_value(
        &mut self,
        draft: &mut Draft,
        kernel: &Kernel,
        param: usize,
        place: &Place,
        input: &View,
    ) -> Vec<Stmt> {
        let (pattern, var, variable) =
            (Pattern::of(kernel, param), kernel.params[param].var, self.place(place));
        let nothing = Expr::constant(pattern.identity(&place.ty), kernel.vars[var].span);
        if Self::sums_floats(kernel, param) {
            let count = self.keep(input.length());
            let (updates, update) = (self.room_for_sums(place.ty.clone(), &count), draft.named(var));
            draft.bind(var, Argument::Out(updates.slice(0, &count)), Feed::SideBySide);
            draft.assign(&update, None, nothing);
            return self.nest(|this| {
                this.add_pairwise(&kernel.name, &pattern, &updates, &count, &variable);
                this.emit(StmtKind::Clear(updates.root().expect("a stream")));
            });
        }
        let (lanes, (stream, parts)) = (self.target.lanes, self.stream("parts", place.ty.clone()));
        draft.bind(var, Argument::State { initial: nothing, lanes, result: Some(stream) }, Feed::SideBySide);
        self.nest(|this| {
            if place.ty.size() > MOST_MERGED_BYTES || pattern.has_floats() || place.ty.align() > 4 {
                return this.fold(&kernel.name, &pattern, &parts, &variable);
            }
            let parts = this.keep(parts.chunks(lanes as usize).record_at(0));
            this.repeat(lanes as usize, |this, lane| pattern.merge(this, &variable, &parts.element(lane)));
        })
    }

    /// Merges some updates into a variable, one after another.
    fn fold(&mut self, owner: &str, pattern: &Pattern, updates: &View, variable: &Expr) {
        self.scope(|this| {
            let mut draft = this.helper(owner, "merge");
            let (update, (state, result)) = (this.read(&mut draft, updates), this.carried(variable));
            let total = draft.parameter(variable.ty.clone(), state, Feed::SideBySide);
            pattern.merge(&mut draft, &total, &update);
            this.finish(draft);
            this.assign(variable, None, result);
        });
    }

    /// How many such values one record of a pass adds up.
    fn group(&self, ty: &Type) -> usize {
        1 << (self.target.bank_bytes / 8 / ty.size()).clamp(2, MOST_IN_GROUP).ilog2()
    }

    /// A stream for `count` values, and for the passes that sum them, each rounded up to whole groups.
    pub(crate) fn room_for_sums(&mut self, ty: Type, count: &Expr) -> View {
        let (group, (stream, sums)) = (self.group(&ty), self.stream("sums", ty));
        self.emit(StmtKind::Resize {
            stream,
            count: count + count / (group - 1) + (count + 2).least(MOST_PASSES) * group,
        });
        sums
    }

    /// Adds the first `count` values of [such a stream](Self::room_for_sums) to a variable.
    pub(crate) fn add_pairwise(
        &mut self,
        owner: &str,
        pattern: &Pattern,
        sums: &View,
        count: &Expr,
        variable: &Expr,
    ) {
        let (group, zero) = (self.group(&sums.record), self.int(0));
        let (first, left) = (self.variable("first", zero), self.variable("left", count.clone()));
        self.repeat_while(left.binary(BinaryOp::Gt, 1), |this| {
            let groups = this.keep((&left - 1) / group + 1);
            let end = this.keep(&first + &groups * group);
            let mut draft = this.helper(owner, "sum");
            let values = this.read(&mut draft, &sums.slice(&first, &end).chunks(group));
            let present = draft.import(left.clone()) - draft.number(groups.clone()) * group;
            let (sum, output) = (
                sum_of_first(&mut draft, pattern, &values, present),
                draft.output(&sums.slice(&end, &end + &groups)),
            );
            draft.assign(&output, None, sum);
            this.finish(draft);
            this.assign(&first, None, end);
            this.assign(&left, None, groups);
        });
        self.fold(owner, pattern, &sums.slice(&first, &first + left), variable);
    }
}

/// The pairwise sum of the first `present` of some values.
fn sum_of_first(draft: &mut Draft, pattern: &Pattern, values: &Expr, present: Expr) -> Expr {
    let ((ty, count), present) = (values.ty.as_array().expect("a group"), draft.keep(present));
    let nothing = draft.constant(pattern.identity(ty));
    // The values come first, and then the sum of each two.
    let tree = draft.tabulate(2 * count - 1, |_, at| {
        at.less(&present).choose(values.element(at.least(count - 1)), nothing)
    });
    draft.repeat(count - 1, |draft, step| {
        let sum = draft.variable("sum", tree.element(&step * 2));
        pattern.merge(draft, &sum, &tree.element(&step * 2 + 1));
        draft.assign(&tree.element(step + count), None, sum);
    });
    tree.element(2 * count - 2)
}

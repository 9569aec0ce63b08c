//! What names mean: the items that each file sees, and the local names of the item being checked.

use std::ops::Range;

use flow_lang::{
    Diagnostic, FileId, Mode, Span, Stmt, StmtKind, Stream, StreamId, Type, Value, Var, VarId, Vars, View,
    ViewKind,
};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::{
    Checked, Checker, builtin,
    errors::{duplicate, suggest},
    inline::Inlined,
    reduce::Updates,
};
use crate::{
    load::Files,
    syntax::ast::{Item, ItemKind, Name, RoutineKind},
};

/// For each file, its own items and those of the files that it uses.
pub type Items<'a> = IndexVec<FileId, FxHashMap<&'a str, &'a Item>>;

/// A file's own item hides one that it brings in.
pub fn items<'a>(files: &'a Files, errors: &mut Vec<Diagnostic>) -> Items<'a> {
    let tables = files.iter().map(|file| {
        let mut table: FxHashMap<&str, &Item> = FxHashMap::default();
        let used = file.uses.iter().flat_map(|&used| &files[used].items);
        for (index, item) in file.items.iter().chain(used).enumerate() {
            let first = table.entry(&item.name.text).or_insert(item).name.span;
            let hidden = index >= file.items.len()
                && file.items.first().is_some_and(|own| own.name.span.file == first.file);
            let error = duplicate(&item.name, first);
            if first != item.name.span && !hidden && !errors.contains(&error) {
                errors.push(error);
            }
        }
        table
    });
    tables.collect()
}

/// What may be done with a variable.
#[derive(Clone, PartialEq, Eq)]
pub enum Access {
    Mutable,
    Let,
    /// With the values that it takes, if they are constants.
    Counter(Option<Range<i128>>),
    /// Never `Out`, which is `Mutable`.
    Param(Mode),
}

#[derive(Clone)]
pub enum Binding {
    Var(VarId, Access),
    Const(Value),
    Type(Type),
    /// An `in` parameter of a called program may stand for any view, and is not writable.
    Stream {
        view: View,
        writable: bool,
    },
    /// Declared with neither type nor value. The first assignment gives its type.
    Pending(VarId),
    /// Its declaration had an error.
    Failed,
}

#[derive(Default)]
pub struct Body<'a> {
    /// `None` within a constant.
    pub kind: Option<RoutineKind>,
    pub result: Option<Type>,
    pub generic: bool,
    pub vars: Vars,
    pub streams: IndexVec<StreamId, Stream>,
    pub scope: Scope<'a>,
    /// Set within a constant: the names bound before it, of which it may use only other constants.
    pub barrier: usize,
    /// Within a loop's body: whether a `break` has been seen in it.
    pub innermost_loop: Option<bool>,
    /// The loops that have neither a condition nor a `break`.
    pub endless: Vec<Span>,
    /// Whether a view or a statement on streams is being evaluated, so that no stream may change.
    pub streams_in_use: bool,
    pub inlined: Option<Inlined>,
    pub updates: Updates,
    pub depth: usize,
    pub deepest: usize,
}

#[derive(Default)]
pub struct Scope<'a> {
    /// In the order of their declaration.
    bindings: Vec<(&'a str, Binding)>,
    /// Where in `bindings` each name is; the last hides the others.
    positions: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> Scope<'a> {
    pub fn len(&self) -> usize {
        self.bindings.len()
    }

    pub fn bind(&mut self, name: &'a str, binding: Binding) {
        self.positions.entry(name).or_default().push(self.bindings.len());
        self.bindings.push((name, binding));
    }

    /// Changes what a name that is in scope means.
    pub fn rebind(&mut self, name: &str, binding: Binding) {
        let position = self.position(name).expect("the name is bound");
        self.bindings[position].1 = binding;
    }

    pub fn truncate(&mut self, len: usize) {
        for (name, _) in self.bindings.drain(len..) {
            self.positions.entry(name).or_default().pop();
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name)?.last().copied()
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.position(name).map(|position| &self.bindings[position].1)
    }

    pub fn counter_range(&self, counter: VarId, name: &str) -> Option<Range<i128>> {
        match self.get(name)? {
            Binding::Var(var, Access::Counter(range)) if *var == counter => range.clone(),
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let len = self.body.scope.len();
        let checked = check(self);
        self.body.scope.truncate(len);
        checked
    }

    pub fn new_var(&mut self, name: &str, ty: Type, span: Span) -> VarId {
        self.body.vars.push(Var { name: name.to_owned(), ty, span })
    }

    /// Binds `name` even if its type failed, so that its uses raise no further errors.
    pub fn declare(&mut self, name: &'a Name, ty: Checked<Type>, access: Access) -> Checked<VarId> {
        let var = ty.map(|ty| self.new_var(&name.text, ty, name.span));
        self.body.scope.bind(&name.text, var.map_or(Binding::Failed, |var| Binding::Var(var, access)));
        var
    }

    fn new_stream(&mut self, name: &str, record: Type, span: Span) -> (StreamId, View) {
        let stream = self.body.streams.push(Stream { name: name.to_owned(), record: record.clone(), span });
        (stream, View { kind: ViewKind::Stream(stream), record, span })
    }

    /// Declares a stream that the source does not name.
    pub fn temporary_stream(
        &mut self,
        name: &str,
        record: Type,
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> (StreamId, View) {
        let (stream, view) = self.new_stream(name, record, span);
        out.push(Stmt { kind: StmtKind::Clear(stream), span });
        (stream, view)
    }

    pub fn declare_stream(&mut self, name: &'a Name, record: Checked<Type>) -> Checked<(StreamId, View)> {
        let stream = record.map(|record| self.new_stream(&name.text, record, name.span));
        let binding =
            stream.clone().map_or(Binding::Failed, |(_, view)| Binding::Stream { view, writable: true });
        self.body.scope.bind(&name.text, binding);
        stream
    }

    pub fn item(&self, name: &Name) -> Option<&'a Item> {
        self.items[name.span.file].get(name.text.as_str()).copied()
    }

    /// Whether a call of `name` means a built-in, if there is one. Variables are never called, so hide none.
    pub fn is_builtin(&self, name: &Name) -> bool {
        self.item(name).is_none_or(|item| !matches!(item.kind, ItemKind::Routine(_)))
            && builtin::NAMES.contains(&name.text.as_str())
    }

    /// What a name means as a value.
    pub fn resolve(&mut self, name: &Name) -> Checked<Binding> {
        if let Some(position) = self.body.scope.position(&name.text) {
            return match self.body.scope.bindings[position].1.clone() {
                binding @ (Binding::Var(..) | Binding::Stream { .. }) if position < self.body.barrier => {
                    let error = Diagnostic::error("not-constant", format!("`{name}` is not a constant"))
                        .label(name.span, "known only at run time")
                        .help("only literals, `const`s and size parameters are known at compile time");
                    self.fail(match binding {
                        Binding::Stream { .. } => {
                            error.help("a stream may have any length: `let t: [T] = [v; n];`")
                        }
                        _ => error,
                    })
                }
                Binding::Pending(var) => self.fail(
                    Diagnostic::error("missing-type", format!("`{name}` is used before it has a value"))
                        .label(name.span, "")
                        .label(self.body.vars[var].span, "declared here, with no type")
                        .help(format!("assign to it first, or write `let {name}: T;` for a zero")),
                ),
                Binding::Type(_) => self.fail(
                    Diagnostic::error("wrong-kind", format!("expected a value, found the type `{name}`"))
                        .label(name.span, ""),
                ),
                binding => Ok(binding),
            };
        }
        match self.item(name) {
            Some(item @ Item { kind: ItemKind::Const(ty, value), .. }) => {
                self.const_item(item, ty, value, name.span).map(Binding::Const)
            }
            Some(item) => self.fail(misused(name, item, "a value")),
            None => {
                let locals: Vec<_> = self.body.scope.bindings.iter().map(|(name, _)| *name).collect();
                self.fail(self.unknown(name, "value", locals))
            }
        }
    }

    /// The error for a name that means nothing, which may be a slip for one of `others` or for an item.
    pub fn unknown(&self, name: &Name, what: &str, others: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let error =
            Diagnostic::error("unknown-name", format!("cannot find {what} `{name}`")).label(name.span, "");
        suggest(error, &name.text, self.items[name.span.file].keys().copied().chain(others))
    }
}

pub fn misused(name: &Name, item: &Item, wanted: &str) -> Diagnostic {
    let what = match &item.kind {
        ItemKind::Const(..) => "constant".to_owned(),
        ItemKind::Record(_) => "record".to_owned(),
        ItemKind::Routine(routine) => routine.kind.to_string(),
    };
    Diagnostic::error("wrong-kind", format!("expected {wanted}, found the {what} `{name}`"))
        .label(name.span, "")
        .label(item.name.span, "defined here")
}

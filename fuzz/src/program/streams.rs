//! The entry program: streams, views, copies and calls.

use flow_lang::{Scalar, Type};
use itertools::Itertools;

use super::kernels::Argument;
use super::{Access, Variable, Writer, block};
use crate::dice::Rolls;

/// No view that is built on is given larger records.
const MOST_RECORD_BYTES: usize = 96;

/// Makes indices that repeat, and leave some out.
const GATHERS: &str = "kernel scatter(len: i32, in i: i32, out at: i32) { at = ((i * i * 40503 + 7 * i) as u32 >> 2) as i32 % len; }";

#[derive(Clone)]
pub struct Stream {
    name: String,
    key: u64,
    record: Type,
    /// `in`, `out`, or `let` for the program's own.
    kind: &'static str,
}

#[derive(Clone)]
struct View {
    text: String,
    record: Type,
    /// The stream or variable that it is part of.
    root: String,
}

/// A statement on streams in the making.
#[derive(Default)]
struct Draft {
    /// What must come before it.
    before: Vec<String>,
    /// The streams and variables that it writes, and how.
    written: Vec<(String, &'static str)>,
}

impl Draft {
    fn ending_with(self, statement: String) -> String {
        self.before.into_iter().chain([statement]).join("\n")
    }
}

impl Writer<'_> {
    pub(super) fn main(&mut self) -> String {
        self.scope.in_program = true;
        self.scope.variables.push(Variable { name: "k".into(), key: 0, ty: Type::I32, access: Access::Read });
        self.stream("in", None);
        self.maybe(50, |this| this.stream("in", None));
        let totals = [100, 50].map(|percent| {
            self.maybe(percent, |this| {
                let ty = this.ty();
                format!("out {}: {ty}", this.declare(&ty, Access::Write))
            })
        });
        let steps = [100, 50, 25, 10].map(|percent| {
            self.maybe(
                percent,
                |this| if this.chance(70) { this.stream_statement() } else { this.statements(1) },
            )
        });
        // What the program wrote to its inputs shows too.
        let copies =
            self.streams.clone().into_iter().filter(|stream| stream.kind != "out").filter_map(|stream| {
                self.maybe(50, |this| {
                    format!("{} = {};", this.stream("out", Some(stream.record)).text, stream.name)
                })
            });
        let copies = copies.collect_vec();
        let (own, given): (Vec<_>, Vec<_>) = self.streams.iter().partition(|stream| stream.kind == "let");
        let declared = |it: &&Stream| format!("{} {}: [{}]", it.kind, it.name, it.record);
        let head = ["k: i32".into()]
            .into_iter()
            .chain(given.iter().map(declared))
            .chain(totals.into_iter().flatten());
        let body = own.iter().map(|it| declared(it) + ";").chain(steps.into_iter().flatten()).chain(copies);
        format!("program main({}) {}", head.format(", "), block(body.collect_vec().join("\n").trim()))
    }

    fn stream(&mut self, kind: &'static str, record: Option<Type>) -> View {
        let (name, key, record) =
            (self.name("s"), self.dice.rng.u64(..), record.unwrap_or_else(|| self.ty()));
        self.streams.push(Stream { name: name.clone(), key, record: record.clone(), kind });
        View { text: name.clone(), record, root: name }
    }

    fn some_stream(&mut self) -> View {
        let Stream { name, record, .. } =
            self.pick_by(self.streams.clone(), |stream| stream.key).expect("a program has an input");
        View { text: name.clone(), record, root: name }
    }

    fn view(&mut self, draft: &mut Draft, is_written: bool) -> View {
        let whole = self.some_stream();
        [55, 35, 15].into_iter().fold(whole, |view, percent| {
            let outer = self.maybe(percent, |this| this.view_of(&view, draft, is_written));
            outer.unwrap_or(view)
        })
    }

    fn view_of(&mut self, view: &View, draft: &mut Draft, is_written: bool) -> View {
        let (View { text, record, root }, count) = (view.clone(), 1 + self.below(4));
        let array = |length| Type::array(record.clone(), length);
        let (has_room, few) = (record.size() * 4 <= MOST_RECORD_BYTES, self.pick(&["2", "3", "k"]));
        let whole = |unit: &str| format!("{text}[..{text}.len() - {text}.len() % ({unit})]");
        let (text, record) = match self.below(17) {
            0..2 => (format!("{text}[min({text}.len(), {count})..]"), record),
            2 => (format!("{text}[..{text}.len() / {few}]"), record),
            // May be out of range.
            3 if self.chance(20) => (format!("{text}[{count}..]"), record),
            4..6 if has_room => (format!("{text}.window({count})"), array(count)),
            6..8 if has_room => (format!("{text}.chunks({count})"), array(count)),
            8 if has_room => (format!("{text}[..min({text}.len(), {})].pairs()", self.size(3, 30)), array(2)),
            9..11 => (format!("{text}[{}]", self.indices(&text, draft)), record),
            11 => (format!("{}.transposed({few})", whole(few)), record),
            12..14 if !is_written && record.size() * 12 <= MOST_RECORD_BYTES => {
                let (method, rows) = (self.pick(&["tiles", "stencil"]), self.pick(&[1, 3]));
                let (columns, frame) = (self.pick(&[1, 3]), format!("5 * {few}"));
                let text = format!("{}.{method}(5, {few}, {columns}, {rows})", whole(&frame));
                (text, Type::array(array(columns), rows))
            }
            14 if let Some((element, _)) = record.as_array().filter(|_| text == root) => {
                (format!("{text}.flatten()"), element.clone())
            }
            15 if !is_written => (format!("range({text}.len())"), Type::I32),
            _ => (format!("{text}.step({few})"), record),
        };
        View { text, record, root }
    }

    /// A new stream of indices into a view.
    fn indices(&mut self, view: &str, draft: &mut Draft) -> String {
        if !self.items.iter().any(|item| item == GATHERS) {
            self.items.push(GATHERS.into());
        }
        let (name, more) = (self.name("at"), self.pick(&["", " / 2", " * 2"]));
        draft
            .before
            .push(format!("let {name}: [i32];\nscatter({view}.len(), range({view}.len(){more}), {name});"));
        name
    }

    /// Cuts views to the length of the shortest.
    fn equalize<'v>(&mut self, views: impl IntoIterator<Item = &'v mut String>, draft: &mut Draft) {
        let mut views = views.into_iter().collect_vec();
        if views.len() > 1 {
            let lengths = views.iter().map(|view| format!("{view}.len()"));
            let (shortest, name) = (lengths.reduce(|a, b| format!("min({a}, {b})")), self.name("n"));
            draft.before.extend(shortest.map(|shortest| format!("let {name} = {shortest};")));
            views.iter_mut().for_each(|view| **view += &format!("[..{name}]"));
        }
    }

    pub(super) fn stream_statement(&mut self) -> String {
        let mut draft = Draft::default();
        let statement = match self.below(13) {
            0 => {
                let (from, kind) = (self.view(&mut draft, false), self.pick(&["out", "let"]));
                format!("{} = {};", self.stream(kind, Some(from.record)).text, from.text)
            }
            1 => {
                let (mut to, mut from) = (self.view(&mut draft, true), self.view(&mut draft, false));
                if to.record != from.record {
                    from.text = format!("{}[{}.len() / 3..]", to.text, to.text);
                }
                self.equalize([&mut to.text, &mut from.text], &mut draft);
                format!("{} = {};", to.text, from.text)
            }
            12 => self.tiled_statement(),
            2 => {
                let (to, like) = (self.some_stream(), self.some_stream());
                format!(
                    "{} = [{}; {}.len() + {}];",
                    to.text,
                    self.expr(&to.record, 1),
                    like.text,
                    self.below(9)
                )
            }
            3 => self.record_access(&mut draft),
            _ => {
                let first = self.view(&mut draft, false);
                let mut calls = vec![self.call_on(first, &mut draft)];
                // These can join the first in a chain.
                for percent in [40, 15] {
                    calls.extend(self.maybe(percent, |this| {
                        let Stream { name, record, .. } =
                            this.streams.last().expect("a program has an input").clone();
                        let (mut draft, whole) =
                            (Draft::default(), View { text: name.clone(), record, root: name });
                        let first =
                            this.maybe(30, |this| this.view_of(&whole, &mut draft, false)).unwrap_or(whole);
                        let call = this.call_on(first, &mut draft);
                        draft.ending_with(call)
                    }));
                }
                calls.join("\n")
            }
        };
        draft.ending_with(statement)
    }

    /// Writes tiles, which cannot be cut to another view's length.
    fn tiled_statement(&mut self) -> String {
        let (View { text, record, .. }, [columns, rows]) =
            (self.some_stream(), [self.size(1, 3), self.size(1, 3)]);
        let tiles = |cut: &str| format!("{text}[{cut}].tiles(5, k, {columns}, {rows})");
        let (to, ty) =
            (tiles(&format!("{text}.len() % (5 * k)..")), Type::array(Type::array(record, columns), rows));
        let from = tiles(&format!("..{text}.len() / (5 * k) * (5 * k)"));
        let call = self.maybe(70, |this| {
            let arguments = [("in ", &from, 2), ("out ", &to, 3)];
            this.call(&arguments.map(|(mode, text, key)| Argument {
                mode,
                ty: ty.clone(),
                text: text.clone(),
                key,
            }))
        });
        call.unwrap_or(format!("{to} = {from};"))
    }

    /// Reads or writes one record.
    fn record_access(&mut self, draft: &mut Draft) -> String {
        let View { text, record, .. } = self.view(draft, true);
        let index = format!("{} % {text}.len() as u16", self.leaf(&Scalar::U16.into()));
        self.scoped(|this| {
            let name = format!("{text}[{index}]");
            this.scope.variables.push(Variable { name, key: 1, ty: record, access: Access::Write });
            let update = this.update(|_| true).expect("a record can be written");
            format!("if {text}.len() as u16 > 0 {}", block(&update))
        })
    }

    fn call_on(&mut self, first: View, draft: &mut Draft) -> String {
        let first = Argument { mode: "in ", ty: first.record, text: first.text, key: 2 };
        let mut arguments = vec![(first, true)];
        for (percent, is_written) in [(30, false), (25, false), (100, true), (40, true), (15, true)] {
            arguments.extend(self.maybe(percent, |this| this.argument(draft, is_written)).flatten());
        }
        let views = arguments.iter_mut().filter(|(_, has_length)| *has_length);
        self.equalize(views.map(|(argument, _)| &mut argument.text), draft);
        self.call(&arguments.into_iter().map(|(argument, _)| argument).collect_vec())
    }

    /// Also gives whether it must have the call's length.
    fn argument(&mut self, draft: &mut Draft, is_written: bool) -> Option<(Argument, bool)> {
        let (key, kind) = (self.dice.rng.u64(..), self.pick(&["out", "out", "let"]));
        let (mode, View { text, record: ty, root }, has_length) = match self.below(16) {
            0..8 if !is_written => ("in ", self.view(draft, false), true),
            8 if !is_written => {
                let View { text, record, root } = self.some_stream();
                let first =
                    format!("(if {text}.len() > 0 {{ {text}[0] }} else {{ {} }})", self.literal(&record));
                // One of these may be out of range.
                let (text, record) = self.pick(&[
                    (first, record.clone()),
                    (format!("{text}.chunks(20)[0]"), Type::array(record, 20)),
                ]);
                ("", View { text, record, root }, false)
            }
            _ if !is_written => {
                let record = self.ty();
                ("", View { text: self.expr(&record, 1), record, root: String::new() }, false)
            }
            0..5 => ("out ", self.stream(kind, None), false),
            5 => (self.pick(&["out ", "push "]), self.some_stream(), false),
            6..8 => ("push ", self.stream(kind, None), false),
            8..10 => ("out ", self.view(draft, true), true),
            10..12 => ("reduce ", self.view(draft, true), true),
            _ => {
                let (text, record, _) = self.place(|variable, _| variable.access == Access::Write)?;
                let root = text.split(['[', '.']).next()?.into();
                (self.pick(&["reduce ", "reduce ", "carry "]), View { text, record, root }, false)
            }
        };
        if is_written {
            // Only views of one mode may share what they write.
            let how = if has_length { mode } else { "whole" };
            if draft
                .written
                .iter()
                .any(|(other, other_how)| *other == root && (how != *other_how || !has_length))
            {
                return None;
            }
            draft.written.push((root, how));
        }
        Some((Argument { mode, ty, text, key }, has_length))
    }
}

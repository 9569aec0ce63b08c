//! Statements on values, and control flow.

use flow_lang::{Scalar, Type};
use itertools::Itertools;

use super::{Access, Writer, block};
use crate::dice::Rolls;

impl Writer<'_> {
    pub(super) fn statements(&mut self, depth: u32) -> String {
        let count = 1 + self.below(depth as usize + 2);
        (0..count).filter_map(|_| self.maybe(100, |this| this.statement(depth))).join("\n")
    }

    pub(super) fn value_block(&mut self, ty: &Type, depth: u32) -> String {
        self.scoped(|this| {
            block(format!("{}\n({})", this.statements(depth), this.expr(ty, depth + 1)).trim())
        })
    }

    fn body(&mut self, depth: u32) -> String {
        self.scoped(|this| block(&this.statements(depth - 1)))
    }

    fn statement(&mut self, depth: u32) -> String {
        if self.scope.in_program && self.chance(55) {
            return self.stream_statement();
        }
        match self.below(if depth == 0 { 11 } else { 17 }) {
            0..7 if let Some(update) = self.update(|_| true) => update,
            0..10 => {
                let (ty, access) = (self.ty(), self.pick(&[Access::Read, Access::Write]));
                let (value, mutable) = (self.expr(&ty, 2), if access == Access::Write { "mut " } else { "" });
                format!("let {mutable}{}: {ty} = {value};", self.declare(&ty, access))
            }
            10 => {
                let jump = match (self.below(5), self.scope.result.clone()) {
                    (0..2, _) if self.scope.in_loop => "break".into(),
                    (2..4, _) if self.scope.in_loop => "continue".into(),
                    (_, Some(ty)) => format!("return {}", self.expr(&ty, 1)),
                    (_, None) => "return".into(),
                };
                format!("if {} {{ {jump}; }}", self.condition(1))
            }
            11..13 => {
                let (then, otherwise) = (self.body(depth), self.maybe(50, |this| this.body(depth)));
                let otherwise = otherwise.map(|body| format!(" else {body}")).unwrap_or_default();
                self.maybe(100, |this| format!("if {} {then}{otherwise}", this.condition(1))).unwrap_or(then)
            }
            13..16 => self.scoped(|this| this.for_loop(depth)),
            _ => self.while_loop(depth),
        }
    }

    /// Writes, pushes to or reduces into one of the chosen variables, or a part of it.
    pub(super) fn update(&mut self, is_chosen: impl Fn(&str) -> bool) -> Option<String> {
        let (place, ty, access) = self.place(|variable, part| match variable.access {
            _ if !is_chosen(&variable.name) => false,
            Access::Read => false,
            Access::Write => true,
            Access::Push => *part == variable.ty,
            Access::Reduce(_) => part.leaf().is_some(),
        })?;
        let operators: &[&str] = match (access, ty.leaf()) {
            (Access::Reduce(_), Some(Scalar::Bool)) => &["|=", "&=", "^="],
            (Access::Reduce(_), Some(Scalar::F32 | Scalar::F64)) => &["+=", "-=", "min", "max"],
            (Access::Reduce(_), _) => &["+=", "+=", "-=", "min", "max", "|=", "&=", "^="],
            (Access::Push, _) | (_, None) => &["="],
            (_, Some(Scalar::Bool)) => &["=", "^=", "|="],
            (_, Some(Scalar::F32 | Scalar::F64)) => &["=", "+=", "*="],
            _ => &["=", "=", "=", "^=", "|=", "+=", "+=", "-=", "*="],
        };
        let kind = if let Access::Reduce(kind) = access { kind } else { self.below(operators.len()) };
        let value = self.expr(&ty, 2);
        Some(match operators[kind % operators.len()] {
            _ if access == Access::Push => format!("{place}.push({value});"),
            function @ ("min" | "max") => format!("{place} = {function}({place}, {value});"),
            operator => format!("{place} {operator} {value};"),
        })
    }

    fn for_loop(&mut self, depth: u32) -> String {
        let (counter, range) = if self.chance(70) {
            let end = if self.scope.in_program { 2 } else { self.pick(&self.lengths.clone()) };
            let counter = self.declare(&Type::I32, Access::Read);
            self.scope.counters.push((counter.clone(), end));
            (counter, format!("{}..{end}", self.below(4) / 3))
        } else {
            let ty = self.integer().into();
            let range = [1, 3]
                .map(|mask| format!("({} & {mask})", self.expr(&ty, 1)))
                .join(self.pick(&["..", "..="]));
            (self.declare(&ty, Access::Read), range)
        };
        self.scope.in_loop = true;
        format!("for {counter} in {range} {}", self.body(depth))
    }

    fn while_loop(&mut self, depth: u32) -> String {
        let (fuel, rounds) = (self.declare(&Type::I32, Access::Read), self.size(1, 4));
        self.scoped(|this| {
            this.scope.in_loop = false;
            let condition = this.condition(1);
            this.scope.in_loop = true;
            let body = block(format!("{fuel} -= 1;\n{}", this.statements(depth - 1)).trim());
            format!("let mut {fuel} = {rounds};\nwhile {fuel} > 0 && {condition} {body}")
        })
    }
}

//! Reporting, and the wording that several checks share.

use flow_lang::{Diagnostic, Expr, Scalar, Span, Type};
use rustc_hash::FxHashMap;

use super::{Checked, Checker, Failed, all};
use crate::syntax::ast::{Call, Name};

const MAX_ERRORS: usize = 50;

impl Checker<'_> {
    /// Keeps one error of a kind for each place, however many instances share it.
    pub fn report(&mut self, mut error: Diagnostic) -> Failed {
        let key = |error: &Diagnostic| error.labels.first().map(|label| (error.code, label.span));
        let repeated = key(&error).is_some() && self.errors.iter().any(|earlier| key(earlier) == key(&error));
        if !repeated && self.errors.len() < MAX_ERRORS {
            if let Some((instance, _)) = self.active.last().filter(|(instance, _)| !instance.sizes.is_empty())
            {
                error = error.note(format!("in `{instance}`"));
            }
            self.errors.push(error);
        }
        Failed
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Checked<T> {
        Err(self.report(error))
    }

    pub fn require_type(&mut self, expr: Expr, ty: &Type) -> Checked<Expr> {
        if expr.ty == *ty { Ok(expr) } else { self.fail(mismatch(expr.span, ty, &expr.ty)) }
    }

    pub fn require_arity(&mut self, call: &Call, count: usize, definition: Option<Span>) -> Checked<()> {
        if call.args.len() == count {
            return Ok(());
        }
        let message = format!("`{}` takes {}", call.name, counted(count, "argument"));
        let error = Diagnostic::error("arguments", message)
            .label(call.name.span, format!("given {}", call.args.len()));
        self.fail(definition.into_iter().fold(error, |error, span| error.label(span, "defined here")))
    }

    /// Reports each name that repeats an earlier one.
    pub fn require_distinct<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) -> Checked<()> {
        let mut seen = FxHashMap::default();
        let repeats = names.into_iter().filter_map(|name| Some((name, seen.insert(&name.text, name.span)?)));
        all(repeats.map(|(name, first)| self.fail::<()>(duplicate(name, first)))).map(drop)
    }
}

pub fn mismatch(span: Span, expected: &Type, found: &Type) -> Diagnostic {
    let error = Diagnostic::error("type-mismatch", "mismatched types");
    let error = error.label(span, format!("expected `{expected}`, found `{found}`"));
    match expected.leaf() {
        Some(leaf) if found.leaf().is_none() || found.with_leaf(leaf) != *expected => error,
        Some(Scalar::Bool) => error.help("compare it, as in `x != 0`"),
        Some(_) => error.help(format!("convert it with `as {expected}`")),
        None => error,
    }
}

pub fn duplicate(name: &Name, first: Span) -> Diagnostic {
    Diagnostic::error("duplicate", format!("`{name}` appears twice"))
        .label(name.span, "again here")
        .label(first, "first here")
}

/// Adds the candidate that `name` is most likely a slip for.
pub fn suggest<'c>(
    error: Diagnostic,
    name: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Diagnostic {
    let distance = |candidate: &str| strsim::osa_distance(&name.to_lowercase(), &candidate.to_lowercase());
    // Slips are rare in a word's first letter.
    let rank = |candidate: &&str| {
        (distance(candidate), candidate.chars().next() != name.chars().next(), candidate.to_string())
    };
    match candidates.into_iter().min_by_key(rank).filter(|nearest| distance(nearest) <= (name.len() + 1) / 3)
    {
        Some(candidate) => error.help(format!("did you mean `{candidate}`?")),
        None => error,
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

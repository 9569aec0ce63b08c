//! Puts both files' signals in the first file's terms, and chooses those that the rules ask for.

use wildmatch::WildMatch;

use crate::read::{Trace, Variable};
use crate::{Error, Rules};

/// Verilator wraps a design in this scope, which other tools do not have.
const WRAPPER: &str = "TOP";

pub struct Names<'a> {
    rules: &'a Rules,
    traces: &'a [Trace; 2],
    /// Whether a file alone has the wrapper, which is then dropped from its paths and from the rules'.
    unwraps: [bool; 2],
}

impl<'a> Names<'a> {
    pub fn new(rules: &'a Rules, traces: &'a [Trace; 2]) -> Names<'a> {
        let is_wrapped = |trace: &Trace| trace.variables.iter().all(|v| below(&v.path, WRAPPER).is_some());
        let [a, b] = traces.each_ref().map(is_wrapped);
        Names { rules, traces, unwraps: [a && !b, b && !a] }
    }

    /// The signals to compare.
    pub fn chosen(&self) -> Result<[Vec<Variable>; 2], Error> {
        let Rules { scopes, renames, only, ignored, .. } = self.rules;
        for (side, path) in scopes.iter().chain(renames).flat_map(|paths| paths.iter().enumerate()) {
            if !self.traces[side].variables.iter().any(|variable| self.inside(side, variable, path).is_some())
            {
                return Err(self.lacks(side, format!("no scope or signal `{path}`")));
            }
        }
        let [only, ignored] = [only, ignored].map(|patterns| {
            patterns.iter().map(|pattern| WildMatch::new(self.unwrapped(0, pattern))).collect::<Vec<_>>()
        });
        let fits = |pattern: &WildMatch, v: &Variable| pattern.matches(&v.path) || pattern.matches(&v.name());
        let mut chosen = [0, 1].map(|side| {
            let is_in_scope = |variable: &&Variable| {
                scopes.is_empty()
                    || scopes.iter().any(|paths| self.inside(side, variable, &paths[side]).is_some())
            };
            let variables = self.traces[side].variables.iter().filter(is_in_scope);
            variables.map(|variable| self.translated(side, variable)).collect::<Vec<_>>()
        });
        if let Some(idle) = only.iter().find(|pattern| !chosen.iter().flatten().any(|v| fits(pattern, v))) {
            return Err(self.lacks(0, format!("no signal that matches `{idle}`")));
        }
        for variables in &mut chosen {
            let any_fits =
                |patterns: &[WildMatch], v: &Variable| patterns.iter().any(|pattern| fits(pattern, v));
            variables.retain(|v| (only.is_empty() || any_fits(&only, v)) && !any_fits(&ignored, v));
        }
        Ok(chosen)
    }

    /// The slot of a clock in one file. It need not be among the chosen.
    pub fn clock(&self, side: usize, path: &str) -> Result<usize, Error> {
        let wanted = self.unwrapped(0, path);
        let mut variables =
            self.traces[side].variables.iter().map(|variable| self.translated(side, variable));
        let clock = variables.find(|v| v.width == 1 && (v.path == wanted || v.name() == wanted));
        clock.map(|clock| clock.slot).ok_or_else(|| self.lacks(side, format!("no one-bit signal `{path}`")))
    }

    /// The longest of the mappings that fit it applies.
    fn translated(&self, side: usize, variable: &Variable) -> Variable {
        let mappings = self.rules.scopes.iter().chain(&self.rules.renames).filter(|_| side == 1);
        let fitting =
            mappings.filter_map(|[a, b]| Some((self.unwrapped(0, a), self.inside(1, variable, b)?)));
        let path = match fitting.min_by_key(|(_, rest)| rest.len()) {
            Some((scope, rest)) if scope.is_empty() || rest.is_empty() => [scope, rest].concat(),
            Some((scope, rest)) => format!("{scope}.{rest}"),
            None => self.unwrapped(side, &variable.path).into(),
        };
        Variable { path, ..*variable }
    }

    fn inside<'v>(&self, side: usize, variable: &'v Variable, scope: &str) -> Option<&'v str> {
        below(self.unwrapped(side, &variable.path), self.unwrapped(side, scope))
    }

    fn unwrapped<'p>(&self, side: usize, path: &'p str) -> &'p str {
        below(path, WRAPPER).filter(|_| self.unwraps[side]).unwrap_or(path)
    }

    fn lacks(&self, side: usize, what: String) -> Error {
        let trace = &self.traces[side];
        let example =
            trace.variables.first().map(|first| format!("; its first signal is `{}`", first.name()));
        Error::Unfit {
            file: trace.file.clone(),
            problem: format!("it has {what}{}", example.unwrap_or_default()),
        }
    }
}

/// What is left of a path that is the scope or lies in it. Everything lies in the empty scope.
fn below<'p>(path: &'p str, scope: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(scope)?;
    if scope.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

//! What a listing says beyond the image.

use std::collections::HashMap;

use flow_asm::Notes;
use flow_lang::{ExprKind, Part, Span};
use flow_machine::{Machine, UnitId};

use crate::{Compiled, CompiledKernel};

const QUOTED_CHARACTERS: usize = 72;

struct Sources<'a> {
    compiled: &'a Compiled,
    /// The function that each call names.
    calls: HashMap<Span, &'a str>,
}

impl Compiled {
    /// A disassembly whose comments give each operation's source and each loop's rate.
    pub fn listing(&self, machine: &Machine) -> String {
        let (functions, kernels) = (&self.program.functions, &self.program.kernels);
        let bodies = functions
            .iter()
            .flat_map(|it| [Some(Part::Stmts(&it.body.stmts)), it.body.value.as_deref().map(Part::Expr)]);
        let bodies = bodies.flatten().chain(kernels.iter().map(|kernel| Part::Stmts(&kernel.body)));
        let calls = bodies.flat_map(Part::descendants).filter_map(|part| match part {
            Part::Expr(expr) if let ExprKind::Call(function, _) = expr.kind => {
                Some((expr.span, &*functions[function].name))
            }
            _ => None,
        });
        flow_asm::annotated(&self.image, machine, &Sources { compiled: self, calls: calls.collect() })
    }
}

impl Notes for Sources<'_> {
    fn controller(&self, word: usize) -> Option<String> {
        self.source((*self.compiled.controller_spans.get(word)?)?)
    }

    fn issue(&self, section: usize, at: usize, unit: UnitId) -> Option<String> {
        self.source(self.kernel(section)?.schedule.spans.get(at)?[unit]?)
    }

    fn loops(&self, section: usize, at: usize) -> Vec<String> {
        let loops = self.kernel(section).into_iter().flat_map(|kernel| &kernel.schedule.loops);
        let lines = loops.filter(|report| report.code.start == at).flat_map(|report| {
            let extent = format!("loop of instructions {at} to {}", report.code.end - 1);
            [
                format!("{extent}, from {}", self.source(report.span).unwrap_or_default()),
                format!(
                    "ii {}, bound {} (set by {}), stages {}, copies {}, spills {}",
                    report.ii, report.ii_bound, report.limit, report.stages, report.copies, report.spills
                ),
            ]
        });
        lines.collect()
    }
}

impl Sources<'_> {
    fn kernel(&self, section: usize) -> Option<&CompiledKernel> {
        self.compiled.kernels.iter().find(|kernel| kernel.section == section)
    }

    fn source(&self, span: Span) -> Option<String> {
        let place = self.compiled.program.sources.locate(span);
        let mut line = place.text.trim().chars();
        let quoted: String = line.by_ref().take(QUOTED_CHARACTERS).collect();
        let more = if line.next().is_some() { "..." } else { "" };
        let call = self.calls.get(&span).map(|function| format!(" in {function}")).unwrap_or_default();
        Some(format!("{}:{}{call}: {quoted}{more}", place.file, place.line))
    }
}

//! What a listing says beyond the image.

use flow_compiler::{Compiled, CompiledKernel};
use flow_lang::Span;
use flow_machine::UnitId;

const QUOTED_CHARACTERS: usize = 72;

/// A plain disassembly has none.
#[derive(Clone, Copy)]
pub struct Notes<'a>(pub Option<&'a Compiled>);

impl<'a> Notes<'a> {
    pub fn controller(self, word: usize) -> Option<String> {
        self.source((*self.0?.controller_spans.get(word)?)?)
    }

    pub fn issue(self, section: usize, at: usize, unit: UnitId) -> Option<String> {
        self.source(self.kernel(section)?.schedule.spans.get(at)?[unit]?)
    }

    /// The lines for loops that start at an instruction.
    pub fn loops(self, section: usize, at: usize) -> Vec<String> {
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

    fn kernel(self, section: usize) -> Option<&'a CompiledKernel> {
        self.0?.kernels.iter().find(|kernel| kernel.section == section)
    }

    fn source(self, span: Span) -> Option<String> {
        let place = self.0?.program.sources.locate(span);
        let mut line = place.text.trim().chars();
        let quoted: String = line.by_ref().take(QUOTED_CHARACTERS).collect();
        let more = if line.next().is_some() { "..." } else { "" };
        Some(format!("{}:{}: {quoted}{more}", place.file, place.line))
    }
}

//! The files that open GTKWave and Surfer on some signals of a trace.

use std::fmt::Write;
use std::path::Path;

use crate::Signal;

pub struct View<'a> {
    /// A file of [`crate::Writer`]'s.
    pub trace: &'a Path,
    pub top: &'a str,
    /// Each has a title of one word.
    pub groups: Vec<(&'a str, Vec<&'a Signal>)>,
    /// Where the cursor goes.
    pub nanoseconds: u64,
}

impl View<'_> {
    /// A save file, for `gtkwave FILE.gtkw`. It must lie beside the trace.
    pub fn gtkwave(&self) -> String {
        // A line of flags applies to the lines after it. A label in braces shows what follows its last dot.
        const BINARY: &str = "@28";
        const HEXADECIMAL: &str = "@22";
        const COMMENT: &str = "@200";
        let View { top, nanoseconds, .. } = self;
        // With its own path, GTKWave finds the trace after both have moved.
        let (trace, own) = (self.trace.display(), self.trace.with_extension("gtkw"));
        let mut text = format!("[dumpfile] \"{trace}\"\n[savefile] \"{}\"\n", own.display());
        _ = writeln!(
            text,
            "[timestart] {}\n[size] 1280 700\n[sst_expanded] 0",
            nanoseconds.saturating_sub(50)
        );
        _ = writeln!(text, "*-5.0 {nanoseconds}\n[signals_width] 450\n{BINARY}\n{top}.clk");
        for (title, signals) in &self.groups {
            _ = writeln!(text, "{COMMENT}\n-{title}");
            for Signal { path, width, .. } in signals {
                let label = path.replace('.', "/");
                _ = match width {
                    1 => writeln!(text, "{BINARY}\n+{{{label}}} {top}.{path}"),
                    _ => writeln!(text, "{HEXADECIMAL}\n+{{{label}}} {top}.{path}[{}:0]", width - 1),
                };
            }
        }
        text
    }

    /// A command file, for `surfer --command-file FILE.sucl TRACE`.
    pub fn surfer(&self) -> String {
        let View { top, nanoseconds, .. } = self;
        let mut text = format!("variable_add {top}.clk\n");
        for (title, signals) in &self.groups {
            _ = writeln!(text, "divider_add {title}");
            signals.iter().for_each(|signal| _ = writeln!(text, "variable_add {top}.{}", signal.path));
        }
        text + &format!("zoom_fit\ncursor_set {nanoseconds}\n")
    }
}

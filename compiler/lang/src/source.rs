//! Source files and places in them.

use std::{fmt, ops::Range};

use oxc_index::IndexVec;

oxc_index::define_index_type! {
    /// A file of a [`SourceMap`].
    pub struct FileId = u32;
}

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where a span starts, as a person would say it. Displays as `file:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// The whole line, without its ending.
    pub text: &'a str,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

/// The files of one program.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: IndexVec<FileId, File>,
}

impl SourceMap {
    /// Adds a file, less its byte-order mark and with LF for CRLF. Spans refer to that clean text.
    pub fn add(&mut self, name: &str, text: &str) -> FileId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(File { name: name.to_owned(), text, line_starts })
    }

    pub fn name(&self, file: FileId) -> &str {
        &self.files[file].name
    }

    pub fn text(&self, file: FileId) -> &str {
        &self.files[file].text
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        &self.text(span.file)[span.range()]
    }

    pub fn locate(&self, span: Span) -> Location<'_> {
        let file = &self.files[span.file];
        let at = span.start as usize;
        let line = file.line_starts.partition_point(|&start| start <= at);
        let start = file.line_starts[line - 1];
        Location {
            file: &file.name,
            line: line as u32,
            column: file.text[start..at].chars().count() as u32 + 1,
            text: file.text[start..].lines().next().unwrap_or(""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locates_in_a_file_with_bom_and_crlf() {
        let mut sources = SourceMap::default();
        let file = sources.add("a.flow", "\u{feff}one\r\né two\r\n");
        let span = Span { file, start: 7, end: 10 };
        assert_eq!(sources.snippet(span), "two");
        assert_eq!(sources.locate(span), Location { file: "a.flow", line: 2, column: 3, text: "é two" });
    }
}

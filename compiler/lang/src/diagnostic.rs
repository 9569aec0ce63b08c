//! Errors that point into the source.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{SourceMap, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// One error: `Diagnostic::error("type-mismatch", "...").label(span, "...").help("...")`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The kind of error, in a few hyphenated words.
    pub code: &'static str,
    pub message: String,
    /// The first is the place of the error; the others give context.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
}

impl Diagnostic {
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), labels: vec![], notes: vec![], helps: vec![] }
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.helps.push(text.into());
        self
    }

    /// The error with its source lines, without a final newline.
    pub fn render(&self, sources: &SourceMap, colour: bool) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message).id(self.code));
        let mut files = vec![];
        for label in &self.labels {
            if !files.contains(&label.span.file) {
                files.push(label.span.file);
            }
        }
        for file in files {
            let labels = self.labels.iter().enumerate().filter(|(_, label)| label.span.file == file);
            let annotations = labels.map(|(index, label)| {
                let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(label.span.range()).label((!label.text.is_empty()).then_some(&label.text))
            });
            let snippet = Snippet::source(sources.text(file)).path(sources.name(file));
            group = group.element(snippet.annotations(annotations));
        }
        group = group.elements(self.notes.iter().map(|text| Level::NOTE.message(text)));
        group = group.elements(self.helps.iter().map(|text| Level::HELP.message(text)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// Errors together with the files they point into. Displays without colour.
#[derive(Clone)]
pub struct Diagnostics {
    pub sources: SourceMap,
    pub errors: Vec<Diagnostic>,
}

impl Diagnostics {
    pub fn render(&self, colour: bool) -> String {
        let rendered: Vec<_> = self.errors.iter().map(|error| error.render(&self.sources, colour)).collect();
        rendered.join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}

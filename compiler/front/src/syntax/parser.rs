//! The parser's cursor, its errors and its recovery from them.

use flow_lang::{Diagnostic, FileId, Span};
use logos::Logos;

use super::{ast::Name, lexer::Token};

/// How deep the tree may be. Each operator of a chain such as `a + b + c` counts.
const MAX_DEPTH: usize = 256;
const MAX_ERRORS: usize = 20;

/// An error has been reported.
pub struct Failed;
pub type Parsed<T> = Result<T, Failed>;

pub struct Parser<'a> {
    text: &'a str,
    /// The last is `Token::End`.
    tokens: Vec<(Token, Span)>,
    pub position: usize,
    pub depth: usize,
    /// The greatest depth that the operand being parsed has reached.
    pub deepest: usize,
    /// Off in the head of an `if` or a loop, where a brace starts the body.
    pub records_allowed: bool,
    errors: &'a mut Vec<Diagnostic>,
    last_error: Option<usize>,
}

impl<'a> Parser<'a> {
    pub fn new(file: FileId, text: &'a str, errors: &'a mut Vec<Diagnostic>) -> Self {
        let span = |start: usize, end: usize| Span { file, start: start as u32, end: end as u32 };
        let lexed = Token::lexer(text).spanned();
        let mut tokens: Vec<_> =
            lexed.map(|(token, at)| (token.unwrap_or(Token::Stray), span(at.start, at.end))).collect();
        let end = tokens.last().map_or(0, |(_, last)| last.end as usize);
        tokens.push((Token::End, span(end, end)));
        Parser {
            text,
            tokens,
            position: 0,
            depth: 0,
            deepest: 0,
            records_allowed: true,
            errors,
            last_error: None,
        }
    }

    /// The kind and text of a token to come.
    pub fn ahead(&self, distance: usize) -> (Token, &'a str) {
        let (token, span) = self.tokens[(self.position + distance).min(self.tokens.len() - 1)];
        (token, &self.text[span.range()])
    }

    pub fn token(&self) -> Token {
        self.ahead(0).0
    }

    pub fn peek(&self) -> &'a str {
        self.ahead(0).1
    }

    pub fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    /// Of the token last taken.
    pub fn last_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].1
    }

    pub fn bump(&mut self) -> Span {
        let span = self.span();
        self.position += usize::from(self.token() != Token::End);
        span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.position += usize::from(found);
        found
    }

    pub fn require(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn end(&mut self) -> Parsed<()> {
        if self.token() == Token::End { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    /// Ends a statement. A semicolon missing at the end of a line is reported and then taken as read.
    pub fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        let (last, next) = (self.last_span(), self.span());
        if !self.text[last.end as usize..next.start as usize].contains('\n') {
            return Err(self.expected("`;`"));
        }
        self.report(
            Diagnostic::error("syntax", "expected `;`")
                .label(Span { start: last.end, ..last }, "add it here"),
        );
        Ok(())
    }

    pub fn name(&mut self, what: &str) -> Parsed<Name> {
        if self.token() != Token::Name {
            return Err(self.expected(what));
        }
        Ok(Name { text: self.peek().to_owned(), span: self.bump() })
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![];
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek() != close {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// Parses one level further down the tree.
    pub fn nested<T>(
        &mut self,
        records_allowed: bool,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let outer = (self.depth, self.records_allowed);
        (self.depth, self.records_allowed) = (self.depth + 1, records_allowed);
        let parsed = self.reach(self.depth).and_then(|()| parse(self));
        (self.depth, self.records_allowed) = outer;
        parsed
    }

    /// Notes that the tree is this deep, and gives up on the file if that is too deep.
    pub fn reach(&mut self, depth: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(depth);
        if depth <= MAX_DEPTH {
            return Ok(());
        }
        let error = Diagnostic::error("limit", format!("this is nested more than {MAX_DEPTH} levels deep"));
        self.report(error.label(self.span(), "").help("name some of its parts with `let`"));
        self.position = self.tokens.len() - 1;
        self.last_error = Some(self.position);
        Err(Failed)
    }

    pub fn expected(&mut self, what: &str) -> Failed {
        let mut span = self.span();
        let (message, label) = match self.token() {
            Token::End => (format!("expected {what}, found the end of the text"), String::new()),
            Token::Keyword => {
                (format!("expected {what}, found the keyword `{}`", self.peek()), String::new())
            }
            Token::Stray => {
                (format!("unexpected character `{}`", self.peek().escape_debug()), format!("expected {what}"))
            }
            Token::OpenComment => {
                span.end = span.start + 2;
                ("this comment is never closed".to_owned(), "needs a `*/`".to_owned())
            }
            _ => (format!("expected {what}, found `{}`", self.peek()), String::new()),
        };
        self.report(Diagnostic::error("syntax", message).label(span, label))
    }

    /// Keeps only the first error at any one token.
    pub fn report(&mut self, error: Diagnostic) -> Failed {
        if self.last_error != Some(self.position) && self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
        self.last_error = Some(self.position);
        Failed
    }

    /// Whether a routine or record starts here, which cannot be within another.
    pub fn at_outer_item(&self) -> bool {
        matches!(self.peek(), "fn" | "kernel" | "program" | "record") && self.ahead(1).0 == Token::Name
    }

    /// Skips the rest of the failed statement or item that began at token `start`.
    pub fn recover(&mut self, start: usize) {
        let failed = self.position;
        let (mut braces, mut brackets) = (0, 0);
        self.position = start;
        while self.token() != Token::End && (self.position == start || !self.at_outer_item()) {
            let (text, passed) = (self.peek(), self.position >= failed);
            let starts_statement = matches!(text, "let" | "for" | "while" | "return");
            if braces == 0
                && self.position > start
                && passed
                && (text == "}" || starts_statement)
                && self.depth > 0
            {
                return;
            }
            self.bump();
            braces += i32::from(text == "{") - i32::from(text == "}");
            brackets += i32::from(text == "[") - i32::from(text == "]");
            let closed =
                text == "}" && (self.token() != Token::Symbol || self.peek() == "}") && self.peek() != "else";
            if passed && braces <= 0 && (closed || (text == ";" && brackets <= 0)) {
                return;
            }
        }
        // What was skipped may have held the braces that are now missing.
        if self.depth > 0 {
            self.last_error = Some(self.position);
        }
    }
}

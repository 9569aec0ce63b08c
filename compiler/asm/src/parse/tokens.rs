//! The text as tokens, with the small readers that every section shares.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use flow_lang::{Diagnostic, FileId, Span};
use itertools::Itertools;
use logos::Logos;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// Signed or unsigned.
pub const WORD: RangeInclusive<i64> = i32::MIN as i64..=u32::MAX as i64;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip(r"[ \t\r]+|//[^\n]*", allow_greedy = true))]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_.]*")]
    Name,
    #[regex("[0-9][A-Za-z0-9_]*")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*"|`[^`\n]*`"#)]
    String,
    #[regex(r"[\n;]")]
    Break,
    #[regex(r"[{}\[\]:,=@+\-]|<-")]
    Mark,
    Unknown,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

pub struct Tokens<'a> {
    lexer: logos::Lexer<'a, Kind>,
    pub next: Token<'a>,
    pub second: Token<'a>,
    /// Of the token last taken.
    pub last: Span,
}

impl<'a> Tokens<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        let start = Token { kind: Kind::Break, text: "", span: Span { file, start: 0, end: 0 } };
        Tokens { lexer: Kind::lexer(text), next: start, second: start, last: start.span }
    }

    pub fn take(&mut self) -> Token<'a> {
        let kind = self.lexer.next().map_or(Kind::End, |kind| kind.unwrap_or(Kind::Unknown));
        let (start, end) = (self.lexer.span().start as u32, self.lexer.span().end as u32);
        let third = Token { kind, text: self.lexer.slice(), span: Span { start, end, ..self.last } };
        let taken = std::mem::replace(&mut self.next, std::mem::replace(&mut self.second, third));
        self.last = taken.span;
        taken
    }

    /// Takes the next token if it is `text`.
    pub fn accept(&mut self, text: &str) -> bool {
        (self.next.text == text).then(|| self.take()).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let Token { kind, text, span } = self.next;
        let found = match kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Break if text == "\n" => "the end of the line".to_owned(),
            Kind::Unknown if text.starts_with(['"', '`']) => {
                "a string that does not end on its line".to_owned()
            }
            Kind::String => "a string".to_owned(),
            _ => format!("`{}`", text.escape_debug()),
        };
        let span = if text == "\n" { Span { end: span.start, ..span } } else { span };
        error("syntax", span, format!("expected {what}, found {found}"))
    }

    pub fn skip_breaks(&mut self) {
        while self.next.kind == Kind::Break {
            self.take();
        }
    }

    pub fn end_of_line(&mut self) -> Result<()> {
        if !matches!(self.next.kind, Kind::Break | Kind::End) {
            return Err(self.expected("the end of the line"));
        }
        self.skip_breaks();
        Ok(())
    }

    fn of_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.next.kind == kind { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    pub fn string(&mut self, what: &str) -> Result<String> {
        let Token { text, span, .. } = self.of_kind(Kind::String, &format!("{what} in quotes"))?;
        if text.starts_with('`') {
            return Ok(text.trim_matches('`').to_owned());
        }
        serde_json::from_str(text).map_err(|_| {
            error("syntax", span, "this string has a bad escape or a control character")
                .help("escapes are those of JSON; between backquotes, all is taken as it stands")
        })
    }

    /// A decimal or `0x` number, perhaps with a sign.
    pub fn number(&mut self, what: &str, range: RangeInclusive<i64>) -> Result<i64> {
        let start = self.next.span;
        let sign = if self.accept("+") || !self.accept("-") { 1 } else { -1 };
        let token = self.of_kind(Kind::Number, what)?;
        let plain = token.text.replace('_', "");
        let (digits, radix) = plain.strip_prefix("0x").map_or((&*plain, 10), |digits| (digits, 16));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(error("syntax", token.span, format!("`{}` is not a number", token.text)));
        }
        let value = i64::from_str_radix(digits, radix).ok().map(|value| sign * value);
        value.filter(|value| range.contains(value)).ok_or_else(|| {
            let cause = format!("{what} must be from {} to {}", range.start(), range.end());
            error("out-of-range", start.to(token.span), cause)
        })
    }

    /// Takes a name that must be among `known`, and gives its place there.
    pub fn one_of<'k>(&mut self, what: &str, known: impl IntoIterator<Item = &'k str>) -> Result<usize> {
        let name = self.of_kind(Kind::Name, &format!("the {what}"))?;
        let known = known.into_iter().collect_vec();
        known.iter().position(|&known| known == name.text).ok_or_else(|| unknown(what, name, &known))
    }
}

/// The labels of one section.
#[derive(Default)]
pub struct Labels<'a>(BTreeMap<&'a str, (usize, Span)>);

impl<'a> Labels<'a> {
    /// Takes any labels that come next, as names of `address`.
    pub fn define(&mut self, tokens: &mut Tokens<'a>, address: usize) -> Result<()> {
        while tokens.next.kind == Kind::Name && tokens.second.text == ":" {
            let (name, _colon) = (tokens.take(), tokens.take());
            if let Some((_, first)) = self.0.insert(name.text, (address, name.span)) {
                let cause = format!("the label `{}` is defined twice", name.text);
                return Err(error("duplicate", name.span, cause).label(first, "first here"));
            }
            tokens.skip_breaks();
        }
        Ok(())
    }

    pub fn address(&self, name: Token) -> Result<usize> {
        let found = self.0.get(name.text).map(|label| label.0);
        found.ok_or_else(|| unknown("label", name, &self.0.keys().copied().collect_vec()))
    }
}

pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, message).label(span, "")
}

fn unknown(what: &str, name: Token, known: &[&str]) -> Diagnostic {
    const MOST_LISTED: usize = 48;
    const LONGEST_COMPARED: usize = 64;
    let error = error("unknown-name", name.span, format!("there is no {what} `{}`", name.text));
    let lower = name.text.to_lowercase();
    let comparable = known.iter().filter(|known| known.len().max(lower.len()) <= LONGEST_COMPARED);
    let nearest = comparable.map(|known| (strsim::osa_distance(&known.to_lowercase(), &lower), known)).min();
    match nearest {
        Some((distance, near)) if distance <= lower.len() / 3 => {
            error.help(format!("did you mean `{near}`?"))
        }
        _ if (1..=MOST_LISTED).contains(&known.len()) => {
            error.help(format!("there are: {}", known.join(", ")))
        }
        _ => error,
    }
}

//! The tokens of a module, without what synthesis does not see.

use std::ops::Range;

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+|/\*([^*]|\*[^/])*\*/|\(\* [^*]*\*\)")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Class {
    #[regex(r"[$a-zA-Z_][a-zA-Z0-9_]*")]
    Name,
    #[regex(r"[0-9]+('s?[bdh][0-9a-fA-Fx_]+)?")]
    Number,
    #[regex(r"`[a-z_]+[^\n]*", allow_greedy = true)]
    Directive,
    #[regex(r"<<|>>>?|[<>=!]=|&&|\|\||~[\^|&]|[+-]:|[^\sa-zA-Z0-9_$`]")]
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    /// Its first byte in the file.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn ends_operand(&self) -> bool {
        self.class != Class::Symbol || matches!(self.text, ")" | "]" | "}")
    }
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut is_synthesized = true;
    let all = Class::lexer(text).spanned().map(|(class, span)| Token {
        class: class.unwrap_or(Class::Symbol),
        start: span.start,
        text: &text[span],
    });
    let is_kept = |token: &Token| {
        if token.class == Class::Directive {
            is_synthesized = token.text != "`ifndef SYNTHESIS";
        }
        is_synthesized && token.class != Class::Directive
    };
    all.filter(is_kept).collect()
}

/// The bytes that some tokens cover.
pub fn span(tokens: &[Token]) -> Range<usize> {
    tokens[0].start..tokens[tokens.len() - 1].end()
}

/// Where the first of `wanted` is, outside any brackets that open among the tokens; else their number.
pub fn find(tokens: &[Token], wanted: &[&str]) -> usize {
    let mut depth = 0;
    let is_found = |token: &Token| {
        let is_wanted = depth == 0 && wanted.contains(&token.text);
        depth += i32::from(matches!(token.text, "(" | "[" | "{"))
            - i32::from(matches!(token.text, ")" | "]" | "}"));
        is_wanted
    };
    tokens.iter().position(is_found).unwrap_or(tokens.len())
}

/// How many tokens the bracket at the start covers, with its partner.
pub fn bracketed(tokens: &[Token]) -> usize {
    2 + find(&tokens[1..], &[")", "]", "}"])
}

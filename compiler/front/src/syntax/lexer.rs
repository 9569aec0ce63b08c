//! From text to tokens. Words such as `kernel`, `out` and `use` are names that the parser knows by place.

use flow_lang::{BinaryOp, Scalar};
use logos::{FilterResult, Lexer, Logos};

use super::ast::{Magnitude, Number};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip(r"\s+|//[^\n]*", allow_greedy = true))]
pub enum Token {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Name,
    #[regex("[0-9]", finish_number)]
    Number,
    #[regex("as|break|const|continue|else|false|fn|for|if|in|let|mut|return|true|while", priority = 10)]
    Keyword,
    #[regex(r"[-+*/%&|^!<>=.,:;#(){}\[\]]|[-+*/%&|^!<>=]=|<<=?|>>=?|&&|\|\||->|::|\.\.=?")]
    Symbol,
    #[token("/*", skip_comment)]
    OpenComment,
    Stray,
    End,
}

/// Takes the rest of a number: its letters and digits, a fraction, and the sign of an exponent.
fn finish_number(lexer: &mut Lexer<Token>) {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let take_word = |lexer: &mut Lexer<Token>| {
        lexer.bump(lexer.remainder().len() - lexer.remainder().trim_start_matches(is_word).len());
    };
    take_word(lexer);
    if lexer.slice().starts_with("0x") {
        return;
    }
    let after_point = lexer.remainder().strip_prefix('.');
    if after_point.is_some_and(|rest| !rest.starts_with(|c: char| c == '.' || c == '_' || c.is_alphabetic()))
    {
        lexer.bump(1);
        take_word(lexer);
    }
    if lexer.slice().ends_with(['e', 'E']) && lexer.remainder().starts_with(['+', '-']) {
        lexer.bump(1);
        take_word(lexer);
    }
}

/// Skips a block comment, which may hold others. One that is never closed becomes a token.
fn skip_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    let (rest, mut at, mut depth) = (lexer.remainder().as_bytes(), 0, 1);
    while depth > 0 && at < rest.len() {
        (at, depth) = match rest[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    lexer.bump(at);
    if depth == 0 { FilterResult::Skip } else { FilterResult::Emit(()) }
}

pub fn number(text: &str) -> Result<Number, &'static str> {
    let text = text.replace('_', "");
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter();
    let prefixed = prefixes.filter_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, radix))).next();
    let (digits, radix) = prefixed.unwrap_or((&text, 10));
    let may_end_with = |suffix: &Scalar| suffix.is_integer() || (suffix.is_float() && radix == 10);
    let suffix = Scalar::ALL.into_iter().filter(may_end_with).find(|suffix| digits.ends_with(suffix.name()));
    let digits = &digits[..digits.len() - suffix.map_or(0, |suffix| suffix.name().len())];
    let magnitude = if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
        Magnitude::Integer(u64::from_str_radix(digits, radix).map_err(|_| "too large for any integer type")?)
    } else if radix == 10 && digits.parse::<f64>().is_ok() && !suffix.is_some_and(Scalar::is_integer) {
        Magnitude::Real(digits.to_owned())
    } else {
        return Err("numbers look like `12`, `0xff`, `200u8`, `1.5` or `2e-3f64`");
    };
    Ok(Number { negative: false, magnitude, suffix })
}

pub const COMPARISON: u8 = 3;
pub const SHIFT: u8 = 7;

/// The operator that a symbol stands for, and how tightly it binds.
pub fn binary_operator(symbol: &str) -> Option<(BinaryOp, u8)> {
    use BinaryOp::*;
    Some(match symbol {
        "||" => (Or, 1),
        "&&" => (And, 2),
        "==" => (Eq, COMPARISON),
        "!=" => (Ne, COMPARISON),
        "<" => (Lt, COMPARISON),
        "<=" => (Le, COMPARISON),
        ">" => (Gt, COMPARISON),
        ">=" => (Ge, COMPARISON),
        "|" => (Or, 4),
        "^" => (Xor, 5),
        "&" => (And, 6),
        "<<" => (Shl, SHIFT),
        ">>" => (Shr, SHIFT),
        "+" => (Add, 8),
        "-" => (Sub, 8),
        "*" => (Mul, 9),
        "/" => (Div, 9),
        "%" => (Rem, 9),
        _ => return None,
    })
}

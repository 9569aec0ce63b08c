//! From text to the syntax tree. After an error the parser goes on with the next statement or item.

pub mod ast;
mod expr;
mod item;
mod lexer;
mod parser;
mod stmt;

use flow_lang::{Diagnostic, FileId};
use logos::Logos;

use self::parser::Parser;

/// Gives the modules that the file uses, and its items.
pub fn parse_file(
    file: FileId,
    text: &str,
    errors: &mut Vec<Diagnostic>,
) -> (Vec<ast::Name>, Vec<ast::Item>) {
    Parser::new(file, text, errors).file()
}

pub fn parse_expr(file: FileId, text: &str, errors: &mut Vec<Diagnostic>) -> Option<ast::Expr> {
    let mut parser = Parser::new(file, text, errors);
    let expr = parser.expr().ok()?;
    parser.end().ok().map(|()| expr)
}

/// Whether two texts differ only in spaces and comments.
pub fn same_tokens(a: &str, b: &str) -> bool {
    fn tokens(text: &str) -> impl Iterator<Item = &str> {
        lexer::Token::lexer(text).spanned().map(|(_, range)| &text[range])
    }
    tokens(a).eq(tokens(b))
}

//! Blocks and statements.

use flow_lang::Diagnostic;

use super::{
    ast::*,
    lexer::{COMPARISON, Token, binary_operator},
    parser::{Parsed, Parser},
};

impl Parser<'_> {
    pub fn block(&mut self) -> Parsed<Block> {
        let open = self.span();
        self.require("{")?;
        self.nested(true, |this| {
            let mut stmts = vec![];
            while !this.eat("}") {
                if this.token() == Token::End || this.at_outer_item() {
                    let error = Diagnostic::error("syntax", "this block is never closed").label(open, "");
                    return Err(this.report(error.label(this.span(), "expected `}` before this")));
                }
                let (start, span) = (this.position, this.span());
                if !this.eat(";") {
                    match this.statement() {
                        Ok(kind) => stmts.push(Stmt { kind, span: span.to(this.last_span()) }),
                        Err(_) => this.recover(start),
                    }
                }
            }
            Ok(Block { stmts, span: open.to(this.last_span()) })
        })
    }

    fn statement(&mut self) -> Parsed<StmtKind> {
        let kind = if self.eat("let") {
            return self.let_statement();
        } else if self.eat("const") {
            return self.constant().map(|(name, ty, value)| StmtKind::Const { name, ty, value });
        } else if self.eat("for") {
            return self.for_loop(None);
        } else if self.eat("#") {
            return self.hinted_loop();
        } else if self.eat("while") {
            return Ok(StmtKind::While { condition: Some(self.head()?), body: self.block()? });
        } else if self.ahead(1).1 == "{" && self.eat("loop") {
            return Ok(StmtKind::While { condition: None, body: self.block()? });
        } else if matches!(self.peek(), "if" | "{") {
            return Ok(StmtKind::Expr { expr: self.primary()?, semicolon: self.eat(";") });
        } else if self.eat("break") {
            StmtKind::Break
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("return") {
            StmtKind::Return((!matches!(self.peek(), ";" | "}")).then(|| self.expr()).transpose()?)
        } else {
            self.assignment_or_expr()?
        };
        if self.peek() != "}" {
            self.semicolon()?;
        }
        Ok(kind)
    }

    fn let_statement(&mut self) -> Parsed<StmtKind> {
        if self.eat("(") {
            let names =
                self.list(")", |this| Ok((this.eat("mut"), this.name("a name for the variable")?)))?;
            self.require("=")?;
            let value = self.expr()?;
            return self.semicolon().map(|()| StmtKind::LetTuple { names, value });
        }
        let (mutable, name) = (self.eat("mut"), self.name("a name for the variable")?);
        let ty = self.eat(":").then(|| self.ty()).transpose()?;
        let value = self.eat("=").then(|| self.expr()).transpose()?;
        self.semicolon()?;
        Ok(StmtKind::Let { mutable, name, ty, value })
    }

    fn hinted_loop(&mut self) -> Parsed<StmtKind> {
        ["[", "unroll", "("].into_iter().try_for_each(|token| self.require(token))?;
        let count = self.expr()?;
        [")", "]", "for"].into_iter().try_for_each(|token| self.require(token))?;
        self.for_loop(Some(count.into()))
    }

    fn for_loop(&mut self, unroll: Option<Box<Expr>>) -> Parsed<StmtKind> {
        let counter = self.name("a name for the counter")?;
        self.require("in")?;
        let is_enclosed = self.opens_range() && self.eat("(");
        let (start, inclusive, end) = self.range(&counter)?;
        if is_enclosed {
            self.require(")")?;
        }
        Ok(StmtKind::For { counter, start, end, inclusive, unroll, body: self.block()? })
    }

    /// Whether the parenthesis at hand holds a whole range, as in `(0..n)`, and not only its start.
    fn opens_range(&self) -> bool {
        let tokens = (0..).map(|distance| self.ahead(distance)).take_while(|&(token, _)| token != Token::End);
        let mut within = tokens.scan(0, |depth, (_, text)| {
            *depth += i32::from(matches!(text, "(" | "[" | "{")) - i32::from(matches!(text, ")" | "]" | "}"));
            (*depth > 0).then_some((*depth, text))
        });
        within.any(|(depth, text)| depth == 1 && text.starts_with(".."))
    }

    fn range(&mut self, counter: &Name) -> Parsed<(Expr, bool, Expr)> {
        let start = self.head()?;
        let inclusive = self.eat("..=");
        if !inclusive && !self.eat("..") {
            let error =
                Diagnostic::error("syntax", "`for` counts through a range").label(start.span, "not a range");
            return Err(self.report(error.help(format!("write `for {counter} in start..end`"))));
        }
        Ok((start, inclusive, self.head()?))
    }

    fn assignment_or_expr(&mut self) -> Parsed<StmtKind> {
        let expr = self.expr()?;
        let op = match self.peek().strip_suffix('=').map(|symbol| (symbol, binary_operator(symbol))) {
            Some(("", _)) => None,
            Some((_, Some((op, rank)))) if rank > COMPARISON => Some(op),
            _ => return Ok(StmtKind::Expr { expr, semicolon: self.peek() != "}" }),
        };
        self.bump();
        Ok(StmtKind::Assign { target: expr, op, value: self.expr()? })
    }
}

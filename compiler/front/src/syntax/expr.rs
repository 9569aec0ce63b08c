//! Expressions, ranked as in Rust.

use std::mem;

use flow_lang::{Diagnostic, Span, UnaryOp};

use super::{
    ast::*,
    lexer::{self, COMPARISON, SHIFT, Token},
    parser::{Parsed, Parser},
};

impl Parser<'_> {
    pub fn expr(&mut self) -> Parsed<Expr> {
        self.nested(true, |this| this.binary(0))
    }

    /// An expression that a block follows.
    pub fn head(&mut self) -> Parsed<Expr> {
        self.nested(false, |this| this.binary(0))
    }

    /// An expression that `>` may follow.
    pub fn size_argument(&mut self) -> Parsed<Expr> {
        self.nested(true, |this| this.binary(SHIFT))
    }

    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.last_span()) }
    }

    /// Makes a node of an operand and what came after it, which pushes the whole operand one level down.
    fn wrap(&mut self, start: Span, kind: ExprKind) -> Parsed<Expr> {
        self.reach(self.deepest + 1)?;
        Ok(self.node(start, kind))
    }

    /// Parses a new operand, whose depth is measured apart from that of the operands before it.
    fn apart<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let before = mem::replace(&mut self.deepest, self.depth);
        let parsed = parse(self);
        self.deepest = self.deepest.max(before);
        parsed
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed<Expr> {
        self.apart(|this| {
            let start = this.span();
            let mut left = this.unary()?;
            while this.eat("as") {
                let kind = ExprKind::Cast(left.into(), this.ty()?.into());
                left = this.wrap(start, kind)?;
            }
            let mut compared = false;
            while let Some((op, rank)) = lexer::binary_operator(this.peek()).filter(|&(_, rank)| rank > floor)
            {
                if rank == COMPARISON && mem::replace(&mut compared, true) {
                    let error =
                        Diagnostic::error("syntax", "comparisons cannot be chained").label(this.span(), "");
                    return Err(
                        this.report(error.help("write `a < b && b < c`, or `f::<N>(x)` for size arguments"))
                    );
                }
                this.bump();
                let node = if rank < COMPARISON { ExprKind::Lazy } else { ExprKind::Binary };
                let kind = node(op, left.into(), this.binary(rank)?.into());
                left = this.wrap(start, kind)?;
            }
            Ok(left)
        })
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let op = match self.peek() {
            "-" => UnaryOp::Neg,
            "!" => UnaryOp::Not,
            _ => return self.postfix(),
        };
        let start = self.bump();
        let operand = self.nested(self.records_allowed, Self::unary)?;
        let kind = match operand.kind {
            ExprKind::Number(number) if op == UnaryOp::Neg && !number.negative => {
                ExprKind::Number(Number { negative: true, ..number })
            }
            _ => ExprKind::Unary(op, operand.into()),
        };
        Ok(self.node(start, kind))
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let mut expr = self.primary()?;
        loop {
            let kind = if self.eat("[") {
                self.subscript(expr.into())?
            } else if self.ahead(1).0 == Token::Number && self.eat(".") {
                // In `t.0.1`, both fields are one token.
                let (numbers, span) = (self.peek(), self.bump());
                for number in numbers.split('.') {
                    let kind = ExprKind::Field(expr.into(), Name { text: number.into(), span });
                    expr = self.wrap(start, kind)?;
                }
                continue;
            } else if self.eat(".") {
                let name = self.name("a field or method")?;
                if self.peek() == "(" {
                    ExprKind::Method(expr.into(), self.call(name, vec![])?)
                } else {
                    ExprKind::Field(expr.into(), name)
                }
            } else {
                return Ok(expr);
            };
            expr = self.wrap(start, kind)?;
        }
    }

    fn subscript(&mut self, base: Box<Expr>) -> Parsed<ExprKind> {
        let kind = match ((self.peek() != "..").then(|| self.expr()).transpose()?, self.eat("..")) {
            (Some(index), false) => ExprKind::Index(base, index.into()),
            (start, _) => {
                let end = (self.peek() != "]").then(|| self.expr()).transpose()?;
                ExprKind::Slice { base, start: start.map(Box::new), end: end.map(Box::new) }
            }
        };
        self.require("]")?;
        Ok(kind)
    }

    pub fn primary(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.ahead(0) {
            (Token::Name, _) => self.named()?,
            (Token::Number, text) => match lexer::number(text) {
                Ok(number) => {
                    self.bump();
                    ExprKind::Number(number)
                }
                Err(why) => {
                    return Err(self.report(Diagnostic::error("syntax", "invalid number").label(start, why)));
                }
            },
            (_, "{") => ExprKind::Block(self.block()?),
            _ if self.eat("true") => ExprKind::Bool(true),
            _ if self.eat("false") => ExprKind::Bool(false),
            _ if self.eat("if") => self.conditional()?,
            _ if self.eat("[") => self.array()?,
            _ if self.eat("(") => {
                let inner = self.expr()?;
                if self.eat(",") {
                    let rest = self.list(")", Self::expr)?;
                    if rest.is_empty() {
                        inner.kind
                    } else {
                        ExprKind::Tuple([inner].into_iter().chain(rest).collect())
                    }
                } else {
                    self.require(")")?;
                    inner.kind
                }
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.node(start, kind))
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        let (condition, then) = (self.head()?.into(), self.block()?);
        let then = Expr { span: then.span, kind: ExprKind::Block(then) }.into();
        let otherwise = match (self.eat("else"), self.peek()) {
            (false, _) => None,
            (true, "if" | "{") => Some(self.nested(true, Self::primary)?.into()),
            (true, _) => return Err(self.expected("`{` or `if`")),
        };
        Ok(ExprKind::If { condition, then, otherwise })
    }

    fn array(&mut self) -> Parsed<ExprKind> {
        let first = self.expr()?;
        if self.eat(";") {
            let count = self.expr()?;
            self.require("]")?;
            return Ok(ExprKind::Repeat(first.into(), count.into()));
        }
        if !self.eat(",") && self.peek() != "]" {
            return Err(self.expected("`,`, `;` or `]`"));
        }
        Ok(ExprKind::Array([first].into_iter().chain(self.list("]", Self::expr)?).collect()))
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        let name = self.name("a name")?;
        if self.eat("::") {
            if !self.eat("<") {
                return Ok(ExprKind::Path(name, self.name("`<` or a constant's name")?));
            }
            let sizes = self.list(">", Self::size_argument)?;
            Ok(ExprKind::Call(self.call(name, sizes)?))
        } else if self.peek() == "(" {
            Ok(ExprKind::Call(self.call(name, vec![])?))
        } else if self.records_allowed && self.eat("{") {
            self.record(name)
        } else {
            Ok(ExprKind::Name(name))
        }
    }

    fn call(&mut self, name: Name, sizes: Vec<Expr>) -> Parsed<Box<Call>> {
        self.require("(")?;
        Ok(Call { name, sizes, args: self.list(")", Self::expr)? }.into())
    }

    fn record(&mut self, name: Name) -> Parsed<ExprKind> {
        let (mut fields, mut rest) = (vec![], None);
        self.list("}", |this| {
            if rest.is_some() {
                return Err(this.expected("`}`"));
            } else if this.eat("..") {
                rest = Some(this.expr()?.into());
                return Ok(());
            }
            let field = this.name("a field")?;
            let same_name = Name { text: field.text.clone(), span: field.span };
            let value =
                if this.eat(":") { this.expr()? } else { this.node(field.span, ExprKind::Name(same_name)) };
            fields.push((field, value));
            Ok(())
        })?;
        Ok(ExprKind::Record { name, fields, rest })
    }
}

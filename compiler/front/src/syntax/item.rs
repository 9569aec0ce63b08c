//! Items and types.

use flow_lang::{Diagnostic, Mode};

use super::{
    ast::*,
    lexer::Token,
    parser::{Parsed, Parser},
};

impl Parser<'_> {
    pub fn file(&mut self) -> (Vec<Name>, Vec<Item>) {
        let (mut modules, mut items) = (vec![], vec![]);
        while self.token() != Token::End {
            let start = self.position;
            let parsed = if self.eat("use") {
                self.file_name().map(|name| modules.push(name)).and_then(|()| self.semicolon())
            } else {
                self.item().map(|item| items.push(item))
            };
            if parsed.is_err() {
                self.recover(start);
                while self.token() != Token::End
                    && !self.at_outer_item()
                    && !matches!(self.peek(), "const" | "use")
                {
                    self.recover(self.position);
                }
            }
        }
        (modules, items)
    }

    /// `name` stands for `name.flow`, and `name.s` for itself.
    fn file_name(&mut self) -> Parsed<Name> {
        let Name { text, span } = self.name("the name of a file")?;
        let extension = if self.eat(".") { self.require("s").map(|()| "s")? } else { "flow" };
        Ok(Name { text: format!("{text}.{extension}"), span: span.to(self.last_span()) })
    }

    fn item(&mut self) -> Parsed<Item> {
        if self.eat("const") {
            let (name, ty, value) = self.constant()?;
            return Ok(Item { name, kind: ItemKind::Const(ty, value) });
        }
        if self.eat("record") {
            let name = self.name("a name for the record")?;
            self.require("{")?;
            let fields = self.list("}", |this| Ok((this.name("a field")?, this.annotation()?)))?;
            return Ok(Item { name, kind: ItemKind::Record(fields) });
        }
        let kind = match self.peek() {
            "fn" => RoutineKind::Function,
            "kernel" => RoutineKind::Kernel,
            "program" => RoutineKind::Program,
            _ => return Err(self.expected("`program`, `kernel`, `fn`, `record`, `const` or `use`")),
        };
        self.bump();
        let name = self.name(&format!("a name for the {kind}"))?;
        Ok(Item { name, kind: ItemKind::Routine(self.routine(kind)?) })
    }

    /// What follows the word `const`.
    pub fn constant(&mut self) -> Parsed<(Name, Type, Expr)> {
        let (name, ty) = (self.name("a name for the constant")?, self.annotation()?);
        self.require("=")?;
        let value = self.expr()?;
        self.semicolon()?;
        Ok((name, ty, value))
    }

    fn routine(&mut self, kind: RoutineKind) -> Parsed<Routine> {
        let sizes = if self.eat("<") { self.list(">", Self::size_param)? } else { vec![] };
        self.require("(")?;
        let params = self.list(")", Self::param)?;
        let result = match (kind, self.eat("->")) {
            (RoutineKind::Function, true) => Some(self.ty()?),
            (RoutineKind::Function, false) => return Err(self.expected("`->` and the type of the result")),
            (_, false) => None,
            (_, true) => {
                let error = Diagnostic::error("syntax", format!("a {kind} returns no value"));
                return Err(self.report(error.label(self.last_span(), "").help("give it an `out` parameter")));
            }
        };
        Ok(Routine { kind, sizes, params, result, body: self.block()? })
    }

    fn size_param(&mut self) -> Parsed<SizeParam> {
        let is_type = self.ahead(1).0 == Token::Name && self.eat("type");
        self.eat("const");
        let name = self.name("a size parameter")?;
        let ty = (!is_type && self.eat(":")).then(|| self.ty()).transpose()?;
        let default = self.eat("=").then(|| self.size_argument()).transpose()?;
        Ok(SizeParam { name, is_type, ty, default })
    }

    fn param(&mut self) -> Parsed<Param> {
        let mode = match self.peek() {
            _ if self.ahead(1).1 == ":" => Mode::Plain,
            "in" => Mode::In,
            "out" => Mode::Out,
            "push" => Mode::Push,
            "reduce" => Mode::Reduce,
            "carry" => Mode::Carry,
            _ => Mode::Plain,
        };
        if mode != Mode::Plain {
            self.bump();
        }
        Ok(Param { mode, mutable: self.eat("mut"), name: self.name("a parameter")?, ty: self.annotation()? })
    }

    fn annotation(&mut self) -> Parsed<Type> {
        if self.eat(":") { self.ty() } else { Err(self.expected("`:` and a type")) }
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        let start = self.span();
        let kind = if self.eat("[") {
            self.nested(true, |this| {
                let element = this.ty()?.into();
                let kind = if this.eat(";") {
                    TypeKind::Array(element, this.expr()?.into())
                } else {
                    TypeKind::Stream(element)
                };
                if this.eat("]") { Ok(kind) } else { Err(this.expected("`]` to end `[T; N]` or `[T]`")) }
            })?
        } else if self.eat("(") {
            let mut fields = self.nested(true, |this| this.list(")", Self::ty))?;
            if fields.len() == 1 { fields.remove(0).kind } else { TypeKind::Tuple(fields) }
        } else {
            TypeKind::Named(self.name("a type")?)
        };
        Ok(Type { kind, span: start.to(self.last_span()) })
    }
}

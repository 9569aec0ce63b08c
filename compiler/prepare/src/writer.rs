//! Writes statements, for the program or for a kernel.

use std::mem;

use flow_lang::{BinaryOp, Expr, ExprKind, Operand, Span, Stmt, StmtKind, Type, Value, Var, VarId, Vars};

pub struct Writer {
    pub vars: Vars,
    /// The innermost list under way.
    pub stmts: Vec<Stmt>,
    /// The source of what is being written.
    pub span: Span,
}

pub trait Writes: Sized {
    fn writer(&mut self) -> &mut Writer;

    /// The value of one of the program's expressions, for use here.
    fn import(&mut self, value: Expr) -> Expr;

    fn emit(&mut self, kind: StmtKind) {
        let Writer { stmts, span, .. } = self.writer();
        stmts.push(Stmt { kind, span: *span });
    }

    fn constant(&mut self, value: Value) -> Expr {
        Expr::constant(value, self.writer().span)
    }

    fn int(&mut self, number: usize) -> Expr {
        Expr::int(number, self.writer().span)
    }

    fn declare(&mut self, name: &str, ty: Type) -> VarId {
        let Writer { vars, span, .. } = self.writer();
        vars.push(Var { name: name.into(), ty, span: *span })
    }

    fn named(&mut self, var: VarId) -> Expr {
        let Writer { vars, span, .. } = self.writer();
        Expr { kind: ExprKind::Var(var), ty: vars[var].ty.clone(), span: *span }
    }

    /// A new variable with this value.
    fn variable(&mut self, name: &str, value: Expr) -> Expr {
        let (var, span) = (self.declare(name, value.ty.clone()), value.span);
        self.emit(StmtKind::Let { var, value });
        Expr { span, ..self.named(var) }
    }

    /// The value as it is now.
    fn keep(&mut self, value: Expr) -> Expr {
        if value.as_constant().is_some() { value } else { self.variable("kept", value) }
    }

    fn assign(&mut self, target: &Expr, op: Option<BinaryOp>, value: Expr) {
        self.emit(StmtKind::Assign { place: target.as_place().expect("a part of a variable"), op, value });
    }

    /// Gives what `write` writes, and its result.
    fn apart<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let (outer, span) = (mem::take(&mut self.writer().stmts), self.writer().span);
        let result = write(self);
        self.writer().span = span;
        (mem::replace(&mut self.writer().stmts, outer), result)
    }

    fn nest(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        self.apart(write).0
    }

    /// An expression that runs what `write` writes.
    fn block(&mut self, write: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let (stmts, value) = self.apart(write);
        value.after(stmts)
    }

    fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        let then = self.nest(then);
        self.emit(StmtKind::If { condition, then, otherwise: vec![] });
    }

    /// Streams that are declared within end with it.
    fn scope(&mut self, write: impl FnOnce(&mut Self)) {
        let always = Expr::boolean(true, self.writer().span);
        self.when(always, write);
    }

    fn repeat_while(&mut self, condition: Expr, body: impl FnOnce(&mut Self)) {
        let body = self.nest(body);
        self.emit(StmtKind::While { condition, body });
    }

    /// Runs the body for each `i32` below `count`.
    fn repeat(&mut self, count: impl Operand, body: impl FnOnce(&mut Self, Expr)) {
        let (counter, start) = (self.declare("index", Type::I32), self.int(0));
        let (index, end) = (self.named(counter), count.beside(&Type::I32, start.span));
        let body = self.nest(|this| body(this, index));
        self.emit(StmtKind::For { counter, start, end, body, unroll: None });
    }

    /// An array of `len` elements, each made from its number.
    fn tabulate(&mut self, len: usize, element: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let counter = self.declare("index", Type::I32);
        let index = self.named(counter);
        let (mut body, element) = self.apart(|this| element(this, index.clone()));
        let zeros = self.constant(Value::zero(Type::array(element.ty.clone(), len)));
        let array = self.variable("array", zeros);
        body.extend(self.nest(|this| this.assign(&array.element(index), None, element)));
        let (start, end) = (self.int(0), self.int(len));
        self.emit(StmtKind::For { counter, start, end, body, unroll: None });
        array
    }

    /// Arrays of the same shape as `indices`, with what `map` makes of each integer.
    fn map_indices(&mut self, indices: &Expr, map: &impl Fn(&mut Self, Expr) -> Expr) -> Expr {
        match indices.ty.as_array() {
            Some((_, len)) => self.tabulate(len, |this, at| this.map_indices(&indices.element(at), map)),
            None => map(self, indices.clone()),
        }
    }

    /// Visits, in order, each integer of `indices` with the part of `value` at its place.
    fn zip_indices(&mut self, indices: &Expr, value: &Expr, visit: &impl Fn(&mut Self, Expr, Expr)) {
        match indices.ty.as_array() {
            Some((_, len)) => self
                .repeat(len, |this, at| this.zip_indices(&indices.element(&at), &value.element(at), visit)),
            None => visit(self, indices.clone(), value.clone()),
        }
    }
}

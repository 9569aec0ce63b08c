//! Makes expressions and views, for the stages that write code of their own. Each takes the span of its first operand.

use std::ops;

use crate::{
    BinaryOp, Block, Expr, ExprKind, Place, Record, Scalar, Span, Step, Stmt, Type, Value, View, ViewKind,
};

/// An expression, or a number that takes the type of the operand beside it.
pub trait Operand {
    fn beside(self, ty: &Type, span: Span) -> Expr;
}

impl Operand for Expr {
    fn beside(self, _: &Type, _: Span) -> Expr {
        self
    }
}

impl Operand for &Expr {
    fn beside(self, _: &Type, _: Span) -> Expr {
        self.clone()
    }
}

impl Operand for usize {
    fn beside(self, ty: &Type, span: Span) -> Expr {
        Expr::constant(Value::from_bits(ty.as_scalar().expect("an integer"), self as u64), span)
    }
}

impl Expr {
    pub fn int(number: usize, span: Span) -> Expr {
        number.beside(&Type::I32, span)
    }

    pub fn boolean(truth: bool, span: Span) -> Expr {
        Expr::constant(Value::from_bits(Scalar::Bool, truth.into()), span)
    }

    pub fn array(elements: Vec<Expr>) -> Expr {
        let (ty, span) = (Type::array(elements[0].ty.clone(), elements.len()), elements[0].span);
        Expr { kind: ExprKind::Array(elements), ty, span }
    }

    pub fn tuple(fields: Vec<Expr>, span: Span) -> Expr {
        let ty = Type::Record(Record::tuple(fields.iter().map(|field| field.ty.clone()).collect()).into());
        Expr { kind: ExprKind::Record(fields), ty, span }
    }

    fn with(&self, kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, ty, span: self.span }
    }

    pub fn binary(&self, op: BinaryOp, right: impl Operand) -> Expr {
        let ty = if op.is_comparison() { self.ty.with_leaf(Scalar::Bool) } else { self.ty.clone() };
        self.with(ExprKind::Binary(op, self.clone().into(), right.beside(&self.ty, self.span).into()), ty)
    }

    pub fn less(&self, right: impl Operand) -> Expr {
        self.binary(BinaryOp::Lt, right)
    }

    pub fn equals(&self, right: impl Operand) -> Expr {
        self.binary(BinaryOp::Eq, right)
    }

    pub fn least(&self, right: impl Operand) -> Expr {
        self.binary(BinaryOp::Min, right)
    }

    pub fn greatest(&self, right: impl Operand) -> Expr {
        self.binary(BinaryOp::Max, right)
    }

    pub fn cast(&self, to: Scalar) -> Expr {
        let ty = self.ty.with_leaf(to);
        if ty == self.ty { self.clone() } else { self.with(ExprKind::Cast(self.clone().into()), ty) }
    }

    pub fn element(&self, index: impl Operand) -> Expr {
        let (element, _) = self.ty.as_array().expect("an array");
        self.with(
            ExprKind::Index(self.clone().into(), index.beside(&Type::I32, self.span).into()),
            element.clone(),
        )
    }

    pub fn field(&self, number: usize) -> Expr {
        let ty = self.ty.as_record().expect("a record").fields[number].ty.clone();
        self.with(ExprKind::Field(self.clone().into(), number), ty)
    }

    pub fn step(&self, step: &Step) -> Expr {
        match step {
            Step::Field(number) => self.field(*number),
            Step::Index(index) => self.element(index),
        }
    }

    /// See [`ExprKind::Checked`].
    pub fn checked(&self, length: Expr) -> Expr {
        self.with(ExprKind::Checked(self.clone().into(), length.into()), Type::I32)
    }

    /// `if self { then } else { otherwise }`.
    pub fn choose(&self, then: Expr, otherwise: Expr) -> Expr {
        let (ty, arm) = (then.ty.clone(), |value: Expr| Block { stmts: vec![], value: Some(value.into()) });
        self.with(ExprKind::If(self.clone().into(), arm(then), arm(otherwise)), ty)
    }

    /// Its value once `stmts` have run.
    pub fn after(self, stmts: Vec<Stmt>) -> Expr {
        if stmts.is_empty() {
            return self;
        }
        let (ty, span) = (self.ty.clone(), self.span);
        Expr { kind: ExprKind::Block(Block { stmts, value: Some(self.into()) }), ty, span }
    }

    /// For a variable or a part of one.
    pub fn as_place(&self) -> Option<Place> {
        let (mut place, step) = match &self.kind {
            &ExprKind::Var(var) => {
                return Some(Place { var, path: vec![], ty: self.ty.clone(), span: self.span });
            }
            ExprKind::Field(whole, number) => (whole.as_place()?, Step::Field(*number)),
            ExprKind::Index(whole, index) => (whole.as_place()?, Step::Index((**index).clone())),
            _ => return None,
        };
        place.path.push(step);
        Some(Place { ty: self.ty.clone(), ..place })
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<T: Operand> ops::$trait<T> for &Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                self.binary(BinaryOp::$op, right)
            }
        }

        impl<T: Operand> ops::$trait<T> for Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                self.binary(BinaryOp::$op, right)
            }
        }
    )*};
}

operators! { Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem, BitAnd bitand And, Shr shr Shr, }

impl View {
    pub fn range(count: Expr) -> View {
        View { span: count.span, kind: ViewKind::Range { count: count.into() }, record: Type::I32 }
    }

    fn with(&self, kind: ViewKind, record: Type) -> View {
        View { kind, record, span: self.span }
    }

    pub fn length(&self) -> Expr {
        Expr { kind: ExprKind::Len(self.clone().into()), ty: Type::I32, span: self.span }
    }

    /// See [`ExprKind::Address`].
    pub fn address(&self) -> Expr {
        Expr { kind: ExprKind::Address(self.clone().into()), ty: Type::I32, span: self.span }
    }

    pub fn record_at(&self, index: impl Operand) -> Expr {
        let kind = ExprKind::Load(self.clone().into(), index.beside(&Type::I32, self.span).into());
        Expr { kind, ty: self.record.clone(), span: self.span }
    }

    pub fn slice(&self, start: impl Operand, end: impl Operand) -> View {
        let [start, end] = [start.beside(&Type::I32, self.span), end.beside(&Type::I32, self.span)];
        let kind =
            ViewKind::Slice { base: self.clone().into(), start: Some(start.into()), end: Some(end.into()) };
        self.with(kind, self.record.clone())
    }

    pub fn chunks(&self, size: usize) -> View {
        self.with(
            ViewKind::Chunks { base: self.clone().into(), size },
            Type::array(self.record.clone(), size),
        )
    }

    pub fn flatten(&self, record: Type) -> View {
        self.with(ViewKind::Flatten { base: self.clone().into() }, record)
    }
}

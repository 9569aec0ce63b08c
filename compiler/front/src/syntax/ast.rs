//! The syntax tree: what the source says, before any name or type is known.

use std::fmt;

use flow_lang::{BinaryOp, Mode, Scalar, Span, UnaryOp};

pub struct Name {
    pub text: String,
    pub span: Span,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub struct Item {
    pub name: Name,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Const(Type, Expr),
    Record(Vec<(Name, Type)>),
    Routine(Routine),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RoutineKind {
    Function,
    Kernel,
    Program,
}

impl fmt::Display for RoutineKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["function", "kernel", "program"][*self as usize])
    }
}

pub struct Routine {
    pub kind: RoutineKind,
    pub sizes: Vec<SizeParam>,
    pub params: Vec<Param>,
    /// Present for functions, and only for them.
    pub result: Option<Type>,
    pub body: Block,
}

pub struct SizeParam {
    pub name: Name,
    /// Whether it stands for a type, and not for a constant.
    pub is_type: bool,
    /// Of a constant; `i32` if absent.
    pub ty: Option<Type>,
    pub default: Option<Expr>,
}

pub struct Param {
    pub mode: Mode,
    pub mutable: bool,
    pub name: Name,
    pub ty: Type,
}

pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

pub enum TypeKind {
    Named(Name),
    Array(Box<Type>, Box<Expr>),
    Stream(Box<Type>),
    Tuple(Vec<Type>),
}

impl Type {
    /// The type of a stream's records.
    pub fn as_stream(&self) -> Option<&Type> {
        if let TypeKind::Stream(record) = &self.kind { Some(record) } else { None }
    }

    /// The name inside any arrays and streams.
    pub fn leaf_name(&self) -> Option<&str> {
        match &self.kind {
            TypeKind::Named(name) => Some(&name.text),
            TypeKind::Array(inner, _) | TypeKind::Stream(inner) => inner.leaf_name(),
            TypeKind::Tuple(_) => None,
        }
    }
}

pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

impl Block {
    /// The statements, and the final expression if it has no semicolon.
    pub fn split(&self) -> (&[Stmt], Option<&Expr>) {
        match self.stmts.split_last() {
            Some((Stmt { kind: StmtKind::Expr { expr, semicolon: false }, .. }, rest)) => (rest, Some(expr)),
            _ => (&self.stmts, None),
        }
    }
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub enum StmtKind {
    Let {
        mutable: bool,
        name: Name,
        ty: Option<Type>,
        value: Option<Expr>,
    },
    /// `let (a, mut b) = value;`, with whether each is `mut`.
    LetTuple {
        names: Vec<(bool, Name)>,
        value: Expr,
    },
    Const {
        name: Name,
        ty: Type,
        value: Expr,
    },
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    For {
        counter: Name,
        start: Expr,
        end: Expr,
        inclusive: bool,
        /// The count of an `#[unroll(...)]` hint.
        unroll: Option<Box<Expr>>,
        body: Block,
    },
    /// `loop` has no condition.
    While {
        condition: Option<Expr>,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Expr {
        expr: Expr,
        semicolon: bool,
    },
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Number(Number),
    Bool(bool),
    Name(Name),
    /// `i16::MAX`
    Path(Name, Name),
    Array(Vec<Expr>),
    Tuple(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    Record {
        name: Name,
        fields: Vec<(Name, Expr)>,
        rest: Option<Box<Expr>>,
    },
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Slice {
        base: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `&&` as `And`, `||` as `Or`.
    Lazy(BinaryOp, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Box<Type>),
    Call(Box<Call>),
    Method(Box<Expr>, Box<Call>),
    /// The branches are blocks; the second may also be an `if`.
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Block(Block),
}

pub struct Call {
    pub name: Name,
    pub sizes: Vec<Expr>,
    pub args: Vec<Expr>,
}

/// A minus sign before a literal is part of it, so that `-128` is an `i8`.
pub struct Number {
    pub negative: bool,
    pub magnitude: Magnitude,
    pub suffix: Option<Scalar>,
}

pub enum Magnitude {
    Integer(u64),
    /// As text, to be rounded once when its type is known.
    Real(String),
}

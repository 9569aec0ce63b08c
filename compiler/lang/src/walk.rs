//! Visits the parts of statements, expressions and views, in the order of their evaluation.

use crate::{Argument, Block, Expr, ExprKind, Step, Stmt, StmtKind, View, ViewKind};

macro_rules! walker {
    ($(#[$doc:meta])* $Part:ident $($mut:ident)?) => {
        $(#[$doc])*
        pub enum $Part<'a> {
            Stmts(&'a $($mut)? Vec<Stmt>),
            Stmt(&'a $($mut)? Stmt),
            Expr(&'a $($mut)? Expr),
            View(&'a $($mut)? View),
        }

        impl<'a> $Part<'a> {
            pub fn children(self) -> Vec<Self> {
                match self {
                    Self::Stmts(stmts) => stmts.into_iter().map(Self::Stmt).collect(),
                    Self::Stmt(stmt) => Self::of_statement(stmt),
                    Self::Expr(expr) => Self::of_expression(expr),
                    Self::View(view) => Self::of_view(view),
                }
            }

            pub fn of_argument(argument: &'a $($mut)? Argument) -> Vec<Self> {
                match argument {
                    Argument::Plain(value) | Argument::State { initial: value, .. } => vec![Self::Expr(value)],
                    Argument::In(view) | Argument::Out(view) | Argument::ReduceView(view) => vec![Self::View(view)],
                    Argument::ReduceValue(place) | Argument::Carry(place) => Self::of_path(&$($mut)? place.path),
                    Argument::Push(_) => vec![],
                }
            }

            fn of_path(path: &'a $($mut)? [Step]) -> Vec<Self> {
                let index = |step: &'a $($mut)? Step| if let Step::Index(index) = step { Some(Self::Expr(index)) } else { None };
                path.into_iter().filter_map(index).collect()
            }

            fn of_block(Block { stmts, value }: &'a $($mut)? Block) -> impl Iterator<Item = Self> {
                [Self::Stmts(stmts)].into_iter().chain(value.into_iter().map(|value| Self::Expr(value)))
            }

            fn of_statement(stmt: &'a $($mut)? Stmt) -> Vec<Self> {
                use StmtKind::*;
                let then = |first: Vec<Self>, rest: Vec<Self>| first.into_iter().chain(rest).collect();
                match &$($mut)? stmt.kind {
                    Let { value, .. } | Push { value, .. } | Return(Some(value)) | Resize { count: value, .. } => {
                        vec![Self::Expr(value)]
                    }
                    Assign { place, value, .. } => then(vec![Self::Expr(value)], Self::of_path(&$($mut)? place.path)),
                    If { condition, then, otherwise } => {
                        vec![Self::Expr(condition), Self::Stmts(then), Self::Stmts(otherwise)]
                    }
                    For { start, end, body, .. } => vec![Self::Expr(start), Self::Expr(end), Self::Stmts(body)],
                    While { condition, body } => vec![Self::Expr(condition), Self::Stmts(body)],
                    Fill { value, count, .. } => vec![Self::Expr(value), Self::Expr(count)],
                    Copy { to, from } => vec![Self::View(from), Self::View(to)],
                    Store { view, index, path, value, .. } => {
                        then(vec![Self::Expr(value), Self::View(view), Self::Expr(index)], Self::of_path(path))
                    }
                    Call { args, .. } => args.into_iter().flat_map(Self::of_argument).collect(),
                    RequireLength { view, count } => vec![Self::View(view), Self::Expr(count)],
                    Break | Continue | Return(None) | Clear(_) => vec![],
                }
            }

            fn of_expression(expr: &'a $($mut)? Expr) -> Vec<Self> {
                use ExprKind::*;
                match &$($mut)? expr.kind {
                    Const(_) | Var(_) => vec![],
                    Field(a, _) | Repeat(a) | Unary(_, a) | Cast(a) | Transpose(a) => vec![Self::Expr(a)],
                    Index(a, b) | Binary(_, a, b) | Dot(a, b) | Checked(a, b) => vec![Self::Expr(a), Self::Expr(b)],
                    Array(parts) | Record(parts) | Call(_, parts) => parts.into_iter().map(Self::Expr).collect(),
                    If(condition, then, otherwise) => {
                        let branches = Self::of_block(then).chain(Self::of_block(otherwise));
                        [Self::Expr(condition)].into_iter().chain(branches).collect()
                    }
                    Block(block) => Self::of_block(block).collect(),
                    Len(view) | Address(view) => vec![Self::View(view)],
                    Load(view, index) => vec![Self::View(view), Self::Expr(index)],
                }
            }

            fn of_view(view: &'a $($mut)? View) -> Vec<Self> {
                use ViewKind::*;
                match &$($mut)? view.kind {
                    Stream(_) => vec![],
                    Range { count } => vec![Self::Expr(count)],
                    Slice { base, start, end } => {
                        let bounds = start.into_iter().chain(end).map(|bound| Self::Expr(bound));
                        [Self::View(base)].into_iter().chain(bounds).collect()
                    }
                    Step { base, step: by } | Transposed { base, columns: by } => vec![Self::View(base), Self::Expr(by)],
                    Gather { base, indices } => vec![Self::View(base), Self::View(indices)],
                    Window { base, .. } | Chunks { base, .. } | Flatten { base } | Pairs { base } => vec![Self::View(base)],
                    Tiles { base, width, height, .. } => vec![Self::View(base), Self::Expr(width), Self::Expr(height)],
                    At { addresses, .. } => vec![Self::View(addresses)],
                }
            }
        }
    };
}

walker! {
    /// A node of the tree.
    #[derive(Clone, Copy)]
    Part
}
walker! {
    /// A node of the tree, to be changed.
    PartMut mut
}

impl<'a> Part<'a> {
    /// This node and all within it.
    pub fn descendants(self) -> impl Iterator<Item = Part<'a>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// The streams that its views name, once for each time.
    pub fn streams(self) -> impl Iterator<Item = crate::StreamId> {
        self.descendants().filter_map(|part| match part {
            Part::View(view) if view.base().is_none() => view.root(),
            _ => None,
        })
    }

    /// Whether a statement lies within it, so that evaluating it could change a variable or jump.
    pub fn has_statements(self) -> bool {
        self.children().into_iter().flat_map(Part::descendants).any(|part| matches!(part, Part::Stmt(_)))
    }
}

//! The typed tree: a whole program, checked, with every size known and every name resolved.
//!
//! The front end has already removed much of the language:
//! - size parameters and `const`s are [`ExprKind::Const`]; each instance of a generic item is an item of its own;
//! - programs that the entry calls are inlined into it;
//! - `&&` and `||` are [`ExprKind::If`], `clamp` is `min` of `max`, `loop` and `..=` are plainer loops;
//! - a scalar operand beside an array is wrapped in [`ExprKind::Repeat`], so operands have one shape.
//!
//! No stream changes while a view, or an operand of a statement on streams, is being evaluated.
//! Operands are evaluated from left to right. An index out of range is a fault where it is evaluated.
//!
//! What is marked *prepared* comes only from `flow-prepare`, which rewrites a program for a machine.

use oxc_index::{IndexVec, define_index_type};
use serde::{Deserialize, Serialize};

use crate::{Interface, Parameter, Scalar, SourceMap, Span, Type, Value, View};

define_index_type! { pub struct FunctionId = u32; }
define_index_type! { pub struct KernelId = u32; }
define_index_type! {
    /// A variable of the enclosing function, kernel or main program.
    pub struct VarId = u32;
}
define_index_type! {
    /// A stream of the main program.
    pub struct StreamId = u32;
}

#[derive(Clone, Debug)]
pub struct Program {
    pub sources: SourceMap,
    /// A function calls only those before it. Some may have served constants alone.
    pub functions: IndexVec<FunctionId, Function>,
    /// The kernels that `main` calls.
    pub kernels: IndexVec<KernelId, Kernel>,
    pub main: Main,
    /// The files of hand-written microcode, each with the `use` that names it.
    pub assembly: Vec<(crate::FileId, Span)>,
}

/// A parameter, `let` or loop counter. Each declaration has its own, so nothing is shadowed.
#[derive(Clone, Debug, PartialEq)]
pub struct Var {
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

pub type Vars = IndexVec<VarId, Var>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub name: String,
    pub record: Type,
    pub span: Span,
}

/// Pure: arguments are copies, which the body may assign to.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// With its size arguments: `pass<8, true>`.
    pub name: String,
    pub span: Span,
    pub params: Vec<VarId>,
    pub result: Type,
    pub vars: Vars,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Read-only, and the same for every record.
    Plain,
    /// Read-only.
    In,
    /// Starts as zero, or as an empty stream.
    Out,
    /// Named only by [`StmtKind::Push`].
    Push,
    /// Named only by a [`StmtKind::Assign`] with an operator, as the kernel's [`Reduction`]s say.
    Reduce,
    /// Keeps its value from each record to the next.
    Carry,
}

/// Has at least one `in` parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// With its size arguments: `dct<8, false>`.
    pub name: String,
    pub span: Span,
    pub params: Vec<KernelParam>,
    /// Every scalar of a `reduce` parameter that the body may update, by parameter and offset.
    pub reductions: Vec<Reduction>,
    pub vars: Vars,
    pub body: Vec<Stmt>,
    /// Prepared: what runs before the body, and after it even if it returns.
    pub prologue: Vec<Stmt>,
    pub epilogue: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelParam {
    pub mode: Mode,
    pub var: VarId,
    pub feed: Feed,
}

/// How the records of an `in` parameter reach a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    SideBySide,
    /// Prepared: they overlap, and start this many bytes apart.
    Pitch(usize),
    /// Prepared: the argument is a `range`, so the kernel counts them itself.
    Counted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reduction {
    pub param: VarId,
    /// In bytes, within the parameter.
    pub offset: usize,
    pub scalar: Scalar,
    /// `Add` (which stands for `Sub` too), `And`, `Or`, `Xor`, `Min` or `Max`.
    pub op: BinaryOp,
}

/// The entry program.
#[derive(Clone, Debug, PartialEq)]
pub struct Main {
    pub name: String,
    pub span: Span,
    pub params: Vec<MainParam>,
    pub vars: Vars,
    pub streams: IndexVec<StreamId, Stream>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MainParam {
    /// Read-only.
    Plain(VarId),
    /// The program may overwrite it like any other stream.
    In(StreamId),
    OutStream(StreamId),
    OutValue(VarId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    /// Declares a variable, which is named only in the rest of the enclosing list of statements.
    Let {
        var: VarId,
        value: Expr,
    },
    /// `place = value`, or `place = place op value`. The value is evaluated first, then the indices, once.
    Assign {
        place: Place,
        op: Option<BinaryOp>,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// Counts from `start` up to but not including `end`. Both have the counter's integer type and are
    /// evaluated once. The body never assigns to the counter.
    For {
        counter: VarId,
        start: Expr,
        end: Expr,
        body: Vec<Stmt>,
        /// A hint: how many iterations to do at a time.
        unroll: Option<u32>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Break,
    Continue,
    /// Leaves a function with a value, goes on to a kernel's next record, or ends the program.
    Return(Option<Expr>),

    /// Kernels only: appends a record to a `push` parameter.
    Push {
        param: VarId,
        value: Expr,
    },

    /// Main only, like the rest: declares a stream, or empties it.
    Clear(StreamId),
    /// `stream = [value; count]`. The count has any integer type; a negative one is a fault.
    Fill {
        stream: StreamId,
        value: Expr,
        count: Expr,
    },
    /// A whole stream takes the length of `from`; any other view must have it already.
    Copy {
        to: View,
        from: View,
    },
    /// `view[index]`, or a part of that record, is assigned as by `Assign`.
    Store {
        view: View,
        index: Expr,
        path: Vec<Step>,
        op: Option<BinaryOp>,
        value: Expr,
    },
    /// One argument for each parameter. No variable or stream is written by two of them, except through
    /// views that both are `out` or both are `reduce`.
    Call {
        kernel: KernelId,
        args: Vec<Argument>,
    },
    /// Prepared: gives a stream this `i32` length, and records that may be anything.
    Resize {
        stream: StreamId,
        count: Expr,
    },
    /// Prepared: a fault unless the view has this `i32` length.
    RequireLength {
        view: View,
        count: Expr,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Plain(Expr),
    In(View),
    /// A whole stream takes the inputs' length; any other view must have it already.
    Out(View),
    Push(StreamId),
    /// Every record updates this variable. A record's floating-point updates are summed from -0.0. Those sums are
    /// added pairwise, neighbours first, and the total is added to the variable.
    ReduceValue(Place),
    /// Record `i` updates element `i`. Its floating-point updates are summed from -0.0, and that sum is added
    /// to the element; records and parameters take their turns in order.
    ReduceView(View),
    Carry(Place),
    /// Prepared, for a `carry` parameter: the call runs on at most this many lanes, each with a value of its own.
    /// The `result` gets each lane's last.
    State {
        initial: Expr,
        lanes: u32,
        result: Option<StreamId>,
    },
}

/// A variable, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub var: VarId,
    pub path: Vec<Step>,
    /// Of the part.
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Field(usize),
    /// Of any integer type.
    Index(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    /// `None` if the statements always leave by `return`, `break` or `continue`.
    pub value: Option<Box<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Const(Value),
    Var(VarId),
    /// The field with this number.
    Field(Box<Expr>, usize),
    /// An array, then an index of any integer type.
    Index(Box<Expr>, Box<Expr>),
    Array(Vec<Expr>),
    /// An array with this in each element.
    Repeat(Box<Expr>),
    /// Every field, in the order of their declaration.
    Record(Vec<Expr>),
    /// Element by element, like `Binary` and `Cast`.
    Unary(UnaryOp, Box<Expr>),
    /// The operands have one type, except that a shift's counts may be of another integer type.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// As Rust's `as`: floats saturate on the way to integers and NaN gives 0. Never to `bool`.
    Cast(Box<Expr>),
    /// Two one-dimensional arrays of one length. Either each holds integers narrower than 32 bits, which
    /// are widened to the result's `i32`, or both hold the result's type.
    Dot(Box<Expr>, Box<Expr>),
    /// Swaps the two outermost dimensions.
    Transpose(Box<Expr>),
    /// Evaluates only the branch taken.
    If(Box<Expr>, Block, Block),
    Block(Block),
    Call(FunctionId, Vec<Expr>),
    /// Main only: the number of records, an `i32`.
    Len(Box<View>),
    /// Main only: one record of a view.
    Load(Box<View>, Box<Expr>),
    /// Prepared, main only: where in memory a [dense](View::is_dense) view starts, as an `i32`.
    Address(Box<View>),
    /// Prepared: an index of any integer type as an `i32`; a fault unless it is below an `i32` length.
    Checked(Box<Expr>, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Signed integers and floats.
    Neg,
    /// Integers and `bool`.
    Not,
    /// Any number.
    Abs,
    /// Floats.
    Sqrt,
    /// The same bits as the result's type: a float as an unsigned integer, or the reverse.
    Reinterpret,
}

/// Arithmetic, `Min` and `Max` take numbers; `And`, `Or` and `Xor` integers and `bool`; shifts and saturating
/// operations integers. Comparisons take any scalar and give `bool`s in the operands' shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// The count is taken modulo the width of the left operand, as for `Shr`.
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Min,
    Max,
    SaturatingAdd,
    SaturatingSub,
}

impl BinaryOp {
    #[inline]
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

impl Expr {
    pub fn constant(value: Value, span: Span) -> Expr {
        Expr { ty: value.ty.clone(), kind: ExprKind::Const(value), span }
    }

    pub fn as_constant(&self) -> Option<&Value> {
        if let ExprKind::Const(value) = &self.kind { Some(value) } else { None }
    }
}

impl Kernel {
    /// In the name of a prepared kernel that the source does not have, this stands between its owner and its job.
    pub const HELPER_MARK: &str = ": ";
}

impl Main {
    pub fn interface(&self) -> Interface {
        let value =
            |mode, var: &Var| Parameter { name: var.name.clone(), mode, stream: false, ty: var.ty.clone() };
        let stream = |mode, stream: &Stream| Parameter {
            name: stream.name.clone(),
            mode,
            stream: true,
            ty: stream.record.clone(),
        };
        let parameters = self.params.iter().map(|param| match *param {
            MainParam::Plain(id) => value(Mode::Plain, &self.vars[id]),
            MainParam::OutValue(id) => value(Mode::Out, &self.vars[id]),
            MainParam::In(id) => stream(Mode::In, &self.streams[id]),
            MainParam::OutStream(id) => stream(Mode::Out, &self.streams[id]),
        });
        Interface { name: self.name.clone(), parameters: parameters.collect() }
    }
}

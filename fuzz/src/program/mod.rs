//! Writes random, well-typed programs that always end.
//!
//! `streams` writes the entry program and chooses each call's views; `kernels` writes a kernel to fit them;
//! `statements` and `expressions` serve both.

mod expressions;
mod kernels;
mod statements;
mod streams;

use flow_lang::{Record, Scalar, Type};

use self::streams::Stream;
use crate::dice::{Dice, Rolls};

const INTEGERS: [Scalar; 14] = {
    use Scalar::*;
    [I8, U8, U8, I16, I16, I16, U16, I32, I32, I32, U32, U32, I64, U64]
};

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Push,
    /// With the number of its kind of update.
    Reduce(usize),
}

#[derive(Clone)]
struct Variable {
    name: String,
    /// Stays the same while the case shrinks, unlike the name.
    key: u64,
    ty: Type,
    access: Access,
}

/// What the code being written can see and do.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    /// The counters that stay below a constant.
    counters: Vec<(String, usize)>,
    /// What `return` gives.
    result: Option<Type>,
    in_loop: bool,
    in_program: bool,
}

struct Function {
    name: String,
    parameters: Vec<Type>,
    result: Type,
}

struct Writer<'a> {
    dice: &'a mut Dice,
    /// The few types of this program, so that its values often fit each other.
    scalars: Vec<Scalar>,
    lengths: [usize; 2],
    scope: Scope,
    functions: Vec<Function>,
    streams: Vec<Stream>,
    /// Functions and kernels.
    items: Vec<String>,
    names: usize,
}

/// The source of a program whose entry takes a small positive `k: i32`, and then streams.
pub fn write(dice: &mut Dice) -> String {
    let mut scalars = vec![dice.pick(&INTEGERS), dice.pick(&INTEGERS), dice.pick(&INTEGERS)];
    scalars.extend(dice.maybe(20, |dice| dice.pick(&[Scalar::F32, Scalar::F32, Scalar::F32, Scalar::F64])));
    let lengths = [dice.pick(&[2, 2, 3, 4, 4, 5, 8]), dice.pick(&[1, 2, 2, 3, 3, 4, 4, 8, 18])];
    let (scope, functions, streams, items, names) = Default::default();
    let mut writer = Writer { dice, scalars, lengths, scope, functions, streams, items, names };
    for _ in 0..2 {
        writer.maybe(25, Writer::function);
    }
    let main = writer.main();
    indented(&format!("{}\n\n{main}", writer.items.join("\n\n")))
}

fn indented(text: &str) -> String {
    let mut depth = 0usize;
    let lines = text.trim().lines().map(|line| {
        let own = depth.saturating_sub(usize::from(line.starts_with('}')));
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
        format!("{}{line}", "    ".repeat(own)).trim_end().to_owned() + "\n"
    });
    lines.collect()
}

fn block(statements: &str) -> String {
    if statements.is_empty() { "{}".into() } else { format!("{{\n{statements}\n}}") }
}

impl Rolls for Writer<'_> {
    fn dice(&mut self) -> &mut Dice {
        self.dice
    }
}

impl Writer<'_> {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn declare(&mut self, ty: &Type, access: Access) -> String {
        let (name, key) = (self.name("v"), self.dice.rng.u64(..));
        self.scope.variables.push(Variable { name: name.clone(), key, ty: ty.clone(), access });
        name
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    fn number(&mut self) -> Scalar {
        self.pick(&self.scalars.clone())
    }

    fn integer(&mut self) -> Scalar {
        self.pick(&self.scalars.clone()[..3])
    }

    fn ty(&mut self) -> Type {
        self.part(|this, is_taken| {
            let (scalar, [a, b]) = (Type::Scalar(this.number()), this.lengths);
            match this.below(20) {
                _ if !is_taken => scalar,
                0..4 => Type::array(scalar, a),
                4..6 => Type::array(scalar, b),
                6 => Type::array(Type::array(scalar, a), b.min(3)),
                7 => Type::array(Type::array(scalar, b.min(3)), a),
                8 => Type::Record(Record::tuple(vec![scalar, this.ty()]).into()),
                9 => Type::Record(Record::tuple(vec![Type::BOOL, scalar, this.integer().into()]).into()),
                _ => scalar,
            }
        })
    }
}

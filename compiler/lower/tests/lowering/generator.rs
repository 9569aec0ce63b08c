//! Writes random, well-typed integer kernels that always end.

use fastrand::Rng;
use itertools::Itertools;

const INTEGERS: [&str; 12] =
    ["i8", "u8", "u8", "i16", "i16", "i16", "u16", "i32", "i32", "u32", "i64", "u64"];
const RECORD: &str = "record R { a: u8, b: [i16; 3], c: bool, d: u32 }";

/// A scalar, or arrays of it with these lengths, the outermost first.
#[derive(Clone, PartialEq)]
struct Type {
    scalar: &'static str,
    lengths: Vec<usize>,
}

impl Type {
    fn scalar(scalar: &'static str) -> Type {
        Type { scalar, lengths: vec![] }
    }

    fn of(&self, scalar: &'static str) -> Type {
        Type { scalar, ..self.clone() }
    }

    fn element(&self) -> Type {
        Type { lengths: self.lengths[1..].to_vec(), ..*self }
    }

    fn name(&self) -> String {
        self.lengths
            .iter()
            .rev()
            .fold(self.scalar.to_owned(), |element, length| format!("[{element}; {length}]"))
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    mutable: bool,
}

pub struct Generator {
    rng: Rng,
    /// The few types of this kernel, so that its variables often fit each other.
    scalars: Vec<&'static str>,
    shapes: Vec<Vec<usize>>,
    variables: Vec<Variable>,
    /// The counters in scope that stay below a constant.
    counters: Vec<(String, usize)>,
    functions: Vec<(Vec<Type>, Type)>,
    result: Option<Type>,
    in_loop: bool,
    names: usize,
}

impl Generator {
    /// The kernel is named `random`.
    pub fn source(seed: u64) -> String {
        let mut rng = Rng::with_seed(seed);
        let scalars = (0..3).map(|_| rng.choice(INTEGERS).unwrap()).collect();
        let [a, b] = [(); 2].map(|()| rng.choice([2, 3, 4, 4, 5, 8, 8, 18]).unwrap());
        let shapes = vec![vec![], vec![], vec![a], vec![a], vec![b], vec![b.min(4), a], vec![a, b.min(4)]];
        let (variables, counters, functions) = Default::default();
        let mut this = Generator {
            rng,
            scalars,
            shapes,
            variables,
            counters,
            functions,
            result: None,
            in_loop: false,
            names: 0,
        };
        let functions = (0..this.rng.usize(..3)).map(|_| this.function()).join("\n");
        (this.variables, this.result) = (vec![], None);
        let mut params =
            ["", "in ", "in ", "in ", "out ", "out "].map(|mode| this.parameter(mode)).join(", ");
        for (mode, name) in
            [("in", "r"), ("out", "s")].into_iter().take(2 * usize::from(seed.is_multiple_of(3)))
        {
            params += &format!(", {mode} {name}: R");
            for (field, scalar, lengths) in
                [("a", "u8", vec![]), ("b", "i16", vec![3]), ("c", "bool", vec![])]
            {
                let ty = Type { scalar, lengths };
                this.variables.push(Variable { name: format!("{name}.{field}"), ty, mutable: mode == "out" });
            }
        }
        let outputs = this.variables[4..6].to_vec();
        let body = this.statements(3);
        let ends = outputs
            .iter()
            .map(|out| format!("{} {} {};", out.name, this.pick(&["=", "+=", "^="]), this.expr(&out.ty, 3)));
        format!(
            "{RECORD}\n{functions}\nkernel random({params}) {{\n{body}\n{}\n}}",
            ends.collect_vec().join("\n")
        )
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn integer(&mut self) -> &'static str {
        self.pick(&self.scalars.clone())
    }

    fn ty(&mut self) -> Type {
        Type { scalar: self.integer(), lengths: self.pick(&self.shapes.clone()) }
    }

    fn declare(&mut self, ty: &Type, mutable: bool) -> String {
        self.names += 1;
        self.variables.push(Variable { name: format!("v{}", self.names), ty: ty.clone(), mutable });
        format!("v{}", self.names)
    }

    fn parameter(&mut self, mode: &str) -> String {
        let ty = self.ty();
        format!("{mode}{}: {}", self.declare(&ty, mode == "out "), ty.name())
    }

    fn function(&mut self) -> String {
        let result = self.ty();
        (self.variables, self.result) = (vec![], Some(result.clone()));
        let params = [(); 2].map(|()| self.parameter("")).join(", ");
        let types = self.variables.iter().map(|variable| variable.ty.clone()).collect();
        let body = self.block(&result, 2);
        self.functions.push((types, result.clone()));
        format!("fn f{}({params}) -> {} {body}", self.functions.len() - 1, result.name())
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (variables, counters, in_loop) = (self.variables.len(), self.counters.len(), self.in_loop);
        let text = write(self);
        self.variables.truncate(variables);
        self.counters.truncate(counters);
        self.in_loop = in_loop;
        text
    }

    fn block(&mut self, ty: &Type, depth: u32) -> String {
        self.scoped(|this| format!("{{\n{}\n({}) }}", this.statements(depth), this.expr(ty, depth + 1)))
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.rng.u32(1..=depth + 2)).map(|_| self.statement(depth)).join("\n")
    }

    fn body(&mut self, depth: u32) -> String {
        self.scoped(|this| format!("{{\n{}\n}}", this.statements(depth - 1)))
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.rng.u32(if depth == 0 { 0..11 } else { 0..18 }) {
            0..7 if let Some((place, ty)) = self.place(|variable| variable.mutable, None) => {
                let ops = ["=", "=", "=", "^=", "|=", "+=", "+=", "-=", "*="];
                let op = self.pick(&ops[..if ty.scalar == "bool" { 5 } else { 9 }]);
                format!("{place} {op} {};", self.expr(&ty, 2))
            }
            0..10 => {
                let (ty, mutable) = (self.ty(), self.rng.bool());
                let value = self.expr(&ty, 2);
                format!(
                    "let {}{}: {} = {value};",
                    if mutable { "mut " } else { "" },
                    self.declare(&ty, mutable),
                    ty.name()
                )
            }
            10 => {
                let jump = match (self.rng.u32(..5), self.result.clone()) {
                    (0..2, _) if self.in_loop => "break".to_owned(),
                    (2..4, _) if self.in_loop => "continue".to_owned(),
                    (_, result) => {
                        format!("return {}", result.map(|ty| self.expr(&ty, 1)).unwrap_or_default())
                    }
                };
                format!("if {} {{ {jump}; }}", self.condition(1))
            }
            11 => format!("if {} {}", self.condition(2), self.body(depth)),
            12 => format!("if {} {} else {}", self.condition(1), self.body(depth), self.body(depth)),
            13..16 => self.scoped(|this| {
                let shape = this.pick(&this.shapes.clone());
                let (start, end) = (this.rng.usize(..4) / 3, shape.first().copied().unwrap_or(2));
                let counter = this.declare(&Type::scalar("i32"), false);
                this.counters.push((counter.clone(), end));
                this.in_loop = true;
                format!("for {counter} in {start}..{end} {}", this.body(depth))
            }),
            16 => self.scoped(|this| {
                let ty = Type::scalar(this.integer());
                let bounds = [3, 7].map(|mask| format!("({} & {mask})", this.expr(&ty, 1))).join("..");
                let counter = this.declare(&ty, false);
                this.in_loop = true;
                format!("for {counter} in {bounds} {}", this.body(depth))
            }),
            _ => {
                let fuel = self.declare(&Type::scalar("u8"), false);
                self.scoped(|this| {
                    this.in_loop = false;
                    let condition = this.condition(1);
                    this.in_loop = true;
                    let body = this.statements(depth - 1);
                    format!("let mut {fuel}: u8 = 4;\nwhile {fuel} > 0 && {condition} {{\n{fuel} -= 1;\n{body}\n}}")
                })
            }
        }
    }

    /// A variable or a part of one, with these lengths if they are given.
    fn place(
        &mut self,
        fits: impl Fn(&Variable) -> bool,
        lengths: Option<&[usize]>,
    ) -> Option<(String, Type)> {
        let fitting =
            self.variables.iter().filter(|it| fits(it) && it.ty.lengths.ends_with(lengths.unwrap_or(&[])));
        let Variable { mut name, mut ty, .. } = self.rng.choice(fitting.cloned().collect_vec())?;
        let rank = lengths.map_or_else(|| self.rng.usize(..=ty.lengths.len()), <[usize]>::len);
        while ty.lengths.len() > rank {
            name += &format!("[{}]", self.index(ty.lengths[0]));
            ty = ty.element();
        }
        Some((name, ty))
    }

    fn index(&mut self, length: usize) -> String {
        let counter =
            self.rng.choice(self.counters.iter().filter(|(_, end)| *end <= length).collect_vec()).cloned();
        match (self.rng.u32(..60), counter) {
            (0..32, Some((counter, _))) => counter,
            (32..40, Some((counter, _))) => format!("{} - {counter}", length - 1),
            (48..54, _) => format!("{} % {length}", self.expr(&Type::scalar("u8"), 0)),
            (54..59, _) => {
                format!("clamp({}, 0, {})", self.expr(&Type::scalar(self.scalars[0]), 0), length - 1)
            }
            (59, _) => format!("{{ let i = {}; i & 3 }}", self.expr(&Type::scalar("u16"), 0)),
            _ => self.rng.usize(..length).to_string(),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(..6) {
            0 if depth > 0 => {
                format!(
                    "({} {} {})",
                    self.condition(depth - 1),
                    self.pick(&["&&", "||", "^", "=="]),
                    self.condition(depth - 1)
                )
            }
            1 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            _ => {
                let ty = Type::scalar(self.integer());
                format!(
                    "({} {} {})",
                    self.expr(&ty, depth),
                    self.pick(&["<", "<=", ">", ">=", "==", "!="]),
                    self.expr(&ty, 0)
                )
            }
        }
    }

    fn literal(&mut self, ty: &Type) -> String {
        match ty.lengths.first() {
            Some(&length) if self.rng.bool() => {
                format!("[{}]", (0..length).map(|_| self.literal(&ty.element())).join(", "))
            }
            Some(&length) => format!("[{}; {length}]", self.literal(&ty.element())),
            None => {
                let (any, small) = (self.rng.i32(..), self.rng.i32(-100..100));
                let numbers = [
                    0,
                    1,
                    1,
                    -1,
                    2,
                    3,
                    7,
                    8,
                    16,
                    127,
                    128,
                    255,
                    32767,
                    -32768,
                    65535,
                    i32::MIN,
                    any,
                    small,
                    small,
                ];
                format!("({} as {})", self.pick(&numbers), ty.scalar)
            }
        }
    }

    fn expr(&mut self, ty: &Type, depth: u32) -> String {
        if ty.scalar == "bool" {
            return self.condition(depth);
        }
        if depth == 0 {
            let (wanted, exact) = (self.rng.u32(..5) > 0, self.rng.bool());
            let same = exact.then(|| self.place(|it| it.ty.scalar == ty.scalar, Some(&ty.lengths))).flatten();
            return match same.or_else(|| self.place(|_| wanted, Some(&ty.lengths))) {
                Some((place, _)) => format!("({place} as {})", ty.name()),
                None => self.literal(ty),
            };
        }
        let (a, depth) = (self.expr(ty, depth - 1), self.rng.u32(..depth));
        let other = ty.of(self.integer());
        match self.rng.u32(..30) {
            0..8 => format!(
                "({a} {} {})",
                self.pick(&["+", "+", "+", "-", "-", "*", "&", "|", "^"]),
                self.expr(ty, depth)
            ),
            8..11 => {
                format!(
                    "{}({a}, {})",
                    self.pick(&["min", "max", "saturating_add", "saturating_sub"]),
                    self.expr(ty, depth)
                )
            }
            11 => format!("({a} {} {})", self.pick(&["*", "*", "/", "%"]), self.literal(ty)),
            12 if ty.lengths.len() < 2 => {
                format!("({a} {} {})", self.pick(&["/", "%"]), self.expr(ty, depth))
            }
            13..16 => format!(
                "({a} {} {})",
                self.pick(&["<<", ">>", ">>"]),
                self.pick(&[1, 2, 5, 8, 9, 16, 24, 31, 33])
            ),
            16 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.expr(&other, 0)),
            17 => format!(
                "{}({a})",
                self.pick(&["!", "abs", "-"][..2 + usize::from(ty.scalar.starts_with('i'))])
            ),
            18..20 => format!("({} as {})", self.expr(&other, depth + 1), ty.name()),
            20 => {
                let bounds = self.pick(&["-32768, 32767", "0, 255", "-5, 1000"]);
                format!("(clamp({}, {bounds}) as {})", self.expr(&ty.of("i32"), depth + 1), ty.name())
            }
            21 => format!("(if {} {{ {a} }} else {{ {} }})", self.condition(depth), self.expr(ty, depth)),
            22 if let Some(number) =
                self.functions.iter().position(|(_, result)| result.lengths == ty.lengths) =>
            {
                let arguments =
                    self.functions[number].0.clone().iter().map(|ty| self.expr(ty, depth)).join(", ");
                format!("(f{number}({arguments}) as {})", ty.name())
            }
            23 if depth == 0 => format!("({a} + {})", self.block(ty, 0)),
            24 => format!("(({} < {}) as {})", self.expr(&other, depth), self.expr(&other, 0), ty.name()),
            _ => self.shaped(ty, depth),
        }
    }

    /// An expression that only a type of this rank has.
    fn shaped(&mut self, ty: &Type, depth: u32) -> String {
        match ty.lengths[..] {
            [] => {
                let row = Type { scalar: self.integer(), lengths: self.shapes[2].clone() };
                let factors = if self.rng.bool() { self.literal(&row) } else { self.expr(&row, depth) };
                format!(
                    "(((dot({}, {factors}) + 3) >> {}) as {})",
                    self.expr(&row, depth),
                    self.rng.u32(..14),
                    ty.scalar
                )
            }
            [rows, columns] if self.rng.bool() => {
                format!("transpose({})", self.expr(&Type { lengths: vec![columns, rows], ..*ty }, depth))
            }
            [length, ..] if length < 9 && self.rng.bool() => {
                format!("[{}]", (0..length).map(|_| self.expr(&ty.element(), depth)).join(", "))
            }
            [length, ..] => format!("[{}; {length}]", self.expr(&ty.element(), depth)),
        }
    }
}

//! Expressions of a given type, and the places that they read.

use flow_lang::{Scalar, Type};
use itertools::Itertools;

use super::{Access, Variable, Writer};
use crate::dice::Rolls;

const INTEGER_CORNERS: [i32; 16] =
    [0, 1, 1, -1, 2, 3, 7, 8, 16, 127, 128, 255, 32767, -32768, 65535, i32::MIN];
const FLOAT_CORNERS: [&str; 9] =
    ["0.0", "-0.0", "1.0", "0.5", "-3.0", "0.1", "1e-40", "3e38", "f32::INFINITY"];

#[derive(Clone, Copy, Hash)]
enum Step {
    /// Into an array of this length.
    Index(usize),
    Field(usize),
}

/// A value and all that it is made of, with the way to each.
fn parts(ty: &Type) -> Vec<(Vec<Step>, &Type)> {
    let inner = match ty {
        Type::Scalar(_) => vec![],
        Type::Array(element, length) => vec![(Step::Index(*length), &**element)],
        Type::Record(record) => {
            record.fields.iter().enumerate().map(|(number, field)| (Step::Field(number), &field.ty)).collect()
        }
    };
    let inner = inner.into_iter().flat_map(|(step, ty)| {
        parts(ty).into_iter().map(move |(path, ty)| ([step].into_iter().chain(path).collect(), ty))
    });
    [(vec![], ty)].into_iter().chain(inner).collect()
}

fn casts_to(from: &Type, to: &Type) -> bool {
    let Some((source, target)) = from.leaf().zip(to.leaf()) else { return false };
    from.with_leaf(target) == *to && target != Scalar::Bool && !(source == Scalar::Bool && target.is_float())
}

impl Writer<'_> {
    /// A variable or a part of one.
    pub(super) fn place(
        &mut self,
        fits: impl Fn(&Variable, &Type) -> bool,
    ) -> Option<(String, Type, Access)> {
        let variables = self.scope.variables.clone();
        let all = variables.iter().flat_map(|it| parts(&it.ty).into_iter().map(move |part| (it, part)));
        let fitting = all.filter(|(variable, (_, ty))| fits(variable, ty));
        let (variable, (path, ty)) = self.pick_by(fitting, |(it, (path, _))| (it.key, path.clone()))?;
        let steps = path.into_iter().map(|step| match step {
            Step::Index(length) => format!("[{}]", self.index(length)),
            Step::Field(number) => format!(".{number}"),
        });
        Some((variable.name.clone() + &steps.collect::<String>(), ty.clone(), variable.access))
    }

    fn index(&mut self, length: usize) -> String {
        let computed = self.maybe(70, |this| {
            let counters =
                this.scope.counters.iter().filter(|(_, end)| *end <= length).cloned().collect_vec();
            match (this.below(200), counters.last()) {
                (0..110, Some((counter, _))) => Some(counter.clone()),
                (110..140, Some((counter, _))) => Some(format!("{} - {counter}", length - 1)),
                (160..180, _) => Some(format!("{} % {length}", this.leaf(&Scalar::U8.into()))),
                (180..199, _) => Some(format!("clamp({}, 0, {})", this.leaf(&Type::I32), length - 1)),
                // May be out of range.
                (199, _) => Some(format!("{{ let i = {}; i & 3 }}", this.leaf(&Scalar::U16.into()))),
                _ => None,
            }
        });
        let constant = self.below(length);
        computed.flatten().unwrap_or(constant.to_string())
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        self.part(|this, is_taken| match this.below(6) {
            0 if depth > 0 && is_taken => {
                let (a, b) = (this.condition(depth - 1), this.condition(depth - 1));
                format!("({a} {} {b})", this.pick(&["&&", "||", "^", "=="]))
            }
            1 if depth > 0 && is_taken => format!("!{}", this.condition(depth - 1)),
            _ => {
                let ty = this.number().into();
                let (a, b) = (this.expr(&ty, depth), this.leaf(&ty));
                format!("({a} {} {b})", this.pick(&["<", "<=", ">", ">=", "==", "!="]))
            }
        })
    }

    /// A value of `ty` whose scalars `each` writes.
    fn built(&mut self, ty: &Type, each: &impl Fn(&mut Self, &Type) -> String) -> String {
        match ty {
            Type::Scalar(_) => each(self, ty),
            Type::Array(element, length) => self.part(|this, is_taken| {
                if is_taken && *length < 9 && this.chance(50) {
                    format!("[{}]", (0..*length).map(|_| each(this, element)).join(", "))
                } else {
                    format!("[{}; {length}]", each(this, element))
                }
            }),
            Type::Record(record) => {
                format!("({})", record.fields.iter().map(|field| each(self, &field.ty)).join(", "))
            }
        }
    }

    pub(super) fn literal(&mut self, ty: &Type) -> String {
        let Some(scalar) = ty.as_scalar() else { return self.built(ty, &Self::literal) };
        let (any, small) = (self.dice.rng.i32(..), self.dice.rng.i32(-100..100));
        let number = match self.below(10) {
            _ if scalar == Scalar::Bool => return (small < 0).to_string(),
            0..3 => small.to_string(),
            3 => any.to_string(),
            _ if scalar.is_float() => self.pick(&FLOAT_CORNERS).into(),
            _ => self.pick(&INTEGER_CORNERS).to_string(),
        };
        format!("({number} as {scalar})")
    }

    /// A place or a literal.
    pub(super) fn leaf(&mut self, ty: &Type) -> String {
        self.part(|this, is_taken| {
            let (is_read, is_exact) = (is_taken && this.chance(85), this.chance(50));
            let readable = |it: &Variable| is_read && matches!(it.access, Access::Read | Access::Write);
            let exact = this.place(|it, part| readable(it) && is_exact && part == ty);
            match exact.or_else(|| this.place(|it, part| readable(it) && (part == ty || casts_to(part, ty))))
            {
                Some((place, found, _)) if found == *ty => place,
                Some((place, ..)) => format!("({place} as {ty})"),
                None if is_read && ty.as_scalar().is_none() => this.built(ty, &Self::leaf),
                None => this.literal(ty),
            }
        })
    }

    pub(super) fn expr(&mut self, ty: &Type, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        let operand = self.part(|this, is_taken| this.expr(ty, if is_taken { depth - 1 } else { 0 }));
        let longer = self.maybe(90, |this| {
            let depth = this.below(depth as usize) as u32;
            match (this.below(10), ty.leaf()) {
                (0..7, Some(scalar)) if scalar.is_float() => this.float_operation(ty, &operand, depth),
                (0..7, Some(scalar)) if scalar.is_integer() => this.integer_operation(ty, &operand, depth),
                _ => this.other_operation(ty, &operand, depth),
            }
        });
        longer.unwrap_or(operand)
    }

    fn integer_operation(&mut self, ty: &Type, a: &str, depth: u32) -> String {
        let (other, is_signed) = (ty.with_leaf(self.integer()), ty.leaf().is_some_and(Scalar::is_signed));
        match self.below(22) {
            0..9 => {
                let operator = self.pick(&["+", "+", "+", "-", "-", "*", "&", "|", "^"]);
                format!("({a} {operator} {})", self.expr(ty, depth))
            }
            9..12 => {
                let function = self.pick(&["min", "max", "saturating_add", "saturating_sub"]);
                format!("{function}({a}, {})", self.expr(ty, depth))
            }
            12 => format!("({a} {} {})", self.pick(&["*", "*", "/", "%"]), self.literal(ty)),
            13 if ty.size() <= 8 => format!("({a} {} {})", self.pick(&["/", "%"]), self.expr(ty, depth)),
            14..17 => format!(
                "({a} {} {})",
                self.pick(&["<<", ">>", ">>"]),
                self.pick(&[1, 2, 5, 8, 9, 16, 31, 33])
            ),
            17 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.leaf(&other)),
            18 => format!("{}({a})", self.pick(&["!", "abs", "-"][..2 + usize::from(is_signed)])),
            19 => {
                let (wide, bounds) =
                    (ty.with_leaf(Scalar::I32), self.pick(&["-32768, 32767", "0, 255", "-5, 999"]));
                format!("(clamp({}, {bounds}) as {ty})", self.expr(&wide, depth + 1))
            }
            20 => format!("(({} < {}) as {ty})", self.expr(&other, depth), self.leaf(&other)),
            _ => format!("({} as {ty})", self.expr(&other, depth + 1)),
        }
    }

    fn float_operation(&mut self, ty: &Type, a: &str, depth: u32) -> String {
        match self.below(12) {
            0..2 => format!("{}({a}, {})", self.pick(&["min", "max"]), self.expr(ty, depth)),
            2..4 => format!("{}({a})", self.pick(&["-", "abs", "sqrt"])),
            4 if ty.as_scalar().is_some() => {
                format!("({a} {} {})", self.pick(&["/", "/", "/", "%"]), self.leaf(ty))
            }
            _ => format!("({a} {} {})", self.pick(&["+", "-", "*"]), self.expr(ty, depth)),
        }
    }

    fn other_operation(&mut self, ty: &Type, a: &str, depth: u32) -> String {
        let other = ty.leaf().filter(|&leaf| leaf != Scalar::Bool).map(|_| ty.with_leaf(self.number()));
        let function = self.functions.iter().find(|it| it.result == *ty || casts_to(&it.result, ty));
        let function = function.map(|it| (it.name.clone(), it.parameters.clone(), it.result == *ty));
        match (self.below(10), other, ty) {
            (0..2, ..) => {
                format!("(if {} {{ {a} }} else {{ {} }})", self.condition(depth), self.expr(ty, depth))
            }
            (2..5, ..) if let Some((name, parameters, is_exact)) = function => {
                let call = format!("{name}({})", parameters.iter().map(|ty| self.expr(ty, depth)).join(", "));
                if is_exact { call } else { format!("({call} as {ty})") }
            }
            (5, ..) if depth == 0 && !self.scope.in_program => format!("({})", self.value_block(ty, 0)),
            (6, Some(other), _) => format!("({} as {ty})", self.expr(&other, depth + 1)),
            (_, None, Type::Scalar(_)) => self.condition(depth),
            (_, _, Type::Scalar(_)) => {
                let row = Type::array(self.number().into(), self.lengths[0]);
                let factors = if self.chance(50) { self.literal(&row) } else { self.expr(&row, depth) };
                let product = format!("dot({}, {factors})", self.expr(&row, depth));
                match row.leaf().is_some_and(Scalar::is_integer) {
                    true => format!("((({product} + 3) >> {}) as {ty})", self.below(14)),
                    false => format!("({product} as {ty})"),
                }
            }
            (7, _, Type::Array(row, rows)) if let Some((element, columns)) = row.as_array() => {
                let turned = Type::array(Type::array(element.clone(), *rows), columns);
                format!("transpose({})", self.expr(&turned, depth))
            }
            _ => self.built(ty, &|this, part| this.expr(part, depth)),
        }
    }
}

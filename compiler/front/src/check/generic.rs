//! Size and type parameters, and the values that a call gives them.

use std::fmt;

use flow_lang::{Diagnostic, Record, Span, Type, Value};
use itertools::Itertools;

use super::{
    Checked, Checker, all,
    errors::counted,
    instance::Key,
    literal::{Hint, Openness},
    scope::Binding,
};
use crate::syntax::ast::{self, Call, ExprKind as Syntax, Item, Param, Routine, SizeParam, TypeKind};

/// What a parameter in angle brackets stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Size {
    Constant(Value),
    Type(Type),
}

impl Size {
    pub fn binding(&self) -> Binding {
        match self.clone() {
            Size::Constant(value) => Binding::Const(value),
            Size::Type(ty) => Binding::Type(ty),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Size::Constant(value) => value.fmt(f),
            Size::Type(ty) => ty.fmt(f),
        }
    }
}

/// What the bare names in parameters' types are, going by the arguments.
#[derive(Default)]
struct Inferred<'a> {
    lengths: Vec<(&'a str, usize)>,
    types: Vec<(&'a str, Type)>,
}

impl<'a> Inferred<'a> {
    fn learn(&mut self, pattern: &'a ast::Type, ty: &Type) {
        match (&pattern.kind, ty) {
            (TypeKind::Named(name), _) => self.types.push((&name.text, ty.clone())),
            (TypeKind::Stream(record), _) => self.learn(record, ty),
            (TypeKind::Array(inner, count), Type::Array(element, len)) => {
                if let Syntax::Name(name) = &count.kind {
                    self.lengths.push((&name.text, *len));
                }
                self.learn(inner, element);
            }
            (TypeKind::Tuple(patterns), Type::Record(record)) => patterns
                .iter()
                .zip(&record.fields)
                .for_each(|(pattern, field)| self.learn(pattern, &field.ty)),
            _ => {}
        }
    }

    fn ty(&self, name: &str) -> Option<&Type> {
        self.types.iter().find(|(known, _)| *known == name).map(|(_, ty)| ty)
    }
}

impl<'a> Checker<'a> {
    /// Checks a call's arguments. Those made of literals go last, so that they can follow a type parameter.
    /// `wanted` is the hint for the call's result.
    pub fn call_arguments<T>(
        &mut self,
        routine: &'a Routine,
        call: &'a Call,
        wanted: Hint,
        check: impl Fn(&mut Self, &'a Param, &'a ast::Expr, Hint) -> Checked<(Type, T)>,
    ) -> Checked<Vec<(Type, T)>> {
        let mut inferred = Inferred::default();
        for (size, given) in routine.sizes.iter().zip(&call.sizes).filter(|(size, _)| size.is_type) {
            inferred.types.push((&size.name.text, self.type_argument(given)?));
        }
        let result = routine.result.as_ref().and_then(ast::Type::leaf_name);
        let order =
            (0..call.args.len()).sorted_by_key(|&index| self.openness(&call.args[index]) != Openness::Closed);
        let checked = order.map(|index| {
            let param = &routine.params[index];
            let hint = param.ty.leaf_name().and_then(|name| {
                let known = flow_lang::Scalar::named(name).or_else(|| inferred.ty(name)?.leaf());
                known.or(wanted.filter(|_| result == Some(name)))
            });
            let argument = check(self, param, &call.args[index], hint);
            argument.iter().for_each(|(ty, _)| inferred.learn(&param.ty, ty));
            (index, argument)
        });
        all(checked.sorted_by_key(|(index, _)| *index).map(|(_, argument)| argument))
    }

    /// Each size parameter's value: as given, else from the arguments' `types`, else its default.
    pub fn size_arguments<'t>(
        &mut self,
        item: &'a Item,
        routine: &'a Routine,
        call: &'a Call,
        types: impl Iterator<Item = &'t Type>,
    ) -> Checked<Key<'a>> {
        if let Some(extra) = call.sizes.get(routine.sizes.len()) {
            let message = format!("`{}` takes {}", item.name, counted(routine.sizes.len(), "size argument"));
            let error = Diagnostic::error("arguments", message);
            return self.fail(error.label(extra.span, "").label(item.name.span, "defined here"));
        }
        let mut inferred = Inferred::default();
        routine.params.iter().zip(types).for_each(|(param, ty)| inferred.learn(&param.ty, ty));
        self.sizes(item, routine, call.name.span, |this, index, ty| {
            let name = routine.sizes[index].name.text.as_str();
            Ok(match (call.sizes.get(index), ty) {
                (Some(given), _) => Some(this.size(given, ty)?),
                (None, None) => inferred.ty(name).cloned().map(Size::Type),
                (None, Some(ty)) => {
                    let len = inferred.lengths.iter().find(|(known, _)| *known == name);
                    let scalar = ty.as_scalar().filter(|scalar| scalar.is_integer());
                    scalar
                        .zip(len)
                        .map(|(scalar, &(_, len))| Size::Constant(Value::from_bits(scalar, len as u64)))
                }
            })
        })
    }

    /// A constant of this type, or with none a type.
    fn size(&mut self, written: &'a ast::Expr, ty: Option<&Type>) -> Checked<Size> {
        match ty {
            Some(ty) => self.constant(|this| this.typed(written, ty)).map(Size::Constant),
            None => self.type_argument(written).map(Size::Type),
        }
    }

    /// The parser cannot tell a type in angle brackets from an expression.
    fn type_argument(&mut self, written: &'a ast::Expr) -> Checked<Type> {
        match &written.kind {
            Syntax::Name(name) => self.named_type(name),
            Syntax::Repeat(element, len) => {
                let (element, len) = (self.type_argument(element), self.length(len));
                self.array_type(element?, len?, written.span)
            }
            Syntax::Tuple(fields) => {
                let fields = all(fields.iter().map(|field| self.type_argument(field)))?;
                self.require_fit(Type::Record(Record::tuple(fields).into()), written.span)
            }
            _ => self.fail(Diagnostic::error("wrong-kind", "expected a type").label(written.span, "")),
        }
    }

    /// Asks `given` for each parameter's value, by number and type, and falls back on its default.
    pub fn sizes(
        &mut self,
        item: &'a Item,
        routine: &'a Routine,
        site: Span,
        mut given: impl FnMut(&mut Self, usize, Option<&Type>) -> Checked<Option<Size>>,
    ) -> Checked<Key<'a>> {
        let mut values: Vec<Size> = vec![];
        for (index, SizeParam { name, is_type, ty, default }) in routine.sizes.iter().enumerate() {
            let earlier = (item, routine, site, &values[..]);
            let ty =
                ty.as_ref().map_or(Ok(Type::I32), |ty| self.in_signature(earlier, |this| this.ty(ty)))?;
            let ty = (!is_type).then_some(&ty);
            let value = match (given(self, index, ty)?, default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.in_signature(earlier, |this| this.size(default, ty))?,
                (None, None) => {
                    let what = if *is_type { "type" } else { "size" };
                    let error =
                        Diagnostic::error("arguments", format!("the {what} parameter `{name}` has no value"));
                    return self.fail(if site == item.name.span {
                        error
                            .label(name.span, "")
                            .help(format!("pass `--set {name}=...`, or give it a default"))
                    } else {
                        let error = error.label(site, "").label(name.span, "declared here");
                        error.help(format!("give it in the call: `{}::<...>(...)`", item.name))
                    });
                }
            };
            values.push(value);
        }
        Ok(Key::new(item, values))
    }

    /// Checks a part of a routine's list of size parameters, which sees the earlier ones.
    fn in_signature<T>(
        &mut self,
        (item, routine, site, earlier): (&'a Item, &'a Routine, Span, &[Size]),
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.enter(&Key::new(item, earlier.to_vec()), site, |this| {
            // A signature is no instance.
            this.instantiated -= 1;
            this.apart(|this| {
                for (size, value) in routine.sizes.iter().zip(earlier) {
                    this.body.scope.bind(&size.name.text, value.binding());
                }
                check(this)
            })
        })
    }
}

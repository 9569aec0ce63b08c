//! Calls that give a value, and the size arguments of every call.

use flow_lang::{Diagnostic, Expr, ExprKind, Scalar, Span, Type, Value};

use super::{
    Checked, Checker, all, builtin,
    errors::{counted, suggest},
    instance::Key,
    literal::Hint,
    scope::{Binding, misused},
    view,
};
use crate::syntax::ast::{self, Call, Item, ItemKind, Routine, RoutineKind, SizeParam, TypeKind};

/// Levels of expressions, statements and calls together, which every later pass recurses through.
const MAX_HEIGHT: usize = 512;

impl<'a> Checker<'a> {
    pub fn routine(&self, call: &Call) -> Option<(&'a Item, &'a Routine)> {
        let item = self.item(&call.name)?;
        if let ItemKind::Routine(routine) = &item.kind { Some((item, routine)) } else { None }
    }

    pub fn call(&mut self, call: &'a Call, hint: Hint, span: Span) -> Checked<Expr> {
        if self.is_builtin(&call.name) {
            return self.builtin(call, hint, span);
        }
        let Some((item, routine)) =
            self.routine(call).filter(|(_, routine)| routine.kind == RoutineKind::Function)
        else {
            return self.fail(match self.item(&call.name) {
                Some(item) => misused(&call.name, item, "a function"),
                None => self.unknown(&call.name, "function or kernel", builtin::NAMES),
            });
        };
        self.require_arity(call, routine.params.len(), Some(item.name.span))?;
        let args =
            all(call.args.iter().zip(&routine.params).map(|(arg, param)| self.expr(arg, param.ty.leaf())))?;
        let key = self.size_arguments(item, routine, call, args.iter().map(|arg| &arg.ty))?;
        let id = self.function(key, routine, call.name.span)?;
        self.require_height(self.heights[id], span)?;
        let function = &self.functions[id];
        let types: Vec<_> = function.params.iter().map(|&param| function.vars[param].ty.clone()).collect();
        let ty = function.result.clone();
        let args = all(args.into_iter().zip(&types).map(|(arg, ty)| self.require_type(arg, ty)))?;
        Ok(Expr { kind: ExprKind::Call(id, args), ty, span })
    }

    /// Notes that `height` more levels lie under the present one.
    pub fn require_height(&mut self, height: usize, span: Span) -> Checked<()> {
        self.body.deepest = self.body.deepest.max(self.body.depth + height);
        if self.body.depth + height <= MAX_HEIGHT {
            return Ok(());
        }
        let message = format!("calls and expressions are nested more than {MAX_HEIGHT} levels deep");
        self.fail(Diagnostic::error("limit", message).label(span, ""))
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
            return self.fail(
                Diagnostic::error("arguments", message)
                    .label(extra.span, "")
                    .label(item.name.span, "defined here"),
            );
        }
        let mut lengths = vec![];
        routine.params.iter().zip(types).for_each(|(param, ty)| named_lengths(&param.ty, ty, &mut lengths));
        self.sizes(item, routine, call.name.span, |this, index, ty| {
            if let Some(given) = call.sizes.get(index) {
                return this.constant(|this| this.typed(given, ty)).map(Some);
            }
            let len = lengths.iter().find(|(name, _)| *name == routine.sizes[index].name.text);
            let scalar = ty.as_scalar().filter(|scalar| scalar.is_integer());
            Ok(scalar.zip(len).map(|(scalar, &(_, len))| Value::from_bits(scalar, len as u64)))
        })
    }

    /// Asks `given` for each size parameter's value, by number and type, and falls back on its default.
    pub fn sizes(
        &mut self,
        item: &'a Item,
        routine: &'a Routine,
        site: Span,
        mut given: impl FnMut(&mut Self, usize, &Type) -> Checked<Option<Value>>,
    ) -> Checked<Key<'a>> {
        let mut values: Vec<Value> = vec![];
        for (index, SizeParam { name, ty, default }) in routine.sizes.iter().enumerate() {
            let earlier = (item, routine, site, &values[..]);
            let ty =
                ty.as_ref().map_or(Ok(Type::I32), |ty| self.in_signature(earlier, |this| this.ty(ty)))?;
            let value = match (given(self, index, &ty)?, default) {
                (Some(value), _) => value,
                (None, Some(default)) => {
                    self.in_signature(earlier, |this| this.constant(|this| this.typed(default, &ty)))?
                }
                (None, None) => {
                    let error =
                        Diagnostic::error("arguments", format!("the size parameter `{name}` has no value"));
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
        (item, routine, site, earlier): (&'a Item, &'a Routine, Span, &[Value]),
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.enter(&Key::new(item, earlier.to_vec()), site, |this| {
            // A signature is no instance.
            this.instantiated -= 1;
            this.apart(|this| {
                for (size, value) in routine.sizes.iter().zip(earlier) {
                    this.body.scope.bind(&size.name.text, Binding::Const(value.clone()));
                }
                check(this)
            })
        })
    }

    /// A method that gives a value: `len` alone.
    pub fn method(&mut self, receiver: &'a ast::Expr, call: &'a Call, span: Span) -> Checked<Expr> {
        let name = call.name.text.as_str();
        let what = if self.is_view(receiver) {
            let view = self.view(receiver)?;
            if name == "len" {
                self.arguments::<0>(call)?;
                return Ok(Expr { kind: ExprKind::Len(view.into()), ty: Type::I32, span });
            }
            "a stream".to_owned()
        } else {
            let ty = self.expr(receiver, None)?.ty;
            if let ("len", Some((_, len))) = (name, ty.as_array()) {
                self.arguments::<0>(call)?;
                return Ok(Expr::constant(Value::from_bits(Scalar::I32, len as u64), span));
            }
            format!("`{ty}`")
        };
        let error = Diagnostic::error("unknown-name", format!("{what} has no method `{name}`"))
            .label(call.name.span, "");
        self.fail(match name {
            "push" => error.help("only a kernel's `push` parameter is pushed to"),
            _ if builtin::NAMES.contains(&name) => error.help(format!("it is a function: `{name}(x, ...)`")),
            _ if view::METHODS.contains(&name) => error.help("only streams have views"),
            _ => {
                suggest(error, name, view::METHODS.into_iter().chain(["len"]).filter(|known| *known != name))
            }
        })
    }
}

/// Finds the lengths in `ty` that `pattern` writes as a bare name.
fn named_lengths<'p>(pattern: &'p ast::Type, ty: &Type, lengths: &mut Vec<(&'p str, usize)>) {
    match (&pattern.kind, ty.as_array()) {
        (TypeKind::Stream(record), _) => named_lengths(record, ty, lengths),
        (TypeKind::Array(inner, count), Some((element, len))) => {
            if let ast::ExprKind::Name(name) = &count.kind {
                lengths.push((&name.text, len));
            }
            named_lengths(inner, element, lengths);
        }
        _ => {}
    }
}

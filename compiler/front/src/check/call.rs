//! Calls that give a value, and the size arguments of every call.

use flow_lang::{Diagnostic, Expr, ExprKind, Scalar, Span, Type, Value};

use super::{Checked, Checker, all, builtin, errors::suggest, literal::Hint, scope::misused, view};
use crate::syntax::ast::{self, Call, Item, ItemKind, Routine, RoutineKind};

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
        let args = self.call_arguments(routine, call, hint, |this, _, arg, hint| {
            this.expr(arg, hint).map(|arg| (arg.ty.clone(), arg))
        })?;
        let args: Vec<_> = args.into_iter().map(|(_, arg)| arg).collect();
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

//! Checks each constant, record, function and kernel once for each set of size arguments.

use std::{fmt, mem};

use flow_lang::{
    Diagnostic, Feed, Function, FunctionId, Kernel, KernelId, KernelParam, Mode, Record, Span, Type, Value,
    VarId,
};
use itertools::Itertools;

use super::{
    Checked, Checker, Failed, all,
    generic::Size,
    scope::{Access, Body},
};
use crate::syntax::ast::{self, Item, Name, Routine, RoutineKind};

const MAX_ACTIVE: usize = 128;
const MAX_INSTANCES: usize = 10_000;

/// An item, known by where its name is, with its size arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    name: &'a str,
    span: Span,
    pub sizes: Vec<Size>,
}

impl<'a> Key<'a> {
    pub fn new(item: &'a Item, sizes: Vec<Size>) -> Self {
        Key { name: &item.name.text, span: item.name.span, sizes }
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)?;
        if self.sizes.is_empty() { Ok(()) } else { write!(f, "<{}>", self.sizes.iter().join(", ")) }
    }
}

#[derive(Clone)]
pub enum Instance {
    Const(Value),
    Record(Type),
    Function(FunctionId),
    Kernel(KernelId),
}

impl<'a> Checker<'a> {
    /// Checks an item that `site` names, unless it is already being checked or a limit is reached.
    pub fn enter<T>(
        &mut self,
        key: &Key<'a>,
        site: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if let Some(first) = self.active.iter().position(|(active, _)| active == key) {
            let mut error =
                Diagnostic::error("recursion", format!("`{key}` depends on itself")).label(site, "");
            for (through, site) in self.active[first + 1..].iter().take(4) {
                error = error.label(*site, format!("through `{through}`"));
            }
            return self.fail(error.note("the language has no recursion"));
        }
        self.instantiated += 1;
        if self.instantiated > MAX_INSTANCES {
            let message =
                format!("the program has more than {MAX_INSTANCES} items, counting each size apart");
            let first = self.instantiated == MAX_INSTANCES + 1;
            return if first {
                self.fail(Diagnostic::error("limit", message).label(site, ""))
            } else {
                Err(Failed)
            };
        }
        if self.active.len() == MAX_ACTIVE {
            // Whatever led here would lead here again.
            self.instantiated = MAX_INSTANCES + 1;
            let message = format!("items depend on each other more than {MAX_ACTIVE} levels deep");
            return self
                .fail(Diagnostic::error("limit", message).label(site, format!("while reaching `{key}`")));
        }
        self.active.push((key.clone(), site));
        let checked = check(self);
        self.active.pop();
        checked
    }

    /// Runs `check` with none of the present local names.
    pub fn apart<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::take(&mut self.body);
        let checked = check(self);
        self.body = outer;
        checked
    }

    fn instance(
        &mut self,
        key: Key<'a>,
        site: Span,
        check: impl FnOnce(&mut Self) -> Checked<Instance>,
    ) -> Checked<Instance> {
        if let Some(known) = self.instances.get(&key) {
            return known.clone();
        }
        let instance = self.enter(&key, site, |this| this.apart(check));
        self.instances.insert(key, instance.clone());
        instance
    }

    pub fn const_item(
        &mut self,
        item: &'a Item,
        ty: &'a ast::Type,
        value: &'a ast::Expr,
        site: Span,
    ) -> Checked<Value> {
        let check = |this: &mut Self| this.annotated_constant(ty, value).map(Instance::Const);
        let Instance::Const(value) = self.instance(Key::new(item, vec![]), site, check)? else {
            unreachable!()
        };
        Ok(value)
    }

    pub fn record_item(
        &mut self,
        item: &'a Item,
        fields: &'a [(Name, ast::Type)],
        site: Span,
    ) -> Checked<Type> {
        let check = |this: &mut Self| {
            this.require_distinct(fields.iter().map(|(name, _)| name))?;
            let fields = all(fields.iter().map(|(name, ty)| Ok((name.text.clone(), this.ty(ty)?))))?;
            let record = Type::Record(Record::new(&item.name.text, fields).into());
            this.require_fit(record, item.name.span).map(Instance::Record)
        };
        let Instance::Record(ty) = self.instance(Key::new(item, vec![]), site, check)? else {
            unreachable!()
        };
        Ok(ty)
    }

    pub fn function(&mut self, key: Key<'a>, routine: &'a Routine, site: Span) -> Checked<FunctionId> {
        let check = |this: &mut Self| {
            let params = this.start_routine(&key, routine);
            let result = this.ty(routine.result.as_ref().expect("the parser requires a result"))?;
            this.body.result = Some(result.clone());
            let body = this.function_body(&routine.body, &result)?;
            let Body { vars, deepest, .. } = mem::take(&mut this.body);
            let function =
                Function { name: key.to_string(), span: key.span, params: params?, result, vars, body };
            this.heights.push(deepest);
            Ok(Instance::Function(this.functions.push(function)))
        };
        let Instance::Function(id) = self.instance(key.clone(), site, check)? else { unreachable!() };
        Ok(id)
    }

    pub fn kernel(&mut self, key: Key<'a>, routine: &'a Routine, site: Span) -> Checked<KernelId> {
        let check = |this: &mut Self| {
            let params = this.start_routine(&key, routine);
            let body = this.statements(&routine.body);
            if routine.params.iter().all(|param| param.mode != Mode::In) {
                let error = Diagnostic::error("parameter", "a kernel needs an `in` parameter")
                    .label(key.span, "runs once for each record of its `in` streams");
                return this.fail(error.help("to run `n` times, add `in i: i32` and pass `range(n)`"));
            }
            let params = params?.into_iter().zip(&routine.params);
            let params = params
                .map(|(var, param)| KernelParam { mode: param.mode, var, feed: Feed::SideBySide })
                .collect();
            let Body { vars, updates, .. } = mem::take(&mut this.body);
            let reductions = updates.into_values().map(|(reduction, _)| reduction).collect();
            let kernel = Kernel {
                name: key.to_string(),
                span: key.span,
                params,
                reductions,
                vars,
                body: body?,
                prologue: vec![],
                epilogue: vec![],
            };
            Ok(Instance::Kernel(this.kernels.push(kernel)))
        };
        let Instance::Kernel(id) = self.instance(key.clone(), site, check)? else { unreachable!() };
        Ok(id)
    }

    /// Binds a routine's size parameters.
    pub fn bind_sizes(&mut self, key: &Key, routine: &'a Routine) {
        (self.body.kind, self.body.generic) = (Some(routine.kind), !key.sizes.is_empty());
        let names =
            routine.sizes.iter().map(|size| &size.name).chain(routine.params.iter().map(|param| &param.name));
        let _ = self.require_distinct(names.filter(|name| name.text != "_"));
        for (size, value) in routine.sizes.iter().zip(&key.sizes) {
            self.body.scope.bind(&size.name.text, value.binding());
        }
    }

    /// Declares the parameters of a function or kernel.
    fn start_routine(&mut self, key: &Key, routine: &'a Routine) -> Checked<Vec<VarId>> {
        self.bind_sizes(key, routine);
        all(routine.params.iter().map(|param| {
            let ty = self.param_type(routine.kind, param);
            let access = if param.mutable || matches!(param.mode, Mode::Out | Mode::Carry) {
                Access::Mutable
            } else {
                Access::Param(param.mode)
            };
            self.declare(&param.name, ty, access)
        }))
    }

    /// The type of a parameter, or of its records.
    pub fn param_type(&mut self, kind: RoutineKind, param: &'a ast::Param) -> Checked<Type> {
        self.require_legal(kind, param)?;
        self.ty(param.ty.as_stream().filter(|_| kind == RoutineKind::Program).unwrap_or(&param.ty))
    }

    /// Whether this kind of routine may have such a parameter.
    pub fn require_legal(&mut self, kind: RoutineKind, param: &ast::Param) -> Checked<()> {
        use RoutineKind::*;
        let (name, record) = (&param.name, param.ty.as_stream());
        let (message, help) = match (kind, param.mode, record) {
            (Kernel | Program, ..) if param.mutable => (
                format!("a {kind}'s parameter cannot be `mut`"),
                format!("copy it: `let mut {name} = {name};`"),
            ),
            (Function, Mode::Plain, _)
            | (Kernel, _, None)
            | (Program, Mode::Plain | Mode::Out, None)
            | (Program, Mode::In | Mode::Out, Some(_)) => return Ok(()),
            (Function, ..) => (
                "a function takes only plain values".into(),
                "make it a `kernel`, or return the result".into(),
            ),
            (Kernel, ..) => (
                "a kernel sees one record at a time".into(),
                "write the record's type: `T`, not `[T]`".into(),
            ),
            (Program, Mode::Plain, _) => {
                ("a stream parameter needs a direction".into(), format!("write `in {name}` or `out {name}`"))
            }
            (Program, Mode::In, _) => (
                "a program's `in` parameter is a stream".into(),
                "write its type as `[T]`, or drop `in` for one value".into(),
            ),
            (Program, ..) => (
                "only a kernel has `push`, `reduce` and `carry` parameters".into(),
                format!("write `out {name}`"),
            ),
        };
        self.fail(Diagnostic::error("parameter", message).label(name.span.to(param.ty.span), "").help(help))
    }
}

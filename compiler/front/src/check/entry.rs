//! Where checking starts: the entry program with its settings, then the rest of the root file.

use std::mem;

use flow_lang::{Diagnostic, FileId, Main, MainParam, Mode, Program, Scalar, SourceMap, Type, Value};
use itertools::Itertools;
use oxc_index::index_vec;

use super::{
    Checked, Checker, all,
    errors::suggest,
    generic::Size,
    instance::Key,
    scope::{self, Access, Binding, Body},
};
use crate::{
    load::Files,
    syntax::{
        self,
        ast::{Item, ItemKind, Routine, RoutineKind},
    },
};

const ROOT: FileId = FileId::from_raw_unchecked(0);

/// The result lacks its sources.
pub fn program(
    sources: &SourceMap,
    files: &Files,
    entry: &str,
    settings: &[(String, String)],
) -> Result<Program, Vec<Diagnostic>> {
    let mut errors = vec![];
    let mut checker = Checker::new(sources, scope::items(files, &mut errors));
    checker.errors = errors;
    let main = checker.entry(entry, settings);
    let used = (checker.functions.len(), checker.kernels.len());
    for item in files[ROOT].items.iter().filter(|item| item.name.text != entry) {
        let _ = checker.unused(item);
    }
    let Checker { mut functions, mut kernels, mut errors, .. } = checker;
    match main {
        Ok(main) if errors.is_empty() => {
            functions.truncate(used.0);
            kernels.truncate(used.1);
            Ok(Program { sources: SourceMap::default(), functions, kernels, main, assembly: vec![] })
        }
        _ => {
            errors.sort_by_key(|error| error.labels.first().map(|label| label.span));
            Err(errors)
        }
    }
}

fn as_program(item: &Item) -> Option<&Routine> {
    match &item.kind {
        ItemKind::Routine(routine) if routine.kind == RoutineKind::Program => Some(routine),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    fn entry(&mut self, name: &str, settings: &[(String, String)]) -> Checked<Main> {
        let item = self.items[ROOT].get(name).copied();
        let Some((item, routine)) = item.and_then(|item| Some((item, as_program(item)?))) else {
            let message = format!("{} has no `program {name}`", self.sources.name(ROOT));
            let mut error = Diagnostic::error("no-entry", message);
            if let Some(item) = item {
                error = error.label(item.name.span, "not a program");
            }
            let programs = self.items[ROOT].iter().filter(|(_, item)| as_program(item).is_some());
            let programs = programs.map(|(name, _)| format!("`{name}`")).sorted().join(", ");
            return self.fail(if programs.is_empty() {
                error
            } else {
                error.note(format!("its programs are {programs}"))
            });
        };
        let known = all(settings.iter().map(|(name, _)| self.require_settable(item, routine, name)));
        let key = self.sizes(item, routine, item.name.span, |this, index, ty| {
            let name = &routine.sizes[index].name;
            let Some((_, text)) = settings.iter().rfind(|(set, _)| *set == name.text) else {
                return Ok(None);
            };
            let size = match ty {
                Some(ty) => {
                    setting(text, ty).map(Size::Constant).map_err(|why| (why, format!("this is `{ty}`")))
                }
                None => Scalar::named(text)
                    .map(|scalar| Size::Type(scalar.into()))
                    .ok_or_else(|| ("expected a scalar type, such as `f32`".into(), "this is a type".into())),
            };
            size.map(Some).map_err(|(why, label)| {
                let error = Diagnostic::error("setting", format!("cannot set `{name}` to `{text}`: {why}"));
                this.report(error.label(name.span, label))
            })
        })?;
        let main = self.main(item, &key, routine);
        known.and(main)
    }

    fn require_settable(&mut self, item: &Item, routine: &Routine, name: &str) -> Checked<()> {
        let plain = routine.params.iter().filter(|param| param.mode == Mode::Plain).map(|param| &param.name);
        let names = routine
            .sizes
            .iter()
            .map(|size| &size.name)
            .chain(plain)
            .map(|name| name.text.as_str())
            .collect_vec();
        if names.contains(&name) {
            return Ok(());
        }
        let error = Diagnostic::error("setting", format!("`{}` has no parameter `{name}` to set", item.name));
        let error = match routine.params.iter().find(|param| param.name.text == name) {
            Some(param) if param.mode == Mode::In => {
                error.label(param.name.span, "an input stream: use `--in`")
            }
            Some(param) => error.label(param.name.span, "an output"),
            None if names.is_empty() => error.label(item.name.span, "takes no settings"),
            None => error.label(item.name.span, format!("takes `{}`", names.join("`, `"))),
        };
        self.fail(suggest(error, name, names))
    }

    fn main(&mut self, item: &Item, key: &Key<'a>, routine: &'a Routine) -> Checked<Main> {
        let check = |this: &mut Self| {
            this.bind_sizes(key, routine);
            let params = all(routine.params.iter().map(|param| {
                let (name, ty) = (&param.name, this.param_type(routine.kind, param));
                match (param.mode, param.ty.as_stream()) {
                    (Mode::In, _) => this.declare_stream(name, ty).map(|(stream, _)| MainParam::In(stream)),
                    (_, Some(_)) => {
                        this.declare_stream(name, ty).map(|(stream, _)| MainParam::OutStream(stream))
                    }
                    (Mode::Out, None) => this.declare(name, ty, Access::Mutable).map(MainParam::OutValue),
                    (_, None) => this.declare(name, ty, Access::Param(Mode::Plain)).map(MainParam::Plain),
                }
            }));
            let body = this.statements(&routine.body)?;
            let Body { vars, streams, .. } = mem::take(&mut this.body);
            Ok(Main {
                name: item.name.text.clone(),
                span: item.name.span,
                params: params?,
                vars,
                streams,
                body,
            })
        };
        self.enter(key, item.name.span, |this| this.apart(check))
    }

    /// Checks an item that the entry may not have named. One with size parameters means nothing until it is.
    fn unused(&mut self, item: &'a Item) -> Checked<()> {
        let (key, site) = (Key::new(item, vec![]), item.name.span);
        match &item.kind {
            ItemKind::Const(ty, value) => self.const_item(item, ty, value, site).map(drop),
            ItemKind::Record(fields) => self.record_item(item, fields, site).map(drop),
            ItemKind::Routine(routine) if !routine.sizes.is_empty() => Ok(()),
            ItemKind::Routine(routine) => match routine.kind {
                RoutineKind::Function => self.function(key, routine, site).map(drop),
                RoutineKind::Kernel => self.kernel(key, routine, site).map(drop),
                RoutineKind::Program => self.main(item, &key, routine).map(drop),
            },
        }
    }

    /// Lets a setting name the records within `ty`, and the floats that have no literal.
    fn bind_setting_names(&mut self, ty: &'a Type) {
        match ty {
            Type::Scalar(scalar) => {
                let specials = match scalar {
                    Scalar::F32 => [f32::INFINITY, f32::NAN].map(|x| x.to_bits().into()),
                    Scalar::F64 => [f64::INFINITY, f64::NAN].map(f64::to_bits),
                    _ => return,
                };
                for (name, bits) in [("inf", specials[0]), ("NaN", specials[1]), ("nan", specials[1])] {
                    self.body.scope.bind(name, Binding::Const(Value::from_bits(*scalar, bits)));
                }
            }
            Type::Array(element, _) => self.bind_setting_names(element),
            Type::Record(record) => {
                self.setting_records.push(ty.clone());
                record.fields.iter().for_each(|field| self.bind_setting_names(&field.ty));
            }
        }
    }
}

/// Evaluates `text` as a constant of type `ty`.
pub fn setting(text: &str, ty: &Type) -> Result<Value, String> {
    let (mut sources, mut errors) = (SourceMap::default(), vec![]);
    let file = sources.add("setting", text);
    if let Some(expr) = syntax::parse_expr(file, sources.text(file), &mut errors) {
        let mut checker = Checker::new(&sources, index_vec![Default::default()]);
        checker.bind_setting_names(ty);
        let value = checker.constant(|this| this.typed(&expr, ty));
        errors.append(&mut checker.errors);
        if let (Ok(value), true) = (value, errors.is_empty()) {
            return Ok(value);
        }
    }
    let error = &errors[0];
    Err(match (error.code, error.labels.first().map_or("", |label| &label.text)) {
        ("type-mismatch", label) => label.to_owned(),
        ("unknown-name", _) => format!("{}; expected `{ty}`", error.message),
        (_, "") => error.message.clone(),
        (_, label) => format!("{}: {label}", error.message),
    })
}

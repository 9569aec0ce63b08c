//! Resolves types, and keeps them within the limits.

use flow_lang::{Diagnostic, Record, Scalar, Span, Type};

use super::{
    Checked, Checker, all,
    scope::{Binding, misused},
};
use crate::syntax::ast::{self, Item, ItemKind, Name, TypeKind};

const MAX_DEPTH: usize = 32;

impl<'a> Checker<'a> {
    pub fn ty(&mut self, ty: &'a ast::Type) -> Checked<Type> {
        match &ty.kind {
            TypeKind::Named(name) => self.named_type(name),
            TypeKind::Tuple(fields) => {
                let fields = all(fields.iter().map(|field| self.ty(field)))?;
                self.require_fit(Type::Record(Record::tuple(fields).into()), ty.span)
            }
            TypeKind::Array(element, len) => {
                let (element, len) = (self.ty(element), self.length(len));
                self.array_type(element?, len?, ty.span)
            }
            TypeKind::Stream(_) => self.fail(
                Diagnostic::error("misplaced-stream", "a stream cannot be used here")
                    .label(ty.span, "")
                    .note("only a program's parameters and variables can be streams")
                    .help("an array states its length: `[T; N]`"),
            ),
        }
    }

    pub fn named_type(&mut self, name: &Name) -> Checked<Type> {
        self.scalar_named(name).map_or_else(|| self.record_type(name), |scalar| Ok(scalar.into()))
    }

    /// The scalar that a name is, or that it stands for as a type parameter.
    pub fn scalar_named(&self, name: &Name) -> Option<Scalar> {
        match self.body.scope.get(&name.text) {
            Some(Binding::Type(ty)) => ty.as_scalar(),
            _ => Scalar::named(&name.text),
        }
    }

    pub fn record_type(&mut self, name: &Name) -> Checked<Type> {
        if let Some(Binding::Type(ty)) = self.body.scope.get(&name.text) {
            return Ok(ty.clone());
        }
        if let Some(ty) = self.setting_records.iter().find(|ty| ty.to_string() == name.text) {
            return Ok(ty.clone());
        }
        match self.item(name) {
            Some(item @ Item { kind: ItemKind::Record(fields), .. }) => {
                self.record_item(item, fields, name.span)
            }
            Some(item) => self.fail(misused(name, item, "a type")),
            None if matches!(name.text.as_str(), "usize" | "isize" | "int") => self.fail(
                self.unknown(name, "type", [])
                    .help("lengths are `i32`, and an index may have any integer type"),
            ),
            None => self.fail(self.unknown(name, "type", Scalar::ALL.map(Scalar::name))),
        }
    }

    /// A constant that counts the elements of an array.
    pub fn length(&mut self, expr: &'a ast::Expr) -> Checked<usize> {
        let value = self.constant(|this| this.integer(expr))?;
        match value.as_integer().and_then(|len| usize::try_from(len).ok()) {
            Some(len @ 1..=Type::MAX_SIZE) => Ok(len),
            _ => self.fail(
                Diagnostic::error(
                    "length",
                    format!("an array's length must be from 1 to {}", Type::MAX_SIZE),
                )
                .label(expr.span, format!("this is {value}")),
            ),
        }
    }

    pub fn array_type(&mut self, element: Type, len: usize, span: Span) -> Checked<Type> {
        self.require_fit(Type::array(element, len), span)
    }

    pub fn require_fit(&mut self, ty: Type, span: Span) -> Checked<Type> {
        let message = match ty.size() {
            0 => "a record needs a field".to_owned(),
            size if size > Type::MAX_SIZE => {
                format!("`{ty}` takes {size} bytes; a value may take {}", Type::MAX_SIZE)
            }
            _ if depth(&ty) > MAX_DEPTH => format!("this type is nested more than {MAX_DEPTH} levels deep"),
            _ => return Ok(ty),
        };
        self.fail(Diagnostic::error("limit", message).label(span, ""))
    }
}

fn depth(ty: &Type) -> usize {
    match ty {
        Type::Scalar(_) => 0,
        Type::Array(element, _) => 1 + depth(element),
        Type::Record(record) => 1 + record.fields.iter().map(|field| depth(&field.ty)).max().unwrap_or(0),
    }
}

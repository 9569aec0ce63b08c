//! Kernels and functions.

use flow_lang::Type;
use itertools::Itertools;

use super::{Access, Function, Scope, Writer, block};
use crate::dice::Rolls;

pub struct Argument {
    /// As it stands before the parameter's name.
    pub mode: &'static str,
    pub ty: Type,
    pub text: String,
    /// For the parameter's variable.
    pub key: u64,
}

impl Writer<'_> {
    pub(super) fn function(&mut self) {
        let (name, parameters, result) = (self.name("f"), vec![self.ty(), self.ty()], self.ty());
        let item = self.scoped(|this| {
            this.scope = Scope { result: Some(result.clone()), ..Scope::default() };
            let head =
                parameters.iter().map(|ty| format!("{}: {ty}", this.declare(ty, Access::Read))).join(", ");
            format!("fn {name}({head}) -> {result} {}", this.value_block(&result, 1))
        });
        self.items.push(item);
        self.functions.push(Function { name, parameters, result });
    }

    /// Writes a kernel for these arguments, and gives its call.
    pub(super) fn call(&mut self, arguments: &[Argument]) -> String {
        let (name, depth) = (self.name("k"), self.pick(&[0, 0, 0, 0, 0, 1, 1, 1, 2, 3]));
        let item = self.scoped(|this| {
            this.scope = Scope::default();
            let head = arguments.iter().map(|&Argument { mode, ref ty, key, .. }| {
                let access = match mode {
                    "out " | "carry " => Access::Write,
                    "push " => Access::Push,
                    "reduce " => Access::Reduce(key as usize),
                    _ => Access::Read,
                };
                let name = this.declare(ty, access);
                this.scope.variables.last_mut().expect("it was just declared").key = key;
                format!("{mode}{name}: {ty}")
            });
            let head = head.collect_vec().join(", ");
            let written =
                this.scope.variables.iter().filter(|it| it.access != Access::Read).cloned().collect_vec();
            let mut body = vec![
                this.part(|this, is_taken| if is_taken { this.statements(depth) } else { String::new() }),
            ];
            for variable in written {
                body.extend(this.maybe(100, |this| this.update(|name| name == variable.name)).flatten());
            }
            format!("kernel {name}({head}) {}", block(body.join("\n").trim()))
        });
        self.items.push(item);
        format!("{name}({});", arguments.iter().map(|argument| &argument.text).join(", "))
    }
}

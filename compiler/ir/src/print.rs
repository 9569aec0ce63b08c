//! The graph as text, for tests and for people.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::*;

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "kernel {} with {} arguments", self.name, self.arguments)?;
        write_body(f, &self.body, 1)
    }
}

fn write_body(f: &mut Formatter, body: &[Node], depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    let name = |value: &Value| Operand::Value(*value);
    for node in body {
        match node {
            Node::Operation(Operation { op, operands, results, .. }) => {
                let equals = if results.is_empty() { "" } else { " = " };
                writeln!(
                    f,
                    "{indent}{}{equals}{op} {}",
                    results.iter().map(name).join(", "),
                    operands.iter().join(", ")
                )?;
            }
            Node::Call(Call { routine, records, streams }) => {
                let bases = streams.iter().map(|stream| &stream.operands[0]).join(", ");
                writeln!(f, "{indent}call {routine} for {records} at {bases}")?;
            }
            Node::Loop(inner) => {
                let trips = match &inner.trips {
                    Trips::Records => "over records".to_owned(),
                    Trips::Fixed(count) => format!("{count} times"),
                    Trips::While(condition) => format!("while {}", name(condition)),
                };
                writeln!(f, "{indent}loop i{} {trips}", inner.id.raw())?;
                for Carried { value, initial, next, result } in &inner.carried {
                    writeln!(
                        f,
                        "{indent}  carry {} from {initial}, then {next}, as {}",
                        name(value),
                        name(result)
                    )?;
                }
                write_body(f, &inner.body, depth + 1)?;
            }
        }
    }
    Ok(())
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Operand::Value(value) => write!(f, "v{}", value.raw()),
            Operand::Uniform(Uniform { argument, steps, offset }) => {
                argument.iter().try_for_each(|argument| write!(f, "a{}+", argument.raw()))?;
                steps.iter().try_for_each(|(id, step)| write!(f, "{step}*i{}+", id.raw()))?;
                if *offset < 0x1000 { write!(f, "{offset}") } else { write!(f, "{offset:#x}") }
            }
        }
    }
}

//! Writes Verilog text.

use std::fmt::Display;

use flow_machine::microcode::Field;
use itertools::Itertools;

/// A module being written.
pub struct Module(String);

/// Connections or parameter values, by name.
pub type Named = Vec<(String, String)>;

macro_rules! named {
    ($($name:expr => $value:expr),* $(,)?) => { vec![$(($name.to_string(), $value.to_string())),*] };
}
pub(crate) use named;

impl Module {
    /// Each port is a direction, a width and a name.
    pub fn new(name: &str, comment: &str, ports: &[(&str, u32, &str)]) -> Module {
        let comment = comment.lines().map(|line| format!("// {line}\n")).join("");
        let ports = ports
            .iter()
            .map(|&(direction, bits, name)| format!("    {direction:<11} {:>8}{name}", range(bits)));
        Module(format!("`default_nettype none\n\n{comment}module {name} (\n{}\n);\n", ports.format(",\n")))
    }

    pub fn line(&mut self, line: impl Display) {
        self.0 += &format!("  {line}\n");
    }

    pub fn section(&mut self, comment: impl Display) {
        if !self.0.ends_with("\n);\n") {
            self.0.push('\n');
        }
        self.line(format!("// {comment}"));
    }

    pub fn declare(&mut self, bits: u32, name: impl Display) {
        self.line(format!("wire {}{name};", range(bits)));
    }

    pub fn wire(&mut self, bits: u32, name: impl Display, value: impl Display) {
        self.line(format!("wire {}{name} = {value};", range(bits)));
    }

    /// The clock is connected too.
    pub fn instance(&mut self, module: &str, name: impl Display, parameters: Named, ports: Named) {
        self.unclocked_instance(module, name, parameters, [named!["clk_i" => "clk_i"], ports].concat());
    }

    pub fn unclocked_instance(&mut self, module: &str, name: impl Display, parameters: Named, ports: Named) {
        let list = |items: Named| {
            let width = items.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
            items.iter().map(|(name, value)| format!("      .{name:<width$}({value})")).join(",\n")
        };
        self.line(format!("{module} #(\n{}\n  ) {name} (\n{}\n  );", list(parameters), list(ports)));
    }

    pub fn finish(self) -> String {
        self.0 + "endmodule\n\n`default_nettype wire\n"
    }
}

fn range(bits: u32) -> String {
    if bits == 1 { String::new() } else { format!("[{}:0] ", bits - 1) }
}

pub fn constant(bits: u32, value: impl Display) -> String {
    format!("{bits}'d{value}")
}

pub fn slice(vector: &str, Field { offset, bits }: Field) -> String {
    if bits == 1 {
        format!("{vector}[{offset}]")
    } else {
        format!("{vector}[{}:{offset}]", offset + bits - 1)
    }
}

/// The low bits of a named vector that has `from` bits, or the vector with zeros above.
pub fn resize(vector: &str, from: u32, to: u32) -> String {
    match to.cmp(&from) {
        std::cmp::Ordering::Equal => vector.to_owned(),
        std::cmp::Ordering::Less => slice(vector, Field { offset: 0, bits: to }),
        std::cmp::Ordering::Greater => format!("{{{}, {vector}}}", constant(to - from, 0)),
    }
}

/// The first item is in the lowest bits.
pub fn concatenate(items: impl IntoIterator<Item = String>) -> String {
    let items = items.into_iter().collect_vec();
    match &items[..] {
        [only] => only.clone(),
        _ => {
            format!("{{{}}}", items.rchunks(4).map(|line| line.iter().rev().join(", ")).join(",\n          "))
        }
    }
}

/// A tree of two-way choices on the `bits` bits of a named selector.
pub fn choose(selector: &str, bits: u32, choices: &[String]) -> String {
    fn tree(bit_name: &dyn Fn(u32) -> String, choices: &[String], nested: bool) -> String {
        if let [only] = choices {
            return only.clone();
        }
        let bit = (choices.len() - 1).ilog2();
        let (low, high) = choices.split_at(1 << bit);
        let choice =
            format!("{} ? {} : {}", bit_name(bit), tree(bit_name, high, true), tree(bit_name, low, true));
        if nested { format!("({choice})") } else { choice }
    }
    tree(&|bit| if bits == 1 { selector.to_owned() } else { format!("{selector}[{bit}]") }, choices, false)
}

/// A name from the machine description as part of an identifier. It always gets an affix, so it may be a keyword.
pub fn identifier(name: &str) -> String {
    name.replace('.', "_")
}

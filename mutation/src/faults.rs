//! The faults that a module can have, and a draw among them.

use std::fmt;
use std::ops::Range;

use fastrand::Rng;
use flow_machine::bits_for;
use flow_machine::controller::{BOOT_ADDRESS, Instruction, Opcode, Queue};
use flow_rtlgen::File;
use itertools::Itertools;

use crate::sites::{Site, literal_range, sites};
use crate::tokens::{Class, Token, bracketed, find, span, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Operator,
    Constant,
    Slice,
    Inversion,
    StuckCondition,
    StuckBit,
    LostUpdate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: Kind,
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// In words.
    pub change: String,
    /// The line's text.
    pub source: String,
    /// The bytes of the expression or statement that it is in.
    pub(crate) site: Range<usize>,
    /// What that expression becomes; a statement goes.
    pub(crate) replacement: Option<String>,
}

/// Takes the modules in turn, so that long generated lists of wires weigh no more than a dense hand-written module.
/// Gives fewer than `count` only if there are no more.
pub fn draw(files: &[File], count: usize, seed: u64) -> Vec<Fault> {
    let mut rng = Rng::with_seed(seed);
    let mut modules = files.iter().map(|file| Lister::all(file, &mut rng)).collect_vec();
    modules.iter_mut().for_each(|faults| rng.shuffle(faults));
    rng.shuffle(&mut modules);
    let in_turn =
        modules.into_iter().map(|faults| faults.into_iter().enumerate()).kmerge_by(|a, b| a.0 < b.0);
    let drawn = in_turn.take(count).map(|(_, fault)| fault);
    drawn.sorted_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column))).collect()
}

struct Lister<'a> {
    file: &'a File,
    faults: Vec<Fault>,
}

impl Lister<'_> {
    fn all(file: &File, rng: &mut Rng) -> Vec<Fault> {
        let mut lister = Lister { file, faults: Vec::new() };
        for site in sites(&tokens(&file.text)) {
            match site {
                Site::Input(driver) => lister.inside(driver),
                Site::Value(value, width) => {
                    lister.inside(value);
                    lister.stuck_bit(value, width.unwrap_or(1), rng);
                }
                Site::Condition(condition) => {
                    lister.inside(condition);
                    for (level, word) in [("1'b0", "never"), ("1'b1", "always")] {
                        let change = format!("the condition {word} holds");
                        lister.add(Kind::StuckCondition, condition, condition[0], change, Some(level.into()));
                    }
                }
                Site::Update(update) => {
                    lister.add(
                        Kind::LostUpdate,
                        update,
                        update[0],
                        "the assignment is left out".into(),
                        None,
                    );
                }
            }
        }
        lister.faults
    }

    fn add(&mut self, kind: Kind, site: &[Token], at: Token, change: String, replacement: Option<String>) {
        let text = &self.file.text;
        let line_start = text[..at.start].rfind('\n').map_or(0, |end| end + 1);
        self.faults.push(Fault {
            kind,
            file: self.file.path.clone(),
            line: text[..line_start].lines().count() + 1,
            column: at.start - line_start + 1,
            change,
            source: text[line_start..].lines().next().unwrap_or_default().split_whitespace().join(" "),
            site: span(site),
            replacement,
        });
    }

    /// The mask is signed and no wider than the target, so the value keeps its type.
    fn stuck_bit(&mut self, value: &[Token], width: u32, rng: &mut Rng) {
        let bit = match Literal::of(value) {
            Some(word) if self.file.path.ends_with("boot_rom.v") => rng.choice(bits_read(word.value as u32)),
            _ => None,
        };
        let bit = bit.unwrap_or_else(|| rng.u32(..width));
        let is_signal = |token: &Token| token.class == Class::Name && !is_parameter(token);
        let (operator, state) = match rng.bool() {
            // The level that a constant has anyway would be no fault.
            _ if !value.iter().any(is_signal) => ("^", "the other level"),
            true => ("|", "1"),
            false => ("& ~", "0"),
        };
        let faulty = format!("({}) {operator} ({}'sd1 << {bit})", &self.file.text[span(value)], width.max(2));
        self.add(Kind::StuckBit, value, value[0], format!("bit {bit} is stuck at {state}"), Some(faulty));
    }

    /// The changes of one operator or operand. Widths, counts and computed indices stay as they are.
    fn inside(&mut self, expression: &[Token]) {
        let (text, whole) = (&self.file.text, span(expression));
        let mut offer = |kind, old: &[Token], new: String| {
            let place = span(old);
            let change = format!("`{}` becomes `{new}`", &text[place.clone()]);
            let faulty = format!("{} {new} {}", &text[whole.start..place.start], &text[place.end..whole.end]);
            self.add(kind, expression, old[0], change, Some(faulty));
        };
        let mut next = 0;
        while let rest @ [token, ..] = &expression[next..] {
            let is_binary = next > 0 && expression[next - 1].ends_operand();
            next += match token.class {
                Class::Name => {
                    let operand = &rest[..operand_length(rest)];
                    operand_faults(operand, &text[span(operand)], &mut offer);
                    operand.len()
                }
                Class::Number => {
                    if let Some(literal) = Literal::of(&rest[..1]) {
                        offer(Kind::Constant, &rest[..1], literal.off_by_one());
                    }
                    1
                }
                _ if token.text == "{" => 1 + repeat_count_length(&rest[1..]),
                _ => {
                    if let Some(other) = other_operator(token.text, is_binary) {
                        offer(Kind::Operator, &rest[..1], other.into());
                    }
                    1
                }
            };
        }
    }
}

/// The bits of one of the controller's instructions that its opcode gives a meaning.
fn bits_read(word: u32) -> Vec<u32> {
    let opcode = Instruction::decode(word).map_or(Opcode::Push, |instruction| instruction.opcode);
    let immediate_bits = match opcode {
        Opcode::Push => 24,
        Opcode::Extend => 8,
        Opcode::Host => 1,
        _ if opcode.names_a_queue() => bits_for(Queue::ALL.len()),
        _ if opcode.has_immediate() => BOOT_ADDRESS.ilog2() + 1,
        _ => 0,
    };
    (0..bits_for(Opcode::ALL.len())).chain(8..8 + immediate_bits).collect()
}

fn is_parameter(name: &Token) -> bool {
    name.text.starts_with(char::is_uppercase)
}

/// A name with its selections and members, or with its arguments.
fn operand_length(tokens: &[Token]) -> usize {
    let mut length = 1;
    loop {
        length += match tokens.get(length).map(|token| token.text) {
            Some("[" | "(") => bracketed(&tokens[length..]),
            Some(".") => 2,
            _ => return length,
        };
    }
}

/// The tokens of the count after a `{`, if it repeats something.
fn repeat_count_length(tokens: &[Token]) -> usize {
    let end = find(tokens, &["{", ",", "}"]);
    if end > 0 && tokens[end].text == "{" && tokens[end - 1].ends_operand() { end } else { 0 }
}

fn operand_faults(operand: &[Token], text: &str, offer: &mut impl FnMut(Kind, &[Token], String)) {
    let name = operand[0].text;
    if is_parameter(&operand[0]) {
        offer(Kind::Constant, operand, format!("({text} ^ 1'sb1)"));
    } else {
        offer(Kind::Inversion, operand, format!("(~{text})"));
    }
    if let [_, _, range @ .., Token { text: "]", .. }] = operand
        && let Some([high, low]) = literal_range(range)
    {
        let [high, low] = [high, low].map(|end| if low > 0 { end - 1 } else { end + 1 });
        let range = if high == low { format!("{low}") } else { format!("{high}:{low}") };
        offer(Kind::Slice, operand, format!("{name}[{range}]"));
    }
}

/// The one that a slip would most likely put in its place.
fn other_operator(operator: &str, is_binary: bool) -> Option<&'static str> {
    const BINARY: [[&str; 2]; 9] = [
        ["+", "-"],
        ["&", "|"],
        ["&&", "||"],
        ["==", "!="],
        ["<", "<="],
        [">", ">="],
        ["<<", ">>"],
        ["^", "~^"],
        [">>>", ">>"],
    ];
    match (operator, is_binary) {
        ("*", true) => Some("+"),
        (_, true) => {
            BINARY.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&one| one == operator)?]))
        }
        ("!" | "&" | "~|", false) => Some("|"),
        ("|", false) => Some("&"),
        ("~" | "-", false) => Some("+"),
        _ => None,
    }
}

struct Literal<'a> {
    /// Its size and base, if it has them.
    prefix: &'a str,
    value: u64,
}

impl<'a> Literal<'a> {
    fn of(tokens: &[Token<'a>]) -> Option<Literal<'a>> {
        let [Token { class: Class::Number, text, .. }] = *tokens else { return None };
        let (prefix, digits) = text.split_at(text.find(['b', 'd', 'h']).map_or(0, |base| base + 1));
        let radix = if prefix.ends_with('b') {
            2
        } else if prefix.ends_with('h') {
            16
        } else {
            10
        };
        Some(Literal { prefix, value: u64::from_str_radix(digits, radix).ok()? })
    }

    fn off_by_one(&self) -> String {
        let (prefix, value) = (self.prefix, self.value ^ 1);
        match prefix.chars().last() {
            Some('b') => format!("{prefix}{value:b}"),
            Some('h') => format!("{prefix}{value:x}"),
            _ => format!("{prefix}{value}"),
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Operator => "wrong operator",
            Kind::Constant => "wrong constant",
            Kind::Slice => "slice off by one",
            Kind::Inversion => "inverted signal",
            Kind::StuckCondition => "stuck condition",
            Kind::StuckBit => "stuck bit",
            Kind::LostUpdate => "lost assignment",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.line, self.column, self.change)
    }
}

//! What a comparison takes in, and what counts as equal.

use crate::value::Value;

/// Each pair of paths is in the order of the files. A lone path or pattern is in the first file's terms.
#[derive(Clone, Debug)]
pub struct Rules {
    /// If there are any, only what lies in these scopes is compared.
    pub scopes: Vec<[String; 2]>,
    /// Signals or scopes that the files call by different names.
    pub renames: Vec<[String; 2]>,
    /// If there are any, only the signals that match one of these patterns are compared.
    pub only: Vec<String>,
    pub ignored: Vec<String>,
    /// Passes over the signals that only one file has.
    pub common: bool,
    /// Compares at its edges, and not at every moment.
    pub clock: Option<Clock>,
    /// Also compares the values that a signal passes through within a moment. Not with a clock.
    pub glitches: bool,
    pub unknowns: Unknowns,
    /// How many differences get their context, and a place in the report.
    pub shown: usize,
}

impl Default for Rules {
    fn default() -> Rules {
        Rules {
            scopes: Vec::new(),
            renames: Vec::new(),
            only: Vec::new(),
            ignored: Vec::new(),
            common: false,
            clock: None,
            glitches: false,
            unknowns: Unknowns::Exact,
            shown: 10,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Clock {
    pub path: String,
    pub edge: Edge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Edge {
    Rising,
    Falling,
    Both,
}

impl Edge {
    /// A change from or to an unknown level is no edge, since simulators start differently.
    pub(crate) fn is_between(self, before: &Value, after: &Value) -> bool {
        match [before, after].map(|value| known(value.level(0))) {
            [Some(false), Some(true)] => self != Edge::Falling,
            [Some(true), Some(false)] => self != Edge::Rising,
            _ => false,
        }
    }
}

/// What a bit that is X, Z or another unknown level matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Unknowns {
    /// Only the same level
    Exact,
    /// Anything, if it is in the first file
    A,
    /// Anything, if it is in the second file
    B,
    /// Anything
    Any,
    /// A zero, as in a two-state simulator
    Zero,
    /// Nothing, not even itself
    Never,
}

impl Unknowns {
    pub(crate) fn accepts(self, a: &Value, b: &Value) -> bool {
        match (a.significant_bits(), b.significant_bits()) {
            (None, None) => a == b || a.rounded() == *b || *a == b.rounded(),
            _ if self == Unknowns::Exact => a == b,
            (Some(m), Some(n)) => (0..m.max(n)).all(|place| self.accepts_bit(a.level(place), b.level(place))),
            // A real or a text that has no value yet.
            (Some(_), None) => *a == Value::unknown() && self.accepts_bit(b'x', b'1'),
            (None, Some(_)) => *b == Value::unknown() && self.accepts_bit(b'1', b'x'),
        }
    }

    fn accepts_bit(self, a: u8, b: u8) -> bool {
        match (self, known(a), known(b)) {
            (_, Some(a), Some(b)) => a == b,
            (Unknowns::Zero, a, b) => a != Some(true) && b != Some(true),
            (Unknowns::Any, ..) | (Unknowns::A, None, _) | (Unknowns::B, _, None) => true,
            _ => false,
        }
    }
}

/// VHDL's weak levels are known too.
fn known(level: u8) -> Option<bool> {
    match level {
        b'0' | b'l' => Some(false),
        b'1' | b'h' => Some(true),
        _ => None,
    }
}

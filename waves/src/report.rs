//! What a comparison found, and how it prints.

use std::fmt;

use crate::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// In the first file.
    pub time: Time,
    /// The clock's edge, counted from 1; 0 with no clock.
    pub edge: u64,
}

/// A signal's values at a moment near its difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub moment: Moment,
    pub values: [String; 2],
    pub agree: bool,
}

/// The first moment at which a signal differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub time: Time,
    pub edge: u64,
    pub signal: String,
    /// Its other names in both files.
    pub aliases: Vec<String>,
    pub values: [String; 2],
    pub before: Option<Sample>,
    pub after: Vec<Sample>,
    /// At how many of its changes it differs in all.
    pub count: u64,
}

/// Each pair is in the order of the files.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub files: [String; 2],
    /// How many signals both files have.
    pub signals: usize,
    /// How many times a pair of values was compared.
    pub values_compared: u64,
    /// How many of those agreed only by the rule for unknown bits.
    pub excused: u64,
    pub ends: [Time; 2],
    /// How many edges the clock has, if there is one. They then take the place of the ends.
    pub edges: Option<[u64; 2]>,
    /// Whether this file ends in the middle of a line.
    pub are_cut: [bool; 2],
    /// The signals that only this file has.
    pub unmatched: [Vec<String>; 2],
    /// One for each signal that differs, earliest first.
    pub differences: Vec<Difference>,
    /// How many entries of each list it prints.
    pub shown: usize,
}

impl Comparison {
    /// True only if something was compared, and nothing was left out or differed.
    pub fn is_equal(&self) -> bool {
        self.values_compared > self.excused
            && self.differences.is_empty()
            && self.edges.map_or(self.ends[0] == self.ends[1], |[a, b]| a == b)
            && self.are_cut == [false; 2]
            && self.unmatched.iter().all(Vec::is_empty)
    }

    fn list<T>(
        &self,
        f: &mut fmt::Formatter,
        items: &[T],
        more: &str,
        line: impl Fn(&T) -> String,
    ) -> fmt::Result {
        items.iter().take(self.shown).try_for_each(|item| writeln!(f, "{}", line(item)))?;
        match items.len().saturating_sub(self.shown) {
            0 => Ok(()),
            hidden => writeln!(f, "... and {hidden} more {more}"),
        }
    }

    fn verdict(&self) -> String {
        let Comparison { signals, values_compared, excused, .. } = *self;
        let reason = match self.edges {
            _ if signals == 0 => "the files have no signal in common",
            Some([0, _] | [_, 0]) => "the clock has no edge",
            _ if values_compared == 0 => "the files hold no values",
            _ if values_compared == excused => "every value has unknown bits",
            edges => {
                let verdict = if self.is_equal() { "equal" } else { "different" };
                let extent = match edges {
                    Some([a, b]) => format!("at {}", counted(a.min(b), "clock edge")),
                    None => format!("up to {}", self.ends[0].min(self.ends[1])),
                };
                let (values, signals) =
                    (counted(values_compared, "value"), counted(signals as u64, "signal"));
                let note =
                    if excused > 0 { format!("; the rule for X let {excused} pass") } else { String::new() };
                return format!("{verdict}: compared {values} of {signals} {extent}{note}");
            }
        };
        format!("not compared: {reason}")
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [a, b] = &self.files;
        self.list(f, &self.differences, "signals differ", |difference| difference.describe(&self.files))?;
        for ((file, unmatched), is_cut) in self.files.iter().zip(&self.unmatched).zip(self.are_cut) {
            self.list(f, unmatched, &format!("are only in {file}"), |name| {
                format!("{name} is only in {file}")
            })?;
            if is_cut {
                writeln!(f, "{file} is cut off: it ends in the middle of a line or a command")?;
            }
        }
        match (self.edges, self.ends) {
            (Some([x, y]), _) if x != y => {
                writeln!(f, "{a} has {} but {b} has {y}", counted(x, "clock edge"))?
            }
            (None, [x, y]) if x != y => writeln!(f, "{a} ends at {x} but {b} at {y}")?,
            _ => {}
        }
        f.write_str(&self.verdict())
    }
}

impl Difference {
    /// A sentence, and a table of the changes around it.
    fn describe(&self, [a, b]: &[String; 2]) -> String {
        let Difference { time, edge, signal, values: values @ [x, y], count, .. } = self;
        let first =
            Sample { moment: Moment { time: *time, edge: *edge }, values: values.clone(), agree: false };
        let mut lines = vec![format!("at {}, {signal} is {x} in {a} but {y} in {b}", first.moment)];
        match &self.aliases[..] {
            [] => {}
            [alias] => lines.push(format!("    also called {alias}")),
            [alias, rest @ ..] => lines.push(format!("    also called {alias}, and {} more", rest.len())),
        }
        let rows: Vec<_> = self.before.iter().chain([&first]).chain(&self.after).collect();
        let when = rows.iter().map(|row| row.moment.to_string().len()).max().unwrap_or(0);
        let left = rows.iter().map(|row| row.values[0].len()).max().unwrap_or(0).min(80);
        for Sample { moment, values: [x, y], agree } in &rows {
            let sign = if *agree { "==" } else { "!=" };
            lines.push(format!("    {:>when$}  {x:>left$} {sign} {y}", moment.to_string()));
        }
        let later = count - rows.iter().filter(|row| !row.agree).count() as u64;
        if later > 0 {
            lines.push(format!("    it differs at {}", counted(later, "later change")));
        }
        lines.join("\n")
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.edge {
            0 => self.time.fmt(f),
            edge => write!(f, "edge {edge} ({})", self.time),
        }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! So many out of so many.

use std::fmt;

#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    pub part: usize,
    pub whole: usize,
}

impl Share {
    /// Of nothing, nothing is missing.
    pub fn percent(self) -> f64 {
        if self.whole == 0 { 100.0 } else { 100.0 * self.part as f64 / self.whole as f64 }
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(counts: I) -> Share {
        let add =
            |Share { part, whole }, counts| Share { part: part + usize::from(counts), whole: whole + 1 };
        counts.into_iter().fold(Share::default(), add)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Rounded down, so that a near miss does not read as a hit.
        write!(f, "{} of {} ({:.1}%)", self.part, self.whole, (10.0 * self.percent()).floor() / 10.0)
    }
}

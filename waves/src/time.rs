//! Moments, and how files spell them.

use std::fmt;

const UNITS: [&str; 6] = ["fs", "ps", "ns", "us", "ms", "s"];

/// A moment, in femtoseconds, so that files of different time scales compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u128);

impl Time {
    pub(crate) const NANOSECOND: Time = Time(1_000_000);

    /// A time scale, such as `10ps`.
    pub(crate) fn parse(text: &str) -> Option<Time> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
        let power = UNITS.iter().position(|known| known.eq_ignore_ascii_case(unit))?;
        Time(1000u128.pow(power as u32)).times(number).filter(|scale| scale.0 > 0)
    }

    /// Multiplies by a decimal number. Some tools write fractions.
    pub(crate) fn times(self, number: &str) -> Option<Time> {
        let Some((whole, fraction)) = number.split_once('.') else {
            return number.parse::<u128>().ok()?.checked_mul(self.0).map(Time);
        };
        let scaled = self.times(&[whole, fraction].concat())?;
        Some(Time(scaled.0 / 10u128.checked_pow(fraction.len() as u32)?))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let power = (0..=2).rev().find(|&power| self.0.is_multiple_of(1000u128.pow(power))).unwrap_or(0);
        write!(f, "{} {}", self.0 / 1000u128.pow(power), UNITS[power as usize])
    }
}

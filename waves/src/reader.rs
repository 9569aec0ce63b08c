//! A streaming VCD reader that holds only each signal's current value, and accepts the dialects in use.

use std::fmt;
use std::io::{self, BufRead, Read};

use rustc_hash::FxHashMap;

/// The longest line accepted, far above the widest real vector.
const MAX_LINE: u64 = 64 << 20;
const MAX_SCOPE_DEPTH: usize = 256;
const UNITS: [&str; 6] = ["fs", "ps", "ns", "us", "ms", "s"];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {file}: {cause}")]
    Io { file: String, cause: io::Error },
    #[error("{file}:{line}: {problem}")]
    Malformed { file: String, line: u64, problem: String },
}

/// A moment, in femtoseconds, so that files of different time scales compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u128);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let power = (0..=2).rev().find(|&power| self.0.is_multiple_of(1000u128.pow(power))).unwrap_or(0);
        write!(f, "{} {}", self.0 / 1000u128.pow(power), UNITS[power as usize])
    }
}

/// A declared name. Several may share one slot.
pub struct Variable {
    pub path: String,
    pub slot: usize,
}

/// What one identifier code holds.
pub struct Slot {
    pub width: usize,
    is_event: bool,
    /// `b` and the bits without their left extension, or `r` and a number, or `s` and a text.
    pub value: Vec<u8>,
}

impl Slot {
    /// The value for people: hexadecimal when every bit is known.
    pub fn show(&self) -> String {
        let text = String::from_utf8_lossy(&self.value[1..]);
        if self.value[0] != b'b' || self.width == 1 {
            return text.into();
        }
        let digit = |bits| char::from_digit(u32::from_str_radix(str::from_utf8(bits).ok()?, 2).ok()?, 16);
        match self.value[1..].rchunks(4).rev().map(digit).collect::<Option<String>>() {
            Some(hex) => format!("{}'h{hex}", self.width),
            None => format!("{}'b{text}", self.width),
        }
    }
}

pub struct Reader<R> {
    words: Words<R>,
    pub variables: Vec<Variable>,
    pub slots: Vec<Slot>,
    codes: FxHashMap<Vec<u8>, usize>,
    femtoseconds_a_tick: u128,
    /// When the changes that [`Self::step`] will read happen; `None` at the end of the file.
    pub next: Option<Time>,
    /// When the last changes read happened.
    pub now: Time,
    value: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    /// Reads the declarations.
    pub fn new(file: &str, input: R) -> Result<Self, ReadError> {
        let mut reader = Self {
            words: Words { input, file: file.into(), line: 0, text: Vec::new(), word: 0..0 },
            variables: Vec::new(),
            slots: Vec::new(),
            codes: FxHashMap::default(),
            femtoseconds_a_tick: 1_000_000,
            next: Some(Time(0)),
            now: Time(0),
            value: Vec::new(),
        };
        reader.header()?;
        Ok(reader)
    }

    fn header(&mut self) -> Result<(), ReadError> {
        let mut scopes: Vec<String> = Vec::new();
        loop {
            if !self.words.advance()? {
                return Err(self.words.error("the file ends before `$enddefinitions`"));
            }
            let command = self.words.text().trim_start_matches('\u{feff}').to_owned();
            if !command.starts_with('$') {
                return Err(self.words.error("not a VCD header: expected a command such as `$var`"));
            }
            let arguments = self.words.until_end()?;
            match command.as_str() {
                "$enddefinitions" => return Ok(()),
                "$scope" if scopes.len() == MAX_SCOPE_DEPTH => {
                    return Err(self.words.error(format!("scopes nest more than {MAX_SCOPE_DEPTH} deep")));
                }
                "$scope" => scopes.push(arguments.get(1..).unwrap_or_default().join(" ")),
                "$upscope" => drop(scopes.pop()),
                "$var" => self.variable(&scopes, &arguments)?,
                "$timescale" => {
                    self.femtoseconds_a_tick = timescale(&arguments.concat())
                        .ok_or_else(|| self.words.error("expected a time scale such as `1 ns`"))?;
                }
                _ => {}
            }
        }
    }

    fn variable(&mut self, scopes: &[String], arguments: &[String]) -> Result<(), ReadError> {
        let [kind, width, code, _, ..] = arguments else {
            return Err(self.words.error("expected `$var TYPE WIDTH CODE NAME $end`"));
        };
        let width: usize =
            width.parse().map_err(|_| self.words.error(format!("`{width}` is not a width")))?;
        let name = arguments[3..].concat();
        let name = name.strip_suffix(&format!("[{}:0]", width.saturating_sub(1))).unwrap_or(&name);
        let scopes = scopes.iter().map(String::as_str).filter(|scope| !scope.is_empty());
        let path = scopes.chain([name]).collect::<Vec<_>>().join(".");
        let slot = *self.codes.entry(code.clone().into_bytes()).or_insert_with(|| {
            self.slots.push(Slot { width, is_event: kind == "event", value: b"bx".to_vec() });
            self.slots.len() - 1
        });
        self.variables.push(Variable { path, slot });
        Ok(())
    }

    /// Applies all the changes at [`Self::next`], and names the slot of each.
    pub fn step(&mut self, mut touched: impl FnMut(usize)) -> Result<(), ReadError> {
        let Some(now) = self.next.take() else { return Ok(()) };
        self.now = now;
        while self.next.is_none() && self.words.advance()? {
            match self.words.bytes() {
                [b'#', ..] => self.next = Some(self.time()?).filter(|&time| time > now),
                b"$dumpvars" | b"$dumpall" | b"$dumpon" | b"$dumpoff" | b"$end" => {}
                [b'$', ..] => drop(self.words.until_end()?),
                _ => touched(self.change()?),
            }
        }
        Ok(())
    }

    fn time(&self) -> Result<Time, ReadError> {
        let text = self.words.text();
        let time = scaled(&text[1..], self.femtoseconds_a_tick).map(Time);
        match time {
            None => Err(self.words.error(format!("`{text:.40}` is not a time"))),
            Some(time) if time < self.now => {
                Err(self.words.error(format!("time goes back from {} to {time}", self.now)))
            }
            Some(time) => Ok(time),
        }
    }

    fn change(&mut self) -> Result<usize, ReadError> {
        let word = self.words.bytes();
        let is_scalar = !b"bBrRsS".contains(&word[0]);
        let value_length = if is_scalar { 1 } else { word.len() };
        if canonical(&word[..value_length], is_scalar, &mut self.value).is_none() {
            return Err(self.words.error(format!("`{:.40}` is not a value change", self.words.text())));
        }
        let code_follows = value_length == word.len();
        if code_follows && !self.words.advance()? {
            return Err(self.words.error("the file ends in the middle of a value change"));
        }
        let code = &self.words.bytes()[usize::from(!code_follows)..];
        let Some(&index) = self.codes.get(code) else {
            let code = String::from_utf8_lossy(code);
            return Err(self.words.error(format!("no `$var` declares the code `{code:.40}`")));
        };
        let slot = &mut self.slots[index];
        if slot.is_event {
            self.value = format!("sfired at {}", self.now).into_bytes();
        }
        std::mem::swap(&mut slot.value, &mut self.value);
        Ok(index)
    }
}

/// Spells a value so that equal values have equal bytes.
fn canonical(word: &[u8], is_scalar: bool, value: &mut Vec<u8>) -> Option<()> {
    let (kind, mut rest) = if is_scalar { (b'b', word) } else { (word[0].to_ascii_lowercase(), &word[1..]) };
    value.clear();
    value.push(kind);
    match kind {
        b's' => value.extend_from_slice(rest),
        b'r' => value.extend(format!("{:?}", str::from_utf8(rest).ok()?.parse::<f64>().ok()?).bytes()),
        _ => {
            while let [b'0', b'0' | b'1', ..]
            | [b'x' | b'X', b'x' | b'X', ..]
            | [b'z' | b'Z', b'z' | b'Z', ..] = rest
            {
                rest = &rest[1..];
            }
            value.extend(rest.iter().map(u8::to_ascii_lowercase));
            let is_level =
                |bit: &u8| matches!(bit, b'0' | b'1' | b'x' | b'z' | b'u' | b'w' | b'l' | b'h' | b'-');
            return value[1..].iter().all(is_level).then_some(());
        }
    }
    Some(())
}

fn timescale(text: &str) -> Option<u128> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let power = UNITS.iter().position(|known| known.eq_ignore_ascii_case(unit))?;
    scaled(number, 1000u128.pow(power as u32)).filter(|&scale| scale > 0)
}

/// A decimal number times `scale`. Some tools write fractions.
fn scaled(number: &str, scale: u128) -> Option<u128> {
    match number.split_once('.') {
        None => number.parse::<u128>().ok()?.checked_mul(scale),
        Some((whole, fraction)) => {
            let digits: u128 = [whole, fraction].concat().parse().ok()?;
            Some(digits.checked_mul(scale)? / 10u128.checked_pow(fraction.len() as u32)?)
        }
    }
}

/// The file as words between white space.
struct Words<R> {
    input: R,
    file: String,
    line: u64,
    text: Vec<u8>,
    word: std::ops::Range<usize>,
}

impl<R: BufRead> Words<R> {
    /// Moves to the next word, if there is one.
    fn advance(&mut self) -> Result<bool, ReadError> {
        loop {
            let rest = self.text[self.word.end..].trim_ascii_start();
            if !rest.is_empty() {
                let start = self.text.len() - rest.len();
                self.word =
                    start..start + rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
                return Ok(true);
            }
            self.text.clear();
            self.word = 0..0;
            let read = (&mut self.input).take(MAX_LINE).read_until(b'\n', &mut self.text);
            match read.map_err(|cause| ReadError::Io { file: self.file.clone(), cause })? as u64 {
                0 => return Ok(false),
                MAX_LINE => {
                    return Err(self.error(format!("the next line is over {} MB long", MAX_LINE >> 20)));
                }
                _ => self.line += 1,
            }
        }
    }

    fn bytes(&self) -> &[u8] {
        &self.text[self.word.clone()]
    }

    fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// The words before the next `$end`.
    fn until_end(&mut self) -> Result<Vec<String>, ReadError> {
        let unclosed = self.error(format!("the file ends before the `$end` of `{:.40}`", self.text()));
        let mut words = Vec::new();
        while self.advance()? {
            if self.bytes() == b"$end" {
                return Ok(words);
            }
            words.push(self.text().into());
        }
        Err(unclosed)
    }

    fn error(&self, problem: impl Into<String>) -> ReadError {
        ReadError::Malformed { file: self.file.clone(), line: self.line.max(1), problem: problem.into() }
    }
}

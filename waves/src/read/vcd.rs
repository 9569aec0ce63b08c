//! VCD, in the dialects that simulators write.

use std::io::Read;

use rustc_hash::FxHashMap;

use super::words::Words;
use super::{Decoder, Header, Sink, Stop};
use crate::value::Value;
use crate::{Error, Time};

struct Vcd<R> {
    words: Words<R>,
    codes: Codes,
    tick: Time,
}

pub fn open(file: &str, input: impl Read + Send + 'static) -> Result<(Header, Decoder), Error> {
    let mut vcd = Vcd { words: Words::new(file, input), codes: Codes::default(), tick: Time::NANOSECOND };
    Ok((vcd.header()?, Box::new(move |sink| vcd.changes(sink))))
}

impl<R: Read> Vcd<R> {
    fn header(&mut self) -> Result<Header, Error> {
        const CUT: &str = "the file ends before `$enddefinitions $end`";
        let mut header = Header::default();
        while self.words.advance()? {
            let command = self.words.text().trim_start_matches('\u{feff}').to_owned();
            if !command.starts_with('$') {
                return Err(self.words.error("neither VCD nor FST: expected a command such as `$var`"));
            }
            let arguments = self.words.until_end()?.ok_or_else(|| self.words.error(CUT))?;
            if command == "$enddefinitions" {
                return Ok(header);
            }
            self.obey(&command, &arguments, &mut header).map_err(|problem| self.words.error(problem))?;
        }
        Err(self.words.error(CUT))
    }

    fn obey(&mut self, command: &str, arguments: &str, header: &mut Header) -> Result<(), String> {
        match command {
            "$scope" => header.enter(arguments.split_once(' ').unwrap_or_default().1.into())?,
            "$upscope" => header.leave(),
            "$timescale" => {
                self.tick =
                    Time::parse(&arguments.replace(' ', "")).ok_or("expected a time scale such as `1 ns`")?;
            }
            "$var" => {
                let [kind, width, code, name] = arguments.splitn(4, ' ').collect::<Vec<_>>()[..] else {
                    return Err("expected `$var TYPE WIDTH CODE NAME $end`".into());
                };
                let width = width.parse().map_err(|_| format!("`{width:.40}` is not a width"))?;
                // Tools disagree on the width of what has no bits.
                let width = if kind.contains("real") || kind == "string" { 1 } else { width };
                header.declare(name, width, self.codes.declare(code.as_bytes()), kind == "event")?;
            }
            _ => {}
        }
        Ok(())
    }

    fn changes(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        while self.words.advance()? {
            match self.words.bytes() {
                b"$end" => {}
                _ if self.words.is_unfinished() => return Err(Stop::Cut),
                [b'#', ..] => sink.moment(self.time(sink.now)?)?,
                b"$dumpvars" | b"$dumpall" | b"$dumpon" | b"$dumpoff" => {}
                [b'$', ..] => drop(self.words.until_end()?.ok_or(Stop::Cut)?),
                _ => self.change(sink)?,
            }
        }
        Ok(())
    }

    fn time(&self, now: Time) -> Result<Time, Error> {
        let text = self.words.text();
        match self.tick.times(&text[1..]) {
            None => Err(self.words.error(format!("`{text:.40}` is not a time"))),
            Some(time) if time < now => Err(self.words.error(format!("time goes back from {now} to {time}"))),
            Some(time) => Ok(time),
        }
    }

    #[inline]
    fn change(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        let word = self.words.bytes();
        let (value, code_start) = match word {
            [level @ (b'0' | b'1'), ..] => (Some(Value::Known(u64::from(level & 1))), 1),
            [b'b' | b'B', levels @ ..] => (Value::bits(levels), word.len()),
            [b'r' | b'R', ..] => (self.words.text()[1..].parse().ok().map(Value::real), word.len()),
            [b's' | b'S', text @ ..] => (Some(Value::Text(unescape(text).into())), word.len()),
            _ => (Value::bits(&word[..1]), 1),
        };
        let Some(value) = value else {
            return Err(self
                .words
                .error(format!("`{:.40}` is not a value change", self.words.text()))
                .into());
        };
        let code = if code_start < word.len() {
            &word[code_start..]
        } else if self.words.advance()? && !self.words.is_unfinished() {
            self.words.bytes()
        } else {
            return Err(Stop::Cut);
        };
        let Some(slot) = self.codes.slot(code) else {
            let code = String::from_utf8_lossy(code).into_owned();
            return Err(self.words.error(format!("no `$var` declares the code `{code:.40}`")).into());
        };
        sink.change(slot, value)
    }
}

/// A string has C's escapes for what would end a word.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let number = |digits, radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    let mut bytes = Vec::new();
    while let Some(&first) = text.first() {
        let (byte, length) = match text {
            [b'\\', b'x', _, _, ..] if let Some(byte) = number(&text[2..4], 16) => (byte, 4),
            [b'\\', _, _, _, ..] if let Some(byte) = number(&text[1..4], 8) => (byte, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?'), ..] => (*byte, 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
    bytes
}

/// Each identifier code's slot. Nearly all codes fit a word, which is quicker to look up.
#[derive(Default)]
struct Codes {
    short: FxHashMap<u64, usize>,
    long: FxHashMap<Vec<u8>, usize>,
}

impl Codes {
    #[inline]
    fn packed(code: &[u8]) -> Option<u64> {
        (code.len() <= 8).then(|| code.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }

    fn declare(&mut self, code: &[u8]) -> usize {
        let next = self.short.len() + self.long.len();
        match Codes::packed(code) {
            Some(word) => *self.short.entry(word).or_insert(next),
            None => *self.long.entry(code.into()).or_insert(next),
        }
    }

    #[inline]
    fn slot(&self, code: &[u8]) -> Option<usize> {
        Codes::packed(code).map_or_else(|| self.long.get(code), |word| self.short.get(&word)).copied()
    }
}

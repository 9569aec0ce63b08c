//! A text file as words between white space.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use crate::Error;

const CHUNK_BYTES: usize = 128 << 10;
/// Far above the widest real vector or the longest comment.
const MAX_BYTES: usize = 16 << 20;

pub struct Words<R> {
    input: R,
    file: String,
    text: Vec<u8>,
    word: Range<usize>,
    /// The line at which `text` starts.
    first_line: u64,
}

impl<R: Read> Words<R> {
    pub fn new(file: &str, input: R) -> Self {
        Words { input, file: file.into(), text: Vec::new(), word: 0..0, first_line: 1 }
    }

    /// Moves to the next word, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Error> {
        let mut start = self.word.end;
        while self.text.get(start).is_some_and(|&byte| byte <= b' ') {
            start += 1;
        }
        let Some(length) = word_length(&self.text[start..]) else { return self.advance_beyond(start) };
        self.word = start..start + length;
        Ok(true)
    }

    /// Drops the text before `start`, and reads until there is a whole word.
    #[cold]
    fn advance_beyond(&mut self, mut start: usize) -> Result<bool, Error> {
        loop {
            self.first_line += lines(&self.text[..start]);
            self.text.drain(..start);
            self.word = 0..self.text.len();
            if self.text.len() > MAX_BYTES {
                return Err(self.error(format!("a word is over {} MB long", MAX_BYTES >> 20)));
            }
            let more = CHUNK_BYTES.max(self.text.len()) as u64;
            let read = (&mut self.input).take(more).read_to_end(&mut self.text);
            if read.map_err(|cause| Error::Io { file: self.file.clone(), cause })? == 0 {
                return Ok(!self.text.is_empty());
            }
            start = self.text.iter().take_while(|&&byte| byte <= b' ').count();
            if let Some(length) = word_length(&self.text[start..]) {
                self.word = start..start + length;
                return Ok(true);
            }
        }
    }

    /// Whether the file ends in this word, which may then be only part of one.
    pub fn is_unfinished(&self) -> bool {
        self.word.end == self.text.len()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.text[self.word.clone()]
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// The words before the next `$end`, joined by spaces, unless the file ends first.
    pub fn until_end(&mut self) -> Result<Option<String>, Error> {
        let mut words = String::new();
        while self.advance()? {
            if self.bytes() == b"$end" {
                words.pop();
                return Ok(Some(words));
            } else if words.len() > MAX_BYTES {
                return Err(self.error(format!("there is no `$end` in {} MB", MAX_BYTES >> 20)));
            }
            words.extend([&*self.text(), " "]);
        }
        Ok(None)
    }

    pub fn error(&self, problem: impl Into<String>) -> Error {
        let line = self.first_line + lines(&self.text[..self.word.start]);
        Error::Malformed { file: self.file.clone(), line, problem: problem.into() }
    }
}

fn lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// Where the first white space is. It looks at eight bytes at a time.
#[inline]
fn word_length(text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (eights, rest) = text.as_chunks();
    for (index, &eight) in eights.iter().enumerate() {
        let eight = u64::from_le_bytes(eight);
        let spaces = eight.wrapping_sub(ONES * u64::from(b' ' + 1)) & !eight & ONES << 7;
        if spaces != 0 {
            return Some(8 * index + spaces.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * eights.len() + rest.iter().position(|&byte| byte <= b' ')?)
}

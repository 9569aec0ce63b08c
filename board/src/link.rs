//! Requests and answers over a line that may lose or change any byte.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use flow_rtlgen::board::link::{Command, Status};

use crate::frames::{Answer, Deframer, Request};
use crate::{Error, Result};

/// The data in a frame. It grows while the line is clean, and shrinks at each failure.
const CHUNK_BYTES: std::ops::RangeInclusive<usize> = 16..=4096;
/// What a request and its answer take besides data.
const FRAME_BYTES: usize = 32;
/// An answer may take this long, plus a few times what its bytes should. Each silence doubles it.
const PATIENCE: Duration = Duration::from_millis(200);
const MOST_SILENCES: u32 = 5;
const MOST_TRIES: u32 = 40;

/// A serial line. A read that finds nothing ends within a moment, with [`ErrorKind::TimedOut`].
pub trait Port: Read + Write {}

impl<T: Read + Write> Port for T {}

pub struct Link {
    port: Box<dyn Port>,
    name: String,
    tag: u8,
    chunk: usize,
    /// Measured, since a simulated board is far slower than its baud rate.
    byte_time: Duration,
    silences: u32,
    pub retries: u64,
    pub bytes: u64,
}

/// Why an exchange is worth trying again.
pub enum Failure {
    Silence,
    Damage,
}

impl Link {
    pub fn new(port: Box<dyn Port>, name: &str, baud: u32) -> Link {
        let (chunk, byte_time) = (8 * CHUNK_BYTES.start(), Duration::from_secs(10) / baud.max(1));
        Link {
            port,
            name: name.into(),
            tag: fastrand::u8(..),
            chunk,
            byte_time,
            silences: 0,
            retries: 0,
            bytes: 0,
        }
    }

    /// For a request that does no harm if it is carried out twice.
    pub fn ask(&mut self, command: Command, address: u32, value: u32) -> Result<Answer> {
        self.persist(|link| link.exchange(Request::new(command, address, value)))
    }

    pub fn write(&mut self, mut address: u32, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let written = self.persist(|link| {
                let data = &bytes[..bytes.len().min(link.chunk)];
                let request =
                    Request { data, ..Request::new(Command::WriteMemory, address, data.len() as u32) };
                Ok(link.exchange(request)?.map(|_| data.len()))
            })?;
            (address, bytes) = (address + written as u32, &bytes[written..]);
        }
        Ok(())
    }

    pub fn read(&mut self, address: u32, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let (next, left) = (address + bytes.len() as u32, length - bytes.len());
            let request = |link: &Link| Request::new(Command::ReadMemory, next, left.min(link.chunk) as u32);
            bytes.extend(self.persist(|link| link.exchange(request(link)))?.data);
        }
        Ok(bytes)
    }

    pub fn persist<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Link) -> Result<Result<T, Failure>>,
    ) -> Result<T> {
        let (name, mut silences) = (self.name.clone(), 0);
        for _ in 0..MOST_TRIES {
            self.silences = silences;
            match attempt(self)? {
                Ok(value) => {
                    self.chunk = (self.chunk + self.chunk / 2).min(*CHUNK_BYTES.end());
                    return Ok(value);
                }
                Err(Failure::Damage) => {}
                Err(Failure::Silence) => silences += 1,
            }
            if silences == MOST_SILENCES {
                return Err(Error::Link(format!(
                    "no flow board answers on {name}: check that the bitstream is loaded (its LED then blinks), \
                     that this is its port, and that --baud is the rate that it was built for"
                )));
            }
            self.chunk = (self.chunk / 2).max(*CHUNK_BYTES.start());
            self.retries += 1;
        }
        Err(Error::Link(format!(
            "the link on {name} damaged {MOST_TRIES} frames in a row: check --baud and the cable, or build for a lower rate"
        )))
    }

    /// One request, and its answer if that comes whole and in time.
    pub fn exchange(&mut self, request: Request) -> Result<Result<Answer, Failure>> {
        self.tag = self.tag.wrapping_add(1);
        let wanted = if request.command == Command::ReadMemory { request.value as usize } else { 0 };
        let (frame, bytes) = (request.to_frame(self.tag), (FRAME_BYTES + request.data.len() + wanted) as u32);
        let start = Instant::now();
        let deadline = start + (PATIENCE + 3 * bytes * self.byte_time) * (1 << self.silences);
        let answer = self.send(&frame, deadline).and_then(|()| self.receive(deadline));
        self.bytes += u64::from(bytes);
        match answer {
            Ok(Some(answer)) if answer.status == Status::WasReset as u8 => Err(Error::WasReset),
            Ok(Some(answer)) if answer.status == Status::Done as u8 && answer.data.len() == wanted => {
                self.byte_time = (self.byte_time + start.elapsed() / bytes) / 2;
                Ok(Ok(answer))
            }
            Ok(_) => Ok(Err(Failure::Damage)),
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(Err(Failure::Silence)),
            Err(error) => Err(Error::Link(format!("the link on {} broke: {error}", self.name))),
        }
    }

    fn send(&mut self, mut frame: &[u8], deadline: Instant) -> io::Result<()> {
        while !frame.is_empty() {
            frame = &frame[until(deadline, || self.port.write(frame))?..];
        }
        Ok(())
    }

    /// Passes over answers to earlier requests. The tag of a damaged request may be anything.
    fn receive(&mut self, deadline: Instant) -> io::Result<Option<Answer>> {
        let (mut deframer, mut buffer) = (Deframer::default(), [0; 4096]);
        loop {
            let count = until(deadline, || self.port.read(&mut buffer))?;
            let frames = buffer[..count].iter().filter_map(|&byte| deframer.take(byte));
            let is_news = |answer: &Answer| answer.tag == self.tag || answer.status == Status::Damaged as u8;
            if let Some(latest) = frames.filter(|frame| frame.as_ref().is_none_or(is_news)).last() {
                return Ok(latest);
            }
        }
    }
}

/// Tries a read or a write until it moves some bytes.
fn until(deadline: Instant, mut attempt: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    while Instant::now() < deadline {
        match attempt() {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
            result => return result,
        }
    }
    Err(ErrorKind::TimedOut.into())
}

//! Requests to bytes, and bytes to answers.

use flow_rtlgen::board::link::{Command, ESCAPE, FLIP, HEADER_BYTES, START, STOP};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: Command,
    pub address: u32,
    pub value: u32,
    /// For a write to memory.
    pub data: &'a [u8],
}

#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: u8,
    pub tag: u8,
    pub address: u32,
    pub value: u32,
    pub data: Vec<u8>,
}

impl Request<'_> {
    pub fn new(command: Command, address: u32, value: u32) -> Request<'static> {
        Request { command, address, value, data: &[] }
    }

    pub fn to_frame(self, tag: u8) -> Vec<u8> {
        let with_crc = |bytes: Vec<u8>| [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat();
        let header =
            [&[self.command as u8, tag][..], &self.address.to_le_bytes(), &self.value.to_le_bytes()].concat();
        let mut body = with_crc(header);
        if !self.data.is_empty() {
            body = with_crc([&body, self.data].concat());
        }
        let mut frame = vec![START];
        for byte in body {
            match byte {
                START | STOP | ESCAPE => frame.extend([ESCAPE, byte ^ FLIP]),
                _ => frame.push(byte),
            }
        }
        frame.push(STOP);
        frame
    }
}

#[derive(Default)]
pub struct Deframer {
    body: Vec<u8>,
    is_escaped: bool,
}

impl Deframer {
    /// At the end of a frame gives its answer, or `None` within that if it is damaged.
    pub fn take(&mut self, byte: u8) -> Option<Option<Answer>> {
        match (byte, std::mem::replace(&mut self.is_escaped, byte == ESCAPE)) {
            (START, _) => self.body.clear(),
            (STOP, _) => return Some(Answer::parse(&std::mem::take(&mut self.body))),
            (ESCAPE, _) => {}
            (_, is_escaped) => self.body.push(if is_escaped { byte ^ FLIP } else { byte }),
        }
        None
    }
}

impl Answer {
    fn parse(body: &[u8]) -> Option<Answer> {
        let (body, crc) = body.split_last_chunk()?;
        let (&[status, tag, a0, a1, a2, a3, v0, v1, v2, v3], data) =
            body.split_first_chunk::<HEADER_BYTES>()?;
        let [address, value] = [[a0, a1, a2, a3], [v0, v1, v2, v3]].map(u32::from_le_bytes);
        (crc32fast::hash(body) == u32::from_le_bytes(*crc)).then(|| Answer {
            status,
            tag,
            address,
            value,
            data: data.into(),
        })
    }
}

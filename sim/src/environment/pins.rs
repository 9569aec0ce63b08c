//! Both buses as the words of a stimulus and of a frame.

use flow_machine::probe::{Bit, PinIn, Probe, Stimulus, Word};

use super::{Answers, Beat, Replies, Request, Requests};
use crate::registers::Access;
use crate::trace::{Frame, put_bytes};

#[inline]
pub fn record_stimulus<const B: usize>(
    words: &mut [u32],
    running: bool,
    access: Option<Access>,
    answers: &Answers<B>,
) {
    let pins = [
        (PinIn::Running, running),
        (PinIn::HostWrites, matches!(access, Some(Access::Write(..)))),
        (PinIn::HostReads, matches!(access, Some(Access::Read(_)))),
        (PinIn::ReadAddressReady, answers.read_address_ready),
        (PinIn::ReadValid, answers.read_valid),
        (PinIn::ReadLast, answers.read_last),
        (PinIn::ReadError, answers.read_error),
        (PinIn::WriteAddressReady, answers.write_address_ready),
        (PinIn::WriteReady, answers.write_ready),
        (PinIn::AnswerValid, answers.answer_valid),
        (PinIn::AnswerError, answers.answer_error),
    ];
    words[Stimulus::Pins as usize] = pins.iter().map(|&(pin, level)| u32::from(level) << pin as u32).sum();
    (words[Stimulus::HostAddress as usize], words[Stimulus::HostData as usize]) = match access {
        Some(Access::Write(register, value)) => (register as u32, value),
        Some(Access::Read(register)) => (register as u32, 0),
        None => (0, 0),
    };
    put_bytes(&mut words[Stimulus::ReadData as usize..], &answers.read_data);
}

#[inline]
pub fn record_requests<const B: usize>(frame: &mut Frame, requests: &Requests<B>) {
    const INCREMENTING: u32 = 1;
    const NORMAL_BUFFERABLE: u32 = 3;
    const NON_SECURE_DATA: u32 = 2;
    let mut address_channel = |request: Option<&Request>, valid, address, burst| {
        let Some(request) = request else { return };
        frame.set_bit(valid, true);
        frame.set(address, request.address);
        frame.set(
            burst,
            (request.beats - 1)
                | B.ilog2() << 8
                | INCREMENTING << 11
                | NORMAL_BUFFERABLE << 13
                | NON_SECURE_DATA << 17,
        );
    };
    address_channel(requests.read, Bit::ReadAddressValid, Word::ReadAddress, Word::ReadBurst);
    address_channel(requests.write, Bit::WriteAddressValid, Word::WriteAddress, Word::WriteBurst);
    frame.set_bit(Bit::ReadReady, requests.read_ready);
    frame.set_bit(Bit::AnswerReady, true);
    if let Some(beat) = requests.beat {
        frame.set_bit(Bit::WriteValid, true);
        frame.set_bit(Bit::WriteLast, beat.last);
        frame.set_beat(frame.probe.write_beat, beat.strobes, &beat.data);
    }
}

/// What a processor's frame shows on its pins.
pub struct Driven<const B: usize> {
    read: Option<Request>,
    read_ready: bool,
    write: Option<Request>,
    beat: Option<Beat<B>>,
    pub replies: Replies,
}

impl<const B: usize> Driven<B> {
    pub fn of(frame: &[u32], probe: &Probe) -> Self {
        let word = |word: Word| frame[word as usize];
        let is_set = |bit: Bit| word(Word::Bits) >> bit as u32 & 1 == 1;
        let request = |valid, address, burst| {
            is_set(valid).then(|| Request { address: word(address), beats: (word(burst) & 0xff) + 1 })
        };
        let beat = is_set(Bit::WriteValid).then(|| {
            let (strobes, data) = frame[probe.write_beat..].split_at(probe.strobe_words);
            let strobes = strobes.iter().rfold(0, |high, &low| high << 32 | u64::from(low));
            let byte = |at: usize| data[at / 4].to_le_bytes()[at % 4] * (strobes >> at & 1) as u8;
            Beat { data: std::array::from_fn(byte), strobes, last: is_set(Bit::WriteLast) }
        });
        Driven {
            read: request(Bit::ReadAddressValid, Word::ReadAddress, Word::ReadBurst),
            read_ready: is_set(Bit::ReadReady),
            write: request(Bit::WriteAddressValid, Word::WriteAddress, Word::WriteBurst),
            beat,
            replies: Replies {
                interrupt: is_set(Bit::Interrupt),
                write_ready: is_set(Bit::HostAddressReady),
                read_data: is_set(Bit::HostReadValid).then(|| word(Word::HostReadData)),
            },
        }
    }

    pub fn requests(&self) -> Requests<'_, B> {
        let Driven { read, read_ready, write, beat, .. } = self;
        Requests { read: read.as_ref(), read_ready: *read_ready, write: write.as_ref(), beat: beat.as_ref() }
    }
}

//! What co-simulation drives and compares, as rows of words: one stimulus and one frame a cycle.
//!
//! Whatever is not valid in a cycle (the data of a write that does not happen) is zero in its frame.

use crate::microcode::Layout;
use crate::{Machine, PortId};

/// The words of a stimulus. The read data follows, as wide as the bus.
#[derive(Clone, Copy)]
pub enum Stimulus {
    /// One bit for each [`PinIn`].
    Pins,
    HostAddress,
    HostData,
    ReadData,
}

#[derive(Clone, Copy)]
pub enum PinIn {
    Running,
    HostWrites,
    HostReads,
    ReadAddressReady,
    ReadValid,
    ReadLast,
    ReadError,
    WriteAddressReady,
    WriteReady,
    AnswerValid,
    AnswerError,
}

/// The words at the start of every frame.
#[derive(Clone, Copy)]
pub enum Word {
    /// One bit for each [`Bit`].
    Bits,
    HostReadData,
    ReadAddress,
    /// The length in the low byte, then size, burst, cache, protection and ID.
    ReadBurst,
    WriteAddress,
    WriteBurst,
    ControllerPc,
    /// What goes to a queue, or to the controller's memory.
    ControllerData,
    ControllerAddress,
    BusySlots,
    KernelPc,
    Stages,
    ScalarAddress,
    ScalarData,
    LoadRow,
    End,
}

#[derive(Clone, Copy)]
pub enum Bit {
    Interrupt,
    HostAddressReady,
    HostDataReady,
    HostAnswerValid,
    HostReadReady,
    HostReadValid,
    ReadAddressValid,
    ReadReady,
    WriteAddressValid,
    WriteValid,
    WriteLast,
    AnswerReady,
    Run,
    Stop,
    ControllerWrite,
    KernelBusy,
    KernelIssue,
    ScalarWrite,
    /// Three bits, one for each queue.
    QueuePush,
    /// Two bits each.
    HostAnswer = Bit::QueuePush as isize + 3,
    HostReadAnswer = Bit::HostAnswer as isize + 2,
}

/// In a write's first word, above its address.
pub const ENABLE_BIT: u32 = 31;
/// The cycles from an instruction's issue until the lanes write registers, scratchpad and SRF.
pub const REGISTER_DELAY: usize = 2;
pub const SCRATCHPAD_DELAY: usize = 3;
pub const SRF_DELAY: usize = 4;

/// Where the parts whose size depends on the machine lie in a frame.
#[derive(Clone, Debug)]
pub struct Probe {
    pub stimulus_words: usize,
    pub frame_words: usize,
    /// The beat on the write channel: strobes, then data.
    pub write_beat: usize,
    /// The row that a load writes: strobes, then data.
    pub load_beat: usize,
    /// One bit for each bank that it goes to.
    pub load_banks: usize,
    pub strobe_words: usize,
    lanes: usize,
    srf: usize,
    scratchpad: usize,
    ports: usize,
}

impl Probe {
    pub fn of(machine: &Machine) -> Probe {
        let (lanes, beat_words) = (machine.lanes as usize, machine.bus_bytes as usize / 4);
        let strobe_words = machine.bus_bytes.div_ceil(32) as usize;
        let mut end = Word::End as usize;
        let mut part = |words: usize| {
            end += words;
            end - words
        };
        Probe {
            stimulus_words: Stimulus::ReadData as usize + beat_words,
            write_beat: part(strobe_words + beat_words),
            load_beat: part(strobe_words + beat_words),
            load_banks: part((machine.microcode_bank() + Layout::of(machine).columns).div_ceil(32) as usize),
            srf: part(lanes * (3 + strobe_words)),
            scratchpad: part(2 * lanes),
            ports: part(2 * lanes * machine.ports.len()),
            frame_words: end,
            strobe_words,
            lanes,
        }
    }

    /// A lane's store: its row, the first two words of its data, then its strobes.
    pub fn srf_write(&self, lane: usize) -> usize {
        self.srf + lane * (3 + self.strobe_words)
    }

    /// The words of lane 0's enable and address, and of its data. The other lanes follow each.
    pub fn scratchpad_write(&self) -> [usize; 2] {
        [self.scratchpad, self.scratchpad + self.lanes]
    }

    /// As [`Probe::scratchpad_write`].
    pub fn register_write(&self, port: PortId) -> [usize; 2] {
        let first = self.ports + 2 * self.lanes * port.index();
        [first, first + self.lanes]
    }
}

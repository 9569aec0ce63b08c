//! A board's own Verilog under a simulator, with a serial line that reads and writes like a port.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};

use flow_cosim::{Device, Model};
use flow_rtlgen::board::Board;

// The bits of a stimulus of `flow_board_bench.v`.
const LINE: u32 = 1;
const PRESSED: u32 = 2;
const LOCKED: u32 = 4;

/// The cycles simulated between looks at the line.
const SLICE_CYCLES: usize = 1024;
const POWER_UP_CYCLES: usize = 50;
/// It rests once the line has been quiet for this long. A host that waits for a run keeps it awake by asking.
const WAKEFUL_CYCLES: usize = 20_000;

pub struct SimulatedBoard {
    device: Box<dyn Device>,
    cycles_a_bit: usize,
    /// The stimulus's bits, but for the line, while the board is being reset.
    resetting: u32,
    reset_cycles: usize,
    powering_cycles: usize,
    incoming: VecDeque<u8>,
    /// The receiving line in each cycle to come of the byte under way.
    levels: VecDeque<bool>,
    /// The transmitting line in each cycle since a start bit began.
    sampled: Vec<bool>,
    outgoing: VecDeque<u8>,
    quiet_cycles: usize,
}

impl SimulatedBoard {
    /// `model` is of the same board. Its state at power-up is drawn from the seed.
    pub fn new(model: &Model, board: &Board, seed: u64) -> Result<SimulatedBoard, flow_cosim::Error> {
        let has_button = board.pins.all().any(|pin| pin.port.starts_with("reset"));
        Ok(SimulatedBoard {
            device: model.open(seed)?,
            cycles_a_bit: board.cycles_a_bit() as usize,
            resetting: if has_button { LOCKED | PRESSED } else { 0 },
            reset_cycles: 0,
            powering_cycles: POWER_UP_CYCLES,
            incoming: VecDeque::new(),
            levels: VecDeque::new(),
            sampled: Vec::new(),
            outgoing: VecDeque::new(),
            quiet_cycles: 0,
        })
    }

    /// Holds the reset button down. On a board with none, the PLL loses its lock.
    pub fn reset(&mut self, cycles: usize) {
        (self.reset_cycles, self.quiet_cycles) = (cycles, 0);
    }

    pub fn is_resting(&self) -> bool {
        self.quiet_cycles > WAKEFUL_CYCLES.max(40 * self.cycles_a_bit) && self.incoming.is_empty()
    }

    fn advance(&mut self) -> io::Result<()> {
        let stimuli: Vec<u32> = (0..SLICE_CYCLES).map(|_| self.stimulus()).collect();
        let mut frames = [0; SLICE_CYCLES];
        self.device.run(&stimuli, &mut frames).map_err(io::Error::other)?;
        frames.into_iter().for_each(|frame| self.sample(frame & LINE != 0));
        Ok(())
    }

    fn stimulus(&mut self) -> u32 {
        if self.levels.is_empty()
            && let Some(byte) = self.incoming.pop_front()
        {
            let bits = u32::from(byte) << 1 | 1 << 9;
            self.levels.extend(
                (0..10 * self.cycles_a_bit).map(|cycle| bits >> (cycle / self.cycles_a_bit) & 1 == 1),
            );
            self.quiet_cycles = 0;
        }
        let counts_down = |cycles: &mut usize| std::mem::replace(cycles, cycles.saturating_sub(1)) > 0;
        let state = match (counts_down(&mut self.powering_cycles), counts_down(&mut self.reset_cycles)) {
            (true, _) => 0,
            (false, true) => self.resetting,
            (false, false) => LOCKED,
        };
        state | if self.levels.pop_front().unwrap_or(true) { LINE } else { 0 }
    }

    fn sample(&mut self, level: bool) {
        self.quiet_cycles = if level { self.quiet_cycles + 1 } else { 0 };
        if !level || !self.sampled.is_empty() {
            self.sampled.push(level);
        }
        let middle = |bit: usize| bit * self.cycles_a_bit + self.cycles_a_bit / 2;
        if self.sampled.len() > middle(9) {
            self.outgoing.push_back((0..8).map(|bit| u8::from(self.sampled[middle(bit + 1)]) << bit).sum());
            self.sampled.clear();
        }
    }
}

/// Time passes on the board only while it is read.
impl Read for SimulatedBoard {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.advance()?;
        if self.outgoing.is_empty() { Err(ErrorKind::TimedOut.into()) } else { self.outgoing.read(buffer) }
    }
}

impl Write for SimulatedBoard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.incoming.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A line that harms some of its bytes, both ways: it loses them, changes them, or adds another.
pub struct Noisy<P> {
    pub port: P,
    share: f64,
    dice: fastrand::Rng,
    received: VecDeque<u8>,
}

impl<P> Noisy<P> {
    pub fn new(port: P, share: f64, seed: u64) -> Noisy<P> {
        Noisy { port, share, dice: fastrand::Rng::with_seed(seed), received: VecDeque::new() }
    }

    fn harm(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut harmed = Vec::new();
        for &byte in bytes {
            match (self.dice.f64() < self.share).then(|| self.dice.u8(..3)) {
                None => harmed.push(byte),
                Some(0) => {}
                Some(1) => harmed.push(byte ^ self.dice.u8(1..)),
                Some(_) => harmed.extend([byte, self.dice.u8(..)]),
            }
        }
        harmed
    }
}

impl<P: Read> Read for Noisy<P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.received.is_empty() {
            let count = self.port.read(buffer)?;
            if count == 0 {
                return Ok(0);
            }
            self.received = self.harm(&buffer[..count]).into();
        }
        self.received.read(buffer)
    }
}

impl<P: Write> Write for Noisy<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let harmed = self.harm(bytes);
        self.port.write_all(&harmed).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.port.flush()
    }
}

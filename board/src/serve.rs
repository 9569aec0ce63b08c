//! A simulated board behind a pseudo-terminal, which a host opens like any serial port.

use std::convert::Infallible;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use serialport::{SerialPort, TTYPort};

use crate::{Noisy, SimulatedBoard};

const RESTING_TIMEOUT: Duration = Duration::from_millis(50);
const PRESS_CYCLES: usize = 2000;

pub struct Terminal {
    own_end: TTYPort,
    /// Held open, so that hosts may come and go.
    host_end: TTYPort,
}

impl Terminal {
    pub fn open() -> io::Result<Terminal> {
        let (own_end, host_end) = TTYPort::pair()?;
        Ok(Terminal { own_end, host_end })
    }

    /// The device for a host to open.
    pub fn path(&self) -> String {
        self.host_end.name().unwrap_or_default()
    }

    /// Carries bytes both ways, and presses the reset button at each message.
    pub fn serve(
        mut self,
        mut board: Noisy<SimulatedBoard>,
        presses: &Receiver<()>,
    ) -> io::Result<Infallible> {
        let mut buffer = [0; 4096];
        loop {
            if presses.try_recv().is_ok() {
                board.port.reset(PRESS_CYCLES);
            }
            self.own_end.set_timeout(if board.port.is_resting() {
                RESTING_TIMEOUT
            } else {
                Duration::ZERO
            })?;
            let count = or_nothing(self.own_end.read(&mut buffer))?;
            board.write_all(&buffer[..count])?;
            if !board.port.is_resting() {
                let count = or_nothing(board.read(&mut buffer))?;
                // As on a real line, what nobody reads is lost.
                or_nothing(self.own_end.write_all(&buffer[..count]).map(|()| count))?;
            }
        }
    }
}

fn or_nothing(moved: io::Result<usize>) -> io::Result<usize> {
    moved.or_else(|error| {
        if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) { Ok(0) } else { Err(error) }
    })
}

//! A board that has answered: its registers, its memory, and one run of its processor.

use std::time::Duration;

use flow_machine::host::{ACKNOWLEDGE, BUSY, DONE, Register, START};
use flow_machine::{Machine, PRESETS, image};
use flow_rtlgen::board::link::Command;

use crate::frames::Request;
use crate::link::{Failure, Link, Port};
use crate::{Error, Result};

const READ_TIMEOUT: Duration = Duration::from_millis(20);
/// How often work starts again because the board was reset.
const MOST_RESETS: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub hash: u32,
    pub memory_bytes: u32,
    pub hz: u32,
}

pub struct Connection {
    pub(crate) link: Link,
    pub identity: Identity,
    /// The image at address 0, as far as the host knows.
    pub(crate) resident: Vec<u8>,
    pub resets: u64,
}

/// How a run ended.
pub struct Ended {
    pub fault: u32,
    pub cycles: u64,
}

impl Connection {
    pub fn open(device: &str, baud: u32) -> Result<Connection> {
        let open = || {
            let mut port =
                serialport::new(device, baud).timeout(READ_TIMEOUT).exclusive(false).open_native()?;
            // This finds another host. Exclusive mode is not kept, as on a pseudo-terminal it would outlast this one.
            let is_alone = port.set_exclusive(true);
            port.set_exclusive(false).and(is_alone).map(|()| port)
        };
        let port =
            open().map_err(|error| Error::Input(format!("cannot open the serial port {device}: {error}")))?;
        Connection::over(Box::new(port), device, baud)
    }

    /// Greets the board, which ends whatever it was doing.
    pub fn over(port: Box<dyn Port>, name: &str, baud: u32) -> Result<Connection> {
        let link = Link::new(port, name, baud);
        let mut connection =
            Connection { link, identity: Identity::default(), resident: Vec::new(), resets: 0 };
        connection.greet()?;
        let read = |this: &mut Connection| {
            Ok((
                this.get(Register::Identity)?,
                this.get(Register::Version)?,
                this.get(Register::MachineHash)?,
            ))
        };
        let (magic, version, hash) = connection.despite_resets(read)?;
        if (magic, version) != (image::MAGIC, image::VERSION) {
            return Err(Error::Link(format!(
                "the processor on {name} has identity {magic:08x} and version {version}, where this flow needs {:08x} \
                 and {}: build its bitstream again",
                image::MAGIC,
                image::VERSION
            )));
        }
        connection.identity.hash = hash;
        Ok(connection)
    }

    pub(crate) fn greet(&mut self) -> Result<()> {
        self.resident.clear();
        let answer = self.link.ask(Command::Hello, 0, 0)?;
        (self.identity.memory_bytes, self.identity.hz) = (answer.address, answer.value);
        Ok(())
    }

    /// Does some work, from its start again if the board is reset meanwhile.
    pub(crate) fn despite_resets<T>(
        &mut self,
        mut work: impl FnMut(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..MOST_RESETS {
            match work(self) {
                Err(Error::WasReset) => self.greet()?,
                ended => return ended,
            }
            self.resets += 1;
        }
        work(self)
    }

    /// The frames that had to be sent again.
    pub fn retries(&self) -> u64 {
        self.link.retries
    }

    /// Refuses a board that has another machine.
    pub fn require(&self, machine: &Machine) -> Result<()> {
        if machine.hash() == self.identity.hash {
            return Ok(());
        }
        let which = self
            .identity
            .preset()
            .map_or("the file that it was built from".into(), |preset| format!("`{}`", preset.name));
        Err(Error::Input(format!(
            "the board's machine has the hash {:08x}, but the image is for `{}`, whose hash is {:08x}: give --machine {which}",
            self.identity.hash,
            machine.name,
            machine.hash()
        )))
    }

    pub fn get(&mut self, register: Register) -> Result<u32> {
        Ok(self.link.ask(Command::ReadRegister, register as u32, 0)?.value)
    }

    pub fn set(&mut self, register: Register, value: u32) -> Result<()> {
        self.link.ask(Command::WriteRegister, register as u32, value).map(drop)
    }

    /// Puts an image at address 0, unless it is there.
    pub(crate) fn load(&mut self, image: &[u8]) -> Result<()> {
        if self.resident != image {
            self.resident.clear();
            self.link.write(0, image)?;
            self.resident = image.into();
        }
        Ok(())
    }

    /// Runs the processor to its end. `expected_cycles` are the reference's, whose memory is slower.
    pub fn execute(&mut self, image_address: u32, job_address: u32, expected_cycles: u64) -> Result<Ended> {
        self.set(Register::ImageAddress, image_address)?;
        self.set(Register::JobAddress, job_address)?;
        self.set(Register::Control, ACKNOWLEDGE)?;
        self.start()?;
        let (limit, mut cycles) = (4 * expected_cycles + 100_000, 0u64);
        loop {
            let status = self.get(Register::Status)?;
            let before = cycles;
            cycles += u64::from(self.get(Register::Cycles)?.wrapping_sub(cycles as u32));
            if status == DONE {
                return Ok(Ended { fault: self.get(Register::Fault)?, cycles });
            }
            if cycles > limit || (cycles == before && self.get(Register::Status)? != DONE) {
                self.greet()?;
                return Err(Error::Wrong(format!(
                    "the board has not ended after {cycles} cycles, where the reference took {expected_cycles}; it has been reset"
                )));
            }
        }
    }

    /// A second start could run a job again on inputs that it has overwritten, so a lost answer leads to a look first.
    fn start(&mut self) -> Result<()> {
        self.link.persist(|link| {
            if link.exchange(Request::new(Command::WriteRegister, Register::Control as u32, START))?.is_ok() {
                return Ok(Ok(()));
            }
            let status = link.ask(Command::ReadRegister, Register::Status as u32, 0)?.value;
            Ok(if status & (BUSY | DONE) != 0 { Ok(()) } else { Err(Failure::Damage) })
        })
    }
}

impl Identity {
    /// The preset that has its hash.
    pub fn preset(&self) -> Option<Machine> {
        PRESETS
            .iter()
            .filter_map(|(name, _)| Machine::load(name).ok())
            .find(|machine| machine.hash() == self.hash)
    }
}

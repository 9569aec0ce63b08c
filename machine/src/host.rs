//! The registers that a host reaches over AXI4-Lite.

/// Each register's byte address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// Reads [`crate::image::MAGIC`].
    Identity = 0x00,
    /// Reads [`crate::image::VERSION`].
    Version = 0x04,
    MachineHash = 0x08,
    /// Takes [`START`] and [`ACKNOWLEDGE`].
    Control = 0x0c,
    /// Reads [`BUSY`] and [`DONE`].
    Status = 0x10,
    /// 0, a [`Fault`], or a program's own code from [`FIRST_SITE`] on.
    Fault = 0x14,
    ImageAddress = 0x18,
    JobAddress = 0x1c,
    /// With bit 0 set, the interrupt line follows [`DONE`].
    InterruptEnable = 0x20,
    /// The counters start from zero with each run.
    Cycles = 0x24,
    KernelCycles = 0x28,
    BeatsRead = 0x2c,
    BeatsWritten = 0x30,
}

/// How long a reset must last.
pub const RESET_CYCLES: usize = 16;

/// Starts a run, unless one is under way.
pub const START: u32 = 1;
/// Clears [`DONE`].
pub const ACKNOWLEDGE: u32 = 2;
pub const BUSY: u32 = 1;
pub const DONE: u32 = 2;

/// The immediates of the controller's `host` instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobRegister {
    Image,
    Job,
}

/// The faults that the processor itself raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    NotAnImage = 1,
    WrongMachine = 2,
    ReadError = 3,
    WriteError = 4,
}

/// The first fault code that a program may use. Codes have 16 bits.
pub const FIRST_SITE: u32 = 16;

impl Fault {
    pub fn from_code(code: u32) -> Option<Fault> {
        let all = [Fault::NotAnImage, Fault::WrongMachine, Fault::ReadError, Fault::WriteError];
        all.into_iter().find(|&fault| fault as u32 == code)
    }

    pub const fn cause(self) -> &'static str {
        match self {
            Fault::NotAnImage => "there is no image of this version at the image address",
            Fault::WrongMachine => "the image was built for another machine",
            Fault::ReadError => "memory answered a read with an error",
            Fault::WriteError => "memory answered a write with an error",
        }
    }
}

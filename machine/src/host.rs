//! What a host sees: the registers on AXI4-Lite, and the fixed words of a job block.

macro_rules! registers {
    ($($register:ident $address:literal $name:literal $meaning:literal;)*) => {
        /// Each register's byte address.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Register { $(#[doc = $meaning] $register = $address,)* }

        impl Register {
            pub const ALL: &[Register] = &[$(Register::$register,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Register::$register => $name,)* }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $(Register::$register => $meaning,)* }
            }
        }
    };
}

registers! {
    Identity 0x00 "identity" "Reads `FLOW` in ASCII, as an image starts";
    Version 0x04 "version" "Reads the version of the image format";
    MachineHash 0x08 "hash" "Reads the hash of the machine";
    Control 0x0c "control" "Write 1 to start a run, unless one is under way, and 2 to clear done";
    Status 0x10 "status" "Bit 0 is busy, and bit 1 done. Busy lasts until memory has answered every access";
    Fault 0x14 "fault" "Reads 0, or the code of the last run's first fault";
    ImageAddress 0x18 "image_address" "Where the image lies: a multiple of 64. Writes are ignored while busy";
    JobAddress 0x1c "job_address" "Where the job block lies. Writes are ignored while busy";
    InterruptEnable 0x20 "interrupt_enable" "With bit 0 set, `irq` follows done";
    Cycles 0x24 "cycles" "Counts the cycles of a run";
    KernelCycles 0x28 "kernel_cycles" "Counts those in which a kernel ran";
    BeatsRead 0x2c "beats_read" "Counts the beats that a run read from memory";
    BeatsWritten 0x30 "beats_written" "Counts those that it wrote";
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
    pub const ALL: [Fault; 4] = [Fault::NotAnImage, Fault::WrongMachine, Fault::ReadError, Fault::WriteError];

    pub fn from_code(code: u32) -> Option<Fault> {
        Fault::ALL.into_iter().find(|&fault| fault as u32 == code)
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

/// The words that start a job block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderWord {
    /// The two numbers that go with a fault.
    FirstDetail,
    SecondDetail,
    /// The arena holds the program's own streams. It starts on a multiple of 64.
    ArenaAddress,
    ArenaBytes,
}

/// The words of each stream in a job block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamWord {
    Address,
    /// In records. The host gives 0 for an `out` stream.
    Length,
    /// The records for which there is room at the address.
    Capacity,
}

//! The serial link's protocol, as `flow_link.v` and the host both speak it.
//!
//! A frame is [`START`], some bytes, and [`STOP`]. A byte that equals a mark goes as [`ESCAPE`], then itself with
//! the bits of [`FLIP`] flipped. Numbers are little-endian, and each CRC-32 covers all of the frame before it.
//!
//! | Frame | Bytes |
//! |---|---|
//! | Request | [`Command`], tag, address (4), value (4), CRC; for a write to memory then the data and a CRC |
//! | Answer | [`Status`], the request's tag, address (4), value (4), the data of a read from memory, CRC |

pub const START: u8 = 0xc5;
pub const STOP: u8 = 0xc6;
pub const ESCAPE: u8 = 0xc9;
pub const FLIP: u8 = 0x20;
pub const HEADER_BYTES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Resets the processor. The answer's address is the size of memory, and its value the clock in hertz.
    Hello = 1,
    /// The answer has the request's address and value.
    Echo,
    ReadRegister,
    WriteRegister,
    /// The value is the number of bytes, as for a write.
    ReadMemory,
    WriteMemory,
}

/// None is a command, so a cable that loops back is not taken for a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0x80,
    /// A CRC was wrong. If that of the header was right, a write may have changed the memory that it names.
    Damaged,
    /// Nothing was done: there has been no [`Command::Hello`] since the board's last reset.
    WasReset,
}

pub(crate) const MARKS: [(&str, u8); 4] =
    [("start", START), ("stop", STOP), ("escape", ESCAPE), ("flip", FLIP)];

/// Those that the Verilog names. It takes any other command for an echo.
pub(crate) const CODES: [(&str, u8); 8] = [
    ("hello", Command::Hello as u8),
    ("read_register", Command::ReadRegister as u8),
    ("write_register", Command::WriteRegister as u8),
    ("read_memory", Command::ReadMemory as u8),
    ("write_memory", Command::WriteMemory as u8),
    ("done", Status::Done as u8),
    ("damaged", Status::Damaged as u8),
    ("was_reset", Status::WasReset as u8),
];

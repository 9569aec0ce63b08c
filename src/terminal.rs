//! Printing. Colours reach only a terminal, and a closed pipe is no error.

use std::fmt;
use std::io::{ErrorKind, Write};

use flow_scenario::{Error, Result};

pub const GOOD: &str = "\x1b[1;32m";
pub const WARNING: &str = "\x1b[1;33m";
pub const BAD: &str = "\x1b[1;91m";
pub const BOLD: &str = "\x1b[1m";
pub const PLAIN: &str = "\x1b[0m";

/// Prints a line on standard output, or returns the error.
macro_rules! say {
    ($($format:tt)*) => { $crate::terminal::print(format_args!($($format)*))? };
}

pub fn print(line: fmt::Arguments) -> Result<()> {
    match anstream::stdout().write_all(format!("{line}\n").as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::bad_input(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn complain(error: &Error) {
    _ = writeln!(anstream::stderr(), "{error}");
}

/// Whether standard input is no terminal, or one that has this process in the foreground.
pub fn may_read_input() -> bool {
    !rustix::termios::tcgetpgrp(std::io::stdin())
        .is_ok_and(|foreground| foreground != rustix::process::getpgrp())
}

//! Runs a compiled program on a board too, and compares its results with the reference's.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use flow_board::{Connection, Program};
use flow_compiler::Compiled;
use flow_machine::Machine;

use crate::compare::first_difference;
use crate::report::BoardUse;
use crate::{Error, Kind, Result, SerialPort, Session, progress};

impl SerialPort {
    pub fn connect(&self) -> Result<Connection> {
        let doing = || format!("waiting for a board on {}", self.device);
        Ok(progress::showing(doing, || Connection::open(&self.device, self.baud))?)
    }
}

impl Session {
    /// A command keeps its one connection.
    pub(crate) fn board(&mut self, port: &SerialPort) -> Result<&mut Connection> {
        let connection = self.connection.take().map_or_else(|| port.connect(), Ok)?;
        Ok(self.connection.insert(connection))
    }

    pub(crate) fn run_on_board(
        &mut self,
        port: &SerialPort,
        machine: &Machine,
        compiled: &Compiled,
        inputs: &[&[u8]],
        reference: &[Vec<u8>],
    ) -> Result<BoardUse> {
        let board = self.board(port)?;
        let (start, retries, resets, percent) =
            (Instant::now(), board.retries(), board.resets, AtomicU64::new(0));
        let doing = || format!("running on the board: {}% done", percent.load(Relaxed));
        let hear = |share: f64| percent.store((100.0 * share) as u64, Relaxed);
        let finished = progress::showing(doing, || Program { machine, compiled }.run(board, inputs, hear))?;
        if let Some(how) = first_difference(
            &compiled.manifest.interface,
            ("the reference", reference),
            ("the board", &finished.results),
        ) {
            let error =
                Error::new(Kind::Mismatch, "the board and the reference simulator disagree").note(how);
            let error =
                error.note("odd one out: the board. The evaluator and the reference give the same results");
            return Err(error.note("`flow board test` may find the part that is at fault"));
        }
        Ok(BoardUse {
            port: port.device.clone(),
            batches: finished.batches,
            cycles: finished.cycles,
            mhz: f64::from(board.identity.hz) / 1e6,
            retries: board.retries() - retries,
            resets: board.resets - resets,
            seconds: start.elapsed().as_secs_f64(),
        })
    }
}

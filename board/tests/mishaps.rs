//! Whatever happens to a board in the middle of a job, the results are right or the fault is clear.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::rc::Rc;

use flow_board::{Connection, Error, Program, SimulatedBoard};
use flow_compiler::{Compiled, Level};
use flow_cosim::{Design, Model, Tool};
use flow_machine::Machine;
use flow_machine::host::{Fault, Register};
use flow_rtlgen::board::link::{Command, START, STOP};
use flow_rtlgen::board::{Board, Overrides};

/// It overwrites its input, so a second start on the same memory would give other results.
const SOURCE: &str = "
    kernel churn(in x: u32, out y: u32) { y = x; for i in 0..900 { y = y * 5 + 1; } }
    program main(in x: [u32], out y: [u32]) { churn(x, x); y = x; }";

/// What befalls the board as the host sends a frame, given the frame's number and its bytes.
type Mishap = Box<dyn FnMut(usize, &mut Vec<u8>, &mut SimulatedBoard)>;

struct Line {
    board: SimulatedBoard,
    frames: usize,
    mishap: Mishap,
}

#[derive(Clone)]
struct Shared(Rc<RefCell<Line>>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().board.read(buffer)
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (Line { board, frames, mishap }, mut frame) = (&mut *self.0.borrow_mut(), bytes.to_vec());
        mishap(*frames, &mut frame, board);
        *frames += 1;
        board.write_all(&frame).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Bench {
    machine: Machine,
    compiled: Compiled,
    line: Shared,
    connection: Connection,
}

impl Bench {
    fn new(seed: u64, baud: u32) -> Bench {
        let machine = Machine::load("tiny").unwrap();
        let board = Board::load("ulx3s-25f", Overrides { baud: Some(baud), ..Overrides::default() }).unwrap();
        let design = Design::board(&machine, &board, flow_rtlgen::processor(&machine));
        let board =
            SimulatedBoard::new(&Model::build(&design, Tool::Verilator, || {}).unwrap(), &board, seed)
                .unwrap();
        let line = Shared(Rc::new(RefCell::new(Line { board, frames: 0, mishap: Box::new(|_, _, _| {}) })));
        let compiled =
            flow_compiler::compile(flow_front::check_text(SOURCE).unwrap(), &machine, Level::Overlapped)
                .unwrap();
        Bench {
            connection: Connection::over(Box::new(line.clone()), "the bench", baud).unwrap(),
            machine,
            compiled,
            line,
        }
    }

    fn fast() -> Bench {
        Bench::new(1, 18_750_000)
    }

    fn run(
        &mut self,
        mishap: impl FnMut(usize, &mut Vec<u8>, &mut SimulatedBoard) + 'static,
    ) -> Result<(), Error> {
        let mut line = self.line.0.borrow_mut();
        (line.frames, line.mishap) = (0, Box::new(mishap));
        drop(line);
        let bytes = |each: fn(u32) -> u32| (0..40).map(each).flat_map(u32::to_le_bytes).collect::<Vec<_>>();
        let program = Program { machine: &self.machine, compiled: &self.compiled };
        let finished = program.run(&mut self.connection, &[&bytes(|x| x)], |_| {})?;
        assert_eq!(finished.results, [bytes(|x| (0..900).fold(x, |y, _| y.wrapping_mul(5).wrapping_add(1)))]);
        Ok(())
    }
}

fn is_start(frame: &[u8]) -> bool {
    frame[1] == Command::WriteRegister as u8
        && frame.windows(5).any(|bytes| bytes == [Register::Control as u8, 0, 0, 0, 1])
}

#[test]
fn it_works_from_any_state_at_power_up_and_at_the_real_rate() {
    for seed in 0..5 {
        Bench::new(seed, 18_750_000).run(|_, _, _| {}).unwrap();
    }
    Bench::new(1, 3_000_000).run(|_, _, _| {}).unwrap();
}

/// The frames span the upload, the kernel and the download. The short reset cuts into a frame; the long one hides it.
#[test]
fn a_reset_at_any_point_makes_the_job_start_again() {
    let mut bench = Bench::fast();
    bench.run(|_, _, _| {}).unwrap();
    bench.run(|_, _, _| {}).unwrap();
    let frames = bench.line.0.borrow().frames;
    assert!(frames > 15, "the kernel should last for several looks at the status: {frames} frames");
    for (count, at) in (1..).zip((0..frames - 4).step_by(3)) {
        let cycles = if at % 2 == 0 { 100 } else { 3000 };
        bench
            .run(move |number, _, board| {
                if number == at {
                    board.reset(cycles)
                }
            })
            .unwrap();
        assert_eq!(bench.connection.resets, count);
    }
}

#[test]
fn endless_resets_are_a_fault_and_the_next_run_works() {
    let mut bench = Bench::fast();
    let ended = bench.run(|_, frame, board| {
        if is_start(frame) {
            board.reset(20)
        }
    });
    assert!(matches!(ended, Err(Error::WasReset)), "{ended:?}");
    bench.run(|_, _, _| {}).unwrap();
}

#[test]
fn a_start_that_is_lost_or_whose_answer_is_runs_once() {
    let harms: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |frame| frame[4] ^= 1, |frame| frame.extend([START, STOP])];
    let mut bench = Bench::fast();
    for harm in harms {
        let (retries, mut is_first) = (bench.connection.retries(), true);
        bench
            .run(move |_, frame, _| {
                if is_start(frame) && std::mem::take(&mut is_first) {
                    harm(frame)
                }
            })
            .unwrap();
        assert!(bench.connection.retries() <= retries + 2);
    }
}

#[test]
fn a_bus_error_is_a_fault_and_the_next_run_works() {
    let mut bench = Bench::fast();
    bench.run(|_, _, _| {}).unwrap();
    // The image is in place, and its job block is not.
    assert_eq!(bench.connection.execute(0, 1 << 20, 0).unwrap().fault, Fault::ReadError as u32);
    bench.run(|_, _, _| {}).unwrap();
}

//! Icarus, running beside this process and fed through pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use flow_tools::Children;
use itertools::Itertools;

use super::{Device, Shape};
use crate::{Error, Tool};

const FRAME_MARK: &[u8] = b"flow-frame ";
/// How long one cycle may take before the simulation counts as hung.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Icarus {
    child: Child,
    _group: Children,
    input: ChildStdin,
    /// Each frame's binary digits.
    frames: Receiver<Vec<u8>>,
    shape: Shape,
    unknown: Vec<u32>,
}

impl Icarus {
    pub fn open(model: &Path, shape: Shape) -> Result<Icarus, Error> {
        let mut command = Command::new(Tool::Icarus.programs()[1].find()?);
        command.arg("-n").arg(model).stdin(Stdio::piped()).stdout(Stdio::piped());
        let started = Children::new().and_then(|group| Ok((group.spawn(&mut command)?, group)));
        let (mut child, _group) = started.map_err(|error| failed(&format!("cannot be started: {error}")))?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        let (sender, frames) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                match line.strip_prefix(FRAME_MARK) {
                    Some(digits) => _ = sender.send(digits.to_vec()),
                    None => eprintln!("{}", String::from_utf8_lossy(&line)),
                }
            }
        });
        Ok(Icarus { child, _group, input, frames, shape, unknown: Vec::new() })
    }

    /// Runs a model for one cycle of reset.
    pub fn try_out(model: &Path, shape: Shape) -> Result<(), Error> {
        Icarus::open(model, shape)?.run(&vec![0; shape.stimulus_words], &mut vec![0; shape.frame_words])
    }

    fn receive(&mut self) -> Result<Vec<u8>, Error> {
        match self.frames.recv_timeout(PATIENCE) {
            Ok(digits) if digits.len() == 32 * self.shape.frame_words => Ok(digits),
            Ok(_) => Err(failed("gave a frame of the wrong size")),
            Err(RecvTimeoutError::Disconnected) => Err(failed("ended before the run did")),
            Err(RecvTimeoutError::Timeout) => Err(failed(&format!(
                "has been in one cycle for {PATIENCE:?}; the Verilog may have a combinational loop"
            ))),
        }
    }
}

fn failed(cause: &str) -> Error {
    Error::Tool(format!("Icarus {cause}. If the Verilog is not at fault, {}.", Tool::Icarus.remedy()))
}

impl Device for Icarus {
    fn run(&mut self, stimuli: &[u32], frames: &mut [u32]) -> Result<(), Error> {
        let line = |stimulus: &[u32]| stimulus.iter().rev().map(|word| format!("{word:08x}")).join("") + "\n";
        let text: String = stimuli.chunks(self.shape.stimulus_words).map(line).collect();
        self.input.write_all(text.as_bytes()).map_err(|_| failed("ended before the run did"))?;
        self.unknown.clear();
        let cycles = stimuli.len() / self.shape.stimulus_words;
        for frame in frames.chunks_mut(self.shape.frame_words).take(cycles) {
            for (word, digits) in frame.iter_mut().zip(self.receive()?.rchunks(32)) {
                let bits = |set: fn(u8) -> bool| {
                    digits.iter().fold(0, |bits, &digit| bits << 1 | u32::from(set(digit)))
                };
                *word = bits(|digit| digit == b'1');
                self.unknown.push(bits(|digit| digit != b'0' && digit != b'1'));
            }
        }
        Ok(())
    }

    fn unknown(&self) -> Option<&[u32]> {
        self.unknown.iter().any(|&bits| bits != 0).then_some(&self.unknown)
    }
}

impl Drop for Icarus {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

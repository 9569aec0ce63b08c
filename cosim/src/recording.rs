//! Runs kept for replay: each cycle's stimulus, and a digest of its frame.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use flow_machine::Machine;
use rustc_hash::FxBuildHasher;

use crate::device::Shape;
use crate::{Device, Error};

const BATCH_CYCLES: usize = 64;

pub struct Recording {
    /// Of the state at power-up.
    pub seed: u64,
    shape: Shape,
    stimuli: Vec<u32>,
    digests: Vec<u64>,
}

type Tape = Rc<RefCell<Vec<Recording>>>;

thread_local! {
    /// The hash of the machine that is being recorded, and its runs so far.
    static SESSION: RefCell<Option<(u32, Tape)>> = const { RefCell::new(None) };
}

/// Does `work`, and gives every run of the machine's Verilog that it made on this thread.
pub fn record<T>(machine: &Machine, work: impl FnOnce() -> T) -> (T, Vec<Recording>) {
    let tape = Tape::default();
    let outer = SESSION.replace(Some((machine.hash(), tape.clone())));
    let result = work();
    SESSION.set(outer);
    (result, tape.take())
}

/// The device, with a recorder around it if its machine is being recorded.
pub(crate) fn tapped(
    device: Box<dyn Device>,
    machine: Option<u32>,
    shape: Shape,
    seed: u64,
) -> Box<dyn Device> {
    match SESSION.with_borrow(Clone::clone) {
        Some((recorded, tape)) if Some(recorded) == machine => {
            let recording = Some(Recording { seed, shape, stimuli: Vec::new(), digests: Vec::new() });
            Box::new(Recorder { device, recording, tape })
        }
        _ => device,
    }
}

impl Recording {
    pub fn cycles(&self) -> usize {
        self.digests.len()
    }

    /// Gives the first cycle whose frame is not the recorded one. `edit` may change each stimulus first.
    pub fn replay(&self, device: &mut dyn Device, edit: impl Fn(&mut [u32])) -> Result<Option<usize>, Error> {
        let Shape { stimulus_words, frame_words } = self.shape;
        let (mut stimuli, mut frames) = (Vec::new(), vec![0; BATCH_CYCLES * frame_words]);
        let batches =
            self.stimuli.chunks(BATCH_CYCLES * stimulus_words).zip(self.digests.chunks(BATCH_CYCLES));
        for (batch, (recorded, wanted)) in batches.enumerate() {
            recorded.clone_into(&mut stimuli);
            stimuli.chunks_mut(stimulus_words).for_each(&edit);
            device.run(&stimuli, &mut frames)?;
            if let Some(cycle) =
                digests(&frames, frame_words).zip(wanted).position(|(found, &wanted)| found != wanted)
            {
                return Ok(Some(batch * BATCH_CYCLES + cycle));
            }
        }
        Ok(None)
    }
}

fn digests(frames: &[u32], frame_words: usize) -> impl Iterator<Item = u64> {
    frames.chunks(frame_words).map(|frame| FxBuildHasher.hash_one(frame))
}

struct Recorder {
    device: Box<dyn Device>,
    /// Until it goes to the tape.
    recording: Option<Recording>,
    tape: Tape,
}

impl Device for Recorder {
    fn run(&mut self, stimuli: &[u32], frames: &mut [u32]) -> Result<(), Error> {
        self.device.run(stimuli, frames)?;
        if let Some(recording) = &mut self.recording {
            let Shape { stimulus_words, frame_words } = recording.shape;
            recording.stimuli.extend(stimuli);
            recording.digests.extend(digests(frames, frame_words).take(stimuli.len() / stimulus_words));
        }
        Ok(())
    }

    fn unknown(&self) -> Option<&[u32]> {
        self.device.unknown()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.tape.borrow_mut().extend(self.recording.take());
    }
}

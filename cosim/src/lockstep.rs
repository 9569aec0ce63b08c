//! One run, of the reference alone or with the RTL beside it.

use std::ops::ControlFlow;
use std::path::Path;

use flow_machine::host::RESET_CYCLES;
use flow_machine::image::{Header, section_offsets};
use flow_machine::microcode::Layout;
use flow_machine::probe::Probe;
use flow_machine::{Image, Machine};
use flow_rtlgen::probe::{Reach, Signal, signals};
use flow_sim::{Memory, Outcome, Simulator, Trace};

use crate::dump::{Cycles, Dump};
use crate::mismatch::{self, History};
use crate::{Device, Error, Model};

/// The cycles that each side runs in its turn: few enough for both sides' frames to stay in the cache.
const BATCH_CYCLES: usize = 32;
/// The cycles between reports of progress, for the reference alone and in lockstep.
const FAST_REPORT_CYCLES: u64 = 1 << 20;
const SLOW_REPORT_CYCLES: u64 = 1 << 10;

pub struct Run<'a> {
    pub machine: &'a Machine,
    /// Only to tell kernels apart: the processor runs the bits in memory.
    pub image: &'a Image,
    pub memory: Memory,
    pub image_address: u32,
    pub job_address: u32,
    /// For the RTL's state at power-up.
    pub seed: u64,
    pub max_cycles: u64,
    /// A folder for `reference.vcd` and `rtl.vcd`.
    pub vcd: Option<&'a Path>,
}

pub struct Finished {
    pub outcome: Outcome,
    /// Each section's address in memory, by which the outcome knows a kernel.
    pub sections: Vec<u32>,
    /// With the host's own cycles before and after the run; 0 with no RTL.
    pub cycles_compared: u64,
    pub signals_compared: usize,
    simulator: Simulator,
}

impl Finished {
    pub fn memory(&self) -> &Memory {
        self.simulator.memory()
    }
}

/// What a run's reports need to know of it.
pub(crate) struct Subject<'a> {
    pub machine: &'a Machine,
    pub image: &'a Image,
    /// Each section's address in memory.
    pub sections: Vec<u32>,
    pub vcd: Option<&'a Path>,
    /// Those that are compared.
    pub signals: Vec<Signal>,
}

/// `progress` hears the cycles so far, and may end the run.
pub fn run(
    run: Run,
    model: Option<&Model>,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Finished, Error> {
    let Run { machine, image, memory, image_address, job_address, seed, max_cycles, vcd } = run;
    let is_traced = model.is_some() || vcd.is_some();
    let reach = model.map_or(Reach::Inside, |model| model.reach);
    let signals = if is_traced { signals(machine, reach) } else { Vec::new() };
    let sections = section_addresses(machine, image, &memory, image_address);
    let subject = Subject { machine, image, sections, vcd, signals };
    let mut simulator = Simulator::new(machine, memory, image_address, job_address);
    let mut carry_on = |simulator: &Simulator| {
        if simulator.cycle() >= max_cycles {
            let waits = simulator.waits();
            let report = format!(
                "the run has not ended after {max_cycles} cycles, the limit that `--max-cycles` sets:\n{waits}"
            );
            let section =
                subject.sections.iter().position(|&address| Some(address) == simulator.running_kernel());
            return Err(Error::Hang { report, section });
        }
        progress(simulator.cycle()).continue_value().ok_or(Error::Cancelled)
    };
    let (outcome, cycles_compared) = if !is_traced {
        loop {
            match simulator.run(FAST_REPORT_CYCLES.min(max_cycles - simulator.cycle()))? {
                Some(outcome) => break (outcome, 0),
                None => carry_on(&simulator)?,
            }
        }
    } else {
        let mut lockstep = Lockstep::new(&subject, reach, model.map(|model| model.open(seed)).transpose()?)?;
        let outcome = lockstep.run(&mut simulator, max_cycles, carry_on);
        let finished = lockstep.dump.map(Dump::finish).transpose();
        (outcome?, finished.map(|_| lockstep.compared.saturating_sub(RESET_CYCLES as u64))?)
    };
    let signals_compared = model.map_or(0, |_| subject.signals.len());
    Ok(Finished { outcome, sections: subject.sections, cycles_compared, signals_compared, simulator })
}

fn section_addresses(machine: &Machine, image: &Image, memory: &Memory, image_address: u32) -> Vec<u32> {
    let header = memory.read(image_address, 4 * flow_machine::image::HEADER_WORDS).unwrap_or_default();
    let first =
        image_address.wrapping_add(flow_machine::image::header_word(&header, Header::Sections).unwrap_or(0));
    section_offsets(&image.sections, &Layout::of(machine))
        .into_iter()
        .map(|offset| first.wrapping_add(offset))
        .collect()
}

/// A frame with the bits of these signals set.
pub(crate) fn mask(machine: &Machine, signals: &[Signal]) -> Vec<u32> {
    let mut mask = vec![0; Probe::of(machine).frame_words];
    for signal in signals {
        (signal.bit..signal.bit + signal.width)
            .for_each(|bit| mask[signal.word + bit as usize / 32] |= 1 << (bit % 32));
    }
    mask
}

struct Lockstep<'a> {
    subject: &'a Subject<'a>,
    device: Option<Box<dyn Device>>,
    dump: Option<Dump>,
    /// Clears what the probe cannot reach.
    mask: Option<Vec<u32>>,
    trace: Trace,
    frames: Vec<u32>,
    history: History,
    compared: u64,
}

impl<'a> Lockstep<'a> {
    fn new(subject: &'a Subject, reach: Reach, device: Option<Box<dyn Device>>) -> Result<Self, Error> {
        let frames = vec![0; BATCH_CYCLES * Probe::of(subject.machine).frame_words];
        Ok(Lockstep {
            dump: subject
                .vcd
                .map(|folder| Dump::create(subject, folder, "", device.is_some()))
                .transpose()?,
            mask: (reach == Reach::Pins).then(|| mask(subject.machine, &subject.signals)),
            trace: Trace::new(subject.machine, BATCH_CYCLES),
            history: History { frames: frames.clone(), ..History::default() },
            compared: 0,
            subject,
            device,
            frames,
        })
    }

    fn run(
        &mut self,
        simulator: &mut Simulator,
        max_cycles: u64,
        mut carry_on: impl FnMut(&Simulator) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        loop {
            let outcome = simulator.trace(&mut self.trace);
            self.follow()?;
            match outcome? {
                Some(outcome) => return Ok(outcome),
                None if simulator.cycle().is_multiple_of(SLOW_REPORT_CYCLES)
                    || simulator.cycle() >= max_cycles =>
                {
                    carry_on(simulator)?
                }
                None => {}
            }
        }
    }

    /// Takes the RTL through the cycles that the reference has just run.
    fn follow(&mut self) -> Result<(), Error> {
        self.mask.iter().for_each(|mask| self.trace.keep_only(mask));
        let (stimuli, reference) = (self.trace.stimuli(), self.trace.frames());
        let rtl = &mut self.frames[..reference.len()];
        self.device.iter_mut().try_for_each(|device| device.run(stimuli, rtl))?;
        let unknown = self.device.as_ref().and_then(|device| device.unknown());
        let cycles = Cycles { first: self.trace.first_cycle(), stimuli, reference, rtl, unknown };
        self.dump.iter_mut().try_for_each(|dump| dump.add(cycles))?;
        if self.device.is_none() {
            return Ok(());
        }
        if cycles.rtl != reference || unknown.is_some() {
            return Err(Error::Mismatch(Box::new(mismatch::explain(
                self.subject,
                &self.history,
                cycles,
                self.trace.origins(),
            ))));
        }
        self.compared += self.trace.origins().len() as u64;
        std::mem::swap(&mut self.frames, &mut self.history.frames);
        stimuli.clone_into(&mut self.history.stimuli);
        self.trace.origins().clone_into(&mut self.history.origins);
        Ok(())
    }
}

impl From<flow_sim::Error> for Error {
    fn from(error: flow_sim::Error) -> Error {
        match error {
            flow_sim::Error::Illegal { .. } => Error::Illegal(error.to_string()),
            flow_sim::Error::Deadlock { .. } => Error::Hang { report: error.to_string(), section: None },
        }
    }
}

//! One run, of the reference alone or with the RTL beside it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use flow_machine::host::Register;
use flow_machine::image::{Header, section_offsets};
use flow_machine::microcode::Layout;
use flow_machine::probe::{PinIn, Probe, Stimulus};
use flow_machine::{Image, Machine};
use flow_rtlgen::probe::{Reach, Signal, signals};
use flow_sim::{Memory, Outcome, Simulator, Trace};

use crate::dump::{self, Cycles, Dump};
use crate::mismatch::{self, History};
use crate::{Device, Error, Model};

/// The cycles that each side runs in its turn: few enough for both sides' frames to stay in the cache.
const BATCH_CYCLES: usize = 32;
/// The cycles between reports of progress when nothing is traced.
const UNTRACED_CYCLES: u64 = 1 << 20;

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
    progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Finished, Error> {
    Lockstep::new(run, model, false)?.finish(progress)
}

/// A run that its caller takes forward. Each `progress` is as that of [`run`].
pub struct Lockstep {
    simulator: Simulator,
    sections: Vec<u32>,
    max_cycles: u64,
    /// `None` unless the run is traced.
    follower: Option<Follower>,
    outcome: Option<Outcome>,
}

impl Lockstep {
    /// A run that `is_watched` shows its signals even with no RTL, and is slower for it.
    pub fn new(run: Run, model: Option<&Model>, is_watched: bool) -> Result<Lockstep, Error> {
        let sections = section_addresses(run.machine, run.image, &run.memory, run.image_address);
        let is_traced = is_watched || model.is_some() || run.vcd.is_some();
        let follower = is_traced.then(|| Follower::new(&run, &sections, model)).transpose()?;
        let simulator = Simulator::new(run.machine, run.memory, run.image_address, run.job_address);
        Ok(Lockstep { simulator, sections, max_cycles: run.max_cycles, follower, outcome: None })
    }

    /// Names a folder for the short VCD files of a mismatch, unless the run has one.
    pub fn keep_waves_in(&mut self, folder: &Path) {
        if let Some(follower) = &mut self.follower {
            follower.setting.vcd.get_or_insert_with(|| folder.to_owned());
        }
    }

    /// Counted from power-up.
    pub fn cycle(&self) -> u64 {
        self.simulator.cycle()
    }

    pub fn is_over(&self) -> bool {
        self.outcome.is_some()
    }

    /// There is one memory, so a write reaches both sides.
    pub fn memory(&mut self) -> &mut Memory {
        self.simulator.memory_mut()
    }

    /// Resets both sides from the next cycle on, after which the host starts the run again.
    pub fn reset(&mut self) {
        self.simulator.reset();
        self.outcome = None;
    }

    /// Goes on for `cycles`, or to the end of the run.
    pub fn step(
        &mut self,
        cycles: u64,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let end = self.cycle().saturating_add(cycles);
        while self.cycle() < end && !self.is_over() {
            let cycles = end.min(self.max_cycles) - self.cycle();
            if cycles == 0 {
                return Err(self.overdue());
            }
            self.outcome = match &mut self.follower {
                Some(follower) => follower.lead(&mut self.simulator, cycles)?,
                None => self.simulator.run(cycles.min(UNTRACED_CYCLES))?,
            };
            if !self.is_over() && progress(self.cycle()).is_break() {
                return Err(Error::Cancelled);
            }
        }
        Ok(())
    }

    /// Steps until the host has made the accesses that it is in the middle of.
    pub fn await_host(&mut self) -> Result<(), Error> {
        while !self.simulator.is_host_free() {
            self.step(1, |_| ControlFlow::Continue(()))?;
        }
        Ok(())
    }

    /// Has the host write a value to the register, or else read it. Gives what it last read there.
    pub fn access(&mut self, register: Register, value: Option<u32>) -> Result<u32, Error> {
        self.await_host()?;
        self.simulator.access(register, value);
        self.outcome = None;
        self.await_host()?;
        Ok(self.simulator.last_read(register))
    }

    /// Those of the VCD files.
    pub fn signals(&self) -> &[flow_waves::Signal] {
        self.follower.as_ref().map_or(&[], |follower| &follower.shown)
    }

    /// One of [`Lockstep::signals`] in the latest cycle, as words with the lowest first.
    pub fn value(&self, signal: &flow_waves::Signal) -> Vec<u32> {
        let row = self.follower.as_ref().map(Follower::latest_row).unwrap_or_default();
        let bit = |at: u32| row.get(signal.word + at as usize / 32).map_or(0, |word| word >> (at % 32) & 1);
        let word = |low: u32| {
            (low..signal.width.min(low + 32)).rfold(0, |word, at| word << 1 | bit(signal.bit + at))
        };
        (0..signal.width).step_by(32).map(word).collect()
    }

    pub fn finish(mut self, progress: impl FnMut(u64) -> ControlFlow<()>) -> Result<Finished, Error> {
        self.step(u64::MAX, progress)?;
        let (cycles_compared, signals_compared) = self.follower.map_or(Ok((0, 0)), Follower::finish)?;
        let outcome = self.outcome.expect("only the end of the run ends that step");
        let Lockstep { sections, simulator, .. } = self;
        Ok(Finished { outcome, sections, cycles_compared, signals_compared, simulator })
    }

    fn overdue(&self) -> Error {
        let (limit, waits) = (self.max_cycles, self.simulator.waits());
        let report = format!(
            "the run has not ended after {limit} cycles, the limit that `--max-cycles` sets:\n{waits}"
        );
        let section =
            self.sections.iter().position(|&address| Some(address) == self.simulator.running_kernel());
        Error::Hang { report, section }
    }
}

impl Run<'_> {
    /// Lets the RTL drive memory itself, with no reference. Gives its fault register and the memory that it left,
    /// or `None` if it has not ended within the limit on cycles.
    pub fn on_rtl_alone(self, model: &Model) -> Result<Option<(u32, Memory)>, Error> {
        let mut simulator = Simulator::new(self.machine, self.memory, self.image_address, self.job_address);
        let (mut device, mut cycles, mut clocked) = (model.open(self.seed)?, 0..self.max_cycles, Ok(()));
        let fault = simulator.serve(|stimulus, frame| {
            clocked = device.run(stimulus, frame);
            let may_go_on = clocked.is_ok() && cycles.next().is_some();
            if may_go_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let memory = std::mem::replace(simulator.memory_mut(), Memory::new([], Default::default()));
        clocked.map(|()| fault.map(|fault| (fault, memory)))
    }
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

/// What a [`Subject`] borrows.
struct Setting {
    machine: Machine,
    image: Image,
    sections: Vec<u32>,
    vcd: Option<PathBuf>,
    signals: Vec<Signal>,
}

impl Setting {
    fn subject(&self) -> Subject<'_> {
        let Setting { machine, image, sections, vcd, signals } = self;
        Subject { machine, image, sections: sections.clone(), vcd: vcd.as_deref(), signals: signals.clone() }
    }
}

/// What follows the reference's trace: the RTL and the VCD files.
struct Follower {
    setting: Setting,
    probe: Probe,
    shown: Vec<flow_waves::Signal>,
    device: Option<Box<dyn Device>>,
    dump: Option<Dump>,
    /// Clears what the probe cannot reach.
    mask: Option<Vec<u32>>,
    trace: Trace,
    frames: Vec<u32>,
    history: History,
    compared: u64,
}

impl Follower {
    fn new(run: &Run, sections: &[u32], model: Option<&Model>) -> Result<Follower, Error> {
        let (machine, reach) = (run.machine, model.map_or(Reach::Inside, |model| model.reach));
        let setting = Setting {
            machine: machine.clone(),
            image: run.image.clone(),
            sections: sections.to_vec(),
            vcd: run.vcd.map(Path::to_owned),
            signals: signals(machine, reach),
        };
        let probe = Probe::of(machine);
        let dump = |folder| Dump::create(&setting.subject(), folder, "", model.is_some());
        Ok(Follower {
            shown: dump::signals(machine, &setting.signals, probe.frame_words),
            device: model.map(|model| model.open(run.seed)).transpose()?,
            dump: run.vcd.map(dump).transpose()?,
            mask: (reach == Reach::Pins).then(|| mask(machine, &setting.signals)),
            trace: Trace::new(machine, BATCH_CYCLES),
            frames: vec![0; BATCH_CYCLES * probe.frame_words],
            history: History::default(),
            compared: 0,
            setting,
            probe,
        })
    }

    /// Takes both sides through a batch of at most `cycles`.
    fn lead(&mut self, simulator: &mut Simulator, cycles: u64) -> Result<Option<Outcome>, Error> {
        let outcome = simulator.trace_for(cycles, &mut self.trace);
        self.follow()?;
        Ok(outcome?)
    }

    /// Takes the RTL through the cycles that the reference has just run.
    fn follow(&mut self) -> Result<(), Error> {
        self.mask.iter().for_each(|mask| self.trace.keep_only(mask));
        let (stimuli, reference, origins) = (self.trace.stimuli(), self.trace.frames(), self.trace.origins());
        let rtl = &mut self.frames[..reference.len()];
        self.device.iter_mut().try_for_each(|device| device.run(stimuli, rtl))?;
        let unknown = self.device.as_ref().and_then(|device| device.unknown());
        let cycles = Cycles { first: self.trace.first_cycle(), stimuli, reference, rtl, unknown };
        self.dump.iter_mut().try_for_each(|dump| dump.add(cycles))?;
        if self.device.is_some() && (cycles.rtl != reference || unknown.is_some()) {
            let mismatch = mismatch::explain(&self.setting.subject(), &self.history, cycles, origins);
            return Err(Error::Mismatch(Box::new(mismatch)));
        }
        let Probe { stimulus_words, frame_words, .. } = self.probe;
        let is_running =
            |stimulus: &&[u32]| stimulus[Stimulus::Pins as usize] >> PinIn::Running as u32 & 1 == 1;
        self.compared += stimuli.chunks(stimulus_words).filter(is_running).count() as u64;
        remember(&mut self.history.frames, reference, frame_words);
        remember(&mut self.history.stimuli, stimuli, stimulus_words);
        remember(&mut self.history.origins, origins, 1);
        Ok(())
    }

    /// The latest frame, then its stimulus.
    fn latest_row(&self) -> Vec<u32> {
        let frame = self.history.frames.rchunks(self.probe.frame_words).take(1);
        frame
            .chain(self.history.stimuli.rchunks(self.probe.stimulus_words).take(1))
            .flatten()
            .copied()
            .collect()
    }

    /// Gives the numbers of cycles and of signals compared.
    fn finish(mut self) -> Result<(u64, usize), Error> {
        self.dump.take().map(Dump::finish).transpose()?;
        Ok(if self.device.is_some() { (self.compared, self.setting.signals.len()) } else { (0, 0) })
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        // A run that fails leaves its VCD files too.
        _ = self.dump.take().map(Dump::finish);
        // Verilator closes a model in the context of the one that this thread ran last, which may be gone.
        self.device.iter_mut().for_each(|device| _ = device.run(&[], &mut []));
    }
}

/// Keeps a batch's worth of the latest rows.
fn remember<T: Copy>(rows: &mut Vec<T>, new: &[T], width: usize) {
    rows.drain(..(rows.len() + new.len()).saturating_sub(BATCH_CYCLES * width));
    rows.extend_from_slice(new);
}

impl From<flow_sim::Error> for Error {
    fn from(error: flow_sim::Error) -> Error {
        match error {
            flow_sim::Error::Illegal { .. } => Error::Illegal(error.to_string()),
            flow_sim::Error::Deadlock { .. } => Error::Hang { report: error.to_string(), section: None },
        }
    }
}

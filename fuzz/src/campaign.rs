//! Runs many cases on each of several machines.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use fastrand::Rng;
use flow_cosim::{Design, Error, Model, Tool};
use flow_machine::Machine;
use rustc_hash::FxHashSet;

use crate::dice::Dice;
use crate::judge::{Verdict, judge};
use crate::shrink::{MachineChoice, Origin};
use crate::{machines, microcode};

/// One random image runs for so many programs.
const PROGRAMS_AN_IMAGE: u64 = 5;
/// A machine that refuses most programs gets no more than so many times its share.
const MOST_TRIES: u64 = 3;

pub struct Campaign {
    /// Each seed gives a machine and its cases.
    pub seeds: std::ops::Range<u64>,
    /// The text of a machine file to use in place of random ones.
    pub machine: Option<String>,
    /// How many must run on each machine.
    pub programs: u64,
    pub tool: Option<Tool>,
    pub threads: usize,
    /// No case starts after this.
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub machines: u64,
    /// Those on which the engines agreed.
    pub programs: u64,
    /// Of those, the ones that rightly faulted.
    pub faulted: u64,
    /// Those that were too large for their machine, or too long.
    pub passed_over: u64,
    pub images: u64,
    pub cycles_compared: u64,
    pub failures: u64,
}

pub struct Failure {
    /// The machine's.
    pub seed: u64,
    pub kind: &'static str,
    pub detail: String,
    /// The first says the most: a scenario if a program failed, else the image as text.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Campaign {
    /// A machine's cases end at its first failure.
    pub fn run(&self, tally: &Mutex<Tally>, report: impl Fn(Failure) + Sync) -> Result<(), Error> {
        let next = AtomicU64::new(self.seeds.start);
        let work = || {
            let seeds = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for seed in seeds.take_while(|&seed| seed < self.seeds.end && self.has_time()) {
                let count =
                    |change: &dyn Fn(&mut Tally)| change(&mut tally.lock().expect("counting cannot panic"));
                if let Some(failure) = self.on_machine(seed, count)? {
                    count(&|tally| tally.failures += 1);
                    report(failure);
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work);
            let threads: Vec<_> = (0..self.threads).map(spawn).collect();
            threads.into_iter().try_for_each(|thread| {
                thread.expect("a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn has_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    fn on_machine(&self, seed: u64, count: impl Fn(&dyn Fn(&mut Tally))) -> Result<Option<Failure>, Error> {
        let mut seeds = Rng::with_seed(seed);
        let (machine_seed, text, machine) = loop {
            let machine_seed = seeds.u64(..);
            let draft = || machines::draft(&mut Dice::new(machine_seed, FxHashSet::default()));
            let text = self.machine.clone().unwrap_or_else(draft);
            match Machine::parse("machine.toml", &text) {
                Ok(machine) => break (machine_seed, text, machine),
                Err(error) if self.machine.is_some() => return Err(Error::Input(error.to_string())),
                Err(_) => {}
            }
        };
        let design = || Design::processor(&machine, flow_rtlgen::processor(&machine));
        let model = self.tool.map(|tool| Model::build(&design(), tool, || {})).transpose()?;
        count(&|tally| tally.machines += 1);
        let mut agreed = 0;
        for number in (0..self.programs.saturating_mul(MOST_TRIES)).take_while(|_| self.has_time()) {
            let origin = Origin {
                machine: self
                    .machine
                    .clone()
                    .map_or(MachineChoice::Drawn(machine_seed), MachineChoice::Fixed),
                program: seeds.u64(..),
            };
            if number % PROGRAMS_AN_IMAGE == 0 && model.is_some() && has_room_for_images(&machine) {
                let image = microcode::Case::random(&machine, origin.program);
                match image.check(model.as_ref()) {
                    Ok(cycles) => count(&|it| {
                        (it.images, it.cycles_compared) = (it.images + 1, it.cycles_compared + cycles)
                    }),
                    Err(detail) => {
                        let listing = flow_asm::disassemble(&image.image, &machine);
                        let files =
                            vec![("image.s".into(), listing.into()), ("machine.toml".into(), text.into())];
                        return Ok(Some(Failure { seed, kind: "random microcode fails", detail, files }));
                    }
                }
            }
            match judge(&origin.draw(&FxHashSet::default()).0, &machine, model.as_ref())? {
                Verdict::Agreed { cycles_compared, faulted } => {
                    agreed += 1;
                    count(&|tally| {
                        tally.programs += 1;
                        tally.faulted += u64::from(faulted);
                        tally.cycles_compared += cycles_compared;
                    });
                }
                Verdict::Refused | Verdict::TooLong => count(&|tally| tally.passed_over += 1),
                Verdict::Wrong(finding) => {
                    let (case, found) = origin.shrink_finding(finding, model.as_ref());
                    return Ok(Some(Failure {
                        seed,
                        kind: found.kind,
                        detail: found.detail,
                        files: case.files(found.faults),
                    }));
                }
            }
            if agreed == self.programs {
                break;
            }
        }
        Ok(None)
    }
}

fn has_room_for_images(machine: &Machine) -> bool {
    machine.bank_bytes >= 2 << 10 && machine.controller_bytes >= 16 << 10 && machine.microcode_words >= 512
}

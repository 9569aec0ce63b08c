//! The strip loop, which takes streams of any length through the SRF as a [`Plan`] says.
//!
//! A strip deals a run of consecutive records to each lane. The records left over when the lanes no longer come
//! out even make a last strip on fewer lanes.

use flow_machine::controller::{Queue, SLOTS, Transfer, banks, issue_word, kernel_call};

use super::access::Access;
use super::drain::Outlet;
use super::indexed;
use super::scoreboard::{self, issue, latest, move_apart, wait_for_all};
use crate::code::{Arithmetic, Builder, Variable, Word};
use crate::plan::Plan;

/// About what one more strip costs for each kernel: the controller's work on it, or the kernel's ramp.
const STRIP_CYCLES: u32 = 512;
/// About the most times that a strip of several records runs for its pushes.
const MOST_RUNS: u32 = 4;

pub struct Pipeline<'p> {
    pub plan: &'p Plan,
    /// The length of the first kernel's streams.
    pub count: Word,
    /// The most lanes that a strip may use, and the most records for each.
    pub lanes: Word,
    pub records: Word,
    pub loads: Vec<Channel>,
    /// With none, the stores take what the loads brought.
    pub kernels: Vec<KernelCall>,
    pub stores: Vec<Channel>,
    pub outlets: Vec<Outlet>,
    /// If a strip may push more than there is room for, it runs again for the rest. These buffers are first put back
    /// as they were.
    pub reruns: Option<Vec<Saved>>,
}

/// The first bytes of a buffer, which are all that was ever written, and their place in memory.
pub struct Saved {
    pub buffer: usize,
    pub bytes: u32,
    pub address: Word,
}

/// A stream, and its buffer in the plan.
pub struct Channel {
    pub route: Route,
    pub buffer: usize,
    /// It has one record for so many of the strip's.
    pub divisor: u32,
}

pub enum Route {
    Strided(Access),
    /// Records that overlap go as one run for each lane.
    Overlapping(Access),
    /// Each record is so many `pieces`, whose addresses lie side by side from `addresses` on.
    Indexed {
        addresses: Word,
        pieces: u32,
        piece_bytes: u32,
    },
}

pub struct KernelCall {
    pub entry: u32,
    pub divisor: u32,
    pub arguments: Vec<KernelArgument>,
}

pub enum KernelArgument {
    Records,
    First,
    Buffer(usize),
    Fixed(Word),
}

#[derive(Clone, Copy)]
struct Strip {
    first: Variable,
    records: Variable,
    lanes: Variable,
    /// The offset of its set of buffers.
    set: Variable,
}

impl Strip {
    fn named(b: &mut Builder, name: &str) -> Strip {
        let [first, records, lanes, set] =
            ["first", "records", "lanes", "set"].map(|part| b.global(&format!("{name} {part}"), 0));
        Strip { first, records, lanes, set }
    }

    fn variables(self) -> [Variable; 4] {
        [self.first, self.records, self.lanes, self.set]
    }

    /// Does something with the strip's first record and its records for each lane, at a lower rate. The last strip
    /// may then have none.
    fn divided(self, b: &mut Builder, divisor: u32, work: impl FnOnce(&mut Builder, [Word; 2])) {
        let counts = [self.first, self.records].map(|count| b.reuse(count / divisor));
        b.when(if divisor == 1 { 1.into() } else { counts[1].clone() }, |b| work(b, counts));
    }
}

/// The masks of the steps' latest operations.
struct Masks {
    /// For each step, from this round back.
    history: Vec<Vec<Variable>>,
    /// In the first round, all that earlier statements issued.
    fence: Variable,
}

impl Masks {
    fn new(b: &mut Builder, plan: &Plan) -> Masks {
        let history = (0..plan.steps.len()).map(|number| {
            let awaited = plan.steps.iter().flat_map(|step| &step.waits).filter(|(step, _)| *step == number);
            (0..awaited.map(|(_, rounds)| rounds + 1).max().unwrap_or(0)).map(|_| b.variable(0)).collect()
        });
        Masks { history: history.collect(), fence: b.variable(issue_word(0, (1 << SLOTS) - 1)) }
    }

    /// Has `work` issue a step's operations, given the mask that they wait for.
    fn step(&self, b: &mut Builder, plan: &Plan, number: usize, work: impl FnOnce(&mut Builder, Word)) {
        let step = &plan.steps[number];
        let waits = step
            .waits
            .iter()
            .fold(Word::from(self.fence), |mask, &(other, rounds)| mask | self.history[other][rounds]);
        work(b, waits);
        if let Some(&now) = self.history[number].first() {
            let latest = latest(b, step.queue);
            b.set(now, latest);
        }
    }

    fn end_round(&self, b: &mut Builder) {
        self.history.iter().flat_map(|masks| masks.windows(2).rev()).for_each(|pair| b.set(pair[1], pair[0]));
        b.set(self.fence, 0);
    }
}

impl Pipeline<'_> {
    pub fn run(&self, b: &mut Builder) {
        let (plan, strip, left) = (self.plan, Strip::named(b, "strip"), b.variable(&self.count));
        let late = plan.steps.iter().any(|step| step.late).then(|| Strip::named(b, "late strip"));
        let firsts = [0.into(), self.records.clone(), self.lanes.clone(), Word::from(0)];
        strip.variables().into_iter().zip(firsts).for_each(|(variable, first)| b.set(variable, first));
        late.iter().for_each(|late| b.set(late.records, 0));
        if plan.second_set.is_some() {
            self.shorten_strips(b, strip, left);
        }
        if self.loads.iter().chain(&self.stores).any(|channel| matches!(channel.route, Route::Indexed { .. }))
        {
            wait_for_all(b);
        }
        let masks = Masks::new(b, plan);
        b.repeat_while(late.map_or(left.into(), |late| left | late.records), |b| {
            fit_strip(b, strip, left, plan.unit);
            let size = b.variable(strip.records * strip.lanes);
            b.when(if late.is_some() { left.into() } else { Word::from(1) }, |b| {
                masks.step(b, plan, 0, |b, waits| self.transfers(b, Queue::Load, &self.loads, strip, &waits));
                match &self.reruns {
                    None => self.call_kernels(b, &masks, strip),
                    Some(saved) => self.call_until_drained(b, &masks, strip, saved, size),
                }
            });
            let is_done = if self.reruns.is_some() { size.into() } else { Word::from(1) };
            b.when(late.map_or(is_done, |late| late.records.into()), |b| {
                self.store(b, &masks, late.unwrap_or(strip))
            });
            late.iter()
                .flat_map(|late| late.variables().into_iter().zip(strip.variables()))
                .for_each(|(to, from)| b.set(to, from));
            plan.second_set.iter().for_each(|&offset| b.set(strip.set, strip.set ^ offset));
            if self.reruns.is_some() {
                let suited = b.global("suited records", 0);
                b.set(strip.records, suited);
            }
            b.set(strip.first, strip.first + size);
            b.set(left, left - size);
            masks.end_round(b);
        });
    }

    fn address(&self, buffer: usize, strip: Strip) -> Word {
        let address = self.plan.buffers[buffer].address;
        if self.plan.alternates(buffer) { strip.set + address } else { address.into() }
    }

    fn transfers(&self, b: &mut Builder, queue: Queue, channels: &[Channel], strip: Strip, waits: &Word) {
        for Channel { route, buffer, divisor } in channels {
            // `banks(0, lanes)` is `lanes`.
            let (buffer, lanes) = (self.address(*buffer, strip), Word::from(strip.lanes));
            strip.divided(b, *divisor, |b, [first, records]| {
                let transfer = match route {
                    Route::Strided(access) => access.transfer(b, [first, records, buffer, lanes]),
                    Route::Overlapping(Access { address, stride, segment_bytes, .. }) => {
                        let run = Transfer::sequential(
                            address + first * stride,
                            (&records - 1) * stride + segment_bytes,
                            buffer,
                            lanes,
                        );
                        Transfer { row_stride: records * stride, ..run }
                    }
                    &Route::Indexed { ref addresses, pieces, piece_bytes } => {
                        let addresses = addresses + first * (4 * pieces);
                        return indexed::transfer(
                            b,
                            queue,
                            [waits.clone(), addresses, records * pieces, piece_bytes.into(), buffer, lanes],
                        );
                    }
                };
                scoreboard::transfer(b, queue, waits, transfer);
            });
        }
    }

    fn call_kernels(&self, b: &mut Builder, masks: &Masks, strip: Strip) {
        for (number, KernelCall { entry, divisor, arguments }) in self.kernels.iter().enumerate() {
            masks.step(b, self.plan, 1 + number, |b, waits| {
                strip.divided(b, *divisor, |b, [first, records]| {
                    let call =
                        strip.lanes * kernel_call(0, 0, 1) + kernel_call(*entry, arguments.len() as u32, 0);
                    let arguments = arguments.iter().map(|argument| match argument {
                        KernelArgument::Records => records.clone(),
                        KernelArgument::First => first.clone(),
                        KernelArgument::Buffer(buffer) => self.address(*buffer, strip),
                        KernelArgument::Fixed(word) => word.clone(),
                    });
                    issue(b, Queue::Kernel, waits, [call].into_iter().chain(arguments));
                })
            });
        }
    }

    fn store(&self, b: &mut Builder, masks: &Masks, strip: Strip) {
        masks.step(b, self.plan, 1 + self.kernels.len(), |b, waits| {
            self.transfers(b, Queue::Store, &self.stores, strip, &waits);
            for outlet in self.outlets.iter().filter(|_| self.reruns.is_none()) {
                strip.divided(b, outlet.divisor, |b, _| {
                    let drained = outlet.drain(b, waits.clone(), self.buffers_of(outlet, strip), strip.lanes);
                    b.set(outlet.length, drained.end);
                });
            }
        });
    }

    fn buffers_of(&self, outlet: &Outlet, strip: Strip) -> [Word; 2] {
        [outlet.records, outlet.count].map(|buffer| self.address(buffer, strip))
    }

    /// Each run keeps the next buffer's worth of what every lane pushes. Also finds a length of strip that should
    /// need only one. A strip that would need many is given up for a shorter one, and its `size` becomes 0.
    fn call_until_drained(
        &self,
        b: &mut Builder,
        masks: &Masks,
        strip: Strip,
        saved: &[Saved],
        size: Variable,
    ) {
        let move_states = |b: &mut Builder, queue| {
            for Saved { buffer, bytes, address } in saved {
                let buffer = &self.plan.buffers[*buffer];
                move_apart(b, queue, address.clone(), [*bytes, buffer.address, banks(0, b.machine.lanes)]);
            }
            wait_for_all(b);
        };
        let (runs, suited) = (b.global("earlier runs", 0), b.global("suited records", 0));
        move_states(b, Queue::Store);
        b.set(runs, 0);
        b.set(suited, &self.records);
        let (again, given_up) = (b.label_here(), b.label());
        self.call_kernels(b, masks, strip);
        let (computed, mut more, mut ends) = (latest(b, Queue::Kernel), Word::from(0), vec![]);
        for outlet in &self.outlets {
            let drained = outlet.drain(b, computed.into(), self.buffers_of(outlet, strip), strip.lanes);
            more = b.keep(more | (&drained.most).above(&outlet.skipped + outlet.room));
            ends.push(b.keep(drained.end));
            if outlet.skipped.as_constant().is_none() {
                let records = b.least(
                    Word::from(outlet.room - outlet.room / 4) / (drained.most / strip.records + 1) + 1,
                    suited,
                );
                b.set(suited, records);
            }
        }
        b.when(more, |b| {
            move_states(b, Queue::Load);
            b.set(runs, runs + 1);
            b.jump_unless(
                (suited * MOST_RUNS).below(strip.records + MOST_RUNS) & suited.below(strip.records),
                again,
            );
            b.set(size, 0);
            b.jump(given_up);
        });
        self.outlets.iter().zip(ends).for_each(|(outlet, end)| b.set(outlet.length, end));
        b.place(given_up);
    }

    /// Nothing overlaps the first load and the last store. Halves the strips while those take longer than the
    /// overhead of all strips together.
    fn shorten_strips(&self, b: &mut Builder, strip: Strip, count: Variable) {
        let bytes = self.loads.iter().chain(&self.stores).fold(Word::from(0), |sum, channel| {
            let bytes = match &channel.route {
                Route::Strided(access) => access.record_bytes(),
                Route::Overlapping(access) => access.stride.clone(),
                Route::Indexed { pieces, piece_bytes, .. } => (pieces * piece_bytes).into(),
            };
            sum + bytes * (self.plan.unit / channel.divisor)
        });
        let overhead = b.machine.bus_bytes * STRIP_CYCLES * self.kernels.len().max(1) as u32;
        let (unit, records) = (self.plan.unit, strip.records * strip.lanes);
        // Moving all of a short stream takes less than one more strip would.
        let is_long =
            bytes.as_constant().map_or(1.into(), |bytes| count.above(overhead / bytes.max(1) * unit));
        let arguments = [count.into(), unit.into(), bytes, overhead.into()];
        b.when(is_long, |b| {
            b.shared("shorten strips", arguments, |b, [count, unit, unit_bytes, overhead]| {
                let units = b.variable(strip.records / unit);
                let exposed = b.variable(units * strip.lanes * unit_bytes / overhead);
                let strips = b.variable(count / records + 1);
                b.repeat_while(strips.below(exposed), |b| {
                    b.set(units, (units + 1) / 2);
                    b.set(exposed, exposed / 2);
                    b.set(strips, strips * 2);
                });
                b.set(strip.records, units * unit);
            })
        });
    }
}

/// Makes the strip no larger than the records that are left. Each lane gets whole units while there are any.
fn fit_strip(b: &mut Builder, strip: Strip, left: Variable, unit: u32) {
    b.when(left.below(strip.records * strip.lanes), |b| {
        b.shared("fit strip", [left.into()], |b, [left]| {
            let units = b.keep(left / unit);
            b.set(strip.records, left);
            let lanes = b.least(&units, strip.lanes);
            b.set(strip.lanes, 1);
            b.when(&lanes, |b| {
                b.set(strip.lanes, &lanes);
                b.set(strip.records, units / &lanes * unit);
            });
        })
    });
}

//! What an instruction does in the lanes, all at once.

use flow_machine::probe::{ENABLE_BIT, REGISTER_DELAY, SCRATCHPAD_DELAY, SRF_DELAY};
use flow_machine::{MAX_OPERANDS, Machine, Op};

use super::Call;
use super::predecode::{Cell, Cells, IN_FLIGHT, Instruction, Issue, Vector, ZERO};
use crate::banks::UNWRITTEN;
use crate::ring::Ring;
use crate::trace::{Frame, Trace};

pub struct Lanes<const W: usize> {
    pub cells: Cells<W>,
    scratchpad: Vec<[u32; W]>,
    row_bytes: u32,
    any: bool,
    /// The tests under way, each with the cycle from which it shows.
    tests: Ring<(u64, bool), 8>,
    pub work: Work,
}

/// What the lanes have done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// The operations of each unit whose result or effect was used.
    pub operations: Vec<u64>,
    /// Loaded and stored by all active lanes.
    pub srf_bytes: u64,
    /// Written to the register files of all active lanes.
    pub register_bytes: u64,
}

pub struct Context<'a, const W: usize> {
    pub now: u64,
    pub stages: u32,
    pub call: &'a Call,
    pub srf: &'a mut [[u32; W]],
}

/// Gives each pure operation a loop of its own over the lanes, for the compiler to vectorise.
macro_rules! each_pure {
    ($issue:expr, $values:expr, [$($pure:ident)*], else $other:expr) => {
        match $issue.op {
            $(Op::$pure => {
                let [a, b, c, d, e] = operands::<W, { Op::$pure.operands() }>($issue, $values);
                let mut result = [0; W];
                for lane in 0..W {
                    result[lane] = Op::$pure.apply([a[lane], b[lane], c[lane], d[lane], e[lane]]).unwrap_or(0);
                }
                result
            })*
            Op::Ld | Op::Ld8 | Op::Ld8s | Op::Ld16 | Op::Ld16s | Op::Ld64 | Op::St | Op::St8 | Op::St16 | Op::St64
            | Op::PadLd | Op::PadSt | Op::Test | Op::Trap => $other,
        }
    };
}

impl<const W: usize> Lanes<W> {
    pub fn new(machine: &Machine) -> Self {
        Lanes {
            cells: Cells::new(machine),
            scratchpad: vec![[UNWRITTEN; W]; machine.scratchpad_words as usize],
            row_bytes: machine.bus_bytes,
            any: false,
            tests: Ring::default(),
            work: Work { operations: vec![0; machine.units.len()], ..Work::default() },
        }
    }

    /// The flag that a jump sees in this cycle.
    pub fn any(&mut self, now: u64) -> bool {
        while let Some(&(_, any)) = self.tests.front().filter(|(from, _)| now >= *from) {
            self.any = any;
            self.tests.pop();
        }
        self.any
    }

    #[inline(always)]
    pub fn step(
        &mut self,
        instruction: &Instruction,
        mut context: Context<W>,
        trap: &mut Option<(u64, u32)>,
        mut trace: Option<&mut Trace>,
    ) {
        let now = context.now;
        for &(cell, scalar, literal) in &instruction.uniforms {
            self.cells.values[cell as usize].0 =
                [context.call.scalars[usize::from(scalar.0)].wrapping_add(literal); W];
        }
        for issue in &instruction.issues {
            let result = each_pure!(issue, &self.cells.values, [
                Mov Add Sub And Or Xor Shl Shr Sra Eq Ne Lt Ltu Ge Geu Min Max Minu Maxu Select Perm
                Add16 Sub16 Adds16 Subs16 Min16 Max16 Add8 Sub8 Addus8 Subus8 Minu8 Maxu8 Packs16
                Mul Mac Mul16 Dot2 Dot2a Dot4a Fadd Fsub Fmul Fdiv Fsqrt
            ], else {
                self.access(issue, &mut context, trap, trace.as_deref_mut());
                continue;
            });
            self.set_result(issue, 0, now, result);
        }
        let (values, operations) = (&mut self.cells.values[..], &mut self.work.operations[..]);
        let mut written = 0;
        for write in instruction.writes.iter().filter(|write| context.stages & write.stage != 0) {
            let Vector(value) = values[in_flight(write.result, now)];
            values[write.to as usize].0 = value;
            written += 4;
            if let Some(count) = operations.get_mut(write.credit.index()) {
                *count += 1;
            }
            if let Some(trace) = &mut trace {
                let frame = trace.frame(now + REGISTER_DELAY as u64);
                let at = frame.probe.register_write(write.port);
                record_write(frame, at, context.call.lanes, [write.register.into(); W], value);
            }
        }
        self.work.register_bytes += written * context.call.lanes as u64;
    }

    #[inline(always)]
    fn set_result(&mut self, issue: &Issue, index: u32, now: u64, value: [u32; W]) {
        self.cells.values[in_flight(issue.result + index * IN_FLIGHT, now + u64::from(issue.delay))].0 =
            value;
    }

    /// An operation on a memory or on the flags.
    #[inline(always)]
    fn access(
        &mut self,
        issue: &Issue,
        context: &mut Context<W>,
        trap: &mut Option<(u64, u32)>,
        trace: Option<&mut Trace>,
    ) {
        if issue.op.has_effect() {
            if context.stages & issue.stage == 0 {
                return;
            }
            self.work.operations[issue.unit.index()] += 1;
        }
        let (now, lanes) = (context.now, context.call.lanes);
        self.work.srf_bytes += u64::from(issue.srf_bytes) * lanes as u64;
        let uniform = context.call.scalars[usize::from(issue.uniform.0.0)].wrapping_add(issue.uniform.1);
        let operand = |index: usize| self.cells.values[issue.operands[index] as usize].0;
        let mut addresses = operand(1);
        addresses.iter_mut().for_each(|address| *address = address.wrapping_add(uniform));
        let place = Place { addresses, same: issue.operands[1] == ZERO };
        match issue.op {
            Op::Ld => self.set_result(issue, 0, now, place.words(4).read(context.srf)),
            Op::Ld64 => {
                self.set_result(issue, 0, now, place.words(8).read(context.srf));
                self.set_result(issue, 1, now, place.words(8).next().read(context.srf));
            }
            Op::Ld8 | Op::Ld8s | Op::Ld16 | Op::Ld16s => {
                self.set_result(issue, 0, now, load_part(issue.op, place, context.srf))
            }
            Op::PadLd => self.set_result(issue, 0, now, place.read(&self.scratchpad)),
            Op::PadSt => {
                let data = operand(2);
                place.write(&mut self.scratchpad, lanes, data, [!0; W]);
                if let Some(trace) = trace {
                    let frame = trace.frame(now + SCRATCHPAD_DELAY as u64);
                    let (at, mask) = (frame.probe.scratchpad_write(), self.scratchpad.len() as u32 - 1);
                    record_write(frame, at, lanes, addresses.map(|address| address & mask), data);
                }
            }
            Op::Test | Op::Trap => {
                let (found, shows) =
                    (operand(0)[..lanes].iter().any(|a| a & 1 == 1), now + u64::from(issue.delay));
                if issue.op == Op::Test {
                    self.any(now);
                    self.tests.push((shows, found));
                } else if found && trap.is_none() {
                    *trap = Some((shows, uniform & 0xffff));
                }
            }
            _ => self.store(issue.op, place, [operand(2), operand(3)], context, trace),
        }
    }

    #[inline(always)]
    fn store(
        &self,
        op: Op,
        place: Place<W>,
        [mut lo, hi]: [[u32; W]; 2],
        context: &mut Context<W>,
        trace: Option<&mut Trace>,
    ) {
        let (size, lanes) = (op.access_bytes().unwrap_or(4), context.call.lanes);
        let mut masks = [!0; W];
        if size < 4 {
            let (part, repeat) = if size == 1 { (0xff, 0x0101_0101) } else { (0xffff, 0x0001_0001) };
            for lane in 0..W {
                lo[lane] = (lo[lane] & part) * repeat;
                masks[lane] = part << (8 * (place.addresses[lane] & (4 - size)));
            }
        }
        place.words(size).write(context.srf, lanes, lo, masks);
        if size == 8 {
            place.words(size).next().write(context.srf, lanes, hi, masks);
        }
        if let Some(trace) = trace {
            let mut frame = trace.frame(context.now + SRF_DELAY as u64);
            for lane in 0..lanes {
                let (at, address) = (
                    frame.probe.srf_write(lane),
                    place.addresses[lane] & (4 * context.srf.len() as u32 - size),
                );
                let second = if size == 8 { hi[lane] } else { lo[lane] * u32::from(self.row_bytes > 4) };
                frame.words[at..at + 3].copy_from_slice(&[
                    address >> self.row_bytes.ilog2(),
                    lo[lane],
                    second,
                ]);
                frame.set_strobes(at + 3, ((1 << size) - 1) << (address & (self.row_bytes - 1)));
            }
        }
    }
}

/// The first `COUNT` operands, then zeros.
#[inline(always)]
fn operands<const W: usize, const COUNT: usize>(
    issue: &Issue,
    values: &[Vector<W>],
) -> [[u32; W]; MAX_OPERANDS] {
    let mut operands = [[0; W]; MAX_OPERANDS];
    for index in 0..COUNT {
        operands[index] = values[issue.operands[index] as usize].0;
    }
    operands
}

#[inline(always)]
fn in_flight(result: Cell, cycle: u64) -> usize {
    (result + cycle as u32 % IN_FLIGHT) as usize
}

#[inline(always)]
fn load_part<const W: usize>(op: Op, place: Place<W>, srf: &[[u32; W]]) -> [u32; W] {
    let size = op.access_bytes().unwrap_or(4);
    let mut words = place.words(4).read(srf);
    for (word, address) in words.iter_mut().zip(place.addresses) {
        let on_top = *word << (32 - 8 * size - 8 * (address & (4 - size)));
        let signed = matches!(op, Op::Ld8s | Op::Ld16s);
        *word = if signed { (on_top as i32 >> (32 - 8 * size)) as u32 } else { on_top >> (32 - 8 * size) };
    }
    words
}

#[inline(always)]
fn record_write<const W: usize>(
    frame: Frame,
    [control, data]: [usize; 2],
    lanes: usize,
    mut addresses: [u32; W],
    values: [u32; W],
) {
    addresses.iter_mut().for_each(|address| *address |= 1 << ENABLE_BIT);
    for (at, words) in [(control, addresses), (data, values)] {
        if lanes == W {
            frame.words[at..at + W].copy_from_slice(&words);
        } else {
            frame.words[at..at + lanes].copy_from_slice(&words[..lanes]);
        }
    }
}

/// An address for each lane. They wrap round their memory.
#[derive(Clone, Copy)]
struct Place<const W: usize> {
    addresses: [u32; W],
    /// Known to be the same in all lanes.
    same: bool,
}

impl<const W: usize> Place<W> {
    /// From the byte addresses of an access of this size, the addresses of its first word.
    #[inline(always)]
    fn words(mut self, size: u32) -> Self {
        self.addresses.iter_mut().for_each(|address| *address = (*address & !(size - 1)) / 4);
        self
    }

    #[inline(always)]
    fn next(mut self) -> Self {
        self.addresses.iter_mut().for_each(|address| *address += 1);
        self
    }

    #[inline(always)]
    fn read(self, memory: &[[u32; W]]) -> [u32; W] {
        let row = |lane: usize| &memory[self.addresses[lane] as usize & (memory.len() - 1)];
        if self.same { *row(0) } else { std::array::from_fn(|lane| row(lane)[lane]) }
    }

    /// Writes the bits of `masks` in the first `lanes` lanes.
    #[inline(always)]
    fn write(self, memory: &mut [[u32; W]], lanes: usize, values: [u32; W], masks: [u32; W]) {
        let wrap = memory.len() - 1;
        let merge = |word: &mut u32, lane: usize| *word = *word & !masks[lane] | values[lane] & masks[lane];
        if self.same && lanes == W {
            let row = &mut memory[self.addresses[0] as usize & wrap];
            (0..W).for_each(|lane| merge(&mut row[lane], lane));
        } else {
            (0..lanes).for_each(|lane| merge(&mut memory[self.addresses[lane] as usize & wrap][lane], lane));
        }
    }
}

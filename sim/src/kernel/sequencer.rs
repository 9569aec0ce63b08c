//! Steps through microcode, one instruction a cycle.

use flow_machine::Machine;
use flow_machine::microcode::{Control, DELAY_SLOTS, Layout};
use flow_machine::probe::{Bit, Word};
use multiversion::multiversion;

use super::lanes::{Context, Lanes, Work};
use super::predecode::Instruction;
use super::{Call, Progress, record_scalar};
use crate::banks::{Banks, MicrocodeStore};
use crate::trace::Trace;
use crate::{Illegal, illegal};

/// A [`Sequencer`] of any width.
pub trait Execute: Send {
    fn begin(&mut self, call: &Call, store: &mut MicrocodeStore);
    /// Issues until the kernel halts or cycle `horizon` is reached.
    fn execute(
        &mut self,
        call: &mut Call,
        progress: &mut Progress,
        horizon: u64,
        banks: &mut Banks,
        trace: Option<&mut Trace>,
    ) -> Result<(), Illegal>;
    fn pc(&self) -> u32;
    fn work(&self) -> &Work;
}

pub struct Sequencer<const W: usize> {
    machine: Machine,
    layout: Layout,
    /// Each instruction from its first issue until a load overwrites it.
    code: Vec<Option<Instruction>>,
    lanes: Lanes<W>,
    /// The instruction at issue, then those being fetched.
    pcs: [u32; DELAY_SLOTS + 1],
    /// Bit 0 is always set, and bit `s + 1` while stage `s` holds an iteration.
    stages: u32,
    iterations_left: u32,
}

impl<const W: usize> Sequencer<W> {
    pub fn new(machine: &Machine) -> Self {
        Sequencer {
            machine: machine.clone(),
            layout: Layout::of(machine),
            code: (0..machine.microcode_words).map(|_| None).collect(),
            lanes: Lanes::new(machine),
            pcs: [0; DELAY_SLOTS + 1],
            stages: 1,
            iterations_left: 0,
        }
    }

    #[cold]
    fn decode(&mut self, pc: usize, store: &MicrocodeStore) -> Result<(), Illegal> {
        if store.origins[pc].is_none() {
            return illegal(format_args!("the kernel reaches instruction {pc}, which was never loaded"));
        }
        let bytes = &store.bytes[pc * store.instruction_bytes..][..store.instruction_bytes];
        match self.layout.decode(&self.machine, bytes) {
            Ok(instruction) => self.code[pc] = Some(self.lanes.cells.predecode(&self.machine, &instruction)),
            Err(cause) => return illegal(format_args!("microinstruction {pc}: {cause}")),
        }
        Ok(())
    }
}

impl<const W: usize> Execute for Sequencer<W> {
    fn begin(&mut self, call: &Call, store: &mut MicrocodeStore) {
        store.changed.drain(..).for_each(|row| self.code[row] = None);
        self.pcs = std::array::from_fn(|slot| call.entry + slot as u32);
        (self.stages, self.iterations_left) = (1, 0);
    }

    fn execute(
        &mut self,
        call: &mut Call,
        progress: &mut Progress,
        horizon: u64,
        banks: &mut Banks,
        trace: Option<&mut Trace>,
    ) -> Result<(), Illegal> {
        match trace {
            None => execute::<W, false>(self, call, progress, horizon, banks, None),
            trace => execute::<W, true>(self, call, progress, horizon, banks, trace),
        }
    }

    fn pc(&self) -> u32 {
        self.pcs[0] % self.machine.microcode_words
    }

    fn work(&self) -> &Work {
        &self.lanes.work
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+bmi2", "x86_64+avx2+bmi2"))]
fn execute<const W: usize, const TRACED: bool>(
    this: &mut Sequencer<W>,
    call: &mut Call,
    progress: &mut Progress,
    horizon: u64,
    banks: &mut Banks,
    trace: Option<&mut Trace>,
) -> Result<(), Illegal> {
    let mut trace = trace.filter(|_| TRACED);
    let pc_mask = this.machine.microcode_words - 1;
    while progress.next < horizon {
        let (now, pc) = (progress.next, this.pcs[0] & pc_mask);
        let Some(instruction) = &this.code[pc as usize] else {
            this.decode(pc as usize, &banks.microcode)?;
            continue;
        };
        if let Some(trace) = &mut trace {
            trace.set_origin(now, banks.microcode.origins[pc as usize].unwrap_or(0));
            let mut frame = trace.frame(now);
            frame.set_bit(Bit::KernelIssue, true);
            frame.set(Word::KernelPc, pc);
            frame.set(Word::Stages, this.stages);
        }
        let context = Context { now, stages: this.stages, call, srf: banks.srf.as_chunks_mut().0 };
        this.lanes.step(instruction, context, &mut progress.trap, trace.as_deref_mut());

        let scalar = |scalar: flow_machine::microcode::Scalar| call.scalars[usize::from(scalar.0)];
        let mut fetch = this.pcs[DELAY_SLOTS] + 1;
        if instruction.advance {
            this.stages = (this.stages & !1) << 1 | u32::from(this.iterations_left > 0) << 1 | 1;
            this.iterations_left = this.iterations_left.saturating_sub(1);
        }
        match instruction.control {
            Control::Next => {}
            Control::Jump(offset) | Control::Call(offset) => fetch = pc.wrapping_add_signed(offset),
            Control::IfPositive(count, offset) if scalar(count) as i32 > 0 => {
                fetch = pc.wrapping_add_signed(offset)
            }
            Control::IfAny(offset) if this.lanes.any(now) => fetch = pc.wrapping_add_signed(offset),
            Control::IfPositive(..) | Control::IfAny(_) => {}
            Control::Return(address) => fetch = scalar(address),
            Control::Start(count) => {
                let iterations = (scalar(count) as i32).max(0) as u32;
                (this.stages, this.iterations_left) =
                    (u32::from(iterations > 0) << 1 | 1, iterations.saturating_sub(1));
            }
            Control::Halt => progress.halt = Some(now),
        }
        if let Some(op) = instruction.scalar {
            let value = match instruction.control {
                Control::Call(_) => (pc + DELAY_SLOTS as u32 + 1) & pc_mask,
                _ => scalar(op.from).wrapping_add(op.literal),
            };
            call.scalars[usize::from(op.to.0)] = value;
            if let Some(trace) = &mut trace {
                record_scalar(&mut trace.frame(now), op.to.0.into(), value);
            }
        }
        this.pcs = [this.pcs[1], this.pcs[2], fetch & pc_mask];
        progress.next += 1;
        if progress.halt.is_some() || progress.trap.is_some_and(|(cycle, _)| cycle == now) {
            progress.halt = Some(now);
            break;
        }
    }
    Ok(())
}

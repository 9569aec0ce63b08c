//! Routines: kernels that do one float operation on each record, which a kernel too large to inline them calls.

use std::sync::{Arc, Mutex};

use flow_ir::{Call, LoopReport, Schedule};
use flow_lang::{
    Diagnostic, Expr, ExprKind, Feed, Kernel, KernelParam, Mode, Program, Scalar as Number, Span, Stmt,
    StmtKind, Var, Vars,
};
use flow_machine::microcode::{Control, DELAY_SLOTS, Instruction, Operand, Scalar};
use flow_machine::{Machine, UnitKind};
use flow_schedule::ScheduleError;
use rustc_hash::FxHashMap;

use crate::build::Operation;
use crate::{CompiledKernel, Word, fit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    pub(crate) operation: Operation,
    pub(crate) operands: Number,
    pub(crate) result: Number,
    /// Whether it gives up speed for room.
    pub(crate) is_frugal: bool,
}

/// The routines compiled so far, for one machine.
#[derive(Default)]
pub struct Routines(Mutex<FxHashMap<Routine, Arc<CompiledKernel>>>);

impl Routines {
    /// `span` is that of some use.
    pub(crate) fn get(
        &self,
        routine: Routine,
        program: &Program,
        machine: &Machine,
        span: Span,
    ) -> Result<Arc<CompiledKernel>, Diagnostic> {
        let mut known = self.0.lock().expect("nothing panics with the lock");
        if let Some(compiled) = known.get(&routine) {
            return Ok(compiled.clone());
        }
        let compiled = fit::compile_routine(program, &routine.kernel(span), machine, routine.is_frugal)?;
        Ok(known.entry(routine).or_insert(compiled.into()).clone())
    }
}

impl Routine {
    fn kernel(self, span: Span) -> Kernel {
        let (mut vars, mut params) = (Vars::new(), vec![]);
        let mut parameter = |mode, scalar: Number| {
            let var = vars.push(Var { name: String::new(), ty: scalar.into(), span });
            params.push(KernelParam { mode, var, feed: Feed::SideBySide });
            Expr { kind: ExprKind::Var(var), ty: scalar.into(), span }
        };
        let a = parameter(Mode::In, self.operands);
        let (name, value) = match self.operation {
            Operation::Unary(op) => {
                (format!("{op:?}"), Expr { ty: a.ty.clone(), kind: ExprKind::Unary(op, a.into()), span })
            }
            Operation::Binary(op) => (format!("{op:?}"), a.binary(op, parameter(Mode::In, self.operands))),
            _ => (format!("as {}", self.result), a.cast(self.result)),
        };
        let place = parameter(Mode::Out, self.result).as_place().expect("a variable");
        let body = vec![Stmt { kind: StmtKind::Assign { place, op: None, value }, span }];
        let name = format!("{} {}", self.operands, name.to_lowercase());
        Kernel { name, span, params, reductions: vec![], vars, body, prologue: vec![], epilogue: vec![] }
    }
}

/// A kernel's microcode with its routines behind it. Each routine has the source of its first call.
pub fn link(
    own: &Schedule,
    routines: &[Arc<CompiledKernel>],
    machine: &Machine,
) -> Result<Schedule, ScheduleError> {
    let mut linked = own.clone();
    let own_words = scratchpad_words(&mut linked.microcode, machine).map(|word| *word + 1).max().unwrap_or(0);
    for (number, routine) in routines.iter().enumerate() {
        let (start, mut span) = (linked.microcode.len(), None);
        for (at, instruction) in own.microcode.iter().enumerate() {
            if instruction.control == Control::Call((own.microcode.len() + number - at) as i32) {
                linked.microcode[at].control = Control::Call((start - at) as i32);
                span = span.or(own.spans[at].iter().find_map(|span| *span));
            }
        }
        let (code, span) = (relocated(routine, machine, own_words)?, span.unwrap_or(routine.graph.span));
        let spans = |instruction: &Instruction| {
            instruction.issues.iter().map(|issue| issue.as_ref().map(|_| span)).collect()
        };
        linked.spans.extend(code.iter().map(spans));
        linked.microcode.extend(code);
        linked.loops.extend(routine.schedule.loops.iter().map(|report| LoopReport {
            span,
            code: report.code.start + start..report.code.end + start,
            limit: format!("{}, in `{}`", report.limit, routine.graph.name),
            ..report.clone()
        }));
    }
    Ok(linked)
}

/// A routine that keeps to the last scalars, and to the scratchpad from `first_word` on, and that returns.
fn relocated(
    routine: &CompiledKernel,
    machine: &Machine,
    first_word: u32,
) -> Result<Vec<Instruction>, ScheduleError> {
    let mut code = routine.schedule.microcode.clone();
    for word in scratchpad_words(&mut code, machine) {
        *word += first_word;
        if *word >= machine.scratchpad_words {
            return Err(ScheduleError::Scratchpad { needed: *word + 1, available: machine.scratchpad_words });
        }
    }
    let arguments = &routine.convention.arguments;
    for scalar in code.iter_mut().flat_map(scalars).filter(|scalar| **scalar != Scalar::ZERO) {
        let from_last = match arguments.raw.get(usize::from(scalar.0) - 1) {
            Some(Word::Records) => 1,
            Some(Word::Stream { param }) => 2 + param,
            Some(other) => unreachable!("a routine has no {other:?}"),
            None => usize::from(scalar.0),
        };
        assert!(from_last < Call::SCALARS as usize, "a routine has at most two loops and three streams");
        *scalar = Call::scalar(machine, from_last);
    }
    // The return must come after the last loop's branch and its delay slots.
    let halt = code.len() - 1;
    code[halt].control = Control::Next;
    let after_loops = routine.schedule.loops.iter().map(|report| report.code.end).max().unwrap_or(0);
    let after_branches = code
        .iter()
        .rposition(|instruction| instruction.control != Control::Next)
        .map_or(0, |at| at + 1 + DELAY_SLOTS);
    let leave = halt.saturating_sub(DELAY_SLOTS).max(after_loops).max(after_branches);
    code.resize(leave + 1 + DELAY_SLOTS, Instruction::nop(machine));
    code[leave].control = Control::Return(Call::scalar(machine, 0));
    Ok(code)
}

fn scratchpad_words<'a>(code: &'a mut [Instruction], machine: &Machine) -> impl Iterator<Item = &'a mut u32> {
    let pad = machine.unit_of(UnitKind::Scratchpad);
    code.iter_mut().filter_map(move |instruction| match &mut instruction.issues[pad?].as_mut()?.operands[0] {
        Operand::Immediate { literal, .. } => Some(literal),
        Operand::Register(_) => None,
    })
}

fn scalars(instruction: &mut Instruction) -> impl Iterator<Item = &mut Scalar> {
    let steering = match &mut instruction.control {
        Control::Start(scalar) | Control::IfPositive(scalar, _) | Control::Return(scalar) => Some(scalar),
        _ => None,
    };
    let operands = instruction.issues.iter_mut().flatten().flat_map(|issue| &mut issue.operands);
    let operands = operands.filter_map(|operand| {
        if let Operand::Immediate { scalar, .. } = operand { Some(scalar) } else { None }
    });
    instruction.scalar.iter_mut().flat_map(|op| [&mut op.to, &mut op.from]).chain(steering).chain(operands)
}

//! Runs a kernel's tree on symbols: calls are inlined, branches become selections, and loops are unrolled.
//!
//! It starts out hoping that every loop unrolls and every small variable lives in registers. Where that proves
//! wrong it notes the lesson in a [`Plan`] and starts again.

mod control;
mod expr;
mod loops;
mod survey;
mod variables;

use std::rc::Rc;

use flow_lang::{Diagnostic, Function, FunctionId, Kernel, Mode, Program, Span, Stmt, StmtKind, VarId};
use flow_machine::Machine;
use rustc_hash::{FxHashMap, FxHashSet};

use self::control::{Exit, Path};
use self::survey::Survey;
use crate::build::{Builder, Data, Form};
use crate::fit::TOO_LARGE;
use crate::graph::{Area, Body, Graph, Id, ObjectId};

/// Limits on one pass over a kernel, far above what any microcode store holds.
const MOST_STEPS: usize = 1 << 21;
const MOST_WORK: usize = 1 << 17;
/// A plain parameter of more words than this is passed in the SRF.
const MOST_PLAIN_WORDS: usize = 4;

/// A variable or the result of a function, or of the kernel if there is no function.
type Variable = (Option<FunctionId>, Name);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Name {
    Var(VarId),
    Result,
}

#[derive(Default)]
struct Plan {
    /// The loops that stay loops, and how many iterations each does at a time.
    rolled: FxHashMap<(Option<FunctionId>, Span), u32>,
    in_memory: FxHashSet<Variable>,
}

/// Why a pass ended early.
enum Stop {
    /// The plan has changed.
    Replan,
    Refused(Diagnostic),
}

type Expanded<T = ()> = Result<T, Stop>;

struct Expander<'a> {
    program: &'a Program,
    builder: Builder<'a>,
    plan: &'a mut Plan,
    frame: Frame,
    surveys: FxHashMap<FunctionId, Rc<Survey>>,
    /// By the address of their bytes in the tree.
    constants: FxHashMap<(*const u8, flow_lang::Type), Data>,
    steps: usize,
}

/// One call of a function, or the kernel.
struct Frame {
    function: Option<FunctionId>,
    survey: Rc<Survey>,
    /// Whether the call takes place.
    called: Id,
    path: Path,
    /// The paths that have jumped ahead, and have yet to be rejoined.
    exits: Vec<(Exit, Path)>,
    /// Where its assigned variables live, for those in memory.
    objects: Vec<ObjectId>,
}

impl Frame {
    fn new(function: Option<FunctionId>, survey: Rc<Survey>, called: Id) -> Frame {
        let path = Path { active: Graph::ONE, bindings: vec![] };
        Frame { function, survey, called, path, exits: vec![], objects: vec![] }
    }
}

/// `budget` is the most [work](Graph::work) that one unrolled loop may be.
pub fn expand(
    program: &Program,
    kernel: &Kernel,
    machine: &Machine,
    budget: usize,
) -> Result<Body, Diagnostic> {
    let mut plan = Plan::default();
    let survey = Rc::new(Survey::of(&kernel.body, None));
    loop {
        let expander = Expander {
            program,
            builder: Builder::new(machine, budget, kernel.span),
            plan: &mut plan,
            frame: Frame::new(None, survey.clone(), Graph::ONE),
            surveys: FxHashMap::default(),
            constants: FxHashMap::default(),
            steps: 0,
        };
        match expander.kernel(kernel) {
            Ok(body) => return Ok(body),
            Err(Stop::Refused(refusal)) => return Err(refusal),
            Err(Stop::Replan) => {}
        }
    }
}

fn unsupported(what: &str, span: Span) -> Stop {
    let message = format!("{what} not supported yet in kernels");
    Stop::Refused(Diagnostic::error("unsupported", message).label(span, ""))
}

impl Expander<'_> {
    fn kernel(mut self, kernel: &Kernel) -> Expanded<Body> {
        let records = self.builder.open_loop(&[], &[]);
        let outputs = self.bind_parameters(kernel)?;
        self.builder.flush_all();
        self.catching(Exit::Return, |this| match kernel.body.split_last() {
            Some((last, rest)) => {
                this.statements(rest)?;
                this.last_statement(last)
            }
            None => Ok(()),
        })?;
        for (var, record) in outputs {
            let value = self.lookup(Name::Var(var)).clone();
            if let (Form::Memory(to), Form::Word(_) | Form::Parts(_)) = (record.form, &value.form) {
                self.builder.graph.span = kernel.vars[var].span;
                self.builder.store(to, &value);
            }
        }
        Ok(self.builder.finish(records))
    }

    /// Gives each `out` parameter and its record.
    fn bind_parameters(&mut self, kernel: &Kernel) -> Expanded<Vec<(VarId, Data)>> {
        // Half of the sequencer's registers are left for addresses and counts.
        let mut spare_words =
            (self.builder.machine.scalars as usize / 2).saturating_sub(kernel.params.len() + 3);
        let mut outputs = vec![];
        for (param, declared) in kernel.params.iter().enumerate() {
            let (var, name) = (&kernel.vars[declared.var], Name::Var(declared.var));
            self.builder.graph.span = var.span;
            let area =
                if declared.mode == Mode::Plain { Area::Plain { param } } else { Area::Record { param } };
            let address = self.builder.object(area, var.ty.size());
            let (stored, words) = (Data::new(&var.ty, Form::Memory(address)), var.ty.size().div_ceil(4));
            let in_registers = !self.wants_memory(name, &var.ty);
            let data = match declared.mode {
                Mode::Plain if in_registers && words <= MOST_PLAIN_WORDS.min(spare_words + 1) => {
                    spare_words -= words - 1;
                    self.builder.argument(&var.ty, param)
                }
                Mode::Plain | Mode::In => stored,
                Mode::Out if in_registers => {
                    outputs.push((declared.var, stored));
                    self.builder.settle(&Data::zero(&var.ty))
                }
                Mode::Out => {
                    self.builder.store(address, &Data::zero(&var.ty));
                    self.frame.objects.push(address.object);
                    stored
                }
                Mode::Push => return Err(unsupported("`push` parameters are", var.span)),
                Mode::Reduce => return Err(unsupported("`reduce` parameters are", var.span)),
            };
            self.frame.path.bindings.push((name, data));
        }
        Ok(outputs)
    }

    /// A kernel that ends by copying a local to an output has that local built in place instead.
    fn last_statement(&mut self, last: &Stmt) -> Expanded {
        if let StmtKind::Assign { place, op: None, value } = &last.kind
            && place.path.is_empty()
            && self.frame.path.active == Graph::ONE
            && self.frame.survey.mentions[&place.var] == 1
        {
            let (name, value) = (Name::Var(place.var), self.expr(value)?);
            self.builder.graph.span = last.span;
            return match (self.lookup(name).form.clone(), &value.form) {
                (Form::Memory(to), Form::Memory(from)) if self.builder.relocate(from.object, to.object) => {
                    Ok(())
                }
                (Form::Parts(_), Form::Memory(_)) => self.move_to_memory(name),
                _ => self.assign(name, &[], None, value),
            };
        }
        self.statements(std::slice::from_ref(last))
    }

    fn call(&mut self, id: FunctionId, arguments: Vec<Data>) -> Expanded<Data> {
        let function = &self.program.functions[id];
        let survey = || Rc::new(Survey::of(&function.body.stmts, function.body.value.as_deref()));
        let survey = self.surveys.entry(id).or_insert_with(survey).clone();
        let frame = Frame::new(Some(id), survey, self.guard());
        let caller = std::mem::replace(&mut self.frame, frame);
        let result = self.function(function, arguments);
        self.frame = caller;
        result
    }

    fn function(&mut self, function: &Function, arguments: Vec<Data>) -> Expanded<Data> {
        for (&param, argument) in function.params.iter().zip(arguments) {
            self.bind(Name::Var(param), argument);
        }
        if !self.frame.survey.returns {
            return self.block(&function.body, &function.result);
        }
        self.bind(Name::Result, Data::zero(&function.result));
        self.catching(Exit::Return, |this| {
            let value = this.block(&function.body, &function.result)?;
            this.assign(Name::Result, &[], None, value)
        })?;
        Ok(self.lookup(Name::Result).clone())
    }

    /// Counts a step at `span`, which becomes the source of new operations.
    fn step(&mut self, span: Span) -> Expanded {
        self.steps += 1;
        self.builder.graph.span = span;
        if self.steps <= MOST_STEPS && self.builder.graph.work <= MOST_WORK {
            return Ok(());
        }
        let message = format!("with its calls inlined, the kernel has more than {MOST_WORK} operations");
        let error = Diagnostic::error(TOO_LARGE, message).label(span, "reached here");
        Err(Stop::Refused(error.help("split it into several kernels")))
    }
}

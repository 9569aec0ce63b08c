//! Runs a kernel's tree on symbols: calls are inlined, branches become selections, and loops are unrolled.
//!
//! It starts out hoping that every loop unrolls and every small variable lives in registers. Where that proves
//! wrong it notes the lesson in a [`Plan`] and starts again.

mod control;
mod expr;
mod loops;
mod parameters;
mod survey;
mod variables;

use std::collections::BTreeMap;
use std::rc::Rc;

use flow_lang::{Diagnostic, Function, FunctionId, Kernel, Program, Span, Stmt, StmtKind, VarId};
use flow_machine::Machine;
use rustc_hash::{FxHashMap, FxHashSet};

use self::control::{Exit, Path};
use self::parameters::Outlet;
use self::survey::Survey;
use crate::build::{Builder, Data, Form, OpenLoop};
use crate::fit::TOO_LARGE;
use crate::graph::{Body, Graph, Id, ObjectId};
use crate::{Style, soft};

/// Limits on one pass over a kernel, far above what any microcode store holds.
const MOST_STEPS: usize = 1 << 21;
const MOST_WORK: usize = 1 << 17;

/// A variable or the result of a function, or of the kernel if there is no function.
type Variable = (Option<FunctionId>, Name);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Name {
    Var(VarId),
    Result,
}

#[derive(Default)]
struct Plan {
    /// The loops that stay loops, by the address of their bodies, and how many iterations each does at a time.
    rolled: FxHashMap<*const Stmt, u32>,
    in_memory: FxHashSet<Variable>,
    /// The `push` parameters for which a strip may have too little room.
    unbounded: FxHashSet<VarId>,
}

/// Why a pass ended early.
enum Stop {
    /// The plan has changed.
    Replan,
    Refused(Diagnostic),
}

type Expanded<T = ()> = Result<T, Stop>;

struct Expander<'a, 'm> {
    program: &'a Program,
    builder: &'a mut Builder<'m>,
    plan: &'a mut Plan,
    frame: Frame,
    surveys: FxHashMap<FunctionId, Rc<Survey>>,
    /// By the address of their bytes in the tree.
    constants: FxHashMap<(*const u8, flow_lang::Type), Data>,
    steps: usize,
    outlets: FxHashMap<VarId, Outlet>,
    /// How often the present statement runs for a record at most, if that is known.
    repeats: Option<u32>,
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

/// Also gives the most that a record pushes, by parameter.
pub fn expand(
    program: &Program,
    kernel: &Kernel,
    machine: &Machine,
    style: Style,
) -> Result<(Body, BTreeMap<usize, Option<u32>>), Diagnostic> {
    let mut plan = Plan::default();
    let survey = Rc::new(Survey::of(&[&kernel.prologue[..], &kernel.body, &kernel.epilogue].concat(), None));
    loop {
        let mut builder = Builder::new(machine, style, kernel.span);
        let mut expander = Expander::new(program, &mut builder, &mut plan, survey.clone());
        match expander.kernel(kernel) {
            Ok((records, next)) => {
                let pushes = expander.outlets.values().map(|outlet| (outlet.param, outlet.most)).collect();
                return Ok((builder.finish(records, &next), pushes));
            }
            Err(Stop::Refused(refusal)) => return Err(refusal),
            Err(Stop::Replan) => {}
        }
    }
}

/// The result of a function of the float library. Its operations get the source of the present one.
pub fn inline_library(builder: &mut Builder, name: &str, arguments: Vec<Data>) -> Data {
    let outer = (builder.graph.caller, builder.graph.span, builder.graph.in_soft_float);
    (builder.graph.caller, builder.graph.in_soft_float) = (Some(builder.graph.source()), true);
    let result = Expander::new(&soft::LIBRARY, builder, &mut Plan::default(), Rc::default())
        .call(soft::function(name), arguments);
    (builder.graph.caller, builder.graph.span, builder.graph.in_soft_float) = outer;
    result.unwrap_or_else(|_| unreachable!("the library keeps to registers, and its loops need no plan"))
}

impl<'a, 'm> Expander<'a, 'm> {
    fn new(
        program: &'a Program,
        builder: &'a mut Builder<'m>,
        plan: &'a mut Plan,
        survey: Rc<Survey>,
    ) -> Self {
        Expander {
            program,
            builder,
            plan,
            frame: Frame::new(None, survey, Graph::ONE),
            surveys: FxHashMap::default(),
            constants: FxHashMap::default(),
            steps: 0,
            outlets: FxHashMap::default(),
            repeats: Some(1),
        }
    }

    fn is_library(&self) -> bool {
        self.builder.graph.in_soft_float
    }

    /// Gives the loop over the records, still open, and what it carries to the next.
    fn kernel(&mut self, kernel: &Kernel) -> Expanded<(OpenLoop, Vec<Id>)> {
        let (records, results) = self.bind_parameters(kernel);
        self.builder.flush_all();
        self.statements(&kernel.prologue)?;
        self.catching(Exit::Return, |this| match kernel.body.split_last() {
            Some((last, rest)) if kernel.epilogue.is_empty() => {
                this.statements(rest)?;
                this.last_statement(last)
            }
            _ => this.statements(&kernel.body),
        })?;
        self.statements(&kernel.epilogue)?;
        Ok((records, self.store_results(kernel, &results)))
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
        if self.steps <= MOST_STEPS && self.builder.graph.work <= MOST_WORK || self.is_library() {
            return Ok(());
        }
        let message = format!("with its calls inlined, the kernel has more than {MOST_WORK} operations");
        let error = Diagnostic::error(TOO_LARGE, message).label(span, "reached here");
        Err(Stop::Refused(error.help("split it into several kernels")))
    }
}

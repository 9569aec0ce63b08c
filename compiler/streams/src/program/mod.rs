//! Turns the typed `program` into controller code, in one walk.

mod arguments;
mod arithmetic;
mod calls;
mod expressions;
mod sections;
mod statements;
mod streams;
mod views;

use std::collections::HashMap;

use flow_lang::{Diagnostic, FunctionId, MainParam, Part, Program, Span, StreamId, VarId, Vars};
use flow_lower::CompiledKernel;
use flow_machine::Machine;
use flow_machine::controller::Queue;
use flow_machine::host::JobRegister;
use itertools::Itertools;

use self::expressions::CompiledFunction;
use self::sections::Sections;
use self::streams::StreamState;
use self::views::LateCopy;
use crate::code::{Builder, Label, Word};
use crate::host::BlockLayout;
use crate::plan::{Context, StoreLayout};
use crate::runtime::{access::Access, arena::Block, copy, job::JobBlock, scoreboard};
use crate::{FIRST_KERNEL_FAULT, Level, PlannedChain, StreamProgram};

/// A larger plain parameter stays in memory unless the program itself reads it.
const FETCHED_PLAIN_BYTES: usize = 64;

pub enum Error {
    /// The program does not fit the machine.
    Refused(Diagnostic),
    /// A plan fails its check.
    Internal(String),
}

impl From<Diagnostic> for Error {
    fn from(refusal: Diagnostic) -> Error {
        Error::Refused(refusal)
    }
}

type Result<T> = std::result::Result<T, Error>;

struct Generator<'a> {
    b: Builder<'a>,
    program: &'a Program,
    context: Context<'a>,
    chains: Vec<PlannedChain>,
    sections: Sections,
    job: JobBlock,
    /// The address in memory of each of the program's plain parameters.
    plain: HashMap<VarId, Word>,
    streams: HashMap<StreamId, StreamState>,
    functions: HashMap<FunctionId, CompiledFunction>,
    /// The copies to make, and the blocks to free, when the statement being compiled ends.
    statement_copies: Vec<LateCopy>,
    statement_blocks: Vec<Block>,
    /// The streams that its list of statements has declared.
    scope_streams: Vec<StreamId>,
    frame: Frame<'a>,
}

/// The program or function being compiled.
struct Frame<'a> {
    vars: &'a Vars,
    /// The byte address of each variable met so far.
    addresses: HashMap<VarId, Word>,
    /// Where `continue` and `break` go, for each enclosing loop.
    loops: Vec<[Label; 2]>,
    /// Where `return` goes, and the address at which it leaves a value.
    end: Label,
    result: Option<Word>,
}

impl<'a> Frame<'a> {
    fn new(b: &mut Builder, vars: &'a Vars, result: Option<Word>) -> Self {
        Frame { vars, addresses: HashMap::new(), loops: Vec::new(), end: b.label(), result }
    }
}

/// Compiles the entry program, given its kernels in order.
pub fn compile(
    program: &Program,
    kernels: &[CompiledKernel],
    machine: &Machine,
    level: Level,
) -> Result<StreamProgram> {
    let mut b = Builder::new(machine, level);
    copy::plan(&b)
        .check(machine)
        .map_err(|cause| Error::Internal(format!("the plan of copies fails its check: {cause}")))?;
    let entry = b.begin_routine();
    let mut generator = Generator::new(b, program, kernels);
    generator.statements(&program.main.body)?;
    generator.b.place(generator.frame.end);
    let body = generator.b.end_routine(entry);

    generator.b.span = Some(program.main.span);
    generator.start();
    let Generator { mut b, job, context, chains, mut sections, .. } = generator;
    b.call(body);
    job.halt(&mut b, 0.into(), [0.into(), 0.into()]);

    if !b.fits() {
        let overlays = sections.begin_overlays();
        b.use_overlays(|b, [offset, bytes, place]| {
            scoreboard::exchange(b, Queue::Load, &Access::dense(overlays + offset, bytes), place)
        });
    }
    let controller = b.link().map_err(|needed| too_large(program, machine, needed))?;
    if controller.sites.last().is_some_and(|site| site.code >= FIRST_KERNEL_FAULT) {
        let message = format!("`{}` has more places to fault than there are fault codes", program.main.name);
        return Err(Diagnostic::error("program-too-large", message).label(program.main.span, "").into());
    }
    let entries = program.kernels.indices().map(|kernel| context.store.entry(kernel)).collect();
    Ok(StreamProgram { sections: sections.finish(&controller.overlays), controller, entries, chains })
}

fn too_large(program: &Program, machine: &Machine, needed: u64) -> Diagnostic {
    let (name, have) = (&program.main.name, machine.controller_bytes);
    let message =
        format!("`{name}` needs {needed} bytes for its code and variables, and the controller has {have}");
    let size = needed.div_ceil(1024).next_power_of_two();
    Diagnostic::error("program-too-large", message)
        .label(program.main.span, "")
        .help(format!("set `controller_kb = {size}` in the machine file"))
        .help("or keep large arrays in streams, and put repeated calls in a loop: each call takes room of its own")
}

impl<'a> Generator<'a> {
    fn new(mut b: Builder<'a>, program: &'a Program, kernels: &'a [CompiledKernel]) -> Self {
        let main = &program.main;
        let layout = BlockLayout::of(&main.interface());
        let parameters = || main.params.iter().zip(layout.offsets.iter().copied());
        let is_large =
            |param| matches!(param, MainParam::Plain(var) if main.vars[var].ty.size() > FETCHED_PLAIN_BYTES);
        let first_large = parameters().filter_map(|(&param, offset)| is_large(param).then_some(offset)).min();
        let job = JobBlock::new(&mut b, first_large.unwrap_or(layout.words), layout.result_words);

        let mut frame = Frame::new(&mut b, &main.vars, None);
        let (mut plain, mut streams) = (HashMap::new(), HashMap::new());
        for (&param, offset) in parameters() {
            if let MainParam::Plain(var) = param {
                plain.insert(var, Word::Host(JobRegister::Job) + 4 * offset);
            }
            let Some(first) = job.word(offset) else { continue };
            match param {
                MainParam::Plain(var) | MainParam::OutValue(var) => {
                    frame.addresses.extend([(var, first.address())])
                }
                MainParam::In(stream) => streams.extend([(stream, StreamState::input(&mut b, first))]),
                MainParam::OutStream(stream) => streams.extend([(stream, StreamState::output(first))]),
            }
        }
        let store =
            StoreLayout::new(b.machine, kernels.iter().map(|kernel| kernel.schedule.microcode.len() as u32));
        let mentions = Part::Stmts(&main.body).streams().counts();
        Generator {
            context: Context { program, kernels, machine: b.machine, level: b.level, store, mentions },
            chains: Vec::new(),
            sections: Sections::new(b.machine, program, kernels),
            b,
            program,
            job,
            plain,
            streams,
            functions: HashMap::new(),
            statement_copies: Vec::new(),
            statement_blocks: Vec::new(),
            scope_streams: Vec::new(),
            frame,
        }
    }

    /// Fetches what the body turned out to need.
    fn start(&mut self) {
        self.job.fetch(&mut self.b);
        let main = &self.program.main;
        for &param in &main.params {
            if let MainParam::Plain(var) = param
                && let size = main.vars[var].ty.size()
                && size > FETCHED_PLAIN_BYTES
                && let Some(local) = self.frame.addresses.get(&var)
            {
                let value = Access::dense(&self.plain[&var], size as u32);
                scoreboard::exchange(&mut self.b, Queue::Load, &value, local.clone());
            }
        }
    }

    /// Compiles code that comes from `span`.
    fn at<T>(&mut self, span: Span, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.b.span.replace(span);
        let result = compile(self);
        self.b.span = outer;
        result
    }
}

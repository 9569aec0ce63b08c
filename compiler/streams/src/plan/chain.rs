//! Joins calls into a chain: each strip goes through all of their kernels, and what one makes for another stays in
//! the SRF. It reaches memory only if something else reads it.

use std::collections::HashMap;

use flow_lang::{Argument, Feed, KernelId, MainParam, Part, Program, Span, StreamId, View, ViewKind};
use flow_lower::{CompiledKernel, Word};
use flow_machine::Machine;
use flow_machine::controller::Queue;
use itertools::Itertools;

use super::{Life, Need, Plan, Step, StoreLayout};
use crate::Level;

/// A short stream is dealt to lanes in units, so larger ones would leave lanes idle.
const MOST_UNIT: u32 = 64;
/// The pushes for each record that a buffer has room for, if there is no bound and they are small.
const USUAL_PUSHES: u32 = 4;

pub struct Context<'a> {
    pub program: &'a Program,
    pub kernels: &'a [CompiledKernel],
    pub machine: &'a Machine,
    pub level: Level,
    pub store: StoreLayout,
    /// How often the program's views name each stream.
    pub mentions: HashMap<StreamId, usize>,
}

/// One call.
#[derive(Clone)]
pub struct Link<'a> {
    pub kernel: KernelId,
    pub args: &'a [Argument],
    pub span: Span,
    /// It has one record for so many of the first call's.
    pub divisor: u32,
    /// For each `in` and `out` parameter but a counted one, its flow.
    flows: HashMap<usize, usize>,
}

/// The records of one stream on their way through the SRF.
#[derive(Clone)]
struct Flow<'a> {
    view: &'a View,
    /// The link and the parameter that load or write it.
    origin: (usize, usize),
    is_written: bool,
}

/// What becomes of a stream argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// It is transferred, through this buffer.
    Moved(usize),
    /// An input that a link before has brought or made.
    Linked,
    /// Its length counts, but its records go nowhere.
    Unmoved,
}

#[derive(Clone, Default)]
pub struct Chain<'a> {
    pub links: Vec<Link<'a>>,
    flows: Vec<Flow<'a>>,
}

pub struct Planned {
    pub plan: Plan,
    /// For each link, the buffer behind each argument that has one, and the use of each `in` and `out` parameter.
    pub buffers: Vec<HashMap<Word, usize>>,
    pub uses: Vec<HashMap<usize, Use>>,
}

fn written(argument: &Argument) -> Option<StreamId> {
    match argument {
        Argument::Out(view) => view.root(),
        Argument::Push(stream) => Some(*stream),
        Argument::State { result, .. } => *result,
        _ => None,
    }
}

fn named(argument: &Argument) -> impl Iterator<Item = StreamId> {
    Part::of_argument(argument).into_iter().flat_map(Part::streams)
}

impl Link<'_> {
    /// The most lanes that it may use.
    pub fn lanes(&self, machine: &Machine) -> u32 {
        let limits = self.args.iter().filter_map(|argument| {
            if let Argument::State { lanes, .. } = argument { Some(*lanes) } else { None }
        });
        limits.fold(machine.lanes, u32::min)
    }

    /// Whether a strip may have to run again for its pushes.
    pub fn reruns(&self, context: &Context) -> bool {
        context.kernels[self.kernel.index()].convention.most_pushes.values().any(Option::is_none)
    }

    fn runs_alone(&self, context: &Context) -> bool {
        let has_statements = self.args.iter().flat_map(Part::of_argument).any(Part::has_statements);
        self.reruns(context) || has_statements || !self.args.iter().filter_map(written).all_unique()
    }
}

impl<'a> Chain<'a> {
    pub fn new(context: &Context, kernel: KernelId, args: &'a [Argument], span: Span) -> Chain<'a> {
        let mut chain = Chain::default();
        chain.add(context, Link { kernel, args, span, divisor: 1, flows: HashMap::new() });
        chain
    }

    fn arguments(&self) -> impl Iterator<Item = (&Link<'a>, &'a Argument)> {
        self.links.iter().flat_map(|link| link.args.iter().map(move |argument| (link, argument)))
    }

    pub fn touches(&self, stream: StreamId) -> bool {
        self.arguments().any(|(_, argument)| named(argument).chain(written(argument)).contains(&stream))
    }

    /// Whether a stream may get another length, and so another place.
    pub fn resizes(&self, stream: StreamId) -> bool {
        let is_part =
            |argument: &Argument| matches!(argument, Argument::Out(view) if view.as_stream().is_none());
        self.arguments().any(|(_, argument)| written(argument) == Some(stream) && !is_part(argument))
    }

    /// The flow that holds a view's records already, and how many of its records make one of the view's.
    fn source(&self, view: &View) -> Option<(usize, u32)> {
        let (stream, size) = match &view.kind {
            ViewKind::Chunks { base, size } => (base.as_stream()?, *size as u32),
            _ => (view.as_stream()?, 1),
        };
        Some((self.flows.iter().rposition(|flow| flow.view.as_stream() == Some(stream))?, size))
    }

    fn add(&mut self, context: &Context, mut link: Link<'a>) {
        let (number, params) = (self.links.len(), &context.program.kernels[link.kernel].params);
        let earlier = self.clone();
        for (param, argument) in link.args.iter().enumerate() {
            let (view, is_written) = match argument {
                Argument::In(view) if params[param].feed != Feed::Counted => (view, false),
                Argument::Out(view) => (view, true),
                _ => continue,
            };
            let is_twin = |flow: &Flow| {
                flow.origin.0 == number
                    && !flow.is_written
                    && view.as_stream().is_some_and(|it| flow.view.as_stream() == Some(it))
            };
            let known =
                earlier.source(view).map(|(flow, _)| flow).or_else(|| self.flows.iter().position(is_twin));
            let flow = known.filter(|_| !is_written).unwrap_or(self.flows.len());
            if flow == self.flows.len() {
                self.flows.push(Flow { view, origin: (number, param), is_written });
            }
            link.flows.insert(param, flow);
        }
        self.links.push(link);
    }

    /// The chain with one more call, if that takes something from it and gives the same results as it would alone.
    pub fn joined(
        &self,
        context: &Context,
        kernel: KernelId,
        args: &'a [Argument],
        span: Span,
    ) -> Option<Chain<'a>> {
        let source =
            |argument: &Argument| if let Argument::In(view) = argument { self.source(view) } else { None };
        let divisors = args
            .iter()
            .filter_map(source)
            .map(|(flow, size)| self.links[self.flows[flow].origin.0].divisor.saturating_mul(size));
        let link =
            Link { kernel, args, span, divisor: divisors.dedup().exactly_one().ok()?, flows: HashMap::new() };

        let changed = self.arguments().filter_map(|(_, argument)| written(argument)).collect_vec();
        // A stream may be written again only where every strip is read before it is written.
        let is_whole = |argument: &Argument| matches!(argument, Argument::In(view) | Argument::Out(view) if view.as_stream().is_some());
        let is_free = |stream, argument: &Argument| {
            let mut users = self
                .arguments()
                .filter(|(_, earlier)| named(earlier).chain(written(earlier)).contains(&stream));
            users.all(|(user, earlier)| {
                is_whole(argument) && is_whole(earlier) && user.divisor == link.divisor
            })
        };
        let is_safe = |argument: &Argument| {
            let reads_memory =
                source(argument).is_none() && !(is_whole(argument) && written(argument).is_some());
            !(reads_memory && named(argument).any(|stream| changed.contains(&stream)))
                && written(argument).is_none_or(|stream| is_free(stream, argument))
        };
        let first = &self.links[0];
        let suits = context.level == Level::Overlapped
            && link.divisor <= MOST_UNIT
            && self.links.iter().all(|other| {
                link.divisor.is_multiple_of(other.divisor) || other.divisor.is_multiple_of(link.divisor)
            })
            && link.lanes(context.machine) == first.lanes(context.machine)
            && !link.runs_alone(context)
            && !first.runs_alone(context)
            && context.store.rivals(kernel).all(|rival| self.links.iter().all(|other| other.kernel != rival))
            && args.iter().all(is_safe);
        let mut chain = suits.then(|| self.clone())?;
        chain.add(context, link);
        Some(chain)
    }

    /// Whether what a flow holds must reach memory.
    fn is_stored(&self, context: &Context, number: usize) -> bool {
        let Some(stream) = self.flows[number].view.as_stream().filter(|_| context.level == Level::Overlapped)
        else {
            return true;
        };
        let mut flows =
            self.flows.iter().enumerate().filter(|(_, flow)| flow.view.as_stream() == Some(stream));
        let is_result = context.program.main.params.contains(&MainParam::OutStream(stream));
        let (is_loaded, is_last) = (
            flows.clone().any(|(_, flow)| !flow.is_written),
            flows.next_back().is_some_and(|last| last.0 == number),
        );
        let own = self.arguments().filter(|(_, argument)| matches!(argument, Argument::In(view) | Argument::Out(view) if self.source(view).is_some()));
        let own = own.flat_map(|(_, argument)| named(argument)).filter(|&other| other == stream).count();
        is_last && (is_result || is_loaded || context.mentions[&stream] > own)
    }

    /// Fails with the bytes that a bank would need.
    pub fn plan(&self, context: &Context) -> Result<Planned, u64> {
        let (mut needs, mut of_flows, mut buffers) = (Vec::<Need>::new(), HashMap::new(), vec![]);
        let (mut loads, mut kernels, mut stores) = (vec![], vec![], vec![]);
        for (number, link) in self.links.iter().enumerate() {
            let (mut own, mut step) = (HashMap::new(), Step::new(Queue::Kernel, vec![], vec![]));
            for &word in &context.kernels[link.kernel.index()].convention.arguments {
                let flow = if let Word::Stream { param } = word { Some(link.flows[&param]) } else { None };
                let buffer = match flow.and_then(|flow| of_flows.get(&flow)) {
                    Some(&buffer) => buffer,
                    None => {
                        let Some(need) = flow
                            .map(|flow| self.flow_need(context, flow))
                            .or_else(|| self.need(context, number, word))
                        else {
                            continue;
                        };
                        let is_loaded = flow.is_some_and(|flow| !self.flows[flow].is_written);
                        if need.life == Life::Transferred {
                            if is_loaded { &mut loads } else { &mut stores }.push(needs.len());
                        }
                        of_flows.extend(flow.map(|flow| (flow, needs.len())));
                        needs.push(need);
                        needs.len() - 1
                    }
                };
                let writes = match word {
                    Word::Stream { param } => matches!(link.args[param], Argument::Out(_)),
                    _ => needs[buffer].life != Life::Whole || matches!(word, Word::State { .. }),
                };
                if writes { &mut step.writes } else { &mut step.reads }.push(buffer);
                own.insert(word, buffer);
            }
            buffers.push(own);
            kernels.push(step);
        }
        let uses = self.links.iter().enumerate().map(|(number, link)| {
            let use_of = |param, flow| match of_flows.get(&flow) {
                _ if self.flows[flow].origin != (number, param) => Use::Linked,
                Some(&buffer) if needs[buffer].life == Life::Transferred => Use::Moved(buffer),
                _ => Use::Unmoved,
            };
            link.flows.iter().map(|(&param, &flow)| (param, use_of(param, flow))).collect()
        });
        let uses = uses.collect();
        // A kernel may have nothing but a state, and must still be given whole units.
        needs.extend(
            self.links.iter().map(|link| Need { divisor: link.divisor, ..Need::fixed("", 0, Life::Whole) }),
        );
        let steps = [
            vec![Step::new(Queue::Load, vec![], loads)],
            kernels,
            vec![Step::new(Queue::Store, stores, vec![])],
        ]
        .concat();
        let two_sets = context.level == Level::Overlapped && !self.links[0].reruns(context);
        let mut plan = Plan::new(context.machine, &needs, steps, two_sets)?;
        plan.buffers.truncate(needs.len() - self.links.len());
        Ok(Planned { plan, buffers, uses })
    }

    fn flow_need(&self, context: &Context, number: usize) -> Need {
        let Flow { view, origin: (first, param), is_written } = self.flows[number];
        let (link, size) = (&self.links[first], view.record.size() as u32);
        let kernel = &context.program.kernels[link.kernel];
        let last = self.links.iter().rposition(|link| link.flows.values().contains(&number)).unwrap_or(first);
        let each = if let Feed::Pitch(pitch) = kernel.params[param].feed { pitch as u32 } else { size };
        Need {
            name: view.root().map_or(&kernel.name, |root| &context.program.main.streams[root].name).clone(),
            fixed: size - each,
            each,
            divisor: link.divisor,
            life: if is_written && !self.is_stored(context, number) {
                Life::Kernels(first..last + 1)
            } else {
                Life::Transferred
            },
        }
    }

    /// For an argument that is the address of something other than a flow.
    fn need(&self, context: &Context, number: usize, word: Word) -> Option<Need> {
        let link = &self.links[number];
        let (kernel, convention) =
            (&context.program.kernels[link.kernel], &context.kernels[link.kernel.index()].convention);
        let var = |param: usize| &kernel.vars[kernel.params[param].var];
        Some(match word {
            Word::PlainCopy { param } | Word::State { param } => {
                Need::fixed(&var(param).name, var(param).ty.size(), Life::Whole)
            }
            Word::Tables => Need::fixed("tables", convention.tables.len(), Life::Whole),
            Word::Lane => Need::fixed("lane", 4, Life::Whole),
            Word::Workspace => Need::fixed(
                "workspace",
                convention.workspace_bytes as usize,
                Life::Kernels(number..number + 1),
            ),
            Word::PushCount { .. } => Need::fixed("count", 4, Life::Transferred),
            Word::Pushed { param } => {
                let size = var(param).ty.size() as u32;
                let usual = (context.machine.bank_bytes / 16 / size).clamp(1, USUAL_PUSHES);
                let each = size * convention.most_pushes[&param].unwrap_or(usual);
                Need {
                    each,
                    divisor: link.divisor,
                    ..Need::fixed(&var(param).name, size as usize, Life::Transferred)
                }
            }
            _ => return None,
        })
    }
}

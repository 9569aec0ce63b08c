//! A chain of calls: its arguments are evaluated, its streams are sized, and the strip loop does the rest.

use flow_lang::{Argument, Diagnostic, Feed, KernelId, StreamId};
use flow_lower::Word as Role;
use flow_machine::controller::{Queue, banks};
use itertools::Itertools;

use super::arguments::Arguments;
use super::streams::{Home, no_room};
use super::views::Selection;
use super::{Error, Generator, Result};
use crate::PlannedChain;
use crate::code::{Arithmetic, Builder, Word};
use crate::plan::{Chain, Link, Planned, Use};
use crate::runtime::access::Access;
use crate::runtime::copy;
use crate::runtime::drain::Outlet;
use crate::runtime::scoreboard::move_apart;
use crate::runtime::strips::{Channel, KernelCall, Pipeline, Route, Saved};

/// A state whose last values go to a stream.
struct Kept {
    stream: StreamId,
    lanes: u32,
    /// The link and the parameter.
    place: (usize, usize),
}

impl<'a> Generator<'a> {
    pub(super) fn run_chain(&mut self, chain: &Chain<'a>) -> Result<()> {
        let planned = self.plan(chain)?;
        let links = || chain.links.iter().enumerate();
        let arguments = links().map(|(number, link)| {
            self.at(link.span, |this| this.arguments(chain, link, &planned.uses[number]))
        });
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let is_input = |param: usize| matches!(chain.links[0].args[param], Argument::In(_));
        let (_, first) =
            arguments[0].views.iter().find(|(param, _)| is_input(*param)).expect("a kernel has an input");
        let mut pipeline = Pipeline {
            plan: &planned.plan,
            count: self.b.keep(&first.length),
            lanes: chain.links[0].lanes(self.b.machine).into(),
            records: planned.plan.records.into(),
            loads: vec![],
            kernels: vec![],
            stores: vec![],
            outlets: vec![],
            reruns: None,
        };
        for is_loading in [true, false] {
            for (number, link) in links() {
                self.connect(
                    &mut pipeline,
                    link,
                    &planned.uses[number],
                    &arguments[number],
                    is_loading.then_some(first),
                )?;
            }
        }
        let kept = links().flat_map(|(number, link)| {
            link.args.iter().enumerate().filter_map(move |(param, argument)| match *argument {
                Argument::State { lanes, result: Some(stream), .. } => {
                    Some(Kept { stream, lanes, place: (number, param) })
                }
                _ => None,
            })
        });
        let kept = kept.collect_vec();
        kept.iter()
            .for_each(|kept| self.resize(kept.stream, &kept.lanes.into(), chain.links[kept.place.0].span));

        for (number, link) in links() {
            self.load_kernel(link.kernel);
            let roles = &self.context.kernels[link.kernel.index()].convention.arguments;
            let words = roles
                .iter()
                .map(|&role| self.kernel_argument(role, (number, link), &planned, &arguments[number]));
            let arguments = words.collect::<Result<_>>()?;
            pipeline.kernels.push(KernelCall {
                entry: self.context.store.entry(link.kernel),
                divisor: link.divisor,
                arguments,
            });
        }
        if chain.links[0].reruns(&self.context) {
            let link = &chain.links[0];
            let states = link.args.iter().enumerate().filter_map(|(param, argument)| match argument {
                Argument::State { initial, .. } => {
                    Some((*planned.buffers[0].get(&Role::State { param })?, initial.ty.size() as u32))
                }
                _ => None,
            });
            let saved = states.map(|(buffer, bytes)| Saved {
                buffer,
                bytes,
                address: self.for_each_lane(bytes, link),
            });
            pipeline.reruns = Some(saved.collect());
        }
        let pushed = self.open_outlets(&mut pipeline, chain, &planned);
        pipeline.run(&mut self.b);
        for stream in pushed {
            let (state, size) = (self.stream(stream), self.program.main.streams[stream].record.size() as u32);
            if let Home::Arena(block) = state.home {
                block.trim(&mut self.b, state.length * size);
            }
        }
        kept.iter().for_each(|kept| self.store_state(kept, &planned, &arguments[kept.place.0]));
        let kernels = chain.links.iter().map(|link| link.kernel).collect();
        self.chains.push(PlannedChain { span: chain.links[0].span, kernels, plan: planned.plan });
        Ok(())
    }

    fn plan(&self, chain: &Chain) -> Result<Planned> {
        let planned =
            chain.plan(&self.context).map_err(|needed| self.srf_too_small(&chain.links[0], needed))?;
        planned.plan.check(self.b.machine).map_err(|cause| {
            let place = self.program.sources.locate(chain.links[0].span);
            Error::Internal(format!("the plan of the call at {place} fails its check: {cause}"))
        })?;
        Ok(planned)
    }

    fn srf_too_small(&self, link: &Link, needed: u64) -> Diagnostic {
        let (name, have) = (&self.program.kernels[link.kernel].name, self.b.machine.bank_bytes);
        let message =
            format!("`{name}` needs {needed} bytes of each lane's SRF for one record, and a lane has {have}");
        let size = needed.div_ceil(1024).next_power_of_two();
        let error = Diagnostic::error("srf-too-small", message)
            .label(link.span, "")
            .help(format!("use smaller records, or set `srf_lane_kb = {size}` in the machine file"));
        let sizes = link.args.iter().filter_map(|arg| match arg {
            Argument::Plain(expr) => Some((expr.ty.size(), expr.span)),
            Argument::In(view) | Argument::Out(view) => Some((view.record.size(), view.span)),
            _ => None,
        });
        sizes.max().into_iter().fold(error, |error, (size, span)| error.label(span, format!("{size} bytes")))
    }

    /// Checks the lengths of a call's inputs, given the chain's first, or else sizes its outputs. The pipeline gets
    /// those that move.
    fn connect(
        &mut self,
        pipeline: &mut Pipeline,
        link: &Link,
        uses: &std::collections::HashMap<usize, Use>,
        arguments: &Arguments<'a>,
        first_input: Option<&Selection<'a>>,
    ) -> Result<()> {
        let is_loading = first_input.is_some();
        let (count, mut outputs) =
            (self.b.reuse(&pipeline.count / link.divisor), Vec::<(&Selection, Option<Access>)>::new());
        for (param, selection) in arguments
            .views
            .iter()
            .filter(|(param, _)| matches!(link.args[*param], Argument::In(_)) == is_loading)
        {
            let moved =
                uses.get(param).and_then(|&it| if let Use::Moved(buffer) = it { Some(buffer) } else { None });
            match first_input {
                Some(first) if !std::ptr::eq(selection, first) => self.require_length(selection, &count),
                None if moved.is_some() => self.fit_output(selection, &count),
                _ => {}
            }
            let Some(buffer) = moved else { continue };
            let route =
                self.route(selection, self.program.kernels[link.kernel].params[*param].feed, is_loading)?;
            if !is_loading {
                let access = if let Route::Strided(access) = &route {
                    Some(access.clone()).filter(|it| it.rows.is_none())
                } else {
                    None
                };
                // Where two outputs may name the same bytes, records go one at a time, so that the later one stays.
                for (_, other) in
                    outputs.iter().filter(|(other, _)| other.view.root() == selection.view.root())
                {
                    let apart = match (&access, other) {
                        (Some(a), Some(b)) => {
                            clears(&mut self.b, a, b, &count) | clears(&mut self.b, b, a, &count)
                        }
                        _ => 0.into(),
                    };
                    pipeline.lanes = self.b.choose(apart.clone(), &pipeline.lanes, 1);
                    pipeline.records = self.b.choose(apart, &pipeline.records, 1);
                }
                outputs.push((selection, access));
            }
            if is_loading { &mut pipeline.loads } else { &mut pipeline.stores }.push(Channel {
                route,
                buffer,
                divisor: link.divisor,
            });
        }
        Ok(())
    }

    fn route(&mut self, selection: &Selection<'a>, feed: Feed, is_loading: bool) -> Result<Route> {
        let Some(addresses) = selection.addresses() else {
            let access = if is_loading { self.access(selection) } else { self.target(selection) }?;
            return Ok(if let Feed::Pitch(_) = feed {
                Route::Overlapping(access)
            } else {
                Route::Strided(access)
            });
        };
        let pieces = addresses.record_bytes() / 4;
        Ok(Route::Indexed {
            addresses: self.access(addresses)?.address,
            pieces,
            piece_bytes: selection.record_bytes() / pieces,
        })
    }

    /// Sees that the kernel is in the microcode store.
    fn load_kernel(&mut self, kernel: KernelId) {
        let is_missing =
            |b: &mut Builder, kernel: KernelId| b.global(&format!("kernel {} is missing", kernel.raw()), 1);
        let (store, missing) = (&self.context.store, is_missing(&mut self.b, kernel));
        self.b.when(missing, |b| {
            self.sections.load_microcode(b, kernel.index(), store.entry(kernel));
            b.set(missing, 0);
            for rival in store.rivals(kernel) {
                let missing = is_missing(b, rival);
                b.set(missing, 1);
            }
        });
    }

    /// The address of room for so many bytes from each lane, until the statement ends.
    fn for_each_lane(&mut self, bytes: u32, link: &Link) -> Word {
        let (block, lanes) = (self.passing_block(), self.b.machine.lanes.into());
        block.allocate(&mut self.b, self.job, &lanes, bytes, link.span)
    }

    /// Empties the streams that are pushed to, and gives them. Those in the arena share all the room that it has.
    fn open_outlets(&mut self, pipeline: &mut Pipeline, chain: &Chain, planned: &Planned) -> Vec<StreamId> {
        let pushes = chain.links.iter().enumerate().flat_map(|(number, link)| {
            let args = link.args.iter().enumerate();
            args.filter_map(move |(param, argument)| {
                if let Argument::Push(stream) = argument {
                    Some((number, link, param, *stream))
                } else {
                    None
                }
            })
        });
        let pushes = pushes.collect_vec();
        let Some(&(_, first, ..)) = pushes.first() else { return vec![] };
        pushes.iter().for_each(|&(.., stream)| self.clear(stream));
        let scratch = self.for_each_lane(4, first);
        for (done, &(number, link, param, stream)) in pushes.iter().enumerate() {
            let (state, source) = (self.stream(stream), &self.program.main.streams[stream]);
            let record_bytes = source.record.size() as u32;
            let capacity = match state.home {
                Home::Host { capacity } => capacity.into(),
                Home::Arena(block) => {
                    let (address, bytes) =
                        block.claim_largest(&mut self.b, self.job, (pushes.len() - done) as u32);
                    self.b.set(state.address, address);
                    self.b.keep(bytes / record_bytes)
                }
            };
            let Some(&records) = planned.buffers[number].get(&Role::Pushed { param }) else { continue };
            let room = self.push_room(link, planned, number, param);
            let is_bounded =
                self.context.kernels[link.kernel.index()].convention.most_pushes[&param].is_some();
            pipeline.outlets.push(Outlet {
                job: self.job,
                address: state.address.into(),
                length: state.length,
                capacity,
                overflow: self.b.site(link.span, no_room(&source.name)),
                record_bytes,
                scratch: scratch.clone(),
                records,
                count: planned.buffers[number][&Role::PushCount { param }],
                room,
                divisor: link.divisor,
                skipped: if is_bounded { 0.into() } else { self.skipped(room) },
            });
        }
        pushes.into_iter().map(|(.., stream)| stream).collect()
    }

    fn store_state(
        &mut self,
        &Kept { stream, lanes, place: (number, param) }: &Kept,
        planned: &Planned,
        arguments: &Arguments,
    ) {
        let (address, bytes) =
            (self.stream(stream).address, self.program.main.streams[stream].record.size() as u32);
        if let Some(&buffer) = planned.buffers[number].get(&Role::State { param }) {
            return move_apart(
                &mut self.b,
                Queue::Store,
                address.into(),
                [bytes, planned.plan.buffers[buffer].address, banks(0, lanes)],
            );
        }
        // The kernel never touches it.
        let initial = Access::strided(self.value_in_memory(arguments, param), bytes, 0);
        copy::copy(&mut self.b, &Access::dense(address, bytes), &initial, &lanes.into());
    }
}

/// Whether `upper` starts later than `lower`, and lies wholly behind it or in the gaps between its records.
fn clears(b: &mut Builder, lower: &Access, upper: &Access, count: &Word) -> Word {
    let result = b.global("clears", 0);
    let describe = |access: &Access| [access.address.clone(), access.stride.clone(), access.record_extent()];
    let ([low, low_stride, low_extent], [high, high_stride, high_extent]) =
        (describe(lower), describe(upper));
    let arguments = [low, low_stride, low_extent, high, high_stride, high_extent, count.clone()];
    b.shared("clears", arguments, |b, [low, stride, low_extent, high, high_stride, high_extent, count]| {
        let (distance, phase) = (high - low, b.keep((high - low) % stride));
        let behind = distance.below((count - 1) * stride + low_extent) ^ 1;
        let touches = (&phase).below(low_extent) | (phase + high_extent).above(stride);
        b.set(result, high.above(low) & (behind | (stride.equals(high_stride) & (touches ^ 1))));
    });
    b.keep(result)
}

//! A kernel call: its arguments are evaluated, the SRF is laid out, and the strip loop does the rest.

use std::collections::HashMap;

use flow_lang::{Argument, Diagnostic, Expr, ExprKind, KernelId, Span};
use flow_lower::{Convention, Word as Role};
use flow_machine::controller::{BROADCAST, Queue};

use super::arithmetic::Operand;
use super::expressions::{may_assign, view_may_assign};
use super::streams::Connection;
use super::views::Selection;
use super::{Generator, Result, unsupported};
use crate::code::{Arithmetic, Builder, Word, little_endian};
use crate::plan::SrfLayout;
use crate::runtime::access::Access;
use crate::runtime::bytes::is_word_aligned;
use crate::runtime::scoreboard::{exchange, preload};
use crate::runtime::strips::{Channel, KernelArgument, KernelCall, Pipeline};

/// A call's arguments, evaluated.
#[derive(Default)]
struct Arguments<'a> {
    /// By the number of their parameter.
    plain: HashMap<usize, Plain<'a>>,
    inputs: Vec<Selection<'a>>,
    outputs: Vec<Selection<'a>>,
    /// The parameter of each input, and of each output.
    input_params: Vec<usize>,
    output_params: Vec<usize>,
}

struct Plain<'a> {
    source: &'a Expr,
    /// On a whole word. `None` for a constant or a parameter of the program, which memory holds already.
    value: Option<Operand>,
}

/// The address in the SRF of each of a call's areas and buffers.
struct Places {
    addresses: HashMap<Role, u32>,
    layout: SrfLayout,
}

impl<'a> Generator<'a> {
    pub(super) fn call_kernel(&mut self, kernel: KernelId, args: &'a [Argument], span: Span) -> Result<()> {
        let convention = &self.kernels[kernel.index()].convention;
        let arguments = self.arguments(args, span)?;
        let Places { addresses, layout } = self.lay_out(kernel, args, span)?;
        let Connection { count, inputs, outputs } = self.connect(&arguments.inputs, &arguments.outputs)?;
        let in_turn = outputs_collide(&mut self.b, &arguments.outputs, &outputs, &count);

        let done = self.b.label();
        self.b.jump_unless(&count, done);
        let entry = self.load_kernel(kernel);
        let words = convention.arguments.iter().map(|&role| {
            self.kernel_argument(role, addresses.get(&role).copied().unwrap_or(0), convention, &arguments)
        });
        let kernel = Some(KernelCall { entry, arguments: words.collect::<Result<_>>()? });
        // An input that the kernel ignores has no buffer.
        let channels = |params: Vec<usize>, accesses: Vec<Access>| {
            let channel =
                |(param, access)| Some(Channel { access, buffer: *addresses.get(&Role::Stream { param })? });
            params.into_iter().zip(accesses).filter_map(channel).collect()
        };
        let pipeline = Pipeline {
            count,
            lanes: self.b.choose(in_turn.clone(), 1, self.b.machine.lanes),
            records: self.b.choose(in_turn, 1, layout.records),
            second_set: layout.second_set,
            loads: channels(arguments.input_params, inputs),
            kernel,
            stores: channels(arguments.output_params, outputs),
        };
        pipeline.run(&mut self.b);
        self.b.place(done);
        Ok(())
    }

    fn arguments(&mut self, args: &'a [Argument], span: Span) -> Result<Arguments<'a>> {
        let assigns = args.iter().any(|arg| match arg {
            Argument::Plain(expr) => may_assign(expr),
            Argument::In(view) | Argument::Out(view) => view_may_assign(view),
            _ => false,
        });
        let mut arguments = Arguments::default();
        for (param, arg) in args.iter().enumerate() {
            match arg {
                Argument::Plain(source) => {
                    arguments.plain.extend([(param, self.plain_argument(source, assigns)?)])
                }
                Argument::In(view) => {
                    arguments.inputs.push(self.select(view)?);
                    arguments.input_params.push(param);
                }
                Argument::Out(view) => {
                    arguments.outputs.push(self.select(view)?);
                    arguments.output_params.push(param);
                }
                Argument::Push(_) => return Err(unsupported(span, "`push` parameters are")),
                Argument::ReduceValue(_) | Argument::ReduceView(_) => {
                    return Err(unsupported(span, "`reduce` parameters are"));
                }
            }
        }
        Ok(arguments)
    }

    fn plain_argument(&mut self, source: &'a Expr, keep: bool) -> Result<Plain<'a>> {
        if source.as_constant().is_some() || self.parameter_address(source).is_some() {
            return Ok(Plain { source, value: None });
        }
        let value = match self.evaluate(source)? {
            Operand::At(address) if !keep && is_word_aligned(&address, &source.ty) => Operand::At(address),
            // A word may name a stream's length, which the call changes.
            value => value.keep(&mut self.b, &source.ty),
        };
        Ok(Plain { source, value: Some(value) })
    }

    /// The address in memory, if this is one of the program's plain parameters.
    fn parameter_address(&self, expr: &Expr) -> Option<Word> {
        if let ExprKind::Var(var) = expr.kind { self.plain.get(&var).cloned() } else { None }
    }

    fn lay_out(&self, kernel: KernelId, args: &[Argument], span: Span) -> Result<Places> {
        let convention = &self.kernels[kernel.index()].convention;
        let size = |param: usize| {
            let source = &self.program.kernels[kernel];
            source.vars[source.params[param].var].ty.size() as u32
        };
        let (mut areas, mut streams) = (Vec::new(), Vec::new());
        for &role in &convention.arguments {
            match role {
                Role::Stream { param } => streams.push((role, size(param))),
                Role::PlainCopy { param } => areas.push((role, size(param))),
                Role::Tables => areas.push((role, convention.tables.len() as u32)),
                Role::Workspace => areas.push((role, convention.workspace_bytes)),
                Role::Records | Role::Plain { .. } => {}
            }
        }
        let sizes = |parts: &[(Role, u32)]| parts.iter().map(|&(_, size)| size).collect::<Vec<_>>();
        let layout = SrfLayout::new(self.b.machine, self.b.level, &sizes(&areas), &sizes(&streams))
            .map_err(|needed| self.srf_too_small(kernel, args, span, needed))?;
        let roles = areas.iter().chain(&streams).map(|&(role, _)| role);
        Ok(Places {
            addresses: roles.zip(layout.areas.iter().chain(&layout.buffers).copied()).collect(),
            layout,
        })
    }

    fn srf_too_small(&self, kernel: KernelId, args: &[Argument], span: Span, needed: u64) -> Diagnostic {
        let (name, have) = (&self.program.kernels[kernel].name, self.b.machine.bank_bytes);
        let message =
            format!("`{name}` needs {needed} bytes of each lane's SRF for one record, and a lane has {have}");
        let size = needed.div_ceil(1024).next_power_of_two();
        let error = Diagnostic::error("srf-too-small", message)
            .label(span, "")
            .help(format!("use smaller records, or set `srf_lane_kb = {size}` in the machine file"));
        let sizes = args.iter().filter_map(|arg| match arg {
            Argument::Plain(expr) => Some((expr.ty.size(), expr.span)),
            Argument::In(view) | Argument::Out(view) => Some((view.record.size(), view.span)),
            _ => None,
        });
        sizes.max().into_iter().fold(error, |error, (size, span)| error.label(span, format!("{size} bytes")))
    }

    /// Sees that the kernel is in the microcode store, and gives its entry.
    fn load_kernel(&mut self, kernel: KernelId) -> u32 {
        let entry = self.store.entries[kernel.index()];
        if !self.store.resident {
            let loaded = self.b.global("loaded kernel", u32::MAX);
            self.b.when(loaded ^ kernel.raw(), |b| {
                self.sections.load_microcode(b, kernel.index(), entry);
                b.set(loaded, kernel.raw());
            });
        }
        entry
    }

    /// Also loads what the argument points to. `place` is its address in the SRF, if it has one.
    fn kernel_argument(
        &mut self,
        role: Role,
        place: u32,
        convention: &Convention,
        arguments: &Arguments<'a>,
    ) -> Result<KernelArgument> {
        let (address, bytes) = match role {
            Role::Records => return Ok(KernelArgument::Records),
            Role::Stream { .. } => return Ok(KernelArgument::Buffer(place)),
            Role::Plain { param, word } => {
                return self.plain_word(&arguments.plain[&param], word).map(KernelArgument::Fixed);
            }
            Role::PlainCopy { param } => {
                let plain = &arguments.plain[&param];
                (self.plain_in_memory(plain), plain.source.ty.size())
            }
            Role::Tables if !convention.tables.is_empty() => {
                (self.sections.data("tables", &convention.tables), convention.tables.len())
            }
            Role::Tables | Role::Workspace => return Ok(KernelArgument::Fixed(place.into())),
        };
        preload(&mut self.b, address, bytes as u32, place, BROADCAST);
        Ok(KernelArgument::Fixed(place.into()))
    }

    fn plain_word(&mut self, plain: &Plain<'a>, word: usize) -> Result<Word> {
        if let Some(bytes) = plain.source.as_constant().and_then(|value| value.bytes.chunks(4).nth(word)) {
            return Ok(little_endian(bytes).into());
        }
        Ok(match plain.value.clone().map_or_else(|| self.evaluate(plain.source), Ok)? {
            Operand::Word(value) => value,
            Operand::At(address) => Word::holding(address + 4 * word as u32),
        })
    }

    /// The controller's memory reaches the lanes only through the arena.
    fn plain_in_memory(&mut self, Plain { source, value }: &Plain) -> Word {
        let Some(value) = value.clone() else {
            let constant = source.as_constant().map(|value| self.sections.data("constant", &value.bytes));
            return constant.or_else(|| self.parameter_address(source)).expect("memory holds this argument");
        };
        let (block, bytes, local) =
            (self.passing_block(), source.ty.size() as u32, value.address(&mut self.b));
        let address = block.allocate(&mut self.b, self.job, &1.into(), bytes, source.span);
        exchange(&mut self.b, Queue::Store, &Access::dense(&address, bytes), local);
        address
    }
}

/// Whether two outputs may name the same bytes. Records then go one at a time, so that the later one stays.
fn outputs_collide(b: &mut Builder, selections: &[Selection], accesses: &[Access], count: &Word) -> Word {
    let mut collide = Word::from(0);
    for (index, (selection, access)) in selections.iter().zip(accesses).enumerate() {
        let earlier = selections.iter().zip(&accesses[..index]);
        for (_, other) in earlier.filter(|(other, _)| other.view.root() == selection.view.root()) {
            let apart = clears(b, access, other, count) | clears(b, other, access, count);
            collide = b.keep(collide | (apart ^ 1));
        }
    }
    collide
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

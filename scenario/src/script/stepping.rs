//! What a scenario does with a simulation that it has started: step, peek, poke, reset and finish.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use flow_data::{Media, Stream};
use flow_machine::host::Register;
use flow_waves::Signal;
use itertools::Itertools;
use rhai::{Array, Dynamic, Engine, Map};

use super::values::{Records, integer, scalar};
use super::{Shared, State, runs};
use crate::call::{self, Call};
use crate::simulation::{Action, Simulation};
use crate::{Error, Result};

/// A job's first regions, the image and the job block, are not the program's streams.
const OWN_REGIONS: usize = 2;

/// Empty once finished.
#[derive(Clone)]
pub struct Stepped(Rc<RefCell<Option<Simulation>>>);

pub fn register(engine: &mut Engine, shared: &Shared) {
    /// A function whose body gets the open simulation.
    macro_rules! method {
        (|$sim:ident $(, $name:ident: $type:ty)*| $body:expr) => {
            function!(shared, |_, stepped: &mut Stepped $(, $name: $type)*| {
                let $sim = &mut *stepped.open()?;
                $body
            })
        };
    }
    engine
        .register_type_with_name::<Stepped>("Simulation")
        .register_get("cycle", method!(|sim| Ok(sim.lockstep.cycle() as i64)))
        .register_get("done", method!(|sim| Ok(sim.lockstep.is_over())))
        .register_get("image_address", method!(|sim| Ok(i64::from(sim.bench.job.image_address))))
        .register_get("job_address", method!(|sim| Ok(i64::from(sim.bench.job.job_address))))
        .register_fn("address", method!(|sim, name: &str| sim.address(name)))
        .register_fn("step", method!(|sim| sim.step(1)))
        .register_fn("step", method!(|sim, cycles: i64| sim.step(cycles)))
        .register_fn("step_until", method!(|sim, name: &str, value: i64| sim.step_until(name, value)))
        .register_fn("peek", method!(|sim, name: &str| sim.peek(name)))
        .register_fn("peek", method!(|sim, address: i64| sim.peek_word(address)))
        .register_fn("peek", method!(|sim, at: i64, ty: &str, count: i64| sim.peek_stream(at, ty, count)))
        .register_fn("poke", method!(|sim, name: &str, value: i64| sim.poke_register(name, value)))
        .register_fn("poke", method!(|sim, at: i64, value: i64| sim.poke(at, &word(value)?.to_le_bytes())))
        .register_fn("poke", method!(|sim, at: i64, records: Records| sim.poke(at, &records.stream.bytes)))
        .register_fn("reset", method!(|sim| sim.act(Action::Reset).map(drop)))
        .register_fn("finish", function!(shared, |state, stepped: Stepped| stepped.finish(state)));
}

impl Stepped {
    pub(super) fn start(state: &mut State, call: Rc<Call>) -> Result<Stepped> {
        if call.plan.engine != call::Engine::Processor || call.plan.options.port.is_some() {
            return Err(Error::bad_input("only a simulator can be stepped, not the evaluator or a board"));
        }
        let stepped = Stepped(Rc::new(RefCell::new(Some(state.session.start(call, true)?))));
        state.started.retain(|(earlier, _)| !earlier.is_finished());
        state.started.push((stepped.clone(), state.session.watch.line().clone()));
        Ok(stepped)
    }

    pub fn is_finished(&self) -> bool {
        self.0.borrow().is_none()
    }

    fn open(&self) -> Result<RefMut<'_, Simulation>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut).map_err(|_| finished())
    }

    fn finish(&self, state: &mut State) -> Result<Map> {
        let simulation = self.0.take().ok_or_else(finished)?;
        Ok(runs::result(state.session.finish(simulation)?))
    }
}

fn finished() -> Error {
    Error::bad_input("this simulation has been finished")
}

impl Simulation {
    fn address(&self, name: &str) -> Result<i64> {
        let regions = &self.bench.job.regions[OWN_REGIONS..];
        let unknown = || Error::unknown("stream", name, regions.iter().map(|region| region.name.as_str()));
        Ok(regions.iter().find(|region| region.name == name).ok_or_else(unknown)?.address.into())
    }

    fn step(&mut self, cycles: i64) -> Result<()> {
        self.act(Action::Step(integer("cycles", &cycles.into())?)).map(drop)
    }

    fn step_until(&mut self, name: &str, value: i64) -> Result<()> {
        let (signal, wanted) = (self.signal(name)?, word(value)?);
        if signal.width > u32::BITS {
            return Err(Error::bad_input(format!(
                "`{name}` is wider than the 32 bits that `step_until` takes"
            )));
        }
        let before = self.lockstep.cycle();
        self.act(Action::StepUntil(signal.clone(), wanted))?;
        if self.lockstep.cycle() == before || self.lockstep.value(&signal) != [wanted] {
            let cycle = self.lockstep.cycle();
            return Err(Error::failed(format!(
                "the run ended at cycle {cycle}, before `{name}` was {value}"
            )));
        }
        Ok(())
    }

    fn signal(&self, name: &str) -> Result<Signal> {
        let signals = self.lockstep.signals();
        signals.iter().find(|signal| signal.path == name).cloned().ok_or_else(|| {
            let scope = |path: &'_ str| path.split('.').next().unwrap_or_default().to_owned();
            let paths = signals.iter().map(|signal| signal.path.as_str());
            match paths.clone().filter(|path| scope(path) == scope(name)).collect_vec() {
                near if near.is_empty() => Error::unknown(
                    "scope",
                    &scope(name),
                    paths.map(scope).collect_vec().iter().map(String::as_str),
                ),
                near => Error::unknown("signal", name, near),
            }
        })
    }

    /// A signal's name has a dot, and a register's has none.
    fn peek(&mut self, name: &str) -> Result<Dynamic> {
        if !name.contains('.') {
            return Ok(i64::from(self.act(Action::Access(register_named(name)?, None))?).into());
        }
        let words = self.lockstep.value(&self.signal(name)?);
        let mut words: Array = words.into_iter().map(|word| i64::from(word).into()).collect();
        Ok(if words.len() == 1 { words.remove(0) } else { words.into() })
    }

    fn poke_register(&mut self, name: &str, value: i64) -> Result<()> {
        let (register, value) = (register_named(name)?, word(value)?);
        if self.lockstep.is_over() {
            return Err(Error::bad_input(
                "the run is over, so the host writes no more: `reset` starts it again",
            ));
        }
        self.act(Action::Access(register, Some(value))).map(drop)
    }

    fn read(&mut self, address: i64, length: usize) -> Result<Vec<u8>> {
        self.bench.watch.allow(length as u64)?;
        let bytes =
            u32::try_from(address).ok().and_then(|address| self.lockstep.memory().read(address, length));
        let outside =
            || format!("the {length} bytes at {address:#x} are not within one of the job's buffers");
        bytes.ok_or_else(|| Error::bad_input(outside()))
    }

    fn peek_word(&mut self, address: i64) -> Result<i64> {
        Ok(u32::from_le_bytes(self.read(address, 4)?.as_chunks().0[0]).into())
    }

    fn peek_stream(&mut self, address: i64, ty: &str, count: i64) -> Result<Records> {
        let (ty, count) = (scalar(ty)?, integer::<u32>("count", &count.into())?);
        let bytes = self.read(address, count as usize * ty.size())?;
        let stream = Rc::new(Stream { ty, bytes, media: Media::default() });
        Ok(Records { name: format!("memory at {address:#x}"), stream })
    }

    fn poke(&mut self, address: i64, bytes: &[u8]) -> Result<()> {
        self.read(address, bytes.len())?;
        self.act(Action::Poke(address as u32, bytes.into())).map(drop)
    }
}

fn register_named(name: &str) -> Result<Register> {
    let unknown = || Error::unknown("register", name, Register::ALL.iter().map(|register| register.name()));
    Register::ALL.iter().copied().find(|register| register.name() == name).ok_or_else(unknown)
}

/// Signed or not.
fn word(value: i64) -> Result<u32> {
    let word = u32::try_from(value).or(i32::try_from(value).map(i32::cast_unsigned));
    word.map_err(|_| Error::bad_input(format!("{value} does not fit in 32 bits")))
}

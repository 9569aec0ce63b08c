//! How a scenario meets its command line and the file system: `setting`, `input`, `output` and `file`.

use std::path::PathBuf;
use std::rc::Rc;

use flow_data::{Media, Stream};
use flow_lang::Scalar;
use rhai::{Dynamic, Engine, Map, NativeCallContext};

use super::values::{Records, positive};
use super::{Shared, State};
use crate::{Error, Place, Result};

/// Where `--out` wants a stream, if anywhere.
#[derive(Clone)]
struct Output(Option<PathBuf>);

const IN: usize = 0;
const OUT: usize = 1;
const SET: usize = 2;

pub fn register(engine: &mut Engine, shared: &Shared) {
    engine.register_type_with_name::<Place>("File").register_type_with_name::<Output>("Output");
    engine.register_fn("to_string", |file: Place| file.to_string());
    let s = shared.clone();
    engine.register_fn("setting", move |name: &str, default: Dynamic| {
        s.call(|state| state.setting(name, default))
    });
    let s = shared.clone();
    engine.register_fn("input", move |name: &str| s.call(|state| Ok(state.input(name))));
    let s = shared.clone();
    engine.register_fn("output", move |name: &str| s.call(|state| state.output(name)));
    let s = shared.clone();
    engine.register_fn("file", move |call: NativeCallContext, name: &str| {
        s.call(|state| Ok(state.place_of(call.call_source()).sibling(name)))
    });
    let s = shared.clone();
    engine.register_fn("read", move |file: Place, scalar: &str| s.call(|state| state.read(file, scalar)));
    let s = shared.clone();
    engine.register_fn("write", move |to: Output, records: Records| {
        s.call(|state| state.write(to, &records.stream))
    });
    let s = shared.clone();
    engine.register_fn("write", move |to: Output, text: &str| {
        s.call(|state| match &to.0 {
            Some(path) => Ok(state.session.outputs.add(path, text)?),
            None => Ok(()),
        })
    });
    let s = shared.clone();
    engine.register_fn("write", move |to: Output, records: Records, media: Map| {
        s.call(|state| {
            let media = media_of(&media)?.or(records.stream.media);
            state.write(to, &Stream { media, ..Stream::clone(&records.stream) })
        })
    });
}

impl State {
    fn setting(&mut self, name: &str, default: Dynamic) -> Result<Dynamic> {
        self.asked[SET].push(name.into());
        let Some(text) = self.request.settings.get(name) else { return Ok(default) };
        let (value, wanted) = match default.type_name() {
            "bool" => (text.parse().ok().map(Dynamic::from_bool), "`true` or `false`"),
            "i64" => (text.parse().ok().map(Dynamic::from_int), "an integer"),
            "f64" => (text.parse().ok().map(Dynamic::from_float), "a number"),
            _ => return Ok(text.into()),
        };
        value.ok_or_else(|| Error::bad_input(format!("--set {name}={text}: expected {wanted}")))
    }

    fn input(&mut self, name: &str) -> Dynamic {
        self.asked[IN].push(name.into());
        self.request.inputs.get(name).map_or(Dynamic::UNIT, |path| Dynamic::from(Place::Disk(path.clone())))
    }

    fn output(&mut self, name: &str) -> Result<Output> {
        self.asked[OUT].push(name.into());
        Ok(Output(self.request.outputs.get(name).cloned()))
    }

    fn read(&mut self, file: Place, scalar: &str) -> Result<Records> {
        let scalar = Scalar::named(scalar)
            .ok_or_else(|| Error::unknown("type", scalar, Scalar::ALL.map(Scalar::name)))?;
        let stream = Stream::decode(file.path(), &file.read(&mut self.session.outputs)?, &scalar.into())?;
        Ok(Records { name: file.to_string(), stream: Rc::new(stream) })
    }

    fn write(&mut self, Output(path): Output, stream: &Stream) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        Ok(self.session.outputs.add(&path, stream.encode(&path)?)?)
    }

    /// Refuses a name on the command line that the scenario has not asked for.
    pub(super) fn check_names(&self) -> Result<()> {
        self.request
            .check_names(self.asked.each_ref().map(|names| names.iter().map(String::as_str).collect()))
    }

    pub(super) fn check_written(&self) -> Result<()> {
        match self.request.outputs.iter().find(|(_, path)| !self.session.outputs.has(path)) {
            Some((name, _)) => {
                Err(Error::failed(format!("{} did not write its output `{name}`", self.script)))
            }
            None => Ok(()),
        }
    }
}

fn media_of(map: &Map) -> Result<Media> {
    let keys = ["width", "height", "rate"];
    if let Some(key) = map.keys().find(|key| !keys.contains(&key.as_str())) {
        return Err(Error::unknown("property", key, keys));
    }
    let [width, height, rate] = keys.map(|key| map.get(key).map(|value| positive(key, value)).transpose());
    Ok(Media {
        size: width?.zip(height?).map(|(width, height)| (width as usize, height as usize)),
        rate: rate?,
    })
}

//! How a scenario meets its command line and the file system: `setting`, `input`, `output`, `file` and `save`.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use flow_data::{Media, Outputs, Picture, Planes, Stream};
use rhai::{Array, Dynamic, Engine, Map};

use super::values::{Records, positive, scalar};
use super::{Shared, State};
use crate::{Error, OUT_DIR, Place, Result};

/// Where `--out` wants a stream, if anywhere.
#[derive(Clone)]
struct Output(Option<PathBuf>);

const PLANES: [&str; 3] = ["y", "cb", "cr"];

const IN: usize = 0;
const OUT: usize = 1;
const SET: usize = 2;

pub fn register(engine: &mut Engine, shared: &Shared) {
    engine.register_type_with_name::<Place>("File").register_type_with_name::<Output>("Output");
    engine.register_fn("to_string", |file: Place| file.to_string());
    engine
        .register_fn(
            "setting",
            function!(shared, |state, name: &str, usual: Dynamic| state.setting(name, usual)),
        )
        .register_fn("input", function!(shared, |state, name: &str| Ok(state.input(name))))
        .register_fn("output", function!(shared, |state, name: &str| state.output(name)))
        .register_fn("file", function!(shared, |state, name: &str| Ok(state.caller().sibling(name))))
        .register_fn("read", function!(shared, |state, file: Place, ty: &str| state.read(file, ty)))
        .register_fn(
            "text",
            function!(shared, |state, file: Place| Ok(file.read_text(&mut state.session.outputs)?)),
        )
        .register_fn("describe", function!(shared, |state, file: Place| state.describe(&file)))
        .register_fn("channels", function!(shared, |state, file: Place| state.channels(&file)))
        .register_fn("planes", function!(shared, |state, file: Place| state.planes(&file)))
        .register_fn(
            "write",
            function!(shared, |state, to: Output, value: Dynamic| state.write(to, value, &Map::new())),
        )
        .register_fn(
            "write",
            function!(shared, |state, to: Output, value: Dynamic, media: Map| state.write(to, value, &media)),
        )
        .register_fn(
            "save",
            function!(shared, |state, name: &str, value: Dynamic| state.save(name, value, &Map::new())),
        )
        .register_fn(
            "save",
            function!(shared, |state, name: &str, value: Dynamic, media: Map| state
                .save(name, value, &media)),
        );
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

    fn read(&mut self, file: Place, ty: &str) -> Result<Records> {
        let stream = Stream::decode(file.path(), &file.read(&mut self.session.outputs)?, &scalar(ty)?)?;
        Ok(Records { name: file.to_string(), stream: Rc::new(stream) })
    }

    fn describe(&mut self, file: &Place) -> Result<Map> {
        let Picture { size, frames, channels, bits, chroma, frame_rate } =
            Picture::describe(file.path(), &file.read(&mut self.session.outputs)?)?;
        let counts = [
            ("width", size.0),
            ("height", size.1),
            ("frames", frames),
            ("channels", channels),
            ("bits", bits.into()),
        ];
        let mut map: Map =
            counts.into_iter().map(|(key, count)| (key.into(), (count as i64).into())).collect();
        map.extend(chroma.map(|format| ("chroma".into(), format.into())));
        let fraction = |(frames, seconds): (u32, u32)| vec![i64::from(frames), i64::from(seconds)].into();
        map.extend(frame_rate.map(|rate| ("frame_rate".into(), fraction(rate))));
        Ok(map)
    }

    fn channels(&mut self, file: &Place) -> Result<i64> {
        Ok(flow_data::sound_channels(file.path(), &file.read(&mut self.session.outputs)?)?.into())
    }

    fn planes(&mut self, file: &Place) -> Result<Map> {
        let Planes(planes) = Planes::decode(file.path(), &file.read(&mut self.session.outputs)?)?;
        let named = PLANES.into_iter().zip(planes).map(|(key, plane)| {
            (key.into(), Dynamic::from(Records { name: format!("{key} of {file}"), stream: Rc::new(plane) }))
        });
        Ok(named.collect())
    }

    fn write(&mut self, Output(path): Output, value: Dynamic, media: &Map) -> Result<()> {
        let contents = Contents::of(value, media)?;
        let Some(path) = path else { return Ok(()) };
        Ok(self.session.outputs.add(&path, contents.encode(&path)?)?)
    }

    /// Writes a file in the scenario's folder now, so that it outlasts a failure.
    fn save(&mut self, name: &str, value: Dynamic, media: &Map) -> Result<Place> {
        let usual = || Path::new(OUT_DIR).join(self.script().path().file_stem().unwrap_or_default());
        let contents = Contents::of(value, media)?.encode(name.as_ref())?;
        let path = place_under(self.session.watch.sandbox.folder.clone().unwrap_or_else(usual), name)?;
        self.session.outputs.check(&path)?;
        let mut file = Outputs::default();
        file.add(&path, contents)?;
        file.commit()?;
        Ok(Place::Disk(path))
    }

    /// Refuses a name on the command line that the scenario has not asked for.
    pub(super) fn check_names(&self) -> Result<()> {
        self.request
            .check_names(self.asked.each_ref().map(|names| names.iter().map(String::as_str).collect()))
    }

    pub(super) fn check_written(&self) -> Result<()> {
        match self.request.outputs.iter().find(|(_, path)| !self.session.outputs.has(path)) {
            Some((name, _)) => {
                Err(Error::failed(format!("{} did not write its output `{name}`", self.script())))
            }
            None => Ok(()),
        }
    }
}

/// The path of `name` under the folder, with the folders that lead to it made.
fn place_under(mut path: PathBuf, name: &str) -> Result<PathBuf> {
    let outside = format!("`{name}` is not a file under the scenario's folder, {}", path.display());
    for part in Path::new(name).components().filter(|&part| part != Component::CurDir) {
        path.push(part);
        if !matches!(part, Component::Normal(_)) || path.is_symlink() {
            return Err(Error::bad_input(outside));
        }
    }
    let folder = path.parent().filter(|_| Path::new(name).file_name().is_some());
    let folder = folder.ok_or_else(|| Error::bad_input(outside))?;
    fs::create_dir_all(folder)
        .map_err(|cause| Error::bad_input(format!("cannot make the folder {}: {cause}", folder.display())))?;
    Ok(path)
}

/// What a file can be made of.
enum Contents {
    Text(String),
    Stream(Rc<Stream>, Media),
    Planes(Box<Planes>),
}

impl Contents {
    fn of(value: Dynamic, media: &Map) -> Result<Contents> {
        let media = media_of(media)?;
        if let Ok(map) = value.as_map_ref() {
            let [y, cb, cr] = PLANES.map(|key| {
                let plane = map.get(key).and_then(|plane| plane.clone().try_cast::<Records>());
                let plane = plane.ok_or_else(|| Error::bad_input(format!("the video has no stream `{key}`")));
                plane.map(|Records { stream, .. }| Stream {
                    media: media.or(stream.media),
                    ..Stream::clone(&stream)
                })
            });
            return Ok(Contents::Planes(Planes([y?, cb?, cr?]).into()));
        }
        match value.try_cast_result::<Records>() {
            Ok(records) => Ok(Contents::Stream(records.stream, media)),
            Err(value) => value.into_string().map(Contents::Text).map_err(|found| {
                Error::bad_input(format!("a file holds a stream or text, not a value of type {found}"))
            }),
        }
    }

    fn encode(self, path: &Path) -> Result<Vec<u8>> {
        Ok(match self {
            Contents::Text(text) => text.into(),
            Contents::Planes(planes) => planes.encode(path)?,
            Contents::Stream(stream, media) if media == Media::default() => stream.encode(path)?,
            Contents::Stream(stream, media) => {
                Stream { media: media.or(stream.media), ..Stream::clone(&stream) }.encode(path)?
            }
        })
    }
}

fn media_of(map: &Map) -> Result<Media> {
    let keys = ["width", "height", "rate", "frame_rate"];
    if let Some(key) = map.keys().find(|key| !keys.contains(&key.as_str())) {
        return Err(Error::unknown("property", key, keys));
    }
    let [width, height, rate] =
        ["width", "height", "rate"].map(|key| map.get(key).map(|value| positive(key, value)).transpose());
    Ok(Media {
        size: width?.zip(height?).map(|(width, height)| (width as usize, height as usize)),
        rate: rate?,
        frame_rate: map.get("frame_rate").map(frame_rate).transpose()?,
    })
}

fn frame_rate(value: &Dynamic) -> Result<(u32, u32)> {
    match value.clone().try_cast::<Array>().as_deref() {
        Some([frames, seconds]) => Ok((positive("frame_rate", frames)?, positive("frame_rate", seconds)?)),
        _ => Ok((positive("frame_rate", value)?, 1)),
    }
}

//! A trace as a stream of changes. A thread decodes each file, a little ahead of the comparison.

mod fst;
mod header;
mod vcd;
mod words;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use self::header::Header;
pub use self::header::{Indices, Variable};
use crate::value::Value;
use crate::{Error, Time};

const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 8;

enum Event {
    /// What follows happens at this later time.
    Moment(Time),
    Change(usize, Value),
    End {
        is_cut: bool,
    },
}

type Batch = Result<Vec<Event>, Error>;

/// Why a decoder stops early.
enum Stop {
    /// The file ends in the middle of a change.
    Cut,
    /// Nobody listens any more.
    Unheard,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

/// Reads what follows a file's header.
type Decoder = Box<dyn FnOnce(&mut Sink) -> Result<(), Stop> + Send>;

/// Gathers a decoder's events into batches.
struct Sink {
    sender: SyncSender<Batch>,
    batch: Vec<Event>,
    bytes: usize,
    now: Time,
    is_event: Vec<bool>,
}

impl Sink {
    fn moment(&mut self, time: Time) -> Result<(), Stop> {
        if time <= self.now {
            return Ok(());
        }
        self.now = time;
        self.push(Event::Moment(time), 0)
    }

    #[inline]
    fn change(&mut self, slot: usize, value: Value) -> Result<(), Stop> {
        let value = if self.is_event[slot] { self.fired(value) } else { value };
        let size = value.size();
        self.push(Event::Change(slot, value), size)
    }

    /// An event is written with the same value each time that it fires.
    #[cold]
    fn fired(&self, value: Value) -> Value {
        match value {
            Value::Known(1) => Value::Text(format!("fired at {}", self.now).into_bytes().into()),
            _ => value,
        }
    }

    #[inline]
    fn push(&mut self, event: Event, more_bytes: usize) -> Result<(), Stop> {
        self.batch.push(event);
        self.bytes += size_of::<Event>() + more_bytes;
        if self.bytes < BATCH_BYTES {
            return Ok(());
        }
        self.bytes = 0;
        let next = Vec::with_capacity(self.batch.len());
        self.sender.send(Ok(std::mem::replace(&mut self.batch, next))).map_err(|_| Stop::Unheard)
    }

    fn fill(mut self, decoder: Decoder) {
        let is_cut = match decoder(&mut self) {
            Ok(()) => false,
            Err(Stop::Cut) => true,
            Err(Stop::Unheard) => return,
            Err(Stop::Failed(error)) => return drop(self.sender.send(Err(error))),
        };
        self.batch.push(Event::End { is_cut });
        _ = self.sender.send(Ok(self.batch));
    }
}

pub struct Trace {
    pub file: String,
    pub variables: Vec<Variable>,
    /// What each slot holds [`Self::now`].
    pub values: Vec<Value>,
    /// When the changes that [`Self::step`] will apply happen; `None` at the end of the file.
    pub next: Option<Time>,
    pub now: Time,
    /// Whether the file has ended in the middle of a line.
    pub is_cut: bool,
    events: std::vec::IntoIter<Event>,
    batches: Receiver<Batch>,
}

impl Trace {
    /// Reads the declarations. The first byte tells the format.
    pub fn open(path: &Path) -> Result<Trace, Error> {
        let file = path.display().to_string();
        let unreadable = |cause| Error::Io { file: file.clone(), cause };
        let mut input = BufReader::new(File::open(path).map_err(unreadable)?);
        let is_fst = fst::starts(input.fill_buf().map_err(unreadable)?);
        let (header, decoder) = if is_fst { fst::open(&file, input)? } else { vcd::open(&file, input)? };

        let Header { variables, is_event, .. } = header;
        let values = vec![Value::unknown(); is_event.len()];
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let (now, events) = (Time(0), Vec::new().into_iter());
        let sink = Sink { sender, batch: Vec::new(), bytes: 0, now, is_event };
        std::thread::spawn(move || sink.fill(decoder));
        Ok(Trace { file, variables, values, next: Some(now), now, is_cut: false, events, batches })
    }

    /// Applies all the changes at [`Self::next`]. `changed` hears each one's slot and the value that it replaces.
    #[inline]
    pub fn step(&mut self, mut changed: impl FnMut(usize, Value)) -> Result<(), Error> {
        let Some(now) = self.next.take() else { return Ok(()) };
        self.now = now;
        loop {
            match self.events.next() {
                Some(Event::Change(slot, value)) => {
                    changed(slot, std::mem::replace(&mut self.values[slot], value));
                }
                Some(Event::Moment(time)) => break self.next = Some(time),
                Some(Event::End { is_cut }) => break self.is_cut = is_cut,
                None => self.events = self.batches.recv().expect("a decoder sends its end")?.into_iter(),
            }
        }
        Ok(())
    }
}

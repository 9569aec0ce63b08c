//! FST, through `fst-reader`, which holds one block of changes at a time.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use fst_reader::{FstFilter, FstHierarchyEntry, FstReader, FstSignalValue, FstVarType, ReadSignalsError};

use super::{Decoder, Header, Sink, Stop};
use crate::value::Value;
use crate::{Error, Time};

const DAMAGED: &str = "the FST file is damaged";

struct Fst {
    file: String,
    reader: FstReader<BufReader<File>>,
    tick: Time,
    is_text: Vec<bool>,
}

/// The first block is the header, or the whole file in gzip.
pub fn starts(bytes: &[u8]) -> bool {
    matches!(bytes, [0 | 254, 0, 0, ..])
}

pub fn open(file: &str, mut input: BufReader<File>) -> Result<(Header, Decoder), Error> {
    let unfit = |problem| Error::Unfit { file: file.into(), problem };
    let checked = check_blocks(&mut input).map_err(|cause| Error::Io { file: file.into(), cause })?;
    checked.map_err(|problem| unfit(problem.into()))?;
    let opened = without_panic(|| {
        let reader = FstReader::open(input).map_err(|error| format!("{DAMAGED}: {error}"))?;
        let power = u32::try_from(i32::from(reader.get_header().timescale_exponent) + 15).ok();
        let tick = power.filter(|&power| power <= 17).ok_or("the time scale is not from 1 fs to 100 s")?;
        let mut fst = Fst { file: file.into(), reader, tick: Time(10u128.pow(tick)), is_text: Vec::new() };
        Ok((fst.header()?, fst))
    });
    let (header, mut fst) = opened.unwrap_or_else(|| Err(DAMAGED.into())).map_err(unfit)?;
    let decoder =
        move |sink: &mut Sink| without_panic(|| fst.changes(sink)).ok_or_else(|| damaged(&fst.file))?;
    Ok((header, Box::new(decoder)))
}

/// Each block has a byte for its kind and then its length. The library allocates whatever the sizes in one say.
fn check_blocks(input: &mut BufReader<File>) -> io::Result<Result<(), &'static str>> {
    const BEST_COMPRESSION: u64 = 2048;
    let (size, mut start) = (input.seek(SeekFrom::End(0))?, 0);
    let mut number = |place: u64| {
        let mut bytes = [0; 8];
        input.seek(SeekFrom::Start(place))?;
        input.read_exact(&mut bytes).map(|()| u64::from_be_bytes(bytes))
    };
    while start < size {
        let length = if size - start > 8 { number(start + 1)? } else { 0 };
        if !(8..size - start).contains(&length) {
            return Ok(Err("the FST file is cut off, or its writer did not close it"));
        }
        let end = start + 1 + length;
        let places_of_sizes = match number(start)? >> 56 {
            1 | 5 | 8 if length > 64 => {
                let chain = (end - 32).saturating_sub(number(end - 16)?);
                vec![end - 24, end - 16, end - 8, chain]
            }
            3 => vec![start + 9, start + 17],
            4 | 6 | 7 | 254 => vec![start + 9],
            _ => Vec::new(),
        };
        for place in places_of_sizes {
            if place + 8 > end || number(place)? / BEST_COMPRESSION > length {
                return Ok(Err(DAMAGED));
            }
        }
        start = end;
    }
    input.rewind().map(Ok)
}

impl Fst {
    fn header(&mut self) -> Result<Header, String> {
        let (mut header, mut outcome) = (Header::default(), Ok(()));
        let mut obey = |entry| match entry {
            FstHierarchyEntry::Scope { name, .. } => header.enter(name),
            FstHierarchyEntry::UpScope => {
                header.leave();
                Ok(())
            }
            FstHierarchyEntry::Var { tpe, name, length, handle, is_alias, .. } => {
                let is_text = tpe == FstVarType::GenericString;
                self.is_text.extend((!is_alias).then_some(is_text));
                let width = if is_text || tpe.is_real() { 1 } else { length };
                header.declare(&name, width, handle.get_index(), tpe == FstVarType::Event)
            }
            _ => Ok(()),
        };
        let read = self.reader.read_hierarchy(|entry| outcome = outcome.clone().and_then(|()| obey(entry)));
        read.map_err(|error| format!("{DAMAGED}: {error}")).and(outcome).map(|()| header)
    }

    fn changes(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        let time = |ticks: u64| Time(u128::from(ticks) * self.tick.0);
        let read = self.reader.read_signals(&FstFilter::all(), |ticks, handle, value| {
            let value = match (value, self.is_text.get(handle.get_index())) {
                (_, None) => None,
                (FstSignalValue::Real(number), _) => Some(Value::real(number)),
                (FstSignalValue::String(text), Some(true)) => Some(Value::Text(text.into())),
                (FstSignalValue::String(levels), Some(false)) => Value::bits(levels),
            };
            sink.moment(time(ticks))?;
            sink.change(handle.get_index(), value.ok_or_else(|| damaged(&self.file))?)
        });
        match read {
            Ok(()) => sink.moment(time(self.reader.get_header().end_time)),
            Err(ReadSignalsError::CallbackError(stop)) => Err(stop),
            Err(ReadSignalsError::ReadError(_)) => Err(damaged(&self.file)),
        }
    }
}

fn damaged(file: &str) -> Stop {
    Error::Unfit { file: file.into(), problem: DAMAGED.into() }.into()
}

/// The library panics on some damaged files. That gives `None` here, and prints nothing.
fn without_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_QUIET.get() {
                usual(panic);
            }
        }));
    });
    IS_QUIET.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(false);
    result.ok()
}

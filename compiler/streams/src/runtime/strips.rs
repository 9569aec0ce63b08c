//! The strip loop, which takes streams of any length through the SRF.
//!
//! A strip deals a run of consecutive records to each lane. The records left over when the lanes no longer come
//! out even make a last strip of one record each on fewer lanes. With two sets of buffers, strips take turns
//! between them, and one strip's kernel overlaps the load of the next and the store of the one before.

use flow_machine::controller::{Queue, kernel_call};

use super::access::Access;
use super::scoreboard::{barrier, issue, latest};
use crate::code::{Arithmetic, Builder, Variable, Word};

/// About what one more strip costs: the controller's work on it, or the kernel's ramp.
const STRIP_CYCLES: u32 = 512;

pub struct Pipeline {
    /// The length of every stream.
    pub count: Word,
    /// The most lanes that a strip may use, and the most records for each.
    pub lanes: Word,
    pub records: Word,
    /// How far the second set of buffers is from the first, if there is one.
    pub second_set: Option<u32>,
    pub loads: Vec<Channel>,
    /// With none, the stores take what the loads brought.
    pub kernel: Option<KernelCall>,
    pub stores: Vec<Channel>,
}

/// A stream, and its buffer in the first set.
pub struct Channel {
    pub access: Access,
    pub buffer: u32,
}

pub struct KernelCall {
    pub entry: u32,
    pub arguments: Vec<KernelArgument>,
}

pub enum KernelArgument {
    Records,
    /// An address in the first set.
    Buffer(u32),
    Fixed(Word),
}

#[derive(Clone, Copy)]
struct Strip {
    first: Variable,
    records: Variable,
    lanes: Variable,
    /// The offset of its set of buffers.
    set: Variable,
}

impl Strip {
    fn named(b: &mut Builder, name: &str) -> Strip {
        let [first, records, lanes, set] =
            ["first", "records", "lanes", "set"].map(|part| b.global(&format!("{name} {part}"), 0));
        Strip { first, records, lanes, set }
    }

    fn variables(self) -> [Variable; 4] {
        [self.first, self.records, self.lanes, self.set]
    }
}

/// A pipeline's streams and kernel as globals, so that all pipelines of one shape share their code.
struct Stages {
    strip: Strip,
    loads: Vec<(Access, Word)>,
    /// The words of its call.
    kernel: Option<Vec<Word>>,
    stores: Vec<(Access, Word)>,
    second_set: Option<Word>,
}

impl Pipeline {
    pub fn run(self, b: &mut Builder) {
        let channels = self.loads.iter().chain(&self.stores);
        let bytes = channels.fold(Word::from(0), |sum, channel| sum + channel.access.record_bytes());
        let strip = Strip::named(b, "strip");
        let stages = Stages {
            strip,
            loads: pass_channels(b, Queue::Load, &self.loads),
            kernel: self.kernel.map(|kernel| pass_kernel(b, kernel, strip)),
            stores: pass_channels(b, Queue::Store, &self.stores),
            second_set: self.second_set.map(|offset| b.pass("second set", offset)),
        };
        b.shared(
            "strips",
            [self.count, self.lanes, self.records, bytes],
            |b, [count, lanes, records, bytes]| {
                b.set(strip.lanes, lanes);
                b.set(strip.records, records);
                if stages.second_set.is_some() {
                    shorten_strips(b, strip, count, bytes);
                }
                b.when(count, |b| stages.run(b, count));
            },
        );
    }
}

fn pass_channels(b: &mut Builder, queue: Queue, channels: &[Channel]) -> Vec<(Access, Word)> {
    let pass = |(index, channel): (usize, &Channel)| {
        let name = format!("{} {index}", queue.name());
        (channel.access.pass(b, &name), b.pass(&format!("{name} buffer"), channel.buffer))
    };
    channels.iter().enumerate().map(pass).collect()
}

fn pass_kernel(b: &mut Builder, kernel: KernelCall, strip: Strip) -> Vec<Word> {
    let call = b.pass("kernel", kernel_call(kernel.entry, kernel.arguments.len() as u32, 0));
    let arguments = kernel.arguments.into_iter().enumerate().map(|(index, argument)| {
        let name = format!("argument {index}");
        match argument {
            KernelArgument::Records => strip.records.into(),
            KernelArgument::Buffer(address) => b.pass(&name, address) + strip.set,
            KernelArgument::Fixed(word) => b.pass(&name, word),
        }
    });
    [call | (strip.lanes * kernel_call(0, 0, 1))].into_iter().chain(arguments).collect()
}

/// Nothing overlaps the first load and the last store. Halves the strips while those take longer than the
/// overhead of all strips together.
fn shorten_strips(b: &mut Builder, strip: Strip, count: Variable, record_bytes: Variable) {
    let arguments = [count.into(), record_bytes.into()];
    b.shared("shorten strips", arguments, |b, [count, record_bytes]| {
        let size = b.keep(strip.records * strip.lanes);
        let exposed = b.variable(&size * record_bytes / (b.machine.bus_bytes * STRIP_CYCLES));
        let strips = b.variable(count / size + 1);
        b.repeat_while(strips.below(exposed), |b| {
            b.set(strip.records, (strip.records + 1) / 2);
            b.set(exposed, exposed / 2);
            b.set(strips, strips * 2);
        });
    });
}

impl Stages {
    fn run(&self, b: &mut Builder, count: Variable) {
        let strip = self.strip;
        let [loaded, computed, stored] = Queue::ALL.map(|queue| latest(b, queue));
        let (filler, reader) = if self.kernel.is_some() { (computed, computed) } else { (loaded, stored) };
        // Issuing a strip's stores after the next strip's kernel keeps a full store queue from holding that up.
        let late =
            (self.kernel.is_some() && self.second_set.is_some()).then(|| Strip::named(b, "late strip"));
        b.set(strip.first, 0);
        b.set(strip.set, 0);
        let buffers_free = b.variable(barrier(Queue::Load));
        b.repeat_while(count, |b| {
            b.when(count.below(strip.records * strip.lanes), |b| fit_strip(b, strip, count));
            transfer(b, Queue::Load, &self.loads, strip, buffers_free);
            b.set(buffers_free, reader);
            if let Some(words) = &self.kernel {
                issue(b, Queue::Kernel, loaded | stored, words.iter().cloned());
            }
            match late {
                Some(late) => {
                    b.when(strip.first, |b| transfer(b, Queue::Store, &self.stores, late, buffers_free));
                    late.variables()
                        .into_iter()
                        .zip(strip.variables())
                        .for_each(|(to, from)| b.set(to, from));
                }
                None => transfer(b, Queue::Store, &self.stores, strip, filler),
            }
            match &self.second_set {
                Some(offset) => b.set(strip.set, strip.set ^ offset),
                None => b.set(buffers_free, reader),
            }
            let size = b.keep(strip.records * strip.lanes);
            b.set(strip.first, strip.first + &size);
            b.set(count, count - size);
        });
        if let Some(late) = late {
            transfer(b, Queue::Store, &self.stores, late, filler);
        }
    }
}

/// Makes the strip no larger than the records that are left.
fn fit_strip(b: &mut Builder, strip: Strip, left: Variable) {
    b.shared("fit strip", [left.into()], |b, [left]| {
        b.set(strip.records, left / strip.lanes);
        b.when(strip.records.equals(0), |b| {
            b.set(strip.records, 1);
            b.set(strip.lanes, left);
        });
    });
}

fn transfer(b: &mut Builder, queue: Queue, channels: &[(Access, Word)], strip: Strip, waits_for: Variable) {
    for (access, buffer) in channels {
        b.shared("transfer strip", [waits_for.into()], |b, [waits_for]| {
            // `banks(0, lanes)` is `lanes`.
            let words = [strip.first.into(), strip.records.into(), buffer + strip.set, strip.lanes.into()];
            let transfer = access.transfer(b, words);
            issue(b, queue, waits_for, transfer.into_words());
        });
    }
}

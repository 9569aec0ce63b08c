//! Writes frames of words as VCD value changes, beside a clock.

use std::io::{self, Write};

use vcd::{IdCode, TimescaleUnit, VarType};

/// Cycle `n` starts with the clock's rising edge at `n * CLOCK_PERIOD_NS`.
pub const CLOCK_PERIOD_NS: u64 = 10;

/// A run of bits in a frame. It may cross words; lower words hold the lower bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signal {
    /// Scopes and name, joined by dots: `lane0.alu1.data`.
    pub path: String,
    pub word: usize,
    pub bit: u32,
    pub width: u32,
}

/// A declared signal: its bits in the frame and the text that ends each of its changes.
struct Wire {
    bits: std::ops::Range<usize>,
    suffix: String,
}

/// Dumps one frame a cycle. It buffers a cycle at a time, so give it a [`io::BufWriter`].
pub struct Writer<W: Write> {
    out: W,
    wires: Vec<Wire>,
    clock: IdCode,
    /// The last frame and its unknown bits.
    values: Vec<u32>,
    unknown: Vec<u32>,
    last_cycle: Option<u64>,
    changed: Vec<u32>,
    text: Vec<u8>,
}

impl<W: Write> Writer<W> {
    /// Declares `clk` and the signals inside the scope `top`.
    pub fn new(mut out: W, top: &str, signals: &[Signal]) -> io::Result<Self> {
        let mut header = vcd::Writer::new(&mut out);
        header.version("flow")?;
        header.timescale(1, TimescaleUnit::NS)?;
        header.add_module(top)?;
        let clock = header.add_wire(1, "clk")?;
        let wires = declare(&mut header, signals)?;
        header.upscope()?;
        header.enddefinitions()?;
        let words = wires.iter().map(|wire| wire.bits.end.div_ceil(32)).max().unwrap_or(0);
        let [values, unknown, changed] = [(); 3].map(|()| vec![0; words]);
        Ok(Self { out, wires, clock, values, unknown, changed, last_cycle: None, text: Vec::new() })
    }

    /// Dumps what changed since the last frame. Bits set in `unknown` are dumped as `x`.
    ///
    /// # Panics
    /// If cycles do not increase, or a frame is too short for the signals.
    pub fn frame(&mut self, cycle: u64, values: &[u32], unknown: Option<&[u32]>) -> io::Result<()> {
        assert!(self.last_cycle < Some(cycle), "cycles must increase");
        let first = self.last_cycle.replace(cycle).is_none();
        for (index, &value) in values[..self.values.len()].iter().enumerate() {
            let mask = unknown.map_or(0, |unknown| unknown[index]);
            let value = value & !mask;
            let changed = (value ^ self.values[index]) | (mask ^ self.unknown[index]);
            self.changed[index] = if first { !0 } else { changed };
            (self.values[index], self.unknown[index]) = (value, mask);
        }

        let rise = cycle * CLOCK_PERIOD_NS;
        self.text.clear();
        writeln!(self.text, "#{rise}\n1{}", self.clock)?;
        for wire in self.wires.iter().filter(|wire| wire.any_set(&self.changed)) {
            wire.dump(&self.values, &self.unknown, &mut self.text);
        }
        writeln!(self.text, "#{}\n0{}", rise + CLOCK_PERIOD_NS / 2, self.clock)?;
        self.out.write_all(&self.text)
    }

    /// Marks the end of the last cycle and flushes.
    pub fn finish(mut self) -> io::Result<W> {
        writeln!(self.out, "#{}", self.last_cycle.map_or(0, |cycle| (cycle + 1) * CLOCK_PERIOD_NS))?;
        self.out.flush()?;
        Ok(self.out)
    }
}

/// Declares the signals scope by scope, keeping their order within each.
fn declare(header: &mut vcd::Writer<impl Write>, signals: &[Signal]) -> io::Result<Vec<Wire>> {
    let mut sorted: Vec<(Vec<&str>, &Signal)> =
        signals.iter().filter(|s| s.width > 0).map(|s| (s.path.split('.').collect(), s)).collect();
    sorted.sort_by(|(a, _), (b, _)| a[..a.len() - 1].cmp(&b[..b.len() - 1]));

    let mut open: &[&str] = &[];
    let mut wires = Vec::new();
    for (parts, signal) in &sorted {
        let (scopes, name) = (&parts[..parts.len() - 1], parts[parts.len() - 1]);
        let shared = open.iter().zip(scopes).take_while(|(a, b)| a == b).count();
        open[shared..].iter().try_for_each(|_| header.upscope())?;
        scopes[shared..].iter().try_for_each(|scope| header.add_module(scope))?;
        open = scopes;

        let id = header.add_var(VarType::Wire, signal.width, name, None)?;
        let start = signal.word * 32 + signal.bit as usize;
        let suffix = if signal.width == 1 { format!("{id}\n") } else { format!(" {id}\n") };
        wires.push(Wire { bits: start..start + signal.width as usize, suffix });
    }
    open.iter().try_for_each(|_| header.upscope())?;
    Ok(wires)
}

impl Wire {
    fn any_set(&self, words: &[u32]) -> bool {
        let (start, last) = (self.bits.start, self.bits.end - 1);
        (start / 32..=last / 32).any(|index| {
            let low = if index == start / 32 { !0 << (start % 32) } else { !0 };
            let high = if index == last / 32 { !0 >> (31 - last % 32) } else { !0 };
            words[index] & low & high != 0
        })
    }

    fn dump(&self, values: &[u32], unknown: &[u32], text: &mut Vec<u8>) {
        if self.bits.len() > 1 {
            text.push(b'b');
        }
        let bit = |words: &[u32], at: usize| (words[at / 32] >> (at % 32) & 1) as usize;
        text.extend(self.bits.clone().rev().map(|at| b"01x"[bit(values, at) + 2 * bit(unknown, at)]));
        text.extend_from_slice(self.suffix.as_bytes());
    }
}

//! A run's report for a person.

use std::collections::BTreeMap;
use std::fmt;

use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;

use crate::report::{BoardUse, KernelUse, Report, StreamSize};
use crate::timeline;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Report { program, machine, lanes, totals, .. } = self;
        if self.host {
            return writeln!(
                f,
                "\x1b[1m{program}\x1b[0m on the host: {:.2} seconds",
                totals.seconds.evaluate
            );
        }
        writeln!(f, "\x1b[1m{program}\x1b[0m on {machine} ({})", counted(u64::from(*lanes), "lane"))?;
        let mut row = |title: &str, text: String| match text.as_str() {
            "" => Ok(()),
            _ => writeln!(f, "  {title:<9}{text}"),
        };
        row("set", self.settings.iter().map(|(name, text)| format!("{name} = {text:.40}")).join(", "))?;
        row("in", streams(&self.streams_in))?;
        row("out", streams(&self.streams_out))?;
        totals.outputs.iter().try_for_each(|(name, value)| row("out", format!("{name} = {value}")))?;
        if let Some(fault) = &self.fault {
            row("fault", format!("{}, as expected", fault.cause))?;
        }
        if !self.simulated {
            return row("checked", "nothing: the evaluator ran alone".into());
        }
        if self.resets > 0 {
            row("resets", format!("{} in mid-run", self.resets))?;
        }
        row("cycles", self.cycles())?;
        let is_lettered = totals.kernels.len() > 1;
        for (place, used) in totals.kernels.iter().enumerate().filter(|(_, used)| used.calls > 0) {
            let letter = if is_lettered { timeline::letter(place) } else { ' ' };
            row(&format!("kernel {letter}"), kernel(used))?;
        }
        row("units", self.unit_use())?;
        row("memory", self.traffic())?;
        row("on chip", self.chip_traffic())?;
        for (title, bars) in timeline::draw(&self.timeline, is_lettered) {
            row(title, format!("|{bars}|"))?;
        }
        match self.evaluated {
            true => row("checked", "evaluator = reference simulator, on every output".into())?,
            false => row("poked", "so the evaluator was left out".into())?,
        }
        if let Some(simulator) = &self.simulator {
            let simulator = up_to_version(simulator);
            let what = if self.netlist { "netlist" } else { "RTL" };
            let signals = counted(self.signals_compared as u64, "signal");
            let cycles = counted(totals.cycles_compared, "cycle");
            row(
                "checked",
                format!("reference simulator = {what} under {simulator}: {signals} on each of {cycles}"),
            )?;
        }
        if let Some(board) = &self.board {
            row("checked", format!("reference simulator = the board on {}, on every output", board.port))?;
            row("board", board.describe())?;
        }
        if let Some(values) = self.vcd_values_compared {
            row("checked", format!("reference.vcd = rtl.vcd, in {}", counted(values, "value")))?;
        }
        row("seconds", self.seconds())
    }
}

impl Report {
    fn cycles(&self) -> String {
        let (cycles, kernels) = (self.totals.cycles, &self.totals.kernels);
        let records = kernels.iter().map(|kernel| kernel.records).max().unwrap_or(0);
        let in_kernels: u64 = kernels.iter().map(|kernel| kernel.cycles).sum();
        let share = 100.0 * in_kernels as f64 / cycles as f64;
        format!("{} end to end{}, {share:.0}% of them in kernels", HumanCount(cycles), each(cycles, records))
    }

    fn unit_use(&self) -> String {
        let used = self.units.iter().filter(|unit| unit.busy > 0.0);
        let text = used.map(|unit| format!("{} {:.0}%", unit.kind, 100.0 * unit.busy)).join(", ");
        if text.is_empty() { text } else { text + " busy in kernels" }
    }

    fn traffic(&self) -> String {
        let totals = &self.totals;
        let rate = totals.memory_bytes as f64 / totals.cycles as f64;
        let (read, written) = (HumanBytes(totals.bytes_read), HumanBytes(totals.bytes_written));
        format!("{read} read, {written} written, {rate:.1} bytes a cycle")
    }

    fn chip_traffic(&self) -> String {
        let (srf, registers) = (HumanBytes(self.totals.srf_bytes), HumanBytes(self.totals.register_bytes));
        format!("{srf} between SRF and lanes, {registers} into registers")
    }

    fn seconds(&self) -> String {
        let seconds = self.totals.seconds;
        let build = self.simulator.as_ref().map(|_| format!("build RTL {:.2}, ", seconds.rtl_build));
        let (compile, evaluate, simulate) = (seconds.compile, seconds.evaluate, seconds.simulate);
        format!(
            "compile {compile:.2}, evaluate {evaluate:.2}, {}simulate {simulate:.2}",
            build.unwrap_or_default()
        )
    }
}

impl BoardUse {
    fn describe(&self) -> String {
        let batches = if self.batches == 1 {
            "1 batch".into()
        } else {
            format!("{} batches", HumanCount(self.batches))
        };
        let mishaps = [(self.retries, "repeated frame"), (self.resets, "reset")]
            .into_iter()
            .filter(|&(count, _)| count > 0);
        let mishaps = mishaps.map(|(count, noun)| format!(", {}", counted(count, noun))).join("");
        format!(
            "{} at {} MHz in {batches}; {:.2} s with the link{mishaps}",
            counted(self.cycles, "cycle"),
            self.mhz,
            self.seconds
        )
    }
}

/// A tool's name and version number, less the date and origin that follow them.
fn up_to_version(banner: &str) -> String {
    banner.split(' ').take_while_inclusive(|word| !word.starts_with(char::is_numeric)).join(" ")
}

fn streams(streams: &BTreeMap<String, StreamSize>) -> String {
    streams
        .iter()
        .map(|(name, size)| format!("{name}: {} of {}", counted(size.records as u64, "record"), size.record))
        .join("; ")
}

fn kernel(used: &KernelUse) -> String {
    let KernelUse { name, calls, records, cycles, .. } = used;
    let work = format!("{} in {}", counted(*records, "record"), counted(*calls, "call"));
    let text = format!("{name}: {}{} for {work}", counted(*cycles, "cycle"), each(*cycles, *records));
    match (used.ii, used.ii_bound, &used.limit) {
        (Some(ii), Some(bound), Some(limit)) => {
            format!("{text}\n{:11}main loop: ii {ii}, ii_bound {bound} ({limit})", "")
        }
        _ => text,
    }
}

fn each(cycles: u64, records: u64) -> String {
    if records == 0 { String::new() } else { format!(" ({:.2} a record)", cycles as f64 / records as f64) }
}

/// As in `1 call` or `1,188 records`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

//! Leads from the first frames that differ back to a signal, a unit and an instruction.

use std::fmt;

use flow_machine::image::Contents;
use flow_machine::microcode::Instruction;
use flow_machine::probe::{Probe, REGISTER_DELAY, SCRATCHPAD_DELAY, SRF_DELAY};
use flow_machine::{UnitId, UnitKind};
use flow_rtlgen::probe::{Part, Signal};
use itertools::Itertools;

use crate::dump::Cycles;
use crate::excerpt::{self, Excerpt};
use crate::lockstep::Subject;

/// The further signals that a report names.
const OTHERS_SHOWN: usize = 3;

#[derive(Debug)]
pub struct Mismatch {
    /// Counted from power-up, as in the VCD files.
    pub cycle: u64,
    pub signal: String,
    /// In hexadecimal, with `x` for a digit that has unknown bits.
    pub reference: String,
    pub rtl: String,
    /// The other signals that differ in that cycle.
    pub others: Vec<String>,
    pub lane: Option<usize>,
    pub site: Option<Site>,
    /// The site in words.
    cause: Option<String>,
    /// The files that show the cycles around it, or why there are none.
    pub waves: Result<Excerpt, String>,
}

/// The microinstruction, and the unit in it, that made the wrong value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub section: usize,
    pub instruction: usize,
    pub unit: Option<UnitId>,
}

/// The cycles just before those being compared, in which both sides agreed.
#[derive(Default)]
pub struct History {
    pub stimuli: Vec<u32>,
    pub frames: Vec<u32>,
    pub origins: Vec<Option<u32>>,
}

pub fn explain(subject: &Subject, history: &History, cycles: Cycles, origins: &[Option<u32>]) -> Mismatch {
    let words = Probe::of(subject.machine).frame_words;
    let known = vec![0; cycles.reference.len()];
    let sides = [cycles.reference, cycles.rtl, cycles.unknown.unwrap_or(&known)];
    let index = (0..known.len())
        .position(|word| sides[0][word] != sides[1][word] || sides[2][word] != 0)
        .unwrap_or(0)
        / words;
    let [reference, rtl, unknown] = sides.map(|side| &side[index * words..][..words]);
    let values =
        |signal: &Signal| (hexadecimal(signal, reference, &known), hexadecimal(signal, rtl, unknown));

    let differing =
        subject.signals.iter().filter(|signal| values(signal).0 != values(signal).1).collect_vec();
    let first = differing.first().expect("every bit of a frame belongs to a signal");
    let issues = Issues { subject, origins: [&history.origins, &origins[..=index]].concat() };
    let (site, cause) = issues.behind(first.part).unzip();
    let cycle = cycles.first + index as u64;
    let before = Cycles {
        first: cycles.first - history.origins.len() as u64,
        stimuli: &history.stimuli,
        reference: &history.frames,
        rtl: &history.frames,
        unknown: None,
    };
    Mismatch {
        cycle,
        signal: first.name.clone(),
        reference: values(first).0,
        rtl: values(first).1,
        others: differing[1..].iter().map(|signal| signal.name.clone()).collect(),
        lane: match first.part {
            Part::Register { lane, .. } | Part::Memory { lane, .. } => Some(lane),
            Part::Sequencer | Part::Other => None,
        },
        site,
        cause,
        waves: excerpt::write(subject, [before, cycles], cycle, &differing)
            .map_err(|error| error.to_string()),
    }
}

fn hexadecimal(signal: &Signal, frame: &[u32], unknown: &[u32]) -> String {
    let digit = |index: u32| {
        let bits = (4 * index..signal.width.min(4 * index + 4)).map(|bit| signal.bit + bit).rev();
        let gather = |words: &[u32]| {
            bits.clone()
                .fold(0, |digit, bit| digit << 1 | words[signal.word + bit as usize / 32] >> (bit % 32) & 1)
        };
        char::from_digit(gather(frame), 16).filter(|_| gather(unknown) == 0).unwrap_or('x')
    };
    (0..signal.width.div_ceil(4)).rev().map(digit).collect()
}

/// The instructions issued up to the cycle of the mismatch.
struct Issues<'a> {
    subject: &'a Subject<'a>,
    origins: Vec<Option<u32>>,
}

impl Issues<'_> {
    fn ago(&self, cycles: usize) -> Option<(Site, &Instruction)> {
        let origin = (*self.origins.iter().nth_back(cycles)?)?;
        let section = self.subject.sections.iter().rposition(|&address| address <= origin)?;
        let instruction =
            ((origin - self.subject.sections[section]) / self.subject.machine.bus_bytes) as usize;
        let Contents::Microcode(code) = &self.subject.image.sections[section].contents else { return None };
        Some((Site { section, instruction, unit: None }, code.get(instruction)?))
    }

    fn behind(&self, part: Part) -> Option<(Site, String)> {
        let machine = self.subject.machine;
        let (cycles, unit) = match part {
            Part::Other => return None,
            Part::Sequencer => (0, None),
            Part::Memory { kind, .. } => {
                (if kind == UnitKind::Srf { SRF_DELAY } else { SCRATCHPAD_DELAY }, machine.unit_of(kind))
            }
            Part::Register { port, .. } => {
                let unit =
                    self.ago(REGISTER_DELAY)?.1.writes[port].map(|write| machine.results[write.result].unit);
                (REGISTER_DELAY + unit.map_or(0, |unit| machine.units[unit].latency as usize - 1), unit)
            }
        };
        let (site, instruction) = self.ago(cycles)?;
        let operation = unit.and_then(|unit| {
            Some(format!(
                "`{}` on unit {}, ",
                instruction.issues[unit].as_ref()?.op,
                machine.units[unit].name
            ))
        });
        let kernel = &self.subject.image.sections[site.section].name;
        let issued =
            if cycles == 0 { "at issue".to_owned() } else { format!("issued {cycles} cycles before") };
        let cause = format!(
            "{}instruction {} of `{kernel}`, {issued}",
            operation.unwrap_or_default(),
            site.instruction
        );
        Some((Site { unit, ..site }, cause))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "the RTL differs from the reference at cycle {}", self.cycle)?;
        writeln!(f, "  signal     {}", self.signal)?;
        writeln!(f, "  reference  0x{}\n  RTL        0x{}", self.reference, self.rtl)?;
        if let Some(lane) = self.lane {
            writeln!(f, "  lane       {lane}")?;
        }
        if let Some(cause) = &self.cause {
            writeln!(f, "  from       {cause}")?;
        }
        if !self.others.is_empty() {
            let rest = self.others.len().saturating_sub(OTHERS_SHOWN);
            let rest = if rest > 0 { format!(" and {rest} more") } else { String::new() };
            writeln!(f, "  also wrong {}{rest}", self.others.iter().take(OTHERS_SHOWN).join(", "))?;
        }
        match &self.waves {
            Ok(excerpt) => excerpt.fmt(f),
            Err(cause) => write!(f, "  no waves   {cause}"),
        }
    }
}

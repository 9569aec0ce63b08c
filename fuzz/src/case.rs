//! A program with its machine, its data and the memory's timing.

use flow_compiler::Level;
use flow_lang::{Mode, Program, Scalar, Type};
use flow_sim::Timing;
use itertools::Itertools;

use crate::dice::{Dice, Rolls};
use crate::program;

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The text of a machine file.
    pub machine: String,
    pub source: String,
    pub k: i32,
    /// Each input stream's name and bytes.
    pub streams: Vec<(String, Vec<u8>)>,
    pub level: Level,
    pub latency: u32,
    pub stall_percent: u32,
    pub seed: u64,
}

impl Case {
    pub fn random(dice: &mut Dice, machine: String) -> Case {
        let source = dice.part(|dice, _| program::write(dice));
        let parameters = flow_front::check_text(&source).map(|it: Program| it.main.interface().parameters);
        let inputs = parameters.unwrap_or_default().into_iter().filter(|it| it.mode == Mode::In);
        let streams = dice.part(|dice, _| inputs.map(|it| (it.name, records(dice, &it.ty))).collect());
        Case {
            machine,
            source,
            streams,
            k: dice.size(1, 5) as i32,
            level: dice.maybe(15, |_| Level::Naive).unwrap_or_default(),
            latency: dice.maybe(50, |dice| dice.pick(&[1, 2, 7, 100, 300])).unwrap_or(30),
            stall_percent: dice.maybe(50, |dice| dice.pick(&[5, 30, 70])).unwrap_or(0),
            seed: dice.rng.u64(..1 << 20),
        }
    }

    pub fn timing(&self) -> Timing {
        Timing { latency: self.latency, stalls: f64::from(self.stall_percent) / 100.0, seed: self.seed }
    }

    pub fn weight(&self) -> usize {
        let options = [self.k > 1, self.level == Level::Naive, self.latency != 30, self.stall_percent > 0];
        let data: usize = self.streams.iter().map(|(_, bytes)| bytes.len()).sum();
        100 * (self.source.len() + self.machine.len()) + data + options.into_iter().filter(|&it| it).count()
    }

    /// A scenario that repeats it, first, and the files that it names.
    pub fn files(&self, faults: bool) -> Vec<(String, Vec<u8>)> {
        let Case { k, latency, stall_percent, seed, .. } = self;
        let inputs = self.streams.iter().map(|(name, _)| format!(", {name}: file(\"{name}.bin\")")).join("");
        let level = u8::from(self.level == Level::Overlapped);
        let fault = if faults { "    fault: \"\",\n" } else { "" };
        let script = format!(
            "run(\"case.flow\", #{{ k: {k}{inputs} }}, #{{\n    machine: \"machine.toml\",\n    optimise: {level},\n    \
             memory_latency: {latency},\n    stalls: {stall_percent},\n    seed: {seed},\n{fault}}});\n"
        );
        let texts = [("case.rhai", &script), ("case.flow", &self.source), ("machine.toml", &self.machine)];
        let texts = texts.map(|(name, text)| (name.into(), text.clone().into_bytes()));
        let data = self.streams.iter().map(|(name, bytes)| (format!("{name}.bin"), bytes.clone()));
        texts.into_iter().chain(data).collect()
    }
}

/// The length is a sum of parts, so that it shrinks by steps.
fn records(dice: &mut Dice, record: &Type) -> Vec<u8> {
    dice.part(|dice, _| {
        let steps = [(25, 4000), (50, 500), (70, 80), (80, 16), (80, 4), (80, 2)];
        let count: usize =
            steps.into_iter().filter_map(|(percent, most)| dice.maybe(percent, |it| it.below(most))).sum();
        let (mut bytes, scalars) = (vec![0; count * record.size()], record.scalars());
        for record in bytes.chunks_mut(record.size()) {
            for &(offset, scalar) in &scalars {
                record[offset..][..scalar.size()]
                    .copy_from_slice(&bits(dice, scalar).to_le_bytes()[..scalar.size()]);
            }
        }
        bytes
    })
}

fn bits(dice: &mut Dice, scalar: Scalar) -> u64 {
    let (any, small, top) = (dice.rng.u64(..), dice.rng.i64(-20..100), 1 << (8 * scalar.size() - 1));
    let ordinary = small as f64 * dice.rng.f64();
    match (dice.below(20), scalar) {
        (_, Scalar::Bool) => any & 1,
        (0, _) => dice.pick(&[0, 1, top, top - 1, u64::MAX]),
        (2.., Scalar::F32) => (ordinary as f32).to_bits().into(),
        (2.., Scalar::F64) => ordinary.to_bits(),
        (10.., _) => small as u64,
        _ => any,
    }
}

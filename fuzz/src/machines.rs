//! Random machine files: a preset with many changes.

use flow_machine::{Machine, Op, UnitKind};
use itertools::Itertools;

use crate::dice::{Dice, Rolls};

/// Sizes are drawn from these, so that the small ones, which reach more corners, come more often.
const SIZES: [(&str, usize, &[u32]); 8] = [
    ("lanes", 100, &[1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 11, 17]),
    ("bus_bits", 80, &[32, 64, 128, 256, 512]),
    ("srf_lane_kb", 80, &[1, 2, 2, 2, 4, 4, 8, 64]),
    ("scratchpad_words", 40, &[64, 128, 1024]),
    ("microcode_words", 70, &[512, 2048, 2048, 4096, 16384]),
    ("controller_kb", 70, &[8, 16, 16, 32, 32, 128]),
    ("scalars", 40, &[16, 64, 128]),
    ("central_registers", 15, &[16, 32, 128]),
];

/// The text of a machine file, which may break a rule.
pub fn draft(dice: &mut Dice) -> String {
    let base = dice.pick(&["tiny", "tiny", "default", "imagine"]);
    let mut lines = vec![format!("base = \"{base}\"")];
    for (key, percent, values) in SIZES {
        lines.extend(dice.maybe(percent, |dice| format!("{key} = {}", dice.pick(values))));
    }
    let units = [
        ("alu", UnitKind::Alu),
        ("mul", UnitKind::Multiplier),
        ("srf", UnitKind::Srf),
        ("pad", UnitKind::Scratchpad),
    ];
    for (name, kind) in units {
        lines.extend(unit(dice, kind).iter().map(|line| format!("units.{name}.{line}")));
    }
    lines.extend(dice.maybe(15, |_| "units.div.kind = \"divider\"".into()));
    lines.extend(dice.maybe(35, buses));
    lines.join("\n") + "\n"
}

pub fn parse(text: &str) -> Option<Machine> {
    Machine::parse("machine.toml", text).ok()
}

fn unit(dice: &mut Dice, kind: UnitKind) -> Vec<String> {
    let computes = usize::from(matches!(kind, UnitKind::Alu | UnitKind::Multiplier));
    let counts: &[u32] = if kind == UnitKind::Alu { &[1, 1, 2, 4] } else { &[0, 1, 1, 1, 1, 1, 1, 2, 2, 2] };
    let inputs = || kind.input_names().iter().filter(move |&&name| kind.uniform_input() != Some(name));
    let changes = [
        dice.maybe(50 * computes, |dice| format!("count = {}", dice.pick(counts))),
        dice.maybe(30 * computes, |dice| format!("floats = {}", dice.chance(60))),
        dice.maybe(35, |dice| {
            format!("latency = {}", kind.least_latency(false) + dice.pick(&[0, 1, 3, 4, 9]))
        }),
        dice.maybe(35, |dice| format!("registers = {}", dice.pick(&[4, 8, 8, 32, 64]))),
        dice.maybe(25, |dice| {
            format!("immediates = {:?}", inputs().filter(|_| dice.chance(50)).collect_vec())
        }),
        dice.maybe(15, |dice| {
            format!("scalars = {:?}", inputs().filter(|&&name| name == "b" || dice.chance(30)).collect_vec())
        }),
        dice.maybe(40, |dice| format!("ops = {:?}", operations(dice, kind))),
    ];
    changes.into_iter().flatten().collect()
}

/// The ALU and the memories keep what `tiny` has, since programs are refused without it.
fn operations(dice: &mut Dice, kind: UnitKind) -> Vec<&'static str> {
    let tiny = Machine::load("tiny").expect("a preset");
    let offered = Op::ALL.iter().filter(|&&op| kind.offers(op) && !op.is_float());
    offered
        .filter(|&&op| (tiny.has(op) && (kind != UnitKind::Multiplier || op == Op::Mov)) || dice.chance(60))
        .map(|op| op.name())
        .collect()
}

/// Buses that several results share, and that reach some of the files.
fn buses(dice: &mut Dice) -> String {
    let buses = (0..dice.below(4)).map(|number| {
        let from = ["alu", "mul", "srf", "pad"].into_iter().filter(|_| dice.chance(45)).collect_vec();
        let to = ["alu.b", "mul", "srf", "pad"].into_iter().filter(|_| dice.chance(60));
        format!("\nbus{number} = {{ from = {from:?}, to = {:?} }}", to.chain(["alu.a"]).collect_vec())
    });
    format!("[buses]{}", buses.collect::<String>())
}

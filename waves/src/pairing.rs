//! Finds each signal's partner: one of the same path, or the same bits of a vector that is dumped in other pieces.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::read::{Indices, Variable};
use crate::value::Value;

/// The bits that one file gives to a pair.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Source {
    pub slot: usize,
    pub width: usize,
    /// For some of a slot's bits: the place of the rightmost, and whether the others lie to its right instead.
    part: Option<(u32, bool)>,
}

impl Source {
    fn whole(variable: &Variable) -> Source {
        Source { slot: variable.slot, width: variable.width, part: None }
    }

    fn part(variable: &Variable, bits: Indices) -> Source {
        let Indices { left, right } = variable.bits();
        let part = Some((bits.right.abs_diff(right) as u32, left < right));
        Source { slot: variable.slot, width: (bits.left - bits.right + 1) as usize, part }
    }

    /// Its bits of the slot's value.
    #[inline]
    pub fn of<'v>(&self, value: &'v Value) -> Cow<'v, Value> {
        let Some((first, is_reversed)) = self.part else { return Cow::Borrowed(value) };
        let place = |bit| if is_reversed { first as usize - bit } else { first as usize + bit };
        let levels: Vec<u8> = (0..self.width).rev().map(|bit| value.level(place(bit))).collect();
        Cow::Owned(Value::bits(&levels).expect("a value has only levels"))
    }
}

/// What is compared once, under however many names.
pub struct Pair {
    pub sources: [Source; 2],
    pub names: Vec<String>,
}

#[derive(Default)]
pub struct Pairing {
    pub pairs: Vec<Pair>,
    /// The names that only this file has.
    pub unmatched: [Vec<String>; 2],
    places: FxHashMap<[Source; 2], usize>,
}

impl Pairing {
    pub fn of([a, b]: &[Vec<Variable>; 2]) -> Pairing {
        let mut pairing = Pairing::default();
        let mut waiting: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
        b.iter().for_each(|variable| waiting.entry(key(variable)).or_default().push_back(variable));
        let mut rest: BTreeMap<&str, [Vec<&Variable>; 2]> = BTreeMap::new();
        for variable in a {
            match waiting.get_mut(&key(variable)).and_then(VecDeque::pop_front) {
                Some(partner) => pairing.add(variable.name(), [variable, partner].map(Source::whole)),
                None => rest.entry(&variable.path).or_default()[0].push(variable),
            }
        }
        for variable in b.iter().filter_map(|variable| waiting.get_mut(&key(variable))?.pop_front()) {
            rest.entry(&variable.path).or_default()[1].push(variable);
        }
        rest.into_values().for_each(|pieces| pairing.add_pieces(&pieces));
        pairing
    }

    /// They all have one path.
    fn add_pieces(&mut self, pieces: &[Vec<&Variable>; 2]) {
        if let ([a], [b]) = (&pieces[0][..], &pieces[1][..])
            && a.indices.zip(b.indices).is_none_or(|(a, b)| a.low() == b.low())
        {
            return self.add(a.path.clone(), [*a, *b].map(Source::whole));
        }
        for (a, b) in pieces[0].iter().flat_map(|a| pieces[1].iter().map(move |b| (*a, *b))) {
            if let Some(bits) = overlap(a, b) {
                self.add(bits.after(&a.path), [a, b].map(|variable| Source::part(variable, bits)));
            }
        }
        for (side, unmatched) in self.unmatched.iter_mut().enumerate() {
            for piece in &pieces[side] {
                let mut shared: Vec<_> =
                    pieces[1 - side].iter().filter_map(|other| overlap(piece, other)).collect();
                shared.sort_by_key(|bits| bits.right);
                let bridge = |next, bits: &Indices| {
                    if bits.right <= next { bits.left.max(next - 1) + 1 } else { next }
                };
                let first_lone = shared.iter().fold(piece.bits().low(), bridge);
                if shared.is_empty() {
                    unmatched.push(piece.name());
                } else if first_lone <= piece.bits().high() {
                    unmatched.push(format!("{}[{first_lone}]", piece.path));
                }
            }
        }
    }

    fn add(&mut self, name: String, sources: [Source; 2]) {
        let place = *self.places.entry(sources).or_insert(self.pairs.len());
        match self.pairs.get_mut(place) {
            Some(pair) => pair.names.push(name),
            None => self.pairs.push(Pair { sources, names: vec![name] }),
        }
    }
}

fn key(variable: &Variable) -> (&str, Indices) {
    (&variable.path, variable.bits())
}

/// The bits that both have, highest first.
fn overlap(a: &Variable, b: &Variable) -> Option<Indices> {
    let bits =
        Indices { left: a.bits().high().min(b.bits().high()), right: a.bits().low().max(b.bits().low()) };
    (bits.left >= bits.right && a.width > 0 && b.width > 0).then_some(bits)
}

//! Words of two or four narrow values: one packed operation on packed operands where the lanes are alike.

use flow_ir::Operand;
use flow_machine::Op;
use itertools::Itertools;

use super::Selector;
use super::bytes::Byte;
use super::sums::WORTH_PACKING;
use crate::graph::{Id, Node, Range};

/// Two values for the halves of a word, or four for its bytes.
type Lanes = Vec<Id>;

/// A way to compute all lanes at once.
enum Packed {
    Binary(Op, Lanes, Lanes),
    Sum {
        constants: Lanes,
        terms: Vec<(Lanes, Scale)>,
    },
    Select(Id, Lanes, Lanes),
    ShiftRight(Lanes, u32),
    Saturate(Id, Id),
    /// Of the absolute differences between the bytes of two words, those at these places.
    Distance([Id; 2], Vec<u32>),
}

enum Scale {
    Add,
    Subtract,
    Multiply(Lanes),
}

fn lane_bytes(lanes: &[Id]) -> u32 {
    4 / lanes.len() as u32
}

/// The first and the second of what `split` finds in every lane.
fn unzip(lanes: &[Id], split: impl Fn(Id) -> Option<(Id, Id)>) -> Option<(Lanes, Lanes)> {
    lanes.iter().map(|&lane| split(lane)).collect()
}

impl Selector<'_> {
    /// The low bytes of each value, side by side.
    pub(super) fn vector(&mut self, lanes: &[Id]) -> Operand {
        if let Some(known) = self.vectors.get(lanes) {
            return known.clone();
        }
        let bare = self.bare(lanes);
        let operand = match self.plan(&bare) {
            Some(plan) => self.at_source_of(bare[0], |this| this.emit_packed(plan, lane_bytes(lanes))),
            None => self.gather_lanes(&bare),
        };
        self.vectors.insert(lanes.to_vec(), operand.clone());
        operand
    }

    fn bare(&self, lanes: &[Id]) -> Lanes {
        lanes.iter().map(|&lane| self.unwrapped(lane, lane_bytes(lanes))).collect()
    }

    fn gather_lanes(&mut self, lanes: &[Id]) -> Operand {
        let bytes = lanes.iter().flat_map(|&lane| self.trace(lane, 0, lane_bytes(lanes))).collect_vec();
        // Bytes that need more room on the way are computed as halves.
        if lanes.len() == 4
            && Byte::sources(&bytes).len() > 2
            && lanes.chunks(2).all(|pair| self.plan(pair).is_some())
        {
            let halves = [self.vector(&lanes[..2]), self.vector(&lanes[2..])];
            return self.shuffle(
                halves.into_iter().flat_map(|word| [Byte::Of(word.clone(), 0), Byte::Of(word, 2)]).collect(),
            );
        }
        self.gather(&bytes)
    }

    fn emit_packed(&mut self, plan: Packed, bytes: u32) -> Operand {
        let [add, subtract] = if bytes == 2 { [Op::Add16, Op::Sub16] } else { [Op::Add8, Op::Sub8] };
        match plan {
            Packed::Binary(op, a, b) => {
                let operands = [self.vector(&a), self.vector(&b)];
                self.out.pure(op, operands)
            }
            Packed::Sum { constants, mut terms } => {
                terms.sort_by_key(|(_, scale)| matches!(scale, Scale::Subtract));
                let constants = self.vector(&constants);
                terms.into_iter().fold(constants, |sum, (values, scale)| {
                    let (op, term) = match scale {
                        Scale::Add => (add, self.vector(&values)),
                        Scale::Subtract => (subtract, self.vector(&values)),
                        Scale::Multiply(factors) => {
                            (add, self.emit_packed(Packed::Binary(Op::Mul16, values, factors), bytes))
                        }
                    };
                    self.out.pure(op, [sum, term])
                })
            }
            Packed::Select(condition, then, otherwise) => {
                let operands = [self.vector(&then), self.vector(&otherwise), self.value(condition)];
                self.out.pure(Op::Select, operands)
            }
            Packed::ShiftRight(values, shift) => {
                let (word, lane) = (self.vector(&values), (1 << (8 * bytes)) - 1);
                let shifted = self.out.with_constant(Op::Shr, word, shift);
                self.out.with_constant(Op::And, shifted, u32::MAX / lane * (lane >> shift))
            }
            Packed::Saturate(low, high) => self.apply(Op::Packs16, [low, high]),
            Packed::Distance([a, b], places) => {
                let excesses = [self.apply(Op::Subus8, [a, b]), self.apply(Op::Subus8, [b, a])];
                let word = self.out.pure(Op::Or, excesses);
                let lane = |place| {
                    [Byte::Of(word.clone(), place), Byte::Constant(0)].into_iter().take(bytes as usize)
                };
                self.shuffle(places.into_iter().flat_map(lane).collect())
            }
        }
    }

    fn plan(&mut self, lanes: &[Id]) -> Option<Packed> {
        if lanes.iter().all_equal() || lanes.iter().all(|lane| self.values.contains_key(lane)) {
            return None;
        }
        let alike = match *self.graph.node(lanes[0]) {
            Node::Sum(_) => self.plan_sum(lanes),
            Node::Binary(Op::Sra, _, shift) => self.plan_shift(lanes, shift),
            Node::Binary(op, ..) => self
                .plan_saturating(lanes)
                .or_else(|| self.plan_distance(lanes))
                .or_else(|| self.plan_binary(lanes, op)),
            Node::Select { condition: common, .. } => {
                let arms = unzip(lanes, |lane| match *self.graph.node(lane) {
                    Node::Select { condition, then, otherwise } if condition == common => {
                        Some((then, otherwise))
                    }
                    _ => None,
                });
                arms.map(|(then, otherwise)| Packed::Select(common, then, otherwise))
            }
            _ => None,
        };
        alike.or_else(|| {
            let &[low, high] = lanes else { return None };
            Some(Packed::Saturate(self.saturated(low)?, self.saturated(high)?))
        })
    }

    fn plan_binary(&self, lanes: &[Id], op: Op) -> Option<Packed> {
        let (a, b) = unzip(lanes, |lane| self.graph.as_binary(lane, op))?;
        let all_within = |range| a.iter().chain(&b).all(|&operand| self.graph.range(operand).within(range));
        let packed = match (op, lanes.len()) {
            (Op::And | Op::Or | Op::Xor, _) => op,
            (Op::Mul, 2) => Op::Mul16,
            (Op::Min, 2) if all_within(Range::I16) => Op::Min16,
            (Op::Max, 2) if all_within(Range::I16) => Op::Max16,
            (Op::Min, 4) if all_within(Range::U8) => Op::Minu8,
            (Op::Max, 4) if all_within(Range::U8) => Op::Maxu8,
            _ => return None,
        };
        self.has(packed).then_some(Packed::Binary(packed, a, b))
    }

    /// A sum or difference of two lanes, held within the lane's range.
    fn plan_saturating(&self, lanes: &[Id]) -> Option<Packed> {
        let (range, ops) = match lanes.len() {
            2 => (Range::I16, [(Op::Adds16, 1), (Op::Subs16, -1)]),
            _ => (Range::U8, [(Op::Addus8, 1), (Op::Subus8, -1)]),
        };
        ops.into_iter().filter(|&(op, _)| self.has(op)).find_map(|(op, sign)| {
            let (a, b) = unzip(lanes, |lane| {
                let sum = self.graph.as_sum(self.unclamped(lane, range)?)?;
                let (a, b) = match (&sum.terms[..], sum.constant) {
                    (&[(a, 1), (b, factor)], 0) if factor == sign => (a, b),
                    (&[(a, 1)], constant) => {
                        (a, self.graph.find(&Node::Constant(constant.wrapping_mul(sign) as u32))?)
                    }
                    _ => return None,
                };
                [a, b].iter().all(|&operand| self.graph.range(operand).within(range)).then_some((a, b))
            })?;
            Some(Packed::Binary(op, a, b))
        })
    }

    /// `abs(a - b)` of bytes that lie opposite each other in two words.
    fn plan_distance(&self, lanes: &[Id]) -> Option<Packed> {
        let bytes = lanes.iter().map(|&lane| {
            let (difference, negated) = self.graph.as_binary(lane, Op::Max)?;
            let sum = self.graph.as_sum(difference).filter(|sum| sum.constant == 0)?;
            let [(a, 1), (b, -1)] = sum.terms[..] else { return None };
            let byte = |id| self.as_lane(id).filter(|field| field.bytes == 1 && !field.signed);
            let (a, b) = (byte(a)?, byte(b)?);
            (a.offset == b.offset && self.graph.are_opposite(difference, negated))
                .then_some(([a.word, b.word], a.offset))
        });
        let (words, places): (Vec<_>, Vec<_>) = bytes.collect::<Option<_>>()?;
        (words.iter().all_equal() && self.has(Op::Subus8)).then(|| Packed::Distance(words[0], places))
    }

    /// The value that this one holds within the range, if it does hold one back.
    fn unclamped(&self, id: Id, range: Range) -> Option<Id> {
        let (mut value, mut reach) = (id, range);
        while let Node::Binary(op, inner, limit) = *self.graph.node(value) {
            match (op, self.graph.as_constant(limit)) {
                (Op::Min, Some(limit)) if limit == range.high as u32 => reach.high = i32::MAX,
                (Op::Max, Some(limit)) if limit == range.low as u32 => reach.low = i32::MIN,
                _ => break,
            }
            value = inner;
        }
        (value != id && self.graph.range(value).within(reach)).then_some(value)
    }

    /// What `packs16` would turn into this value.
    pub(super) fn saturated(&self, id: Id) -> Option<Id> {
        self.unclamped(id, Range::I16).filter(|_| self.has(Op::Packs16))
    }

    fn plan_shift(&mut self, lanes: &[Id], count: Id) -> Option<Packed> {
        let (shift, range) = (self.graph.as_constant(count)?, Range::of_bytes(lane_bytes(lanes), false));
        let (values, _) = unzip(lanes, |lane| {
            self.graph
                .as_binary(lane, Op::Sra)
                .filter(|&(value, by)| by == count && self.graph.range(value).within(range))
        })?;
        let worth_it = !shift.is_multiple_of(8)
            && (self.are_side_by_side(&values) || self.plan(&self.bare(&values)).is_some());
        worth_it.then_some(Packed::ShiftRight(values, shift))
    }

    fn plan_sum(&mut self, lanes: &[Id]) -> Option<Packed> {
        let bytes = lane_bytes(lanes);
        let ops = if bytes == 2 { [Op::Add16, Op::Sub16] } else { [Op::Add8, Op::Sub8] };
        if !ops.into_iter().all(|op| self.has(op))
            || lanes.iter().any(|&lane| self.graph.as_sum(lane).is_none())
        {
            return None;
        }
        let sums =
            lanes.iter().map(|&lane| self.terms(lane, bytes.min(self.usage.bytes(lane)))).collect_vec();
        let count = sums.iter().map(|sum| sum.terms.len()).all_equal_value().ok()?;
        let mut terms = vec![];
        for place in 0..count {
            let (values, factors): (Lanes, Vec<i32>) = sums.iter().map(|sum| sum.terms[place]).unzip();
            let scale = match factors.iter().all_equal_value() {
                Ok(1) => Scale::Add,
                Ok(-1) => Scale::Subtract,
                _ if bytes == 2 && self.has(Op::Mul16) => Scale::Multiply(
                    factors.into_iter().map(|factor| self.graph.constant(factor as u32)).collect(),
                ),
                _ => return None,
            };
            terms.push((values, scale));
        }
        // The dot units do better on sums along a word, and on long sums whose terms would have to be packed.
        let first = sums[0].terms.iter().map(|&(value, _)| value).collect_vec();
        let runs_along = first
            .iter()
            .any(|&value| self.couple(value).is_some_and(|two| two.iter().all(|id| first.contains(id))));
        let is_scattered =
            count >= WORTH_PACKING && !terms.iter().all(|(values, _)| self.are_side_by_side(values));
        if self.has_dots() && (runs_along && count >= WORTH_PACKING || is_scattered) {
            return None;
        }
        Some(Packed::Sum {
            constants: sums.iter().map(|sum| self.graph.constant(sum.constant as u32)).collect(),
            terms,
        })
    }

    /// Whether they are different fields of one word.
    pub(super) fn are_side_by_side(&self, lanes: &[Id]) -> bool {
        let words: Option<Vec<_>> =
            lanes.iter().map(|&lane| self.as_lane(lane).map(|field| field.word)).collect();
        lanes.iter().all_unique() && words.is_some_and(|words| words.iter().all_equal())
    }
}

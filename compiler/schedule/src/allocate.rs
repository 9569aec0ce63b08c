//! Gives a placement's values their registers, and its spills their scratchpad words.
//!
//! A value that outlives the initiation interval would be overwritten by the next iteration's. So the loop's code
//! is unrolled, and the copies take different registers. Each lifetime is then an arc on the circle of the code.

use flow_machine::FileId;
use itertools::Itertools;
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use crate::graph::{NodeId, ValueId, Word};
use crate::place::{Placement, Stay};

/// Each list has a number for each copy of the code.
pub struct Allocation {
    pub unroll: i32,
    /// Pinned invariants are apart, as one may also be fetched into the same file.
    pub registers: FxHashMap<(ValueId, FileId), Vec<u16>>,
    pub pins: FxHashMap<(ValueId, FileId), u16>,
    /// Counted from the first word that no home has.
    pub words: FxHashMap<NodeId, Vec<u16>>,
    pub words_used: u32,
}

#[derive(Clone, Copy)]
enum Lease {
    /// From the cycle of a write to that of the last read.
    Arc { start: i32, cycles: i32 },
    /// This many registers in turn, shared with nothing: they are written before the loop, or read after it.
    Whole(i32),
}

impl Lease {
    fn of(stay: &Stay, written: i32, ii: i32) -> Lease {
        let arc = Lease::Arc { start: written, cycles: stay.last_read.max(written + 1) - written + 1 };
        if stay.kept || stay.distance > 0 { Lease::Whole(arc.turns(ii).max(stay.distance)) } else { arc }
    }

    /// How many iterations hold it at once.
    fn turns(self, ii: i32) -> i32 {
        match self {
            Lease::Arc { cycles, .. } => (cycles + ii - 1) / ii,
            Lease::Whole(registers) => registers,
        }
    }
}

pub struct Leases<'p> {
    placement: &'p Placement,
    ii: i32,
    files: IndexVec<FileId, Vec<(ValueId, Lease)>>,
    words: Vec<(NodeId, Lease)>,
}

impl<'p> Leases<'p> {
    pub fn new(placement: &'p Placement, ii: Option<i32>) -> Leases<'p> {
        let before = placement.extent().0 - 1;
        // Code that does not overlap itself is a circle too long to wrap.
        let ii = ii.unwrap_or(3 - before);
        let mut files: IndexVec<FileId, Vec<_>> = placement.pins.iter().map(|_| Vec::new()).collect();
        for (value, stays) in placement.stays.iter_enumerated() {
            for stay in stays.iter().filter(|stay| stay.home.is_none()) {
                files[stay.file]
                    .push((value, Lease::of(stay, placement.written[value].unwrap_or(before), ii)));
            }
        }
        let accesses =
            placement.placed().filter_map(|(node, spot, _)| match placement.graph.nodes[node].word? {
                Word::Spilt(store) => Some((store, spot.time)),
                Word::Home(_) => None,
            });
        let accesses = accesses.sorted().chunk_by(|&(store, _)| store);
        let words = accesses.into_iter().filter_map(|(store, times)| {
            let (start, end) = times.map(|(_, time)| time).minmax().into_option()?;
            Some((store, Lease::Arc { start, cycles: end - start + 1 }))
        });
        Leases { placement, ii, files, words: words.collect() }
    }

    pub fn least_unroll(&self) -> i32 {
        let leases =
            self.files.iter().flatten().map(|lease| lease.1).chain(self.words.iter().map(|lease| lease.1));
        leases.map(|lease| lease.turns(self.ii)).max().unwrap_or(1)
    }

    /// Fails with the files that are too small, and how many registers each lacks.
    pub fn allocate(
        &self,
        unroll: i32,
        room: &IndexVec<FileId, u32>,
    ) -> Result<Allocation, Vec<(FileId, i32)>> {
        let circle = Circle { ii: self.ii, unroll };
        let (words, words_used) = circle.colour(&self.words, i32::MAX);
        let (registers, pins) = Default::default();
        let mut allocation =
            Allocation { unroll, registers, pins, words: words.collect(), words_used: words_used as u32 };
        let mut shortages = Vec::new();
        for (file, leases) in self.files.iter_enumerated() {
            let pins = &self.placement.pins[file];
            let room = room[file] as i32 - pins.len() as i32;
            let (registers, used) = circle.colour(leases, room);
            if used > room {
                shortages.push((file, used - room));
            }
            allocation.registers.extend(registers.map(|(value, registers)| ((value, file), registers)));
            allocation
                .pins
                .extend(pins.iter().zip(used as u16..).map(|(pin, register)| ((pin.0, file), register)));
        }
        if shortages.is_empty() { Ok(allocation) } else { Err(shortages) }
    }
}

#[derive(Clone, Copy)]
struct Circle {
    ii: i32,
    unroll: i32,
}

/// The numbers that each lease has in each copy of the code, and how many numbers there are.
type Colouring = (Vec<Vec<u16>>, i32);

impl Circle {
    /// Tries a few cuts, until one needs no more than `room` numbers.
    fn colour<K: Copy>(self, leases: &[(K, Lease)], room: i32) -> (impl Iterator<Item = (K, Vec<u16>)>, i32) {
        let plain = leases.iter().map(|lease| lease.1).collect_vec();
        let mut levels = vec![0; self.ii as usize];
        for lease in &plain {
            if let Lease::Arc { start, cycles } = *lease {
                (start..start + cycles).for_each(|time| levels[time.rem_euclid(self.ii) as usize] += 1);
            }
        }
        let thinnest = levels.iter().position_min().unwrap_or(0) as i32;
        let mut best = self.colour_from(&plain, thinnest);
        let could_fit = levels.iter().all(|&level| level <= room);
        for cut in (0..self.ii).step_by(self.ii as usize / 16 + 1).filter(|_| could_fit) {
            if best.1 > room {
                best = std::cmp::min_by_key(best, self.colour_from(&plain, cut), |colouring| colouring.1);
            }
        }
        (leases.iter().map(|lease| lease.0).zip(best.0), best.1)
    }

    /// Cuts the circle open. Arcs over the cut take a number each; then each other arc, from the left, takes the
    /// free number whose arc over the cut comes back soonest.
    fn colour_from(self, leases: &[Lease], cut: i32) -> Colouring {
        let length = self.ii * self.unroll;
        let mut numbers = vec![vec![0; self.unroll as usize]; leases.len()];
        // When each number is next free.
        let mut gaps: Vec<std::ops::Range<i32>> = Vec::new();
        let mut arcs = Vec::new();
        for (lease, numbers) in numbers.iter_mut().enumerate() {
            match leases[lease] {
                Lease::Whole(least) => {
                    let count = (least..self.unroll)
                        .find(|count| self.unroll % count == 0)
                        .unwrap_or(self.unroll) as usize;
                    numbers
                        .iter_mut()
                        .enumerate()
                        .for_each(|(copy, number)| *number = (gaps.len() + copy % count) as u16);
                    gaps.resize(gaps.len() + count, 0..0);
                }
                Lease::Arc { start, cycles } => {
                    let starts =
                        (0..self.unroll).map(|copy| (start + copy * self.ii - cut).rem_euclid(length));
                    arcs.extend(
                        starts.enumerate().map(|(copy, start)| {
                            (start + cycles <= length, start, start + cycles, lease, copy)
                        }),
                    );
                }
            }
        }
        arcs.sort_unstable();
        for (is_uncut, start, end, lease, copy) in arcs {
            let fitting = gaps.iter().positions(|gap| gap.start <= start && end <= gap.end);
            let number = fitting.min_by_key(|&number| gaps[number].end).unwrap_or_else(|| {
                gaps.push(0..length);
                gaps.len() - 1
            });
            gaps[number] = if is_uncut { end..gaps[number].end } else { end - length..start };
            numbers[lease][copy] = number as u16;
        }
        (numbers, gaps.len() as i32)
    }
}

//! Random choices that can be shrunk.
//!
//! A generator's choices form a tree of *parts*. Each part has its own random numbers, so leaving one out changes no
//! other. Shrinking a case is finding the parts that it can do without, and every result is still well-formed.

use std::hash::{BuildHasher, Hash};
use std::mem;

use fastrand::Rng;
use rustc_hash::{FxHashSet, FxSeededState};

pub type PartId = u64;

#[derive(Clone)]
pub struct Dice {
    pub rng: Rng,
    /// Seeds the ids of the present part's own parts.
    ids: Rng,
    pub left_out: FxHashSet<PartId>,
    /// The parts taken so far, each before its own.
    pub taken: Vec<PartId>,
}

impl Dice {
    pub fn new(seed: u64, left_out: FxHashSet<PartId>) -> Dice {
        let mut rng = Rng::with_seed(seed);
        Dice { ids: rng.fork(), rng, left_out, taken: vec![] }
    }
}

pub trait Rolls: Sized {
    fn dice(&mut self) -> &mut Dice;

    /// `make` hears whether the part is taken. If not, it gives the simplest thing that will do.
    fn part<T>(&mut self, make: impl FnOnce(&mut Self, bool) -> T) -> T {
        let dice = self.dice();
        let id = dice.ids.u64(..);
        let Dice { rng, ids, .. } = Dice::new(id, FxHashSet::default());
        let outer = (mem::replace(&mut dice.rng, rng), mem::replace(&mut dice.ids, ids));
        let is_taken = !dice.left_out.contains(&id);
        dice.taken.extend(is_taken.then_some(id));
        let made = make(self, is_taken);
        (self.dice().rng, self.dice().ids) = outer;
        made
    }

    /// A part that is there in so many cases of a hundred.
    fn maybe<T>(&mut self, percent: usize, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.part(|this, is_taken| (is_taken && this.chance(percent)).then(|| make(this)))
    }

    /// From `least` up, and that when left out.
    fn size(&mut self, least: usize, most: usize) -> usize {
        self.maybe(100, |this| this.below(most + 1 - least)).unwrap_or(0) + least
    }

    fn below(&mut self, limit: usize) -> usize {
        self.dice().rng.usize(..limit)
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// The choice stays the same when other candidates go.
    fn pick_by<T, K: Hash>(
        &mut self,
        candidates: impl IntoIterator<Item = T>,
        key: impl Fn(&T) -> K,
    ) -> Option<T> {
        let hasher = FxSeededState::with_seed(self.dice().rng.usize(..));
        candidates.into_iter().min_by_key(|it| Rng::with_seed(hasher.hash_one(key(it))).u64(..))
    }
}

impl Rolls for Dice {
    fn dice(&mut self) -> &mut Dice {
        self
    }
}

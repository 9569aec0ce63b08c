//! The costs by which spots are compared.

/// What an attempt minds, and how much. Missing the aim by one cycle costs [`CYCLE`].
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// How many cycles the aims leave for each cycle of the busiest units' work.
    pub spread: f32,
    pub copy: i32,
    /// For bringing a value to one more file.
    pub scatter: i32,
    /// For each node that a busy unit already has.
    pub balance: i32,
    pub evict: i32,
    /// The cycles by which a node with several writes may miss its aim before it gives one up.
    pub patience: i32,
    /// The most that chance adds.
    pub noise: i32,
}

pub const CYCLE: i32 = 8;
/// For taking a unit that is always wanted.
pub const CONTENTION: f32 = 24.0;
/// For a spill, or for more registers than there is room for.
pub const CROWDING: i32 = 40 * CYCLE;

impl Weights {
    pub const STEADY: Weights = Weights {
        spread: 1.0,
        copy: 64 * CYCLE,
        scatter: 2 * CYCLE,
        balance: CYCLE,
        evict: 32 * CYCLE,
        patience: 16,
        noise: 0,
    };

    pub fn random(rng: &mut fastrand::Rng, most_spread: f32) -> Weights {
        Weights {
            spread: 1.0 + rng.f32() * (most_spread - 1.0),
            copy: CYCLE << rng.i32(3..=8),
            scatter: CYCLE << rng.i32(0..=3),
            balance: (CYCLE / 2) << rng.i32(0..=4),
            evict: CYCLE << rng.i32(3..=7),
            patience: 1 << rng.i32(2..=5),
            noise: rng.i32(1..=2 * CYCLE),
        }
    }
}

//! The counters at even steps through a run of any length.

const MOST_MOMENTS: usize = 1024;

/// The counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub cycles: u64,
    pub kernel_cycles: u64,
    pub beats_read: u64,
    pub beats_written: u64,
    /// The kernel that started last, by its key in [`Outcome::kernels`](crate::Outcome::kernels).
    pub kernel: Option<u32>,
}

pub struct Timeline {
    pub moments: Vec<Moment>,
    /// A power of two.
    period: u64,
}

impl Timeline {
    pub fn new() -> Timeline {
        Timeline { moments: Vec::new(), period: 4 }
    }

    #[inline]
    pub fn is_due(&self, cycle: u64) -> bool {
        cycle & (self.period - 1) == 0
    }

    pub fn add(&mut self, moment: Moment) {
        self.moments.push(moment);
        if self.moments.len() == MOST_MOMENTS {
            self.moments = self.moments.iter().copied().skip(1).step_by(2).collect();
            self.period *= 2;
        }
    }
}

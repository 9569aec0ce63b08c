//! A run in equal phases: how busy transfers and kernels were in each, and how full the SRF.

use flow_sim::Moment;
use itertools::Itertools;
use serde::Serialize;

const PHASES: u64 = 64;
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Shares are from 0 to 1.
#[derive(Clone, Debug, Serialize)]
pub struct Phase {
    /// Its last cycle.
    pub until: u64,
    /// The shares of its cycles with a beat read, a kernel running and a beat written.
    pub loads: f64,
    pub kernels: f64,
    pub stores: f64,
    /// The last kernel that ran in it, by its place in the report.
    pub kernel: Option<usize>,
    /// The share of the SRF that the buffers of that kernel's chain take.
    pub srf: f64,
}

/// `kernels` has the address and the share of the SRF of each kernel in the report.
pub fn phases(moments: &[Moment], kernels: &[(u32, f64)]) -> Vec<Phase> {
    let total = moments.last().map_or(1, |last| last.cycles.max(1));
    let grouped = moments.iter().filter(|moment| moment.cycles > 0);
    let grouped = grouped.chunk_by(|moment| (moment.cycles * PHASES).div_ceil(total));
    let ends = grouped.into_iter().filter_map(|(_, moments)| moments.last().copied());
    let phase = |(from, to): (Moment, Moment)| {
        let share =
            |count: fn(&Moment) -> u64| (count(&to) - count(&from)) as f64 / (to.cycles - from.cycles) as f64;
        let running = to.kernel.filter(|_| to.kernel_cycles > from.kernel_cycles);
        let kernel = kernels.iter().position(|&(address, _)| Some(address) == running);
        Phase {
            until: to.cycles,
            loads: share(|moment| moment.beats_read),
            kernels: share(|moment| moment.kernel_cycles),
            stores: share(|moment| moment.beats_written),
            kernel,
            srf: kernel.map_or(0.0, |kernel| kernels[kernel].1),
        }
    };
    [Moment::default()].into_iter().chain(ends).tuple_windows().map(phase).collect()
}

/// What stands for a kernel in a drawing.
pub fn letter(kernel: usize) -> char {
    ('A'..='Z').chain('a'..='z').nth(kernel).unwrap_or('+')
}

/// Rows with their titles, in which time runs to the right.
pub fn draw(phases: &[Phase], with_letters: bool) -> Vec<(&'static str, String)> {
    let bars = |share: fn(&Phase) -> f64| {
        phases.iter().map(|phase| BARS[(share(phase).min(1.0) * 8.0).ceil() as usize]).collect()
    };
    let letters = phases.iter().map(|phase| phase.kernel.map_or(' ', letter)).collect();
    let kernels =
        [("kernels", bars(|phase| phase.kernels))].into_iter().chain(with_letters.then_some(("", letters)));
    let rest = [("stores", bars(|phase| phase.stores)), ("SRF use", bars(|phase| phase.srf))];
    [("loads", bars(|phase| phase.loads))].into_iter().chain(kernels).chain(rest).collect()
}

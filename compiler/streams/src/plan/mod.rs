//! Decides which calls run together, where things lie on the chip, and what waits for what. Writes no code.

mod chain;
mod check;
mod order;
mod srf;
mod store;

use flow_machine::Machine;
use flow_machine::controller::Queue;

pub use self::chain::{Chain, Context, Link, Planned, Use};
pub use self::srf::{Life, MAX_STRIP_RECORDS, Need};
pub use self::store::StoreLayout;

/// How strips go through a lane's bank.
///
/// In each round the controller issues every step once: the loads, each kernel, and the stores. With two sets of
/// buffers, strips take turns between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The most that a lane takes in a strip; a multiple of `unit`, like every strip but the last.
    pub records: u32,
    pub(crate) unit: u32,
    pub buffers: Vec<Buffer>,
    /// How far the second set is from the first, if there is one.
    pub second_set: Option<u32>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub name: String,
    pub address: u32,
    pub bytes: u32,
    pub(crate) life: Life,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub queue: Queue,
    /// Buffers, by number.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// Whether it works on the strip of the round before.
    pub late: bool,
    /// Other steps by number, each with how many rounds ago it was issued.
    pub waits: Vec<(usize, usize)>,
}

impl Step {
    pub fn new(queue: Queue, reads: Vec<usize>, writes: Vec<usize>) -> Step {
        Step { queue, reads, writes, late: false, waits: vec![] }
    }
}

impl Plan {
    /// Takes two sets of buffers if they are wanted and fit. Fails with the bytes that a bank would need.
    pub(crate) fn new(
        machine: &Machine,
        needs: &[Need],
        steps: Vec<Step>,
        two_sets: bool,
    ) -> Result<Plan, u64> {
        let mut plan = srf::allocate(machine, needs, steps, two_sets)?;
        order::add_waits(&mut plan);
        Ok(plan)
    }

    /// The bytes of a bank that it takes.
    pub fn bytes(&self) -> u32 {
        (0..self.buffers.len()).map(|buffer| self.place(buffer, 1).end).max().unwrap_or(0)
    }

    /// Whether the buffer is in both sets.
    pub fn alternates(&self, buffer: usize) -> bool {
        self.second_set.is_some() && self.buffers[buffer].life == Life::Transferred
    }

    fn place(&self, buffer: usize, strip: usize) -> std::ops::Range<u32> {
        let Buffer { address, bytes, .. } = self.buffers[buffer];
        let start =
            address + self.second_set.filter(|_| self.alternates(buffer) && strip % 2 == 1).unwrap_or(0);
        start..start + bytes
    }
}

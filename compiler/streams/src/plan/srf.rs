//! Divides a lane's bank: first what only kernels touch, shared in time, then one or two sets of what transfers do.

use std::ops::Range;

use flow_lower::FirstFit;
use flow_machine::Machine;

use super::{Buffer, Plan, Step};

/// In one lane. It keeps a strip within a transfer's counts on any machine.
pub const MAX_STRIP_RECORDS: u32 = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Life {
    /// From before the first strip to after the last.
    Whole,
    /// While these kernels of a chain work on one strip.
    Kernels(Range<usize>),
    /// A strip's loads fill it or its stores empty it.
    Transferred,
}

/// Room for `fixed` bytes, and `each` more for every `divisor` records of a strip.
#[derive(Clone, Debug)]
pub struct Need {
    pub name: String,
    pub fixed: u32,
    pub each: u32,
    pub divisor: u32,
    pub life: Life,
}

impl Need {
    pub fn fixed(name: impl Into<String>, bytes: usize, life: Life) -> Need {
        Need { name: name.into(), fixed: bytes as u32, each: 0, divisor: 1, life }
    }
}

/// The longest strips that fit. Of any two divisors, one divides the other.
pub fn allocate(machine: &Machine, needs: &[Need], steps: Vec<Step>, two_sets: bool) -> Result<Plan, u64> {
    // Transfers and the kernel must never meet in a row, and kernels read up to 8 bytes at once.
    let alignment = machine.bus_bytes.max(8);
    let unit = needs.iter().map(|need| need.divisor).max().unwrap_or(1);
    let lay_out = |units: u32| {
        let (mut own, mut set) = (FirstFit::default(), FirstFit::default());
        let places = needs.iter().map(|need| {
            let bytes = u64::from(need.fixed) + u64::from(need.each) * u64::from(units * unit / need.divisor);
            let bytes = bytes.next_multiple_of(alignment.into());
            let address = match &need.life {
                Life::Whole => own.place(bytes, 0..usize::MAX),
                Life::Kernels(kernels) => own.place(bytes, kernels.clone()),
                Life::Transferred => set.place(bytes, 0..1),
            };
            (address, bytes)
        });
        (places.collect::<Vec<_>>(), own.size(), set.size())
    };
    let end = |units, sets: u64| {
        let (_, own, set) = lay_out(units);
        own + sets * set
    };
    let fits = |units, sets| {
        units <= (MAX_STRIP_RECORDS / unit).max(1) && end(units, sets) <= machine.bank_bytes.into()
    };
    if !fits(1, 1) {
        return Err(end(1, 1));
    }
    let sets = if two_sets && fits(1, 2) { 2 } else { 1 };
    let bits = (0..=MAX_STRIP_RECORDS.ilog2()).rev().map(|bit| 1 << bit);
    let most = bits.fold(0, |units, bit| if fits(units | bit, sets) { units | bit } else { units }).max(1);
    // Long runs of small records end on whole beats of the bus.
    let whole = most - most % alignment;
    let units = if most >= 8 * alignment && fits(whole, sets) { whole } else { most };
    let (places, own, set) = lay_out(units);
    let buffers = needs.iter().zip(places).map(|(Need { name, life, .. }, (address, bytes))| Buffer {
        name: name.clone(),
        address: (address + if *life == Life::Transferred { own } else { 0 }) as u32,
        bytes: bytes as u32,
        life: life.clone(),
    });
    Ok(Plan {
        records: units * unit,
        unit,
        buffers: buffers.collect(),
        second_set: (sets == 2).then_some(set as u32),
        steps,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The records of a strip, the buffers' addresses, and the second set.
    fn layout(needs: &[(u32, u32, Life)]) -> Result<(u32, Vec<u32>, Option<u32>), u64> {
        let needs: Vec<_> = needs
            .iter()
            .map(|(fixed, each, life)| Need { each: *each, ..Need::fixed("", *fixed as usize, life.clone()) })
            .collect();
        let plan = allocate(&Machine::load("default").unwrap(), &needs, vec![], true)?;
        Ok((plan.records, plan.buffers.iter().map(|buffer| buffer.address).collect(), plan.second_set))
    }

    #[test]
    fn two_sets_fill_what_the_rest_leaves() {
        let needs = [
            (24, 0, Life::Whole),
            (1, 0, Life::Whole),
            (0, 128, Life::Transferred),
            (0, 128, Life::Transferred),
        ];
        assert_eq!(layout(&needs), Ok((31, vec![0, 32, 48, 4016], Some(7936))));
    }

    #[test]
    fn what_kernels_pass_on_shares_room_in_time() {
        let needs = [0..2, 1..3, 2..4].map(|kernels| (0, 1024, Life::Kernels(kernels)));
        assert_eq!(layout(&needs), Ok((8, vec![0, 8192, 0], Some(0))));
    }

    #[test]
    fn large_records_get_one_set_and_larger_ones_none() {
        assert_eq!(
            layout(&[(0, 8192, Life::Transferred), (0, 1, Life::Transferred)]),
            Ok((1, vec![0, 8192], None))
        );
        assert_eq!(layout(&[(8, 0, Life::Whole), (0, 16384, Life::Transferred)]), Err(16400));
    }
}
